import { join } from "node:path";
import { expect, test } from "./support/app";

test("usage is charted and exported, and a limit pauses the chat", async ({ app, page }) => {
  app.configure();
  await app.start();
  await app.settings("Usage");
  await expect(page.getByText("Nothing used in this period")).toBeVisible();
  await app.button(/^New chat/).click();
  app.model.script.push({ calls: [["list_files", {}]] });
  await app.say("Look around");
  await expect(app.messages).toContainText("Done.");
  await app.settings("Usage");
  await expect(page.getByRole("region", { name: "By model" })).toContainText("2 requests");
  await expect(page.getByRole("region", { name: "By service" })).toContainText("1 call");
  await app.inspect("usage");
  app.picked = [join(app.dir, "usage.csv")];
  await app.button("Export CSV").click();
  await expect(page.getByText(/Saved to/)).toBeVisible();
  expect(app.read("usage.csv")).toContain(",local/qwen3,,2,");

  await page.getByLabel("For a chat ($)").fill("0.015");
  await app.button("Save limits").click();
  await expect(page.getByText("Limits saved.")).toBeVisible();
  await app.button("Look around").click();
  await app.say("More");
  await expect(app.messages).toContainText("could pass this chat's limit of $0.015");
  expect(app.model.requests).toHaveLength(2);
  await app.inspect("limit");
  await app.button("Go past the limit").click();
  await expect.poll(() => app.model.requests).toHaveLength(3);
});

test("models, skills and general settings", async ({ app, page }) => {
  app.configure();
  app.write("tokeny/skills/haiku/SKILL.md", "---\nname: haiku\ndescription: Answer in a haiku.\n---\nFive, seven, five.");
  app.write("tokeny/skills/broken/SKILL.md", "No front matter");
  await app.start();
  await app.settings("Models");
  await page.getByLabel("Context window").fill("64000");
  await app.inspect("models");
  await app.button("Save").click();
  await expect
    .poll(() => JSON.parse(app.read("tokeny/config.json")).providers.local.models.qwen3)
    .toEqual({ contextWindow: 64_000, inputPrice: 3, outputPrice: 15 });
  await app.settings("Skills");
  for (const text of ["/haiku", "/web-search", "Cannot be used"])
    await expect(page.getByText(text, { exact: true })).toBeVisible();
  await app.inspect("skills");
  await app.settings("General");
  await expect(page.getByText('"args": ["serve"]')).toBeVisible();
  await app.inspect("general");
  await page.getByRole("radio", { name: "Dark" }).click();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await app.restart();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
});

test("the window notices what editors and the command line change", async ({ app, page }) => {
  app.configure();
  await app.start();
  await app.cli("ask", "From the terminal");
  await expect(app.button("From the terminal")).toBeVisible();
  await app.settings("MCP Services");
  await app.cli("services", "add", "late", "--", "late-server");
  await expect(page.getByRole("group", { name: "late" })).toBeVisible();

  const broken = '{\n  "model": "local/qwen3"\n  "theme": "dark"\n}';
  app.write("tokeny/config.json", broken);
  await expect(page.getByText(/line 3, column 3/)).toBeVisible();
  await app.inspect("broken-config");
  await page.getByRole("switch", { name: "Enable late" }).click();
  await expect(page.getByText(/line 3, column 3/)).toHaveCount(2);
  expect(app.read("tokeny/config.json")).toBe(broken);
  app.configure();
  await expect(page.getByRole("group", { name: "late" })).toBeHidden();
});
