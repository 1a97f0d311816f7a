//go:build unix

package workspace

import (
	"maps"
	"strings"
	"syscall"
	"testing"

	"tokeny/internal/workspace/pattern"
)

// A limit on the size of files fails a write halfway, as a full disk does.
func TestFullDiskLeavesNothingHalfWritten(t *testing.T) {
	root := plant(t, t.TempDir(), map[string]string{"f": "old"})
	w, journal, before := must(Open(root)), NewJournal(t.TempDir()), snapshot(t, root)
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	for _, name := range []string{"f", "new/deep/f"} {
		if err := must(w.PlanWrite(name, strings.Repeat("x", 2<<20))).Apply(journal, "turn"); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if !maps.Equal(before, snapshot(t, root)) || len(must(journal.Changes("turn"))) > 0 {
		t.Error("something was left behind")
	}
}

func TestPipesNeverBlock(t *testing.T) {
	root := t.TempDir()
	check(t, syscall.Mkfifo(root+"/pipe", 0o600))
	check(t, syscall.Mkfifo(root+"/.gitignore", 0o600))
	w := must(Open(root))
	_, reading := w.Read("pipe")
	for _, err := range []error{reading, w.Write("pipe", "x")} {
		if err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("got %v", err)
		}
	}
	for _, path := range []string{"", "pipe"} {
		if found := must(w.Search(t.Context(), Scope{Path: path}, must(pattern.Compile("", false)), 5)); len(found.Hits) > 0 {
			t.Errorf("got %v", found)
		}
	}
}
