package cli_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/config"
	"tokeny/internal/embedded"
	"tokeny/internal/results"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

// client is another host, on the official TypeScript SDK. It prints the tools, then each call's result.
const client = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
const [command, cwd, calls] = process.argv.slice(1);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["serve"], cwd, env: process.env }));
console.log(JSON.stringify((await client.listTools()).tools.map((tool) => tool.name).sort()));
for (const call of JSON.parse(calls)) {
  const result = await client.callTool(call, undefined, { onprogress() {} });
  console.log((result.isError ? "error: " : "") + result.content[0].text.replaceAll("\n", " "));
}
await client.close();`

func TestGatewayWithTheTypeScriptSDK(t *testing.T) {
	r := rig.New(t)
	large := strings.Repeat("an ordinary line\n", 20_000) + "the needle"
	r.AddPeer("everything", "mcp-server-everything")
	team := r.Add("team", testkit.Tool{Name: "wipe"}, testkit.Tool{Name: "dump", Run: func(context.Context) *mcp.CallToolResult { return embedded.Text(large) }})
	r.Must(r.Settings.SetDenied(config.DenyRule{Tool: "wipe"}, true))
	r.Must(r.Settings.AddServices(config.Server{Name: "itself", Command: rig.Program(), Args: []string{"serve"},
		Env: map[string]string{"TOKENY_HOME": r.Home.ConfigDir, "TOKENY_KEYCHAIN": "off"}}))
	handle := results.Handle("text", []byte(large))
	steps := []struct{ tool, arguments, want string }{
		{"find_tools", `{"query":"sum of two numbers"}`, `{"tools":[{"name":"get-sum","description"`},
		{"call_tool", `{"name":"get-sum","arguments":{"a":2,"b":3}}`, "is 5"},
		{"call_tool", `{"name":"get-sum","arguments":{"a":2}}`, "Its schema"},
		{"call_tool", `{"name":"dump"}`, handle},
		{"read_result", `{"uri":"` + handle + `","query":"needle"}`, "the needle"},
		{"call_tool", `{"name":"team__wipe"}`, "error: A deny rule"},
		{"call_tool", `{"name":"shell","arguments":{"command":"true"}}`, "does not offer"},
		{"call_tool", `{"name":"builtin__read_file","arguments":{"path":"a"}}`, "does not offer"},
		{"read_result", `{"uri":"skill://web-search"}`, "error: "},
		{"call_tool", `{"name":"measure_latency","arguments":{"prompt":"hi","model":"gpt-4o"}}`, "off in the gateway"},
		{"call_tool", `{"name":"itself__find_tools","arguments":{"query":"a"}}`, "own gateway"},
		{"find_tools", `{"query":"shell write_file wipe","limit":50}`, `{"tools":[`},
	}
	var calls []map[string]any
	for _, step := range steps {
		calls = append(calls, map[string]any{"name": step.tool, "arguments": json.RawMessage(step.arguments)})
	}
	encoded, _ := json.Marshal(calls)
	command := r.Command("--input-type=module", "-e", client, rig.Program(), r.Root, string(encoded))
	command.Path, command.Dir = testkit.Program(t, "node"), testkit.PeersDir(t)
	command.Args[0] = command.Path
	outcome := rig.Finish(command)
	lines := strings.Split(outcome.Out, "\n")
	if outcome.Status != 0 || lines[0] != `["call_tool","find_tools","read_result"]` || team.Calls() != 1 {
		t.Fatalf("%+v", outcome)
	}
	for i, step := range steps {
		r.Has(lines[i+1], step.want)
	}
	r.Lacks(gjson.Get(lines[len(steps)], "tools.#.name").Raw, `"shell"`, `"write_file"`, `"wipe"`)
}

func TestServeOneService(t *testing.T) {
	r := rig.New(t)
	var log strings.Builder
	command := r.Command("serve", "tokenometer")
	command.Stderr = &log
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	r.Must(err)
	listed, err := session.ListTools(t.Context(), nil)
	r.Must(err)
	if r.Must(session.Close()); len(listed.Tools) != 10 || log.String() != "tokenometer-mcp ready\n" {
		t.Errorf("%d tools, and %q", len(listed.Tools), log.String())
	}
}

func TestGatewayStartedInTheHomeFolderDoesNotOfferIt(t *testing.T) {
	r := rig.New(t)
	r.Write("diary.txt", "a walrus")
	search := func(args ...string) string {
		command := r.Command(args...)
		command.Dir, command.Env = r.Root, append(command.Env, "HOME="+r.Root)
		command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"call_tool","arguments":{"name":"retrieve_context","arguments":{"source":"files","query":"walrus"}}}}`)
		output, err := command.Output()
		r.Must(err)
		r.Has(string(output), "matches")
		return string(output)
	}
	r.Lacks(search("serve"), "diary.txt")
	r.Has(search("serve", "--root", "."), "diary.txt")
}
