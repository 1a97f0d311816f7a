package workspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEditKeepsEverythingElse(t *testing.T) {
	for _, c := range []struct{ name, file, old, replacement, want string }{
		{"LF", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"CRLF and a mark", "\ufeffa\r\nb\r\nc", "a\nb\n", "x\ny\n", "\ufeffx\r\ny\r\nc"},
		{"mixed line ends", "a\r\nb\nc\r\nd\r\n", "\nd", "\ne", "a\r\nb\nc\r\ne\r\n"},
		{"UTF-16", "\xff\xfea\x00\r\x00\n\x00", "a", "é\n", "\xff\xfe\xe9\x00\r\x00\n\x00\r\x00\n\x00"},
		{"CR", "a\rb\rc\r", "a\nb", "x\ny\rz", "x\ry\rz\rc\r"},
		{"a stray CR", "a\rb\nc\n", "a\rb", "x\ry", "x\ry\nc\n"},
		{"Latin-1", "caf\xe9 a1", "a1", "b", "caf\xe9 b"},
	} {
		root := plant(t, t.TempDir(), map[string]string{"f": c.file})
		check(t, os.Chmod(root+"/f", 0o751))
		check(t, must(must(Open(root)).PlanEdit("f", c.old, c.replacement, false)).Apply(nil, ""))
		if got := snapshot(t, root); len(got) != 2 || got["/f"] != "-rwxr-x--x"+c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestWriteKeepsMarkAndLineEnds(t *testing.T) {
	w := must(Open(plant(t, t.TempDir(), map[string]string{"f": "\ufeffa\r\n"})))
	edit := must(w.PlanWrite("f", "a\nb\n"))
	check(t, edit.Apply(nil, ""))
	if got := string(must(w.Read("f"))); got != "\ufeffa\r\nb\r\n" || edit.Diff() != "--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n a\n+b\n" {
		t.Fatalf("got %q and %q", got, edit.Diff())
	}
	if _, err := w.PlanWrite("docs/", ""); err == nil {
		t.Error("a folder's name was taken for a file's")
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	root := plant(t, t.TempDir(), map[string]string{"f": "x aaa x", "binary": "x\x00", "locked": "x", "odd": "\xff\xfex\x00\x00\xd8"})
	check(t, os.Chmod(root+"/locked", 0o444))
	for _, c := range [][3]string{{"f", "x", "2 times"}, {"f", "aa", "2 times"}, {"f", "y", "does not occur"}, {"f", "", "empty"},
		{"binary", "x", "binary"}, {"locked", "x", "read-only"}, {"none", "x", "not exist"}, {".", "x", "folder"}, {"odd", "x", "damaged"}} {
		if _, err := must(Open(root)).PlanEdit(c[0], c[1], "z", false); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestANearMissShowsWhatIsThere(t *testing.T) {
	w := must(Open(plant(t, t.TempDir(), map[string]string{"f": "top\r\nfunc first() { \r\n\treturn 1\r\n}"})))
	for old, want := range map[string]string{
		"func first() {\n    return 1  ": `line 2: "func first() { \n\treturn 1"`,
		"func first() {\n\treturn 2":     `line 3 reads "\treturn 1"`,
		"func first() { return 1 } more": "must match exactly",
		"   ":                            "must match exactly",
	} {
		if _, err := w.PlanEdit("f", old, "x", false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", old, err)
		}
	}
}

func TestUndoRestoresEveryTurn(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 12 {
		root := plant(t, t.TempDir(), map[string]string{"a": "\ufeffone\r\ntwo\r\n", "d/b": "one\n\xff", "empty": "", "link": "->a"})
		check(t, os.Chmod(root+"/d/b", 0o700))
		w, dir := must(Open(root)), t.TempDir()
		var states []map[string]string
		for turn := range 3 {
			states = append(states, snapshot(t, root))
			for range random.IntN(6) {
				path, text := pick("a", "d/b", "empty", "link", "n/x", "n/m/y", "n/m/a", "n/z", "d/c"), pick("", "one", "two\none\n")
				edit, err := w.PlanEdit(path, pick("one", "two", "\n"), text, true)
				if err != nil {
					edit = must(w.PlanWrite(path, text))
				}
				check(t, edit.Apply(NewJournal(dir), fmt.Sprint("chat/", turn)))
			}
		}
		for turn, want := range slices.Backward(states) {
			undone := must(NewJournal(dir).Undo(fmt.Sprint("chat/", turn), false))
			if got := snapshot(t, root); len(undone.Conflicts) > 0 || !maps.Equal(got, want) {
				t.Fatalf("turn %d: %v; got %q, want %q", turn, undone, got, want)
			}
		}
	}
}

func TestUndoLeavesThePersonsChanges(t *testing.T) {
	root := plant(t, t.TempDir(), map[string]string{"later": "0", "between": "0", "removed": "0", "untouched": "0"})
	w, journal := must(Open(root)), NewJournal(t.TempDir())
	start := snapshot(t, root)
	for _, name := range []string{"later", "between", "removed", "untouched", "new"} {
		check(t, must(w.PlanWrite(name, "1")).Apply(journal, "turn"))
	}
	plant(t, root, map[string]string{"later": "mine", "between": "mine", "new": "mine"})
	check(t, os.Remove(root+"/removed"))
	check(t, must(w.PlanEdit("between", "mine", "mine too", false)).Apply(journal, "turn"))

	if got := fmt.Sprint(must(journal.Undo("turn", false))); got != "{[untouched] [between later new removed]}" || string(must(w.Read("later"))) != "mine" {
		t.Fatal(got)
	}
	if got := fmt.Sprint(must(journal.Changes("turn"))); got != "[{between false} {later false} {new true} {removed false}]" {
		t.Fatal(got)
	}
	if undone := must(journal.Undo("turn", true)); len(undone.Reverted) != 4 || !maps.Equal(start, snapshot(t, root)) {
		t.Fatalf("a forced undo gave %v and %q", undone, snapshot(t, root))
	}
}

func TestForget(t *testing.T) {
	w, journal := must(Open(t.TempDir())), NewJournal(t.TempDir())
	keys := []string{"a/1", "a/2", "ab/1"}
	for _, key := range keys {
		check(t, must(w.PlanWrite("f", key)).Apply(journal, key))
	}
	check(t, journal.Forget("a/"))
	for i, key := range keys {
		if got := len(must(journal.Changes(key))); got != i/2 {
			t.Errorf("%s has %d changes", key, got)
		}
	}
}

func TestNoChangeWithoutARecord(t *testing.T) {
	root := plant(t, t.TempDir(), map[string]string{"f": "old"})
	w := must(Open(root))
	if err := must(w.PlanWrite("f", "new")).Apply(NewJournal(root+"/f/journal"), "turn"); err == nil || string(must(w.Read("f"))) != "old" {
		t.Fatalf("got %v", err)
	}
}
