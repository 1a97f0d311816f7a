import { expect, test } from "./support/app";
import { chromium } from "./support/paths";
import { listen, npmRegistry } from "./support/servers";

test("a person connects a model, adds Playwright, asks about a page, and finds it all after a restart", async ({ app, page }) => {
  test.slow();
  const site = await listen((_, response) =>
    response.writeHead(200, { "Content-Type": "text/html" }).end("<title>Harbour</title><h1>High tide is at 14:20</h1>"),
  );
  app.env.NPM_CONFIG_REGISTRY = (await npmRegistry()).url;
  await app.start();
  await expect(page.getByText("are not running")).toBeVisible();
  await app.inspect("first-run");

  await app.say("Is anyone there?");
  await expect(page.getByRole("alert")).toContainText("No model is set up");
  await expect(app.composer).toHaveValue("Is anyone there?");

  await app.button("Connect a model").click();
  await page.getByLabel("Address").fill(`${app.model.url}/v1`);
  await page.getByLabel("API key").fill("wrong");
  await app.button("Test connection").click();
  await expect(app.dialog.getByRole("alert")).toContainText(/key/);
  await app.inspect("wrong-key");
  await page.getByLabel("API key").fill("the-right-key");
  await app.button("Test connection").click();
  await expect(page.getByText("Connected. It offers 2 models.")).toBeVisible();
  await app.button("Save").click();
  await expect(page.getByText("What shall we work on?")).toBeVisible();
  expect(app.read("tokeny/config.json")).not.toContain("the-right-key");

  await app.settings("MCP Services");
  await app.button("Add Service").click();
  await page.getByRole("radio", { name: "stdio" }).check();
  const sandbox = process.getuid?.() === 0 ? " --no-sandbox" : "";
  await page
    .getByLabel("Command")
    .fill(`npx @playwright/mcp@latest --headless --isolated --executable-path ${chromium}${sandbox}`);
  await app.button("Save").click();
  await expect(page.getByRole("group", { name: "browser_navigate", exact: true })).toBeVisible({ timeout: 120_000 });
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();
  await app.inspect("service-tools");

  let finish = () => {};
  app.model.script.push(
    { text: "I'll open the page.", calls: [["call_tool", { name: "browser_navigate", arguments: { url: site.url } }]] },
    { calls: [["browser_snapshot", {}]] },
    (snapshot) => ({
      text: `The page says that **${/high tide is at \S{5}/i.exec(snapshot)}**.`,
      until: new Promise<void>((done) => (finish = done)),
    }),
  );
  await app.button(/^New chat/).click();
  await app.say(`When is high tide, by ${site.url}?`);
  const approval = page.getByRole("form", { name: "Approval" });
  await expect(approval).toContainText(site.url);
  await app.inspect("approval");
  await app.button("Remember").click();
  await app.menuItem("Always allow every tool of playwright").click();
  await expect(app.messages.getByText("High tide is at 14:20", { exact: true })).toBeVisible({ timeout: 60_000 });
  await expect(app.button("Stop")).toBeVisible();
  finish();
  await expect(app.button("Regenerate")).toBeEnabled();
  await app.button(/browser_navigate/).click();
  await expect(page.getByRole("group", { name: "Arguments" })).toContainText(site.url);
  await expect(page.getByRole("group", { name: "Result" })).toContainText("Harbour");
  await app.inspect("chat");

  await app.restart();
  await app.button("A short title").click();
  await expect(app.messages).toContainText("The page says that High tide is at 14:20");
  await app.settings("MCP Services");
  await expect(page.getByRole("group", { name: "playwright" })).toContainText("Connected", { timeout: 60_000 });
});

test("the first run offers a local server and keys from the environment", async ({ app, page }) => {
  Object.assign(app.env, { TOKENY_OLLAMA_URL: `${app.model.url}/v1`, OPENROUTER_API_KEY: "unused" });
  await app.start();
  await expect(page.getByText("A key is in OPENROUTER_API_KEY")).toBeVisible();
  await app.inspect("first-run-found");
  await app.button("Use Ollama").click();
  await expect(page.getByText("Connected. It offers 2 models.")).toBeVisible();
  await app.button("Save").click();
  await expect(page.getByText("What shall we work on?")).toBeVisible();
  await app.inspect("new-chat");
  await app.say("Hello");
  await expect(app.messages).toContainText("Done.");
  await expect(app.button("Cost unknown")).toBeVisible();
});
