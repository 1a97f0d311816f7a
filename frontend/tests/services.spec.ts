import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, type App } from "./support/app";
import { everything, peer } from "./support/paths";
import { listen } from "./support/servers";

// server-everything would otherwise listen on every interface.
const loopbackOnly = `data:text/javascript,import net from "node:net"; const listen = net.Server.prototype.listen;
  net.Server.prototype.listen = function (port, ...rest) { return listen.call(this, Number(port), "127.0.0.1", ...rest); };`;

async function remoteEverything(mode: string) {
  const { port, url, close } = await listen(() => {});
  close();
  const server = spawn(process.execPath, ["--import", loopbackOnly, peer("mcp-server-everything"), mode], {
    env: { PORT: String(port) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  for (let said = ""; !said.includes(String(port));) said += await once(server.stderr, "data");
  return { url, server };
}

async function paste(app: App, text: string) {
  await app.button("Add Service").click();
  await app.page.getByLabel("Command").evaluate((input, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);
}

const configured = (app: App) => JSON.parse(app.read("tokeny/config.json")).mcpServers;

for (const [choice, mode, path, transport] of [
  ["SSE", "sse", "/sse", "sse"],
  ["HTTP", "streamableHttp", "/mcp", "http"],
  ["Detect from URL", "sse", "/sse", "sse"],
] as const) {
  test(`a service is added by ${choice}`, async ({ app, page }) => {
    const { url, server } = await remoteEverything(mode);
    try {
      await app.start();
      await app.settings("MCP Services");
      await app.button("Add Service").click();
      await page.getByRole("radio", { name: choice }).check();
      await page.getByLabel("URL", { exact: true }).fill(url + path);
      await app.button("Add header").click();
      await page.getByLabel("Header name").fill("X-Api-Key");
      await page.getByLabel("Header value").fill("hunter2-hunter2");
      await expect(page.getByLabel("Header value")).toHaveAttribute("type", "password");
      if (choice === "HTTP") await app.inspect("add-remote");
      await app.button("Save").click();
      await expect(page.getByRole("group", { name: "echo", exact: true })).toBeVisible();
      await expect(page.getByText(new RegExp(`^${transport} · protocol`))).toBeVisible();
      expect(app.read("tokeny/config.json")).not.toContain("hunter2");
    } finally {
      server.kill();
    }
  });
}

test("pasting fills in the form, and a preset asks only for its folder", async ({ app, page }) => {
  await app.start();
  await app.settings("MCP Services");
  await expect(page.getByText("No services yet")).toBeVisible();
  await app.inspect("services-empty");
  await paste(
    app,
    `"notes": {\n "command": "notes-server", // from the README\n "args": ["C:\\\\My Vault"], "env": {"NOTES_TOKEN": "hunter2"}, "alwaysAllow": ["read"] },`,
  );
  await expect(page.getByLabel("Name", { exact: true })).toHaveValue("notes");
  await expect(page.getByLabel("Variable value")).toHaveAttribute("type", "password");
  await expect(app.dialog).toContainText("Not supported, so left out: alwaysAllow");
  await app.inspect("add-pasted");
  await app.button("Save").click();
  await app.button("All services").click();
  expect(configured(app).notes).toEqual({
    command: "notes-server",
    args: ["C:\\My Vault"],
    env: { NOTES_TOKEN: expect.stringContaining("${secret:") },
  });

  await paste(app, `claude mcp add --transport http team ${app.model.url}/mcp`);
  await expect(page.getByRole("radio", { name: "HTTP" })).toBeChecked();
  await expect(page.getByLabel("URL", { exact: true })).toHaveValue(`${app.model.url}/mcp`);
  await app.button("Cancel").click();

  await app.button("Add Service").click();
  await expect(app.button(/^Playwright/)).toBeVisible();
  await app.inspect("add-service");
  await app.button(/^File/).click();
  app.picked = [app.dir];
  await app.button("Choose a folder…").click();
  await expect(app.dialog.getByRole("textbox")).toHaveValue(app.dir);
  await app.inspect("add-preset");
  await app.button("Save").click();
  await expect.poll(() => configured(app).filesystem?.args).toContain(app.dir);
});

test("services are imported from nine other hosts, whose files stay as they are", async ({ app, page }) => {
  const entry = (name: string) => ({ [name]: { command: `${name}-server`, args: ["--flag"] } });
  const files = {
    ".config/Claude/claude_desktop_config.json": { mcpServers: entry("desktop") },
    ".claude.json": { mcpServers: { ...entry("code"), copy: entry("desktop").desktop } },
    ".cursor/mcp.json": { mcpServers: { cursor: { command: "cursor-server", autoApprove: ["x"] } } },
    ".config/Code/User/mcp.json": "\uFEFF// mine\r\n" + JSON.stringify({ servers: entry("vscode") }),
    ".codeium/windsurf/mcp_config.json": {
      mcpServers: { windsurf: { serverUrl: `${(await listen((_, response) => response.writeHead(404).end())).url}/mcp` } },
    },
    ".config/zed/settings.json": { context_servers: { zed: { command: { path: "zed-server", args: [] } } } },
    ".codex/config.toml": '[mcp_servers.codex]\ncommand = "codex-server"\n',
    ".gemini/settings.json": { mcpServers: entry("gemini") },
    ".config/opencode/opencode.json": { mcp: { opencode: { type: "local", command: ["opencode-server", "x"] } } },
  };
  const contents = () => Object.keys(files).map((path) => app.read(`user/${path}`));
  Object.entries(files).forEach(([path, content]) => app.write(`user/${path}`, content));
  const before = contents();
  await app.start();
  await app.settings("MCP Services");
  await app.button("Import").click();
  for (const text of ["desktop-server --flag", "Same as desktop", "left out: autoApprove"])
    await expect(app.dialog).toContainText(text);
  await app.inspect("import");
  await app.button("Import 9 services").click();
  await expect(page.getByRole("group", { name: "opencode" })).toBeVisible();
  expect(Object.keys(configured(app)).sort()).toEqual([
    "code",
    "codex",
    "cursor",
    "desktop",
    "gemini",
    "opencode",
    "vscode",
    "windsurf",
    "zed",
  ]);
  expect(contents()).toEqual(before);
});

test("a missing runtime is diagnosed, and the service connects once it appears", async ({ app, page }) => {
  app.configure({
    mcpServers: {
      time: { command: "uvx", args: ["mcp-server-time"] },
      keyed: { ...everything, env: { KEY: "${NOT_SET}" } },
      guarded: { url: (await listen((_, response) => response.writeHead(401, { "WWW-Authenticate": "Bearer" }).end())).url },
    },
  });
  await app.start();
  await app.settings("MCP Services");
  const time = page.getByRole("group", { name: "time" });
  await expect(time).toContainText("uvx was not found; install uv");
  await expect(page.getByRole("group", { name: "keyed" })).toContainText("NOT_SET");
  await expect(page.getByRole("group", { name: "guarded" }).getByRole("button", { name: "Log in" })).toBeVisible();
  await app.inspect("services-failing");
  await app.button("Check environment").click();
  const uv = page.getByRole("group", { name: "uv", exact: true });
  await expect(uv).toContainText(/Needed by time.*Missing/);
  await expect(page.getByRole("group", { name: "Node.js" })).toContainText(process.versions.node);
  await expect(app.button("Re-check")).toBeEnabled();
  await app.inspect("environment");

  for (const name of ["uv", "uvx"])
    app.write(
      `user/.local/bin/${name}`,
      `#!/bin/sh\n[ "$1" = --version ] && echo uv 0.9.1 || exec ${everything.command} ${everything.args.join(" ")}\n`,
      0o755,
    );
  await app.button("Re-check").click();
  await expect(uv).toContainText(/0\.9\.1.*Installed/);
  await page.getByRole("tab", { name: "Services", exact: true }).click();
  await expect(time).toContainText("Connected");
});

test("a reconnect is seen live", async ({ app, page }) => {
  const script = app.write(
    "server.sh",
    `[ -e ${app.dir}/broken ] && { echo "database is locked" >&2; exit 3; }\necho $$ > ${app.dir}/pid\nexec ${everything.command} ${everything.args.join(" ")}\n`,
  );
  app.configure({ mcpServers: { flaky: { command: "sh", args: [script] } } });
  await app.start();
  await app.settings("MCP Services");
  const row = page.getByRole("group", { name: "flaky" });
  await expect(row).toContainText("Connected");
  const broken = app.write("broken", "");
  process.kill(Number(app.read("pid")), "SIGKILL");
  await expect(row).toContainText(/Reconnecting.*Attempt \d starts in \d+ s/);
  await app.inspect("reconnecting");
  rmSync(broken);
  await expect(row).toContainText("Connected", { timeout: 60_000 });
  await row.getByRole("button").first().click();
  await page.getByRole("tab", { name: "Log" }).click();
  await expect(page.getByRole("log")).toContainText("database is locked");
  await app.inspect("log");
});

test("a service's tools can be tried, switched off and reordered, and its traffic read", async ({ app, page }) => {
  app.configure({ mcpServers: { prod: everything, staging: everything } });
  await app.start();
  await app.settings("MCP Services");
  await expect(page.getByRole("group", { name: "staging" })).toContainText(/\d+ tools · [\d.]+k tokens.*Connected/);
  await app.inspect("services");
  await app.button("Options for staging").click();
  await app.menuItem("Move up").click();
  await expect.poll(() => Object.keys(configured(app))).toEqual(["staging", "prod"]);
  await app.button(/^prod/).click();
  await expect(page.getByRole("group", { name: "get-sum" })).toContainText("Shadowed by staging");
  await app.button("Try get-sum").click();
  await app.dialog.getByLabel("a", { exact: true }).fill("2");
  await app.dialog.getByLabel("b", { exact: true }).fill("40");
  await app.button("Run").click();
  await expect(app.dialog).toContainText("42");
  await app.inspect("try-tool");
  await app.button("Close").click();
  await page.getByRole("switch", { name: "Enable echo" }).click();
  await expect.poll(() => configured(app).prod.disabledTools).toEqual(["echo"]);
  await page.getByRole("tab", { name: "Resources" }).click();
  await expect(app.button(/^Read architecture/)).toBeVisible();
  await app.inspect("resources");
  await page.getByRole("tab", { name: "Prompts" }).click();
  await expect(page.getByText("args-prompt")).toBeVisible();
  await page.getByRole("tab", { name: "Log" }).click();
  await page.getByRole("radio", { name: "Protocol traffic" }).check();
  await page.getByLabel("Search the log").fill("tools/call");
  await expect(page.getByRole("log")).toContainText('"b":40');
  await app.button("Copy the log").click();
  await expect.poll(() => app.copied).toContain("get-sum");

  await app.button("Options for prod").click();
  await app.menuItem("Remove").click();
  await app.dialog.getByRole("button", { name: "Remove" }).click();
  await expect(page.getByRole("heading", { name: "MCP Services" })).toBeVisible();
  await page.getByRole("switch", { name: "Enable staging" }).click();
  await expect(page.getByRole("group", { name: "staging" })).toContainText("Disabled");
  app.picked = [join(app.dir, "export.json")];
  await app.button("More").click();
  await app.menuItem("Export").click();
  await expect(page.getByText(/Saved to/)).toBeVisible();
  expect(Object.keys(JSON.parse(app.read("export.json")).mcpServers)).toEqual(["staging"]);
});

test("HowTo offers its tools once its form is filled in", async ({ app, page }) => {
  await app.start();
  await app.settings("MCP Services");
  await expect(page.getByRole("group", { name: "howto" })).toContainText("Needs setup");
  await app.button(/^howto/).click();
  await app.button("Set up").click();
  await app.dialog.getByLabel(/URL|address/i).fill(app.model.url);
  await app.dialog.getByLabel(/token/i).fill("hunter2");
  await app.inspect("embedded-form");
  await app.button("Save").click();
  await expect(page.getByRole("group", { name: "search_articles" })).toBeVisible();
  expect(app.read("tokeny/config.json")).not.toContain("hunter2");
});
