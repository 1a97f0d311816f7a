import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/app";
import { everything, root } from "./support/paths";
import { listen } from "./support/servers";

const never = new Promise(() => {});

test("Markdown is rendered, and nothing in it is live", async ({ app, page }) => {
  const hits: string[] = [];
  const site = await listen((request, response) => {
    hits.push(request.url ?? "");
    response.writeHead(200, { "Content-Type": "image/png" }).end(readFileSync(join(root, "build/icons/tokeny.png")));
  });
  app.configure({ allowPrivateNetwork: true });
  await app.start();
  app.model.script.push({
    reasoning: "They want a table.",
    text:
      `## Plans\n\n| Plan | Price |\n|---|--:|\n| Basic | $5 and $10 |\n\n- [x] done &amp; dusted\n- one \`two\`\n\n$$e^{i\\pi} + 1 = 0$$\n\n\`\`\`go\nfunc main() { println("hi") }\n\`\`\`\n\n` +
      `<img src="${site.url}/html" onerror="window.hacked=1"><script>window.hacked=1</script>\n\n[docs](https://example.com/a?b=1&c=2) [bad](javascript:alert(1)) $\\href{${site.url}/tex}{x}$\n\n![logo](${site.url}/logo.png)`,
  });
  await app.say("Compare the plans");
  await expect(page.getByRole("cell", { name: "$5 and $10" })).toBeVisible();
  await expect(page.locator(".katex-display")).toBeVisible();
  await expect(page.locator(".hljs-keyword")).toHaveText("func");
  await expect(app.messages).toContainText("done & dusted");
  await expect(app.messages).toContainText("<script>window.hacked=1</script>");
  await expect(app.messages).toContainText(/qwen3 · 1\.6k in \(1k cached\) · 120 out · \$0\.00\d+ · .* to first token/);
  await expect(page.getByText("They want a table.")).toBeHidden();
  await app.button("Reasoning").click();
  await expect(page.getByText("They want a table.")).toBeVisible();
  await app.button("Copy code").click();
  await expect.poll(() => app.copied).toBe('func main() { println("hi") }');
  await app.inspect("markdown");

  await page.getByRole("link", { name: "bad" }).click();
  await expect(page.getByText("Tokeny opens only http, https and mailto links.")).toBeVisible();
  await page.getByRole("link", { name: "docs" }).click();
  await expect.poll(() => app.read("opened")).toBe("https://example.com/a?b=1&c=2\n");
  const blocked = await page.evaluate(
    (url) =>
      new Promise((done) => Object.assign(new Image(), { onerror: () => done(true), onload: () => done(false), src: url })),
    `${site.url}/csp`,
  );
  expect([blocked, hits, await page.evaluate("window.hacked")]).toEqual([true, [], undefined]);
  await app.button(/Load image/).click();
  await expect(page.getByRole("img", { name: "logo" })).toBeVisible();
  expect(hits).toEqual(["/logo.png"]);
});

test("editing and regenerating keep the earlier branches", async ({ app, page }) => {
  app.configure();
  await app.start();
  app.model.script.push({ text: "First answer" }, { text: "Second answer" }, { text: "Edited answer" });
  await app.say("A question");
  await app.button("Regenerate").click();
  await expect(app.messages).toContainText("Second answer");
  await expect(app.messages).not.toContainText("First answer");
  await app.button("Previous version").click();
  await expect(app.messages).toContainText("First answer");
  await app.button("Edit").click();
  await page.getByLabel("Edit your message").fill("Another question");
  await app.button("Resend").click();
  await expect(app.messages).toContainText("Edited answer");
  expect(app.model.requests.at(-1)?.messages.slice(1)).toEqual([{ role: "user", content: "Another question" }]);
  await app.button("Previous version").click();
  await expect(app.messages).toContainText("A question");
});

test("a chat goes on after Stop, a failure, a retry and a crash", async ({ app, page }) => {
  app.configure();
  await app.start();
  app.model.script.push(
    { text: "Half a thou", until: never },
    { status: 400, text: "The model is resting" },
    { status: 429, text: "Slow down" },
    { calls: [["shell", { command: "echo hi" }]] },
  );
  await app.say("Think");
  await expect(app.messages).toContainText("Half a thou");
  await app.button("Stop").click();
  await expect(app.messages).toContainText("Stopped.");
  await app.say("Again");
  await expect(page.getByRole("alert")).toContainText("The model is resting");
  await app.inspect("failed");
  await app.button("Try again").click();
  await expect(app.messages).toContainText("Retry 1 of 5");
  await expect(page.getByRole("form", { name: "Approval" })).toBeVisible();
  await app.restart(true);
  await app.button("Think").click();
  await expect(app.messages).toContainText("This turn has not finished.");
  await app.say("hi");
  await expect(app.messages).toContainText("Done.");
});

test("chats run side by side, and can be renamed, pinned, searched, exported, and deleted with undo", async ({ app, page }) => {
  app.configure();
  await app.start();
  let finish = () => {};
  app.model.script.push({ text: "Slow walrus", until: new Promise<void>((done) => (finish = done)) }, { text: "Quick otter" });
  await app.say("One");
  await expect(app.messages).toContainText("Slow walrus");
  await page.keyboard.press("Control+n");
  await app.say("Two");
  await expect(app.messages).toContainText("Quick otter");
  await app.button("One").click();
  await expect(app.messages).toContainText("Slow walrus");
  finish();
  await expect(app.button("Regenerate")).toBeEnabled();

  const choose = async (title: string, item: string) => {
    await app.button(title).hover();
    await app.button(`Options for ${title}`).click();
    await app.menuItem(item).click();
  };
  await choose("Two", "Rename");
  await page.getByLabel("Title").fill("Otters");
  await page.keyboard.press("Enter");
  await choose("Otters", "Pin");
  await expect(page.getByRole("heading", { name: "Pinned" })).toBeVisible();
  app.picked = [join(app.dir, "out.md")];
  await choose("Otters", "Export as Markdown");
  await expect(page.getByText(/Saved to/)).toBeVisible();
  expect(app.read("out.md")).toContain("Quick otter");
  await choose("One", "Delete");
  await expect(app.button("One")).toBeHidden();
  await app.inspect("deleted");
  await app.button("Undo").click();
  await expect(app.button("One")).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("WALRUS");
  await expect(app.button(/One.*Slow walrus/)).toBeVisible();
  await expect(app.button(/^Otters/)).toBeHidden();
});

test("drafts survive a restart, and the gauge counts them", async ({ app, page }) => {
  app.configure();
  await app.start();
  await app.composer.fill("hello there world");
  await expect(page.getByText("Draft: 3 tokens")).toBeVisible();
  await app.button(/of 128k tokens/).click();
  await expect(page.getByRole("dialog", { name: "Context" })).toContainText(/Instructions[\d,]+ Tools[\d,]+ History0 Draft3/);
  await app.inspect("gauge");
  await app.restart();
  await expect(app.composer).toHaveValue("hello there world");
  await app.composer.press("Enter");
  await expect(app.messages).toContainText("Done.");
  await app.button(/^New chat/).click();
  await app.restart();
  await expect(page.getByText(/of 128k/)).toBeVisible();
  await expect(app.composer).toHaveValue("");
});

test("Enter that confirms an input method does not send, and the next one does", async ({ app }) => {
  app.configure();
  await app.start();
  await app.composer.fill("你好");
  const press = (afterComposition: boolean) =>
    app.composer.evaluate((input, composed) => {
      if (composed) input.dispatchEvent(new CompositionEvent("compositionend", { bubbles: true }));
      return input.dispatchEvent(
        new KeyboardEvent("keydown", { key: "Enter", keyCode: 229, isComposing: false, bubbles: true, cancelable: true }),
      );
    }, afterComposition);
  expect(await press(true), "the first Enter is left to the input method").toBe(true);
  await press(false);
  await expect(app.messages).toContainText("Done.");
  expect(app.model.requests).toHaveLength(1);
});

test("attachments come by button, drop, paste and @, and bad ones are explained before sending", async ({ app, page }) => {
  app.configure({ mcpServers: { everything } });
  app.write("tokeny/workspace/src/plan.md", "The plan is to sail.");
  await app.start();
  app.picked = [app.write("notes.txt", "Bring rope."), app.write("blob.bin", Buffer.from([0, 1, 2, 0]))];
  await app.button("Attach files").click();
  await expect(page.getByRole("alert")).toContainText("blob.bin cannot be attached: it is not text, a PDF or an image");
  await page.evaluate(`dropFiles(${JSON.stringify([join(root, "build/icons/tokeny.png")])})`);
  await app.composer.evaluate((input) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(["a,b"], "pasted.csv"));
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  });
  await app.composer.fill("Read @pla");
  await expect(page.getByRole("option", { name: "src/plan.md" })).toBeVisible();
  await app.inspect("mention");
  await app.composer.press("Enter");
  for (const name of ["notes.txt", "tokeny.png", "pasted.csv", "src/plan.md"])
    await expect(app.button(`Remove ${name}`)).toBeVisible();
  await expect(async () => {
    await app.composer.fill("Read");
    await app.composer.fill("Read @architecture");
    await page.getByRole("option", { name: /architecture/ }).click({ timeout: 1000 });
  }).toPass();
  await expect(app.button(/Remove architecture/)).toBeVisible();

  await app.button("qwen3").click();
  await expect(app.button("small")).toBeVisible();
  await app.inspect("model-picker");
  await app.button("small").click();
  await expect(page.getByText("This model takes only text.")).toBeVisible();
  await app.composer.press("Enter");
  await expect(page.getByRole("alert")).toContainText("cannot see tokeny.png");
  await app.button("Remove tokeny.png").click();
  await app.composer.press("Enter");
  await expect(app.messages).toContainText("Done.");
  expect(JSON.stringify(app.model.requests[0])).toMatch(/Bring rope\..*a,b.*The plan is to sail\./);
});

test("/ runs a skill or an MCP prompt, and a service's form and sampling ask in the chat", async ({ app, page }) => {
  app.configure({ mcpServers: { everything }, instructions: "Speak like a sailor." });
  app.write("tokeny/workspace/AGENTS.md", "Use metric units.");
  await app.start();
  await app.composer.fill("/deep");
  await page.getByRole("option", { name: /deep-research/ }).click();
  await app.composer.pressSequentially("tides");
  await app.composer.press("Enter");
  await expect(app.messages).toContainText("Done.");
  expect(app.model.requests[0]?.messages[0]?.content).toMatch(/Speak like a sailor\.[^]*Use metric units\./);
  expect(app.model.requests[0]?.messages[0]?.content).not.toContain("sub-questions");
  expect(JSON.stringify(app.model.requests[0]?.messages[1])).toContain("sub-questions");

  await app.button("Ask first").click();
  await app.menuItem("Full access").click();
  app.model.script.push(
    { calls: [["trigger-elicitation-request", {}]] },
    { calls: [["trigger-sampling-request", { prompt: "Name a fish" }]] },
    (sampled) => ({ text: `It said: ${sampled.includes("A short title")}` }),
  );
  await app.composer.fill("/args-prompt");
  await page.getByRole("option", { name: /args-prompt/ }).click();
  await page.getByLabel("city").fill("Bergen");
  await app.button("Run prompt").click();
  await expect(app.messages).toContainText("weather in Bergen");
  const request = page.getByRole("form", { name: "Approval" });
  await request.getByRole("textbox").first().fill("Ada");
  await app.inspect("elicitation");
  await request.getByRole("button", { name: "Send" }).click();
  await expect(request).toContainText("Name a fish");
  expect(app.model.requests.at(-1)?.messages.at(-1)?.content).toContain("Ada");
  await app.button("Allow once").click();
  await expect(app.messages).toContainText("It said: true");
});

test("a large result is previewed and can be seen whole; pages show as source cards", async ({ app, page }) => {
  const site = await listen((_, response) =>
    response
      .writeHead(200, { "Content-Type": "text/html" })
      .end("<title>Tide tables</title><article><p>High tide is at 14:20.</p></article>"),
  );
  app.configure({ allowPrivateNetwork: true });
  await app.start();
  app.model.script.push({
    calls: [
      ["web_fetch", { url: `${site.url}/tides` }],
      ["shell", { command: "seq 1 40000" }],
    ],
  });
  await app.say(`Look at ${site.url}/tides`);
  await app.button("Allow once").click();
  await expect(page.getByText(/tokens saved/)).toBeVisible();
  await page.getByRole("link", { name: /Tide tables/ }).click();
  await expect.poll(() => app.read("opened")).toBe(`${site.url}/tides\n`);
  await app.button(/shell/).click();
  await app.inspect("large-result");
  await app.button("See all").click();
  await page.getByLabel("Search the result").fill("23456");
  await expect(app.dialog).toContainText("23455");
  await app.inspect("whole-result");
  app.picked = [join(app.dir, "all.txt")];
  await app.dialog.getByRole("button", { name: "Save…" }).click();
  await expect(page.getByText(/Saved to/)).toBeAttached();
  expect(app.read("all.txt").split("\n").length).toBeGreaterThanOrEqual(40_000);
});

test("a long chat opens at its end and scrolls back to its start", async ({ app, page }) => {
  app.configure();
  app.model.script.push(
    ...Array.from({ length: 150 }, (_, i) => ({
      text: `Step ${i}`,
      calls: [["find_tools", { query: `zzz${i}` }]] as [string, object][],
    })),
  );
  await app.start();
  await app.say("The very first message");
  await expect(app.messages.getByText("Done.")).toBeInViewport({ timeout: 60_000 });
  await app.restart();
  await app.button("The very first message").click();
  await expect(app.messages.getByText("Done.")).toBeInViewport();
  expect(await page.getByRole("article").count()).toBeLessThan(40);
  await expect(async () => {
    await app.messages.evaluate((list) => list.scrollTo(0, 0));
    await expect(app.messages.getByText("The very first message")).toBeInViewport({ timeout: 500 });
  }).toPass();
  await app.button("Go to the newest message").click();
  await expect(app.messages.getByText("Done.")).toBeInViewport();
});
