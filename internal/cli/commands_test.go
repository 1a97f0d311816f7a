package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"tokeny/internal/config"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

// row returns the first object of a JSON list that matches, as its fields' raw values.
func row(list, match string, fields ...string) string {
	for i, field := range fields {
		fields[i] = gjson.Get(list, "#("+match+")."+field).Raw
	}
	return strings.Join(fields, " ")
}

func TestServicesToolsAndCall(t *testing.T) {
	r := rig.New(t)
	r.Run(0, "services", "add", "team", testkit.NewService(t, "team", testkit.Tool{Name: "echo", Description: "Says it."}).URL)
	r.Run(0, "services", "add", "everything", "--", "node", testkit.Peer(t, "mcp-server-everything"), "stdio")
	r.Run(0, "services", "add", "typo", "--", "no-such-program", "--flag")
	r.Has(r.Run(1, "services", "add", "team", "--", "x").Err, "already a service")
	services := r.Run(0, "services", "--json").Out
	r.Has(row(services, `name=="team"`, "transport", "state", "tools", "error")+"|", `"http" "connected" 1 |`)
	r.Has(row(services, `name=="everything"`, "transport", "state"), `"stdio" "connected"`)
	r.Has(row(services, `name=="typo"`, "state", "error"), `"error" "`, "no-such-program")
	r.Has(row(services, `name=="howto"`, "state"), "needs-setup")

	tools := r.Run(0, "tools", "--json").Out
	r.Has(row(tools, `name=="echo"`, "service", "description", "shadowedBy", "tokens"), `"team" "Says it."  1`)
	r.Has(row(tools, `shadowedBy=="team"`, "name", "service"), `"echo" "everything"`)
	r.Has(r.Run(0, "call", "echo").Out, "team ran echo {}")
	r.Has(r.Run(0, "call", "--json", "everything__echo", `{"message":"<a>"}`).Out, `{"content":[{"type":"text","text":"Echo: `)
	r.Has(r.Run(1, "call", "--json", "read_file", `{"path":"missing"}`).Out, `"isError":true`)
	r.Has(r.Run(1, "call", "read_file").Err, `"required":["path"]`)
	r.Has(r.Run(0, "services", "logs", "team").Out, "Connected")
	r.Has(r.Run(1, "services", "login", "typo").Err, "typo")

	r.Run(0, "services", "remove", "everything")
	r.Run(0, "services", "disable", "team")
	r.Has(row(r.Run(0, "services", "--json").Out, `name=="team"`, "state"), "disabled")
	r.Has(r.Run(1, "call", "team__echo").Err, "team is disabled")
	r.Run(0, "services", "enable", "team")
	command := r.Command("call", "echo", "-")
	command.Stdin = strings.NewReader("\ufeff{\"a\":1}\r\n")
	r.Has(rig.Finish(command).Out, `team ran echo {"a":1}`)
}

func TestCallPrintsTheWholeResultFromTheRoot(t *testing.T) {
	r := rig.New(t)
	r.Write("sub/long.txt", strings.Repeat("a line of several ordinary words\n", 1500)+"the end")
	r.Has(r.Run(0, "--root", "sub", "call", "read_file", `{"path":"long.txt"}`).Out, "the end")
}

func TestImportPreviewsFirst(t *testing.T) {
	r := rig.New(t)
	file := r.Write("other.json", `{"servers": {"notes": {"command": "notes-mcp", "args": ["--all"]}}}`)
	r.Has(r.Run(0, "services", "import", file).Out, "notes: notes-mcp --all")
	r.Lacks(r.Run(0, "services", "export").Out, "notes")
	r.Run(0, "services", "import", "--yes", file)
	r.Has(r.Run(0, "services", "export").Out, "notes-mcp")
	r.Has(r.Run(0, "services", "import", "--yes", file).Err, "nothing new")
}

func TestDoctor(t *testing.T) {
	r := rig.New(t)
	rows := r.Run(0, "doctor", "--json").Out
	r.Has(gjson.Get(rows, "#.name").Raw, `"shell"`, `"node"`, `"python"`, `"git"`)
	r.Has(gjson.Get(rows, `#(name=="node")`).Raw, `"found":true`, `"version":"`, `"path":"`, `"install":`)
}

func TestCount(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "\ufeffhello world")
	r.Has(r.Run(0, "count", "--json", "--model", "gpt-4o", "a.txt").Out, `[{"file":"a.txt","tokens":2,"inputCost":0.000005,"approximate":false}]`)
	r.Has(r.Run(0, "count", "--json", "a.txt").Out, `"inputCost":null,"approximate":true`)
	r.Has(r.Run(0, "count", "--model", "ollama/gpt-4o", "a.txt").Out, "unknown")
	for _, typo := range []string{"gpt-4oo", "openai/gpt-4oo"} {
		r.Has(r.Run(1, "count", "--model", typo, "a.txt").Err, "nearest are gpt-4o")
	}
	r.Has(r.Run(1, "count", "missing.txt").Err, "missing.txt")
}

func TestChatsAndUsage(t *testing.T) {
	r := rig.New(t)
	r.Has(r.Run(0, "chats", "--json").Out, "[]")
	r.Play(testkit.Reply{Text: "Oolong.", Input: 1000, Output: 10}, testkit.Reply{Text: "Yes.", Input: 1000, Output: 10})
	r.Run(0, "ask", "Name a tea")
	r.Has(r.Run(0, "usage").Out, "unknown")
	r.Lacks(r.Run(0, "usage").Out, "$0")
	id := newestChat(r)
	r.Must(r.Settings.SetOverride(rig.ModelRef, config.Model{InputPrice: new(2.0), OutputPrice: new(10.0)}))
	r.Run(0, "ask", "Another")
	r.Has(row(r.Run(0, "chats", "--json").Out, `id=="`+id+`"`, "title", "updated"), `"Name a tea" "2`)
	r.Has(gjson.Get(r.Run(0, "chats", "search", "--json", "OOLONG").Out, "#.id").Raw, `["`+id+`"]`)
	r.Has(r.Run(0, "chats", "export", id).Out, "# Name a tea", "Oolong.")
	r.Has(gjson.Get(r.Run(0, "chats", "export", "--format", "json", id).Out, "messages.1.parts.0.text").Str, "Oolong.")
	r.Has(r.Run(0, "usage").Out, "$0.0021 + unknown")
	r.Has(r.Run(0, "usage", "--csv").Out, "local/m,,2,2000,0,20,0.002100,1,")
	r.Has(row(gjson.Get(r.Run(0, "usage", "--json").Out, "models").Raw, `model=="local/m"`, "requests", "unpriced"), "2 1")
}

func TestExitStatuses(t *testing.T) {
	r := rig.New(t)
	for status, lines := range [][]string{
		{"--help", "--version"},
		{"chats show nothing", "ask --chat nothing hi", "ask --chat ../x hi", "call nothing", "services remove nothing", "services remove webfetch", "services import nothing"},
		{"nothing", "ask", "ask ", "ask --nothing hi", "call", "call read_file {", "call read_file []", "services nothing", "services add a", "services add a npx",
			"services add a --type ftp http://a.test", "chats export --format doc x", "usage --days 0", "count", "serve nothing", "--root nothing tools"},
	} {
		for _, line := range lines {
			if outcome := r.Run(status, strings.Split(line, " ")...); status > 0 && (outcome.Out != "" || !strings.HasPrefix(outcome.Err, "tokeny: ")) {
				t.Errorf("%s: %+v", line, outcome)
			}
		}
	}
	r.Must(os.WriteFile(r.Home.ConfigPath(), []byte("{\n  \"model\" 1\n}"), 0o600))
	r.Has(r.Run(1, "call", "list_files").Err, "line 2, column", "has not changed it")
}
