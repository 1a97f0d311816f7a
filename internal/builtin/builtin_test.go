package builtin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/proc"
	"tokeny/internal/tokens"
	"tokeny/internal/workspace"
)

type desk struct {
	*testing.T
	tools *Tools
	call  Call
}

func newDesk(t *testing.T, files map[string]string) *desk {
	folder, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{t, New(proc.NewLauncher()), Call{Workspace: folder, Chat: "chat", Journal: workspace.NewJournal(t.TempDir()), Turn: "turn"}}
	for name, content := range files {
		d.put(name, content)
	}
	return d
}

func (d *desk) put(name, content string) string {
	path := filepath.Join(d.call.Workspace.Root(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
		d.Fatal("cannot write", name)
	}
	return path
}

func (d *desk) with(name, args string) Call {
	call := d.call
	call.Name, call.Args = name, json.RawMessage(args)
	return call
}

// run returns a tool's text, after "error: " if it failed.
func (d *desk) run(name, args string) string {
	result, err := d.tools.Run(d.Context(), d.with(name, args))
	if err != nil {
		return "error: " + err.Error()
	}
	if result.IsError {
		return "error: " + result.Content[0].(*mcp.TextContent).Text
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// expect compares exactly, but for a closing "…".
func (d *desk) expect(name, args, want string) {
	d.Helper()
	got := d.run(name, args)
	if start, open := strings.CutSuffix(want, "…"); got != want && (!open || !strings.HasPrefix(got, start)) {
		d.Errorf("%s %s: got %.300q, want %q", name, args, got, want)
	}
}

func TestDefinitionsAreShort(t *testing.T) {
	sent, err := json.Marshal(Definitions())
	if count := tokens.Count(string(sent)); err != nil || count >= 480 {
		t.Fatalf("%d tokens, %v", count, err)
	} else {
		t.Log(count, "tokens")
	}
}

func TestReadFile(t *testing.T) {
	d := newDesk(t, map[string]string{"a": "\ufeffone\r\ntwo\r\nthree\r\n", "empty": "", "binary": "PK\x03\x04\x00", "latin": "caf\xe9",
		"utf16": "\xfe\xff\x00h\x00i", "bad.pdf": "%PDF-1.4 and no more"})
	d.expect("read_file", `{"path":"a"}`, "one\ntwo\nthree\n")
	d.expect("read_file", `{"path":"a","offset":2,"limit":1.0}`, "two\n[More follows. Continue with offset 3.]")
	d.expect("read_file", `{"path":"a","offset":3,"limit":1}`, "three\n")
	d.expect("read_file", `{"path":"a","offset":4}`, "error: a: offset 4 is past the last line, 3")
	d.expect("read_file", `{"path":"a","limit":-1}`, "error: offset, limit and timeout cannot be negative")
	d.expect("read_file", `{"path":"empty"}`, "[The file is empty.]")
	d.expect("read_file", `{"path":"utf16"}`, "hi")
	d.expect("read_file", `{"path":"latin"}`, "caf\ufffd\n[The file is not UTF-8.…")
	d.expect("read_file", `{"path":"binary"}`, "[binary is a binary file: 5 bytes, application/zip]")
	d.expect("read_file", `{"path":"bad.pdf"}`, "error: bad.pdf: the PDF is damaged…")
	d.expect("read_file", `{"path":"."}`, "error: .: it is a folder, not a file")
	d.expect("read_file", `{"path":"../a"}`, "error: ../a is outside the workspace…")

	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2)))
	d.put("picture.dat", picture.String())
	if result, err := d.tools.Run(t.Context(), d.with("read_file", `{"path":"picture.dat"}`)); err != nil || result.Content[0].(*mcp.ImageContent).MIMEType != "image/png" {
		t.Errorf("got %v", err)
	}
}

func TestHugeFilesGiveBoundedResults(t *testing.T) {
	d := newDesk(t, map[string]string{"line": strings.Repeat("x", 50<<20) + "needle\nlast"})
	if err := os.Truncate(d.put("huge", strings.Repeat("line\n", 1<<20)), 2<<30); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{`{"path":"line"}`: "x\n[Line 1 is cut at 4 MB. Continue with offset 2.]", `{"path":"huge"}`: "line\n[More follows. Continue with offset 838861.]"} {
		if got := d.run("read_file", args); len(got) > maxOutput+100 || !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %d bytes that end in %q", args, len(got), got[max(0, len(got)-80):])
		}
	}
	d.expect("read_file", `{"path":"line","offset":2}`, "last")
	d.expect("search_files", `{"pattern":"needle"}`, "line:1:…"+strings.Repeat("x", 394)+"needle\n")
	d.expect("edit_file", `{"path":"huge","old":"a","new":"b"}`, "error: huge has 2048 MB; the limit for this is 64 MB")
}

func TestListAndSearch(t *testing.T) {
	d := newDesk(t, map[string]string{".gitignore": "out", "out/x.go": "Hit", "b.go": "Hit\nhit", "src/a.go": "hit", "src/c.txt": ""})
	d.expect("list_files", `{}`, ".gitignore\nb.go\nout/\nsrc/\n")
	d.expect("list_files", `{"glob":"*.go"}`, "b.go\nsrc/a.go\n")
	d.expect("list_files", `{"path":"src/*.txt"}`, "src/c.txt\n")
	d.expect("list_files", `{"glob":"[a"}`, "error: the glob…")
	d.expect("search_files", `{"pattern":"HIT","ignoreCase":true}`, "b.go:1:Hit\nb.go:2:hit\nsrc/a.go:1:hit\n")
	d.expect("search_files", `{"pattern":"hit","limit":1}`, "b.go:2:hit\n[Only the first 1 matches…")
	d.expect("search_files", `{"pattern":"out"}`, "No matches.")
	d.expect("search_files", `{"pattern":"out","hidden":true}`, ".gitignore:1:out\n")
	d.expect("search_files", `{"pattern":"("}`, "error: error parsing regexp: missing closing )…")
	d.expect("search_files", `{"pattern":"a","path":"none"}`, "error: none: …")
}

func TestAChangedFileIsNotOverwritten(t *testing.T) {
	d := newDesk(t, map[string]string{"a": "one", "unread": "one"})
	d.run("read_file", `{"path":"a"}`)
	d.expect("edit_file", `{"path":"a","old":"one","new":"two"}`, "Edited a.")
	d.expect("write_file", `{"path":"./a","content":"six"}`, "Replaced a.")
	d.put("a", "ten")
	d.expect("write_file", `{"path":"a","content":""}`, "error: a has changed since it was read…")
	d.expect("edit_file", `{"path":"a","old":"ten","new":""}`, "error: a has changed since it was read…")
	d.run("read_file", `{"path":"a"}`)
	d.expect("edit_file", `{"path":"a","old":"ten","new":""}`, "Edited a.")

	const write = `{"path":"unread","content":"two"}`
	if _, err := d.tools.Effect(d.with("write_file", write)); err != nil {
		t.Fatal(err)
	}
	d.put("unread", "changed while the card was open")
	d.expect("write_file", write, "error: unread has changed…")
	d.call.Chat = "another"
	d.expect("write_file", write, "Replaced unread.")
}

func TestParallelEditsAllLand(t *testing.T) {
	d := newDesk(t, map[string]string{"a": "0 1 2 3 4 5 6 7"})
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { d.expect("edit_file", fmt.Sprintf(`{"path":"a","old":"%d","new":"x"}`, i), "Edited a.") })
	}
	group.Wait()
	d.expect("read_file", `{"path":"a"}`, "x x x x x x x x")
	if undone, err := d.call.Journal.Undo("turn", false); err != nil || len(undone.Reverted) != 1 {
		t.Fatal(undone, err)
	}
	d.expect("read_file", `{"path":"a"}`, "0 1 2 3 4 5 6 7")
}

func TestEffects(t *testing.T) {
	d := newDesk(t, map[string]string{"a": "one\n"})
	for _, c := range []struct {
		name, args string
		want       approval.Effect
	}{
		{"list_files", `{}`, approval.Effect{Kind: approval.Free, Paths: []string{"."}}},
		{"shell", `{"command":"touch b"}`, approval.Effect{Kind: approval.Command, Command: "touch b"}},
		{"edit_file", `{"path":"x/../a","old":"one","new":"two"}`, approval.Effect{Kind: approval.Write, Paths: []string{"a"}, Diff: "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-one\n+two\n"}},
		{"write_file", `{"path":".git/config","content":""}`, approval.Effect{Kind: approval.Write, Paths: []string{".git/config"}, Sensitive: true}},
	} {
		got, err := d.tools.Effect(d.with(c.name, c.args))
		if c.name == "shell" && (!got.Ordinary("b") || got.Ordinary("../b")) {
			t.Error("a command's paths are not judged by the workspace")
		}
		if got.Note, got.Ordinary = "", nil; err != nil || fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %+v, %v", c.name, got, err)
		}
	}
	d.expect("list_files", `{}`, "a\n")
	d.expect("read_file", `{"path":"a"}`, "one\n")
}
