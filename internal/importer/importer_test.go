package importer

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"tokeny/internal/config"
)

func describe(candidates []Candidate) string {
	var lines []string
	for _, c := range candidates {
		server, _ := json.Marshal(c.Server)
		lines = append(lines, strings.TrimSpace(c.Name+" "+strings.ReplaceAll(string(server), `"`, "")+" "+strings.Join(c.Unsupported, ",")+c.Problem))
	}
	return strings.Join(lines, "; ")
}

var samples = map[string]string{
	// The files of other hosts.
	`{"mcpServers": {"z": {"command": "npx", "args": ["-y", 8080], "env": {"A": true}, "alwaysAllow": ["x"], "autoApprove": []}, "a": {"url": "https://h/sse", "type": "SSE"}}}`:                   "z {command:npx,args:[-y,8080],env:{A:true}} alwaysAllow; a {type:sse,url:https://h/sse}",
	`{"projects": {"/p": {"mcpServers": {"a": {"type": "stdio", "command": "./a"}}}}}`:                                                                                                             "a {command:./a,cwd:/p}",
	"// VS Code\n" + `{"servers": {"a": {"type": "http", "url": "u", "headers": {"K": "${input:k}"},},}, "inputs": []}`:                                                                            "a {type:http,url:u,headers:{K:${input:k}}}",
	`{"mcp": {"servers": {"a": {"command": "a", "envFile": ".env"}}}}`:                                                                                                                             "a {command:a} envFile",
	`{"context_servers": {"a": {"source": "custom", "command": "a"}, "b": {"command": {"path": "b", "args": ["1"], "env": null}, "settings": {}}}}`:                                                "a {command:a}; b {command:b,args:[1]}",
	`{"mcpServers": {"a": {"serverUrl": "u", "disabled": true, "disabledTools": ["t"]}}}`:                                                                                                          "a {url:u,disabled:true,disabledTools:[t]}",
	`{"mcpServers": {"a": {"httpUrl": "u", "headers": {"A": "Bearer $KEY", "B": "pa$S"}, "trust": true}}, "mcp": {"allowed": ["a"]}}`:                                                              "a {type:http,url:u,headers:{A:Bearer ${KEY},B:pa$S}} trust",
	`{"mcp": {"a": {"type": "local", "command": ["a", "1"], "environment": {"K": "{env:K}"}, "enabled": false}, "b": {"type": "remote", "url": "u", "oauth": {"clientId": "i", "scope": "r w"}}}}`: "a {command:a,args:[1],env:{K:${K}},disabled:true}; b {url:u,oauth:{clientId:i,scopes:[r,w]}}",
	"# Codex\nmodel = \"m\"\n[mcp_servers.z]\ncommand = 'C:\\z'\nstartup_timeout_sec = 9\n[mcp_servers.z.env]\nA = \"1\"\n[mcp_servers.\"a.b\"]\nurl = \"u\"\nbearer_token_env_var = \"T\"\n":      `z {command:C:\\z,env:{A:1}} startup_timeout_sec; a.b {url:u,headers:{Authorization:Bearer ${T}}}`,
	`{"mcpServers": {"a": 7, "b": {"args": []}, "c": {"type": "ws", "url": "u"}, "d": {"command": "npx -y d"}}}`:                                                                                   `a {} The entry is not an object.; b {} The entry is not usable: it needs a "command" or a "url".; c {type:ws,url:u} The entry is not usable: type "ws" is not one of stdio, sse and http.; d {command:npx,args:[-y,d]}`,
	// What READMEs give.
	"[mcp_servers.a]\nurl =\u00a0'u'":                                                         "a {url:u}",
	`"a": {"command": "a"},`:                                                                  "a {command:a}",
	`"mcpServers": {"command": {"command": "a"}}`:                                             "command {command:a}",
	`{"command": "uvx", "args": ["mcp-server-time"]}`:                                         "time {command:uvx,args:[mcp-server-time]}",
	"Add this:\n```json\n{\n  “a”: {“url”: “u”},\n  ...\n}\n```\nDone.":                       "a {url:u}",
	"$ KEY=1 npx -y @playwright/mcp@latest":                                                   "playwright {command:npx,args:[-y,@playwright/mcp@latest],env:{KEY:1}}",
	"docker run -i -e A ghcr.io/github/github-mcp-server:1":                                   "github {command:docker,args:[run,-i,-e,A,ghcr.io/github/github-mcp-server:1]}",
	" https://mcp.linear.app/sse \nlocalhost:3000/mcp":                                        "linear {url:https://mcp.linear.app/sse}; local {url:http://localhost:3000/mcp}",
	"claude mcp add -s user a -e A=1 B=2 -- npx -y a -e":                                      "a {command:npx,args:[-y,a,-e],env:{A:1,B:2}}",
	"claude mcp add playwright npx @playwright/mcp --scope user":                              "playwright {command:npx,args:[@playwright/mcp]}",
	"claude mcp add --transport=http a https://h \\\n  --header \"Authorization: Bearer $T\"": "a {type:http,url:https://h,headers:{Authorization:Bearer ${T}}}",
	`claude mcp add-json a '{"command":"b"}'`:                                                 "a {command:b}",
	`codex mcp add a --url https://h`:                                                         "a {url:https://h}",
	`code --add-mcp '{"name":"a","command":"b"}'`:                                             "a {command:b}",
	"cursor://anysphere.cursor-deeplink/mcp/install?name=a&config=" + base64.StdEncoding.EncodeToString([]byte(`{"url":"u"}`)): "a {url:u}",
}

func TestParse(t *testing.T) {
	for text, want := range samples {
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		notepad, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		for _, saved := range []string{text, "\ufeff" + windows, notepad} {
			if candidates, err := Parse([]byte(saved)); err != nil || describe(candidates) != want {
				t.Errorf("%q\n got %s, %v\nwant %s", saved, describe(candidates), err, want)
			}
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {\"a\" 1}}": "line 2, column 20", "[mcp_servers.a]\ncommand = \n": "line 2", `{"theme": "dark"}`: "no MCP service", " ": "no MCP service",
		strings.Repeat("[", 1<<20): "nested", "a = " + strings.Repeat("[", 1<<20): "nested", "claude mcp add a": "needs a name", "a\x00b": "not text",
		strings.Repeat("a\n", 2000): "more than 1000",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		candidates, _ := Parse([]byte(text))
		for _, c := range MarkDuplicates(candidates, nil) {
			exported, err := Export([]config.Server{c.Server})
			if c.Name == "" || err != nil || !json.Valid(exported) || c.Usable() && c.Server.Validate() != nil {
				t.Errorf("%+v %v", c, err)
			}
		}
	})
}

func TestDiscover(t *testing.T) {
	home, workspace := t.TempDir(), t.TempDir()
	write := func(path, text string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o400)); err != nil {
			t.Fatal(err)
		}
	}
	apps := map[string]string{"linux": ".config", "darwin": "Library/Application Support", "windows": "AppData/Roaming"}[runtime.GOOS]
	for _, file := range []string{apps + "/Claude/claude_desktop_config.json", ".claude.json", ".copilot/mcp-config.json", ".codeium/windsurf/mcp_config.json", ".config/opencode/opencode.jsonc"} {
		write(filepath.Join(home, file), `{"mcpServers": {"a": {"url": "u"}}}`)
	}
	write(workspace+"/.devin/mcp_config.json", `{"mcpServers": {"a": {"url": "u"}}}`)
	write(home+"/.cursor/mcp.json", "broken")
	write(home+"/.codex/config.toml", "[mcp_servers.a]\nurl = 'u'")
	write(home+"/.gemini/settings.json", `{"theme": "dark"}`)
	write(workspace+"/.gemini/settings.json", `{"mcpServers": {"a": {"url": "u"}}}`)
	write(workspace+"/.zed/settings.json", `{"context_servers": {"a": {"url": "u"}}}`)
	write(workspace+"/.vscode/mcp.json", `{"servers": {"a": {"command": "node", "args": ["${workspaceFolder}/a.js"]}}}`)
	sources := Discover(home, workspace)
	var got []string
	for _, source := range sources {
		got = append(got, fmt.Sprint(source.Host, len(source.Candidates)))
	}
	if strings.Join(got, ",") != "Claude Desktop1,Claude Code1,Cursor0,VS Code1,VS Code1,Windsurf1,Windsurf1,Zed1,Codex1,Gemini CLI1,opencode1" {
		t.Fatal(got)
	}
	if code := sources[3].Candidates[0].Server; code.Args[0] != workspace+"/a.js" || code.Cwd != workspace || !strings.Contains(sources[2].Problem, "line 1") {
		t.Errorf("%+v", sources)
	}
}

func TestMarkDuplicates(t *testing.T) {
	candidates, _ := Parse([]byte(`{"same": {"command": "npx", "args": ["db"], "env": {"DB": "postgres://u:hunter22@prod/x"}},
		"db": {"command": "npx", "args": ["db"], "env": {"DB": "postgres://u:hunter22@staging/x"}}, "a": {"url": "https://h"}, "b": {"url": "https://h/"}}`))
	saved, _ := Protect(candidates[0].Server)
	saved.Name, saved.Args = "db", []string{"-y", "db"}
	var got []string
	for _, c := range MarkDuplicates(candidates, []config.Server{saved}) {
		got = append(got, c.Server.Name+"="+c.DuplicateOf)
	}
	if strings.Join(got, " ") != "same=db db-2= a= b=a" {
		t.Error(got)
	}
}

func TestSecretsMoveToTheKeychainAndAreNeverExported(t *testing.T) {
	servers := []config.Server{
		{Name: "z}", Command: "x", Args: []string{"--api-key", "hush1", "--token=hush2", "postgres://u:hush3@h/db", "--header", "Authorization: Bearer hush4Abcdef", "--key", "hush5"},
			Env: map[string]string{"API_KEY": "hush6", "PLAIN": "visible", "OTHER": "ghp_hush" + strings.Repeat("a", 32), "KEPT_TOKEN": "${MINE}", "DB": "mysql://u:hush7@h/${MINE}"}},
		{Name: "a", URL: "https://h/s/hush8" + strings.Repeat("A1", 16) + "/mcp?apiKey=hush9", Headers: map[string]string{"Authorization": "Bearer hush10", "x-goog-key": "hush11"},
			OAuth: &config.OAuth{ClientID: "visible", ClientSecret: "hush12"}},
	}
	for _, server := range servers {
		protected, secrets := Protect(server)
		if text, _ := json.Marshal(protected); strings.Contains(string(text), "hush") || !strings.Contains(string(text), "visible") {
			t.Errorf("%s", text)
		}
		expander := config.Expander{Env: func(string) (string, bool) { return "${MINE}", true },
			Secret: func(name string) (string, bool, error) { return secrets[name], secrets[name] != "", nil }}
		if back := rewrite(protected, func(_, value string) string { value, _ = expander.Expand(value); return value }); !reflect.DeepEqual(back, server) {
			t.Errorf("%+v", back)
		}
		if again, more := Protect(protected); len(more) > 0 || !reflect.DeepEqual(again, protected) {
			t.Error(more)
		}
	}
	servers[0].Env["DEFAULTED"] = "${A_TOKEN:-hush13}"
	exported, _ := Export(servers)
	read, err := config.Parse(exported)
	if err != nil || strings.Contains(string(exported), "hush") || strings.Contains(string(exported), "secret:") ||
		read.Servers[1].Headers["Authorization"] != "Bearer ${A_AUTHORIZATION}" {
		t.Errorf("%v %s", err, exported)
	}
}

func TestEveryPresetFillsIn(t *testing.T) {
	for _, preset := range Presets() {
		if _, err := preset.Fill(nil); (err != nil) != (len(preset.Fields) > 0) {
			t.Error(preset.Name, err)
		}
		values, secrets := map[string]string{}, 0
		for _, field := range preset.Fields {
			if values[field.Key] = "value"; field.Kind == "secret" {
				secrets++
			}
		}
		server, err := preset.Fill(values)
		if _, moved := Protect(server); err != nil || server.Validate() != nil || strings.Contains(fmt.Sprint(server), "{{") || len(moved) != secrets {
			t.Error(server, err, moved)
		}
	}
}

func TestABrokenValueIsExplainedAndNotQuoted(t *testing.T) {
	for value, want := range map[string]string{`"C:\Users\hunter2"`: "backslash", `hunter2`: "double quotes"} {
		_, err := Parse([]byte(`{"a": {"command": "x", "env": {"KEY": ` + value + `}}}`))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
