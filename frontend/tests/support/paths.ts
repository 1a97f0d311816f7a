import { existsSync, realpathSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../../..");
export const peers = join(root, "build/peers/node_modules");
export const peer = (name: string) => realpathSync(join(peers, ".bin", name));

const found = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name)))
  .find(existsSync);
if (!found) throw new Error("Chromium is missing; `make test` installs it.");
export const chromium = found;

export const everything = { command: process.execPath, args: [peer("mcp-server-everything"), "stdio"] };
