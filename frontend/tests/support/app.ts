// Runs the built page in Chromium against the real Go host. Only the toolkit is replaced: calls cross stdio.
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { root } from "./paths";
import { listen, scriptedModel } from "./servers";

const types: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

export class App {
  readonly dir = mkdtempSync(join(tmpdir(), "tokeny-"));
  readonly home = join(this.dir, "tokeny");
  readonly workspace = join(this.home, "workspace");
  /** What the next native dialog returns. */
  picked: string[] = [];
  copied = "";
  env: Record<string, string>;
  private host?: ChildProcess;
  private waiting = new Map<number, (message: { reply?: string; error?: string }) => void>();
  private calls = 0;

  constructor(
    readonly page: Page,
    readonly model: Awaited<ReturnType<typeof scriptedModel>>,
    private site: string,
  ) {
    const nothing = `${site}/no-model`;
    this.env = {
      PATH: [join(this.dir, "bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
      HOME: join(this.dir, "user"),
      SHELL: "/bin/sh",
      TOKENY_HOME: this.home,
      TOKENY_KEYCHAIN: "off",
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
      TOKENY_OLLAMA_URL: nothing,
      TOKENY_LMSTUDIO_URL: nothing,
      TOKENY_LLAMACPP_URL: nothing,
      NPM_CONFIG_REGISTRY: nothing,
    };
    this.write("user/.keep", "");
    this.write("opened", "");
    this.write("bin/xdg-open", `#!/bin/sh\necho "$1" >> ${this.dir}/opened\n`, 0o755);
  }

  write(path: string, content: string | Buffer | object, mode = 0o644) {
    const file = join(this.dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2), {
      mode,
    });
    return file;
  }

  read = (path: string) => readFileSync(join(this.dir, path), "utf8");
  cli = (...args: string[]) => promisify(execFile)(join(root, "build/bin/tokeny"), args, { env: this.env, cwd: this.env.HOME });

  /** A config with the scripted model, and whatever else is given. */
  configure(more: object = {}) {
    const models = {
      qwen3: { contextWindow: 128_000, inputPrice: 3, outputPrice: 15 },
      small: { contextWindow: 16_000, vision: false },
    };
    this.write("tokeny/config.json", {
      model: "local/qwen3",
      providers: { local: { type: "openai-compatible", baseUrl: `${this.model.url}/v1`, models } },
      ...more,
    });
  }

  async connect() {
    await this.page.exposeFunction(
      "callHost",
      (Name: string, Args: string) =>
        new Promise((answer) => {
          this.waiting.set(++this.calls, answer);
          this.host?.stdin?.write(JSON.stringify({ ID: this.calls, Name, Args }) + "\n");
        }),
    );
    await this.page.addInitScript(`
      window.bus = new EventTarget();
      window.go = { main: { Bridge: { Call: (name, args) => callHost(name, args).then(({ reply, error }) => error ? Promise.reject(error) : reply) } } };
      window.runtime = {
        EventsOn(name, listener) {
          const handler = (event) => listener(event.detail);
          bus.addEventListener(name, handler);
          return () => bus.removeEventListener(name, handler);
        },
        OnFileDrop(listener) { window.dropFiles = (paths) => listener(0, 0, paths); },
        OnFileDropOff() {},
      };`);
  }

  async start() {
    const host = (this.host = spawn(join(root, "build/bin/bridge"), {
      env: this.env,
      cwd: this.env.HOME,
      stdio: ["pipe", "pipe", "inherit"],
    }));
    host.stdin.on("error", () => {}); // the page may call while the host is being killed
    createInterface(host.stdout).on("line", (line) => {
      const message = JSON.parse(line);
      this.waiting.get(message.id)?.(message);
      this.copied = message.copied ?? this.copied;
      if (message.dialog) host.stdin.write(JSON.stringify({ Picked: this.picked }) + "\n");
      // The page may be between two loads.
      if (message.event)
        this.page
          .evaluate(
            `bus.dispatchEvent(new CustomEvent(${JSON.stringify(message.event)}, { detail: ${JSON.stringify(message.data)} }))`,
          )
          .catch(() => undefined);
    });
    await this.page.goto(this.site);
    await expect(this.button("Settings")).toBeVisible();
  }

  async stop(crash = false) {
    const host = this.host;
    this.host = undefined;
    if (!host) return;
    if (crash) host.kill("SIGKILL");
    else host.stdin?.end();
    await once(host, "exit");
  }

  async restart(crash = false) {
    await this.stop(crash);
    await this.start();
  }

  button = (name: string | RegExp) => this.page.getByRole("button", { name, exact: true });
  menuItem = (name: string | RegExp) => this.page.getByRole("menuitem", { name });
  get composer() {
    return this.page.getByLabel("Message", { exact: true });
  }
  get messages() {
    return this.page.getByRole("region", { name: "Messages" });
  }
  get dialog() {
    return this.page.locator("dialog[open]");
  }

  async say(text: string) {
    await expect(this.button("Send")).toBeVisible();
    await this.composer.fill(text);
    await this.composer.press("Enter");
  }

  async settings(section: string) {
    await this.page.getByRole("navigation", { name: "Chats" }).getByRole("button", { name: "Settings" }).click();
    await this.page.getByRole("navigation", { name: "Settings sections" }).getByRole("button", { name: section }).click();
  }

  /** Checks the screen with axe in both themes. With SHOTS set to a folder, it also saves a picture of each. */
  async inspect(name: string) {
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      await expect(this.page.locator("html")).toHaveAttribute("data-theme", colorScheme);
      if (process.env.SHOTS) await this.page.screenshot({ path: join(process.env.SHOTS, `${name}-${colorScheme}.png`) });
      const axe = new AxeBuilder({ page: this.page }).setLegacyMode().options({ preload: false });
      const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(
        serious.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join(" ")}`),
        `${name}, ${colorScheme}`,
      ).toEqual([]);
    }
  }
}

export const test = base.extend<{ app: App }>({
  app: async ({ page }, use) => {
    const site = await listen((request, response) => {
      const path = request.url === "/" ? "/index.html" : (request.url ?? "");
      try {
        const body = readFileSync(join(root, "frontend/dist", path));
        response.writeHead(200, { "Content-Type": types[extname(path)] ?? "application/octet-stream" }).end(body);
      } catch {
        response.writeHead(404).end();
      }
    });
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    const app = new App(page, await scriptedModel(), site.url);
    await app.connect();
    await use(app);
    await app.stop();
    [site, app.model].forEach((server) => server.close());
    rmSync(app.dir, { recursive: true, force: true, maxRetries: 3 });
    expect(errors).toEqual([]);
  },
});

export { expect };
