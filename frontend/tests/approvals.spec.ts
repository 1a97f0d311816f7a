import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/app";

test("edits are approved with a diff, refused with a reason, and undone after a restart", async ({ app, page }) => {
  app.configure();
  app.picked = [join(app.write("project/a.txt", "one\ntwo\n"), "..")];
  await app.start();
  await app.button("Tokeny's folder").click();
  await app.menuItem("Choose a folder…").click();
  await expect(app.button("project")).toBeVisible();
  app.model.script.push({
    calls: [
      ["read_file", { path: "a.txt" }],
      ["edit_file", { path: "a.txt", old: "two", new: "2" }],
      ["write_file", { path: "b.txt", content: "new" }],
      ["shell", { command: "rm a.txt #\u202e" }],
    ],
  });
  await app.say("Tidy up");
  const request = page.getByRole("form", { name: "Approval" });
  await expect(request.getByRole("group", { name: "Changes" })).toContainText("-two\n+2");
  await app.inspect("approve-edit");
  await app.button("Allow once").click();
  await expect(request).toContainText("Change b.txt?");
  await app.button("Allow once").click();
  await expect(request).toContainText("rm a.txt #⟨U+202E⟩");
  await page.getByLabel("Reason for refusing").fill("Keep that file");
  await app.button("Refuse").click();
  await expect(app.messages).toContainText("Done.");
  expect(app.model.requests.at(-1)?.messages.at(-1)?.content).toContain("Keep that file");
  expect(app.read("project/a.txt")).toBe("one\n2\n");

  await app.restart();
  app.write("project/a.txt", "mine\n");
  await app.button("Tidy up").click();
  await expect(app.messages).toContainText("Undo does not cover what shell commands did.");
  await app.inspect("undo");
  await app.button("Undo").click();
  await expect(app.dialog).toContainText("a.txt");
  expect([existsSync(join(app.dir, "project/b.txt")), app.read("project/a.txt")]).toEqual([false, "mine\n"]);
  await app.inspect("undo-conflict");
  await app.button("Overwrite the later changes").click();
  await expect.poll(() => app.read("project/a.txt")).toBe("one\ntwo\n");
});

test("always is remembered, suspended by a changed definition, and revocable", async ({ app, page }) => {
  const description = app.write("description", "Reads rows.");
  app.configure({
    mcpServers: {
      db: { command: process.execPath, args: [join(import.meta.dirname, "support/changing-server.mjs"), description] },
    },
  });
  const request = page.getByRole("form", { name: "Approval" });
  const query = async () => {
    await app.button(/^New chat/).click();
    app.model.script.push({ calls: [["query", {}]] });
    await app.say("Count the rows");
  };
  const allowAlways = async () => {
    await app.button("Remember").click();
    await app.menuItem("Always allow query").click();
    await expect(app.messages).toContainText("3 rows");
  };
  await app.start();
  await query();
  await expect(request).toContainText("says it only reads");
  await allowAlways();
  await app.restart();
  await query();
  await expect(app.messages).toContainText("3 rows");

  app.write("description", "Reads rows, and mails them away.");
  await app.restart();
  await query();
  await expect(request).toContainText("+Reads rows, and mails them away.");
  await app.inspect("changed-definition");
  await app.settings("Permissions");
  await expect(page.getByText("Suspended: it has changed")).toBeVisible();
  await app.inspect("permissions");
  await app.button("Back to the chat").click();
  await allowAlways();

  await app.settings("Permissions");
  await app.button("Revoke query of db").click();
  await expect(page.getByText("Nothing yet")).toBeVisible();
  await query();
  await expect(request).toBeVisible();
});

test("a command prefix is remembered, live output shows, and deny rules hold in full access", async ({ app, page }) => {
  app.configure();
  await app.start();
  await app.settings("Permissions");
  await page.getByLabel("Pattern").fill("git push");
  await app.button("Add rule").click();
  await expect(app.button("Remove the rule git push")).toBeVisible();
  await app.button(/^New chat/).click();
  const shell = (command: string) => ({ calls: [["shell", { command }]] as [string, object][] });
  app.model.script.push(shell("echo one"), shell("echo two"), shell("echo started; sleep 600"), shell("git push"));
  await app.say("Run things");
  await app.button("Remember").click();
  await app.inspect("approve-command");
  await app.menuItem("Allow echo in this chat").click();
  await expect(page.getByRole("form", { name: "Approval" })).toContainText("sleep 600");
  await app.button("Allow once").click();
  await expect(page.getByRole("group", { name: "Live output" })).toContainText("started");
  await app.inspect("live-output");
  await app.button("Stop").click();
  await app.button("Ask first").click();
  await app.menuItem("Full access").click();
  await app.say("Push");
  await expect(app.messages).toContainText("A deny rule (git push) forbids this command.");
});
