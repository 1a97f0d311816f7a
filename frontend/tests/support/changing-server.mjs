// An MCP server whose one tool takes its description from a file.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import process from "node:process";

const tool = {
  name: "query",
  description: readFileSync(process.argv[2], "utf8"),
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true },
};
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "db", version: "1" } },
  ping: {},
  "tools/list": { tools: [tool] },
  "tools/call": { content: [{ type: "text", text: "3 rows" }] },
};
for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: "method not found" } };
  if (id !== undefined) process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, ...reply }) + "\n");
}
