package tokenhub

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tokeny/internal/embedded/tokenhub/validate"
	"tokeny/internal/testkit"
)

func TestFilesAreRankedByNameAndContent(t *testing.T) {
	r := start(t)
	r.write("a/caller.go", "x := ParseConfig(path)\n", "z/load.go", "package z\r\n\r\n// ParseConfig reads.\r\nfunc ParseConfig(path string) {\r\n}\r\n",
		"docs/billing.md", "Nothing more.\n", "a/notes.txt", "see billing\n", "retry.txt", "Uploads are retried after a timeout.\n", "other.txt", "a timeout\n",
		"zh.md", "\ufeff数据库连接失败时会重试\n", ".gitignore", "out/\n", "out/x.go", "ParseConfig", "node_modules/m/x.js", "ParseConfig", "blob.bin", "ParseConfig\x00")
	outside := filepath.Join(t.TempDir(), "outside.txt")
	r.must(os.WriteFile(outside, []byte("ParseConfig"), 0o600))
	r.must(os.Symlink(outside, filepath.Join(r.root, "link.txt")))
	find := func(query string) object { return object{"source": "files", "query": query} }
	r.expect(r.call(find(" parseconfig ")), "matches.#.path", `["z/load.go","a/caller.go"]`, "matches.0.line", "4",
		"matches.0.snippet", "2: \n3: // ParseConfig reads.\n4: func ParseConfig(path string) {\n5: }")
	r.expect(r.call(find("billing")), "matches.#.path", `["docs/billing.md","a/notes.txt"]`)
	r.expect(r.call(find("when is the upload timeout")), "matches.0.path", "retry.txt")
	r.expect(r.call(find("连接重试")), "matches.0.path", "zh.md")
	r.expect(r.call(find("ParseConfig(path)")), "matches.#.path", `["a/caller.go"]`)
	r.expect(r.call(find("unheard of words")), "matches", "[]")
	r.expect(r.call(object{"source": "filesystem", "limit": 2}), "matches.#.line", "[1,1]")
	r.expect(r.call(object{"source": "files", "query": "ParseConfig", "path": "a", "returnMode": "compact"}), "m.#", "1", "m.0.2", "x := ParseConfig(path)", "tokenEstimate", "")
	r.refuses(object{"source": "files", "path": ".."}, "outside the workspace")
}

func TestFilesystemAction(t *testing.T) {
	r := start(t)
	r.write("a/b/c.txt", "", "z.txt", "", ".env", "API_KEY=abc123\n")
	act := func(action, path string) object {
		return object{"name": "filesystem_action", "action": action, "path": path, "destination": "moved/n.txt", "content": "hi"}
	}
	r.expect(r.call(object{"name": "filesystem_action"}), "summary", "listed 5 entries", "data.entries", `[".env","a/","z.txt","a/b/","a/b/c.txt"]`)
	r.expect(r.call(object{"name": "filesystem_action", "action": "tree", "path": "a", "limit": 1}), "data.entries", `["a/b/"]`, "resources.#", "1")
	r.must(os.Symlink(t.TempDir(), filepath.Join(r.root, "away")))
	before := r.contents(r.root)
	r.set(mutationsKey, "1")
	r.refuses(act("write", "n.txt"), "TOKENHUB_ENABLE_FS_MUTATIONS")
	r.set(mutationsKey, "true")
	for _, action := range []string{"write", "move", "delete"} {
		for _, path := range []string{"", ".", "a/..", r.root, "../x", "away/x", "a\x00b", filepath.Join(r.home, "x")} {
			r.refuses(act(action, path), "")
		}
	}
	r.refuses(object{"name": "filesystem_action", "action": "move", "path": "z.txt", "destination": ".env"}, "exists")
	r.refuses(object{"name": "filesystem_action", "action": "write", "path": ".env", "content": "API_KEY=[redacted]\nA=1\n"}, "in place of secrets")
	r.expect(r.call(object{"name": "filesystem_action", "action": "delete", "path": "a", "execution": "plan_only"}), "summary", "~nothing was done")
	if r.contents(r.root) != before {
		t.Fatal("a refused call changed the workspace")
	}
	r.expect(r.call(act("write", "new/n.txt")), "summary", "wrote new/n.txt")
	r.expect(r.call(act("move", "new/n.txt")), "summary", "moved new/n.txt to moved/n.txt")
	r.expect(r.call(act("delete", "a")), "summary", "deleted a")
	r.call(act("delete", "a"))
	if after := r.contents(r.root); !strings.Contains(after, filepath.Join("moved", "n.txt")+": hi") || strings.Contains(after, "c.txt") {
		t.Error(after)
	}
}

func gitAction(action, key string, value any) object {
	return object{"name": "git_action", "action": action, key: value}
}

func TestGit(t *testing.T) {
	r := start(t)
	r.expect(r.call(object{"source": "git"}), "isRepo", "false", "changedFiles", "[]", "warnings", "[]")
	r.expect(r.call(gitAction("status", "", "")), "summary", "~git status failed")
	r.initGit()
	r.expect(r.call(object{"source": "git"}), "isRepo", "true")
	r.write("old.txt", "same\n", "gone.txt", "x\n", "sub/é b.txt", "one\n")
	r.commit("First commit")
	r.git("mv", "old.txt", "new.txt")
	r.git("rm", "-q", "gone.txt")
	r.write("sub/é b.txt", "two\n", "fresh.txt", "needle\n")
	r.expect(r.call(object{"source": "git"}), "summary", "~First commit", "changedFiles.#.path", `["gone.txt","new.txt","sub/é b.txt","fresh.txt"]`,
		"changedFiles.#.status", `["deleted","renamed","modified","untracked"]`)
	r.expect(r.call(object{"name": "project_scan", "query": "needle"}), "summary", "~- fresh.txt:1", "summary", "~First commit", "resources.1.bytes", "7")
	diff := r.call(gitAction("diff", "paths", []string{"sub"}))
	if r.expect(diff, "summary", "~1 file changed"); !strings.Contains(r.stored(diff.Get("resources.0.uri")), "-one\n+two") {
		t.Error("the patch is not behind the handle")
	}
	before := r.contents(r.root)
	for _, args := range []object{gitAction("show", "ref", "--output=x"), gitAction("diff", "paths", []string{"--output=x"}), gitAction("branch", "branch", "-D"),
		gitAction("stage", "paths", []string{"-A"}), gitAction("stage", "paths", []string{":/"})} {
		r.refuses(args, "option")
	}
	r.refuses(gitAction("diff", "paths", []string{"../x"}), "outside the workspace")
	r.refuses(gitAction("stage", "paths", []string{}), "needs paths")
	r.refuses(gitAction("commit", "message", " "), "needs a message")
	r.refuses(gitAction("push", "", ""), "needs an action")
	r.expect(r.call(gitAction("stage", "paths", []string{"absent"})), "summary", "~git stage failed", "warnings.#", "1")
	if r.contents(r.root) != before {
		t.Fatal("a refused call changed the repository")
	}
	r.expect(r.call(gitAction("stage", "paths", []string{"fresh.txt"})), "summary", "staged fresh.txt")
	r.expect(r.call(gitAction("commit", "message", "--amend")), "summary", "~committed")
	r.expect(r.call(gitAction("commit", "message", "Again")), "summary", "~git commit failed")
	r.expect(r.call(gitAction("show", "ref", "HEAD~1")), "summary", "~First commit", "summary", "~3 files changed")
	r.expect(r.call(gitAction("branch", "branch", "next")), "summary", "created branch next")
	r.expect(r.call(gitAction("branch", "", "")), "summary", "main")

	r.root = filepath.Join(r.root, "sub")
	r.expect(r.call(object{"source": "git"}), "changedFiles.#.path", `["é b.txt"]`)
	r.expect(r.call(gitAction("show", "ref", "HEAD:fresh.txt")), "summary", "~names no commit")
	if shown := r.call(gitAction("show", "", "")).Raw; strings.Contains(shown, "fresh.txt") || strings.Contains(shown, "First commit") {
		t.Errorf("it shows what is outside the workspace, or another commit: %s", shown)
	}
}

func TestReadingGitRunsNoCodeOfTheRepository(t *testing.T) {
	r := start(t)
	r.initGit()
	r.write("a.txt", "one\n", "b.txt", "one\n", ".gitattributes", "*.txt filter=Own.x diff=own\n")
	r.commit("First")
	marker := filepath.Join(t.TempDir(), "ran")
	script := "#!/bin/sh\necho \"$0 $*\" >> " + marker + "\n"
	r.write(".git/own.sh", script, ".git/hooks/post-index-change", script, "a.txt", "two\n")
	r.must(os.Chtimes(filepath.Join(r.root, "b.txt"), time.Now().Add(time.Hour), time.Now().Add(time.Hour)))
	for _, key := range strings.Fields("core.fsmonitor core.pager diff.external diff.own.textconv diff.own.command filter.Own.x.clean filter.Own.x.smudge gpg.program") {
		r.git("config", key, filepath.Join(r.root, ".git/own.sh"))
	}
	r.git("config", "filter.Own.x.required", "true")
	r.expect(r.call(object{"source": "git"}), "changedFiles.#.path", `["a.txt"]`)
	for _, action := range []string{"status", "diff", "show", "branch"} {
		r.expect(r.call(gitAction(action, "", "")), "warnings", "[]")
	}
	if ran, err := os.ReadFile(marker); err == nil {
		t.Fatalf("ran %s", ran)
	}
	r.git("status")
	if _, err := os.Stat(marker); err != nil {
		t.Error("plain git does not run the script either, so this test shows nothing")
	}
}

func TestValidate(t *testing.T) {
	r := start(t)
	testkit.Program(t, "npm")
	noise := `for (let i = 0; i < 2000; i++) console.log("ok " + i + " - handles an error");`
	r.write("package.json", `{"scripts":{"test":"node t.js","lint":"node -e 0"}}`,
		"t.js", noise+`console.log("\x1b[31mnot ok\x1b[0m - totals\n  expected 41 to equal 42");`+noise+`console.log("1 failing"); process.exitCode = 3`,
		"go.mod", "module m\n", "m.go", "package m\n\nfunc F() int { return missing }\n")
	failed := r.call(object{"name": "validate"})
	r.expect(failed, "summary", "~Validation failed: npm test", "summary", "~not ok - totals\n  expected 41 to equal 42", "summary", "~1 failing",
		"warnings", "~code 3", "resources.0.kind", "log", "telemetry.graduated", "true", "truncated", "")
	r.expect(r.call(object{"name": "validate", "args": []string{"run", "lint"}}), "summary", "~Validation passed: npm run lint", "warnings", "[]")
	r.expect(r.call(object{"name": "validate", "command": "go", "args": []string{"build", "./..."}}), "summary", "~undefined: missing")
	for _, line := range []string{"rm -rf x", "./go test", "npm install", "npm test -- x", "go run .", "go test -exec=sh", "go build -o x", "go vet ../...",
		"go test -run", "cargo test --config x", "cargo run", "pytest -p plugin", "pytest --basetemp=.", "pytest @options", "python -c 1", "pytest /etc"} {
		words := strings.Fields(line)
		r.refuses(object{"name": "validate", "command": words[0], "args": words[1:]}, "")
	}
	for _, line := range []string{"go test -race -count=1 ./...", "cargo clippy -- -D warnings", "cargo test parse", "pytest -q -k slow tests/a.py::b", "python3 -m pytest"} {
		folder, err := (&call{hub: &hub{env: r.env}, root: r.root}).workspace()
		r.must(err)
		if words, err := validate.Words(folder, line, nil); err != nil || fmt.Sprint(words) != "["+line+"]" {
			t.Errorf("%s: %v, %v", line, words, err)
		}
	}
}
