import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { peers } from "./paths";

export async function listen(handler: RequestListener) {
  const server = createServer(handler);
  await new Promise<void>((ready) => server.listen(0, "127.0.0.1", ready));
  server.unref();
  const port = (server.address() as AddressInfo).port;
  return { url: `http://127.0.0.1:${port}`, port, close: () => void server.close().closeAllConnections() };
}

export interface Reply {
  text?: string;
  reasoning?: string;
  calls?: [name: string, args: object][];
  status?: number;
  /** The stream stays open after the text until this settles. */
  until?: Promise<unknown>;
}

export interface Request {
  messages: { role: string; content: string }[];
  tools?: { function: { name: string } }[];
}

/** A Chat Completions server that plays `script`, then says "Done." It takes any key but "wrong". */
export async function scriptedModel() {
  const script: (Reply | ((last: string) => Reply))[] = [];
  const requests: Request[] = [];
  const server = await listen(async (request, response) => {
    const fail = (status: number, message: string) => response.writeHead(status).end(JSON.stringify({ error: { message } }));
    if (request.headers.authorization === "Bearer wrong") return fail(401, "Incorrect API key provided");
    if (request.url?.endsWith("/models")) return response.end(JSON.stringify({ data: [{ id: "qwen3" }, { id: "small" }] }));
    const body = (await json(request).catch(() => undefined)) as Request | undefined;
    if (!body) return fail(404, "Not found");
    if (body.tools) requests.push(body);
    const next = body.tools ? (script.shift() ?? { text: "Done." }) : { text: "A short title" };
    const reply = typeof next === "function" ? next(body.messages.at(-1)?.content ?? "") : next;
    if (reply.status) return fail(reply.status, reply.text ?? "");
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    const send = (delta: object, finish?: string, rest = {}) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }], ...rest })}\n\n`);
    if (reply.reasoning) send({ reasoning_content: reply.reasoning });
    for (const content of reply.text?.match(/[^]{1,12}/g) ?? []) send({ content });
    reply.calls?.forEach(([name, args], index) =>
      send({ tool_calls: [{ index, id: `call_${index}`, function: { name, arguments: JSON.stringify(args) } }] }),
    );
    await reply.until;
    send({}, "stop", {
      usage: {
        prompt_tokens: 1400 + 90 * body.messages.length,
        completion_tokens: 120,
        prompt_tokens_details: { cached_tokens: 1024 },
      },
    });
    response.end("data: [DONE]\n\n");
  });
  return { ...server, script, requests };
}

/** An npm registry that offers the installed peers, so that a real npx makes a real first download. */
export async function npmRegistry() {
  const registry = await listen((request, response) => {
    const [name = "", file] = decodeURIComponent(request.url ?? "")
      .slice(1)
      .split("/-/");
    try {
      const manifest = JSON.parse(readFileSync(join(peers, name, "package.json"), "utf8"));
      if (file) return response.end(execFileSync("tar", ["-cf", "-", "-C", join(peers, name), "."], { maxBuffer: 1 << 28 }));
      const dist = { tarball: `${registry.url}/${name}/-/package.tgz` };
      response.end(
        JSON.stringify({
          name,
          "dist-tags": { latest: manifest.version },
          versions: { [manifest.version]: { ...manifest, dist } },
        }),
      );
    } catch {
      response.writeHead(404).end("{}");
    }
  });
  return registry;
}
