package tokenhub

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tokeny/internal/approval"
	"tokeny/internal/results"
	"tokeny/internal/tokens"
)

func TestOffersExactlySixTools(t *testing.T) {
	r := start(t)
	listed, err := r.session.ListTools(t.Context(), nil)
	r.must(err)
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "capture_state discover_capabilities estimate_cost read_resource retrieve_context run_workflow" {
		t.Error(got)
	}
	t.Logf("the definitions take %d tokens", tokens.Count(encode(listed.Tools)))
	r.expect(r.call(object{"query": "SQL database", "limit": 2}), "#.id", `["database.sqlite","database.postgres"]`, "0.matchedKeywords", `["database","sql"]`)
	r.expect(r.call(object{"query": "zebra"}), "@this", "[]")
	r.refuses(object{"name": "nothing"}, "no workflow")
	for source, needed := range map[string]string{"web": "url", "browser": "url", "search": "query", "github": "owner", "sqlite": "path",
		"postgres": "connectionString", "docs": "packageName", "sentry": "issues"} {
		r.refuses(object{"source": source}, "the source "+source+" needs "+needed)
	}
}

func TestTheROITestComesOutEitherWay(t *testing.T) {
	r := start(t)
	r.expect(r.call(object{"operation": "hello"}), "clearsRoiThreshold", "false")
	r.expect(r.call(object{"operation": "read a log", "expectedInputTokens": 20000, "expectedOutputTokens": 500}), "clearsRoiThreshold", "true", "estimatedSavedTokens", "19500")
	r.expect(r.call(object{"text": "short"}), "telemetry.graduated", "false", "telemetry.estimatedSavedTokens", "0", "telemetry.id", "tel_1")
	long := repeat(900, func(i int) string { return fmt.Sprintf("step %d is done\n", i) })
	result := r.call(object{"text": long, "label": "steps"})
	sent := tokens.Count(result.Raw)
	r.expect(result, "telemetry.graduated", "true", "telemetry.outputTokens", fmt.Sprint(sent),
		"telemetry.estimatedSavedTokens", fmt.Sprint(tokens.Count(long)-sent), "resources.0.kind", "log", "resources.0.label", "steps")
}

func TestReadResource(t *testing.T) {
	r := start(t)
	long := repeat(400, func(i int) string { return fmt.Sprintf("line %d \"é\"\n", i+1) })
	uri := r.call(object{"text": long}).Get("resources.0.uri")
	r.expect(r.call(object{"uri": uri.Str, "mode": "range", "startLine": 2, "endLine": 3}), "content", "line 2 \"é\"\nline 3 \"é\"", "truncated", "false", "kind", "log")
	r.expect(r.call(object{"uri": uri.Str, "mode": "range", "startLine": 9, "endLine": 3}), "content", `line 9 "é"`)
	r.expect(r.call(object{"uri": uri.Str, "query": "line 377"}), "content", "~line 377")
	paged := ""
	for offset := int64(0); len(paged) < len(long); {
		page := r.call(object{"uri": uri.Str, "offset": offset})
		paged += strings.TrimSuffix(page.Get("content").Str, "\n[truncated]")
		if offset = page.Get("nextOffset").Int(); offset == 0 {
			break
		}
	}
	if paged != long || r.stored(uri) != long {
		t.Error("the pages, or the whole, differ from what was stored")
	}
	r.refuses(object{"uri": uri.Str, "mode": "range", "startLine": 500}, "past the end")
	r.refuses(object{"uri": results.Scheme + "../config.json"}, "not a handle")
	r.refuses(object{"uri": results.Scheme + strings.Repeat("0", 32)}, "nothing is stored")
}

func TestBudgetBoundsTheWholeReply(t *testing.T) {
	r := start(t)
	r.initGit()
	for i := range 40 {
		r.write(fmt.Sprintf("part%d.go", i), strings.Repeat("// a needle, \"quoted\" 多字节\tin much hay\n", 30))
	}
	r.serve("www.example.com/long", 200, article("Long", strings.Repeat(`<p>Words "and" more words, line after line of them.</p>`, 300)))
	r.serveSearch("long")
	r.sqlite("rows.db", `CREATE TABLE t(a); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n LIMIT 50) INSERT INTO t SELECT printf('%.900c', 'x') || i FROM n`)
	uri := r.call(object{"text": strings.Repeat("\"a\"\n", 3000)}).Get("resources.0.uri").Str
	for _, args := range []object{
		{"source": "files", "query": "needle"}, {"source": "files", "query": "needle", "returnMode": "compact"}, {"source": "git"}, {"uri": uri},
		{"source": "web", "url": "http://www.example.com/long"}, {"source": "sqlite", "path": "rows.db", "query": "SELECT * FROM t"},
		{"name": "project_scan", "query": "needle"}, {"name": "filesystem_action"}, {"name": "resolve_request", "request": "fix the needle words"},
	} {
		for _, budget := range []int{1, 20, 60, 150, 400} {
			args["budgetTokens"] = budget
			result := r.call(args)
			size := tokens.Count(result.Raw)
			if size > budget || budget == 400 && size < 100 || budget >= 60 && !strings.Contains(result.Raw, results.Scheme) && args["uri"] == nil && strings.Contains(result.Raw, "truncated") {
				t.Errorf("%v gave %d tokens: %s", args, size, result.Raw)
			}
		}
	}
	cut := r.call(object{"source": "files", "query": "needle", "budgetTokens": 400})
	r.expect(cut, "truncated", "true", "tokenEstimate", fmt.Sprint(tokens.Count(cut.Raw)), "matches.0.line", "1", "warnings", "~budget")
	if whole := r.stored(cut.Get("fullResourceUri")); strings.Count(whole, `"path"`) != 10 {
		t.Errorf("the handle lacks matches: %s", whole)
	}
}

func TestSecretsAreMaskedInRepliesAndInTheStore(t *testing.T) {
	r := start(t)
	code := "token := lexer.next()\nif password == \"\" { return errMissing }\ntype Login struct{ Token string }\n"
	leaks := "needle\nDB_PASSWORD=LEAKone1\n{\"password\": \"LEAKtwo2\"}\nAuthorization: Bearer LEAKthree3456\npostgres://me:LEAKfour4@db/app\n" +
		"ghp_LEAK" + strings.Repeat("a1", 16) + "\n-----BEGIN RSA PRIVATE KEY-----\nLEAKa\nLEAKb\nLEAKc\nLEAKd needle\nLEAKe\n-----END RSA PRIVATE KEY-----\n"
	r.initGit()
	r.write(".env", "", "code.go", code)
	r.commit("Use API_KEY=LEAKfive5")
	r.write(".env", leaks, "package.json", `{"scripts":{"test":"cat .env"}}`)
	r.serve("www.example.com/leak", 200, leaks, "Content-Type", "text/plain")
	r.serveSearch("leak")
	foreign, err := r.env.Results.Put(results.Item{Kind: "text", Data: []byte(leaks)})
	r.must(err)
	replies := r.try(object{"uri": foreign.URI, "mode": "range", "startLine": 9, "endLine": 10})
	r.must(os.RemoveAll(filepath.Join(r.home, "results")))
	for _, args := range []object{{"source": "files", "query": "needle"}, {"source": "files", "query": "d needle", "returnMode": "compact"}, {"source": "git"},
		{"name": "git_action", "action": "diff"}, {"name": "git_action", "action": "show"}, {"name": "validate"}, {"text": leaks, "label": "token=LEAKsix6"},
		{"source": "web", "url": "http://www.example.com/leak?api_key=LEAKseven7"}, {"name": "answer_from_web", "query": "needle"}, {"operation": leaks},
		{"source": "sentry", "issues": []object{{"title": leaks}}, "budgetTokens": 60}} {
		replies += r.call(args).Raw
	}
	if all := replies + r.contents(r.home); strings.Contains(all, "LEAK") {
		t.Errorf("a secret got out: %q", all[max(0, strings.Index(all, "LEAK")-200):][:240])
	}
	if got := r.stored(r.call(object{"source": "files", "query": "lexer"}).Get("matches.0.resourceUri")); got != code {
		t.Errorf("code was changed: %s", got)
	}
	if info, err := os.Stat(filepath.Join(r.home, "results")); err != nil || info.Mode().Perm() != 0o700 || strings.Contains(r.contents(r.root), ".tokenhub") {
		t.Errorf("the store is not private, or is in the workspace: %v", err)
	}
}

func TestEffects(t *testing.T) {
	r := start(t)
	r.write("a.txt", "old\n", "docs/AGENTS.md", "", "plain/b.txt", "", "clone/.git/config", "")
	r.must(os.Symlink("a.txt", filepath.Join(r.root, "link")))
	file := func(action, path, destination string) object {
		return object{"name": "filesystem_action", "action": action, "path": path, "destination": destination, "content": "new\n"}
	}
	resolve := func(request string) object { return object{"name": "resolve_request", "request": request} }
	for want, calls := range map[string][]object{
		"free": {{"source": "files"}, {"source": "git"}, {"source": "sqlite", "path": "a.db"}, {"source": "web_search"}, {"uri": "x"}, {"text": "x"}, {"operation": "x"},
			{"query": "x"}, {"name": "project_scan"}, {"name": "answer_from_web"}, {"name": "filesystem_action"}, {"name": "git_action", "action": "diff"},
			{"name": "git_action", "action": "branch"}, resolve("who wrote Dune"), resolve("which version of zod does this project use"),
			{"name": "resolve_request", "request": "read http://a.example.com/x", "execution": "plan_only"}},
		"fetch https://a.example.com/x":        {{"source": "web_fetch", "url": "a.example.com/x"}, {"source": "browser", "url": "https://a.example.com/x"}, resolve("Summarize https://a.example.com/x.")},
		"external github":                      {{"source": "github"}},
		"external docs":                        {{"source": "npm"}},
		"external sentry":                      {{"source": "sentry"}},
		"external postgres":                    {{"source": "postgres"}},
		"external postgres at a given address": {{"source": "postgres", "connectionString": "host=a"}},
		"external resolve_request":             {resolve("latest version of zod on npm")},
		"command npm test":                     {{"name": "validate"}, {"name": "validate", "command": "NPM.cmd"}},
		"command go test -run 'A|B' ./...":     {{"name": "validate", "command": "go", "args": []string{"test", "-run", "A|B", "./..."}}},
		"command git commit -m 'a; b'":         {{"name": "git_action", "action": "commit", "message": "a; b"}},
		"command git add -- a.txt":             {{"name": "git_action", "action": "stage", "paths": []string{"./a.txt"}}},
		"command git branch next":              {{"name": "git_action", "action": "branch", "branch": "next"}},
		"write a.txt":                          {file("write", "link", ""), file("delete", "a.txt", "")},
		"write link":                           {file("delete", "link", "")},
		"write plain other":                    {file("move", "plain", "other")},
		"write plain .git/hooks sensitive":     {file("move", "plain", ".git/hooks")},
		"write plain skills sensitive":         {file("move", "plain", "skills")},
		"write docs sensitive":                 {file("delete", "docs", "")},
		"write clone sensitive":                {file("delete", "clone", "")},
	} {
		for _, args := range calls {
			e := r.effect(args)
			if e.Kind != approval.External {
				e.Action = ""
			}
			got := strings.Join(append(append([]string{string(e.Kind), e.Action, e.Command}, e.URLs...), e.Paths...), " ") + map[bool]string{true: " sensitive"}[e.Sensitive]
			if got = strings.Join(strings.Fields(got), " "); got != want {
				t.Errorf("%v: got %q, want %q", args, got, want)
			}
		}
	}
	if diff := r.effect(file("write", "a.txt", "")).Diff; !strings.Contains(diff, "-old\n+new") {
		t.Error(diff)
	}
}
