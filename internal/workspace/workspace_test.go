package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tokeny/internal/workspace/pattern"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plant writes files below a folder. Content that starts with "->" makes a link.
func plant(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			check(t, os.Symlink(target, path))
		} else {
			check(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

func snapshot(t testing.TB, dir string) map[string]string {
	state := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path)
			state[path[len(dir):]] = must(entry.Info()).Mode().String() + string(data)
		}
		return err
	}))
	return state
}

func TestNoPathLeavesTheWorkspace(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	secrets := must(pattern.Compile("SECRET", false))
	for range 30 {
		top := plant(t, t.TempDir(), map[string]string{"work-other/file": "SECRET", "work/home/file": "SECRET", "work/file": "plain", "work/sub/file": "plain"})
		root, other := filepath.Join(top, "work"), filepath.Join(top, "work-other")
		plant(t, root, map[string]string{"out": "->" + other, "up": "->..", "sub/back": "->..", "own": "->home", "loop": "->loop",
			"leak": "->../work-other/file", "dangling": "->../work-other/new", "inward": "->home/new"})
		w := must(Open(root, filepath.Join(root, "home")))
		names := []string{"..", ".", "file", "sub", "back", "out", "up", "own", "loop", "leak", "dangling", "inward", "home", "HOME", "work", "work-other", "new"}
		path := func() string {
			path := []string{"", "", root + "/", top + "/"}[random.IntN(4)] + names[random.IntN(len(names))]
			for range random.IntN(3) {
				path += "/" + names[random.IntN(len(names))]
			}
			return path
		}
		guarded := func() map[string]string {
			state := snapshot(t, top)
			maps.DeleteFunc(state, func(name, _ string) bool { return strings.HasPrefix(name, "/work/") && !within(name, "/work/home") })
			return state
		}
		before := guarded()
		for range 40 {
			first, second := path(), path()
			data, _ := w.Read(first)
			found, _ := w.Search(t.Context(), Scope{Path: first, Hidden: true}, secrets, 10)
			if string(data) == "SECRET" || len(found.Hits) > 0 {
				t.Fatalf("%s was read", first)
			}
			// Most of these fail; what counts is that nothing guarded changes.
			switch random.IntN(4) {
			case 0:
				_ = w.Delete(first)
			case 1:
				_ = w.Move(first, second)
			default:
				_ = w.Write(first, "changed")
			}
			if !maps.Equal(before, guarded()) {
				t.Fatalf("%s or %s reached outside", first, second)
			}
		}
	}
}

func TestPathsThatStayInside(t *testing.T) {
	top := t.TempDir()
	root := filepath.Join(top, "real")
	plant(t, top, map[string]string{"real/sub/file": "text", "alias": "->real", "real/absolute": "->" + root + "/sub", "real/link": "->sub/file"})
	w := must(Open(filepath.Join(top, "alias")))
	for _, path := range []string{"sub/file", "./sub/../sub/file", "absolute/file", "link", top + "/alias/link", root + "/sub/file", "../real/link"} {
		if resolved, err := w.Resolve(path); resolved != "sub/file" || string(must(w.Read(path))) != "text" {
			t.Errorf("%s: got %q, %v", path, resolved, err)
		}
	}
	check(t, w.Write("link", "new"))
	if string(must(w.Read("sub/file"))) != "new" || must(os.Readlink(root+"/link")) != "sub/file" {
		t.Error("a write did not pass through the link")
	}
	check(t, w.Move("link", "made/link"))
	check(t, w.Delete("absolute"))
	if string(must(w.Read("sub/file"))) != "new" || must(os.Readlink(root+"/made/link")) != "sub/file" {
		t.Error("a link's target was moved or deleted")
	}
	if err := w.Move("made/link", "sub/file"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a move onto a file gave %v", err)
	}
	for _, path := range []string{"", ".", root, "sub/.."} {
		if w.Delete(path) == nil {
			t.Errorf("the workspace was deleted as %q", path)
		}
	}
}

func TestLinkSwappedInAfterPlanning(t *testing.T) {
	root := plant(t, t.TempDir(), map[string]string{"home/keep": "", "sub/keep": ""})
	edit := must(must(Open(root, root+"/home")).PlanWrite("sub/config.json", "x"))
	check(t, os.RemoveAll(root+"/sub"))
	plant(t, root, map[string]string{"sub": "->home"})
	if err := edit.Apply(nil, ""); err == nil || len(must(os.ReadDir(root+"/home"))) != 1 {
		t.Fatalf("the write went through: %v", err)
	}
}

func TestTokenysFoldersAreInNoWorkspace(t *testing.T) {
	top := plant(t, t.TempDir(), map[string]string{"data/home/config.json": "", "data/home/workspace/a": "", "data/home/skills/a": "", "data/homely/a": ""})
	home := top + "/data/home"
	for root, allowed := range map[string]bool{home: false, home + "/skills": false, home + "/workspace": true, top: true} {
		if _, err := Open(root, home); (err == nil) != allowed {
			t.Errorf("%s: got %v", root, err)
		}
	}
	w := must(Open(top, home, top+"/not-yet"))
	for _, err := range []error{w.Write("data/home/config.json", ""), w.Write("not-yet/config.json", ""), w.Delete("data"), w.Move("data", "elsewhere")} {
		if !errors.Is(err, ErrForbidden) {
			t.Errorf("got %v", err)
		}
	}
	check(t, w.Write("data/homely/a", "fine"))
}

func TestSensitivePaths(t *testing.T) {
	w := must(Open(plant(t, t.TempDir(), map[string]string{".git/hooks/x": "", "hooks": "->.git/hooks", "AGENTS.md": "->docs/rules.md", "docs/rules.md": ""})))
	for path, want := range map[string]bool{
		".git/config": true, ".GIT/hooks/pre-commit": true, "sub/.git": true, "hooks/pre-push": true, ".git./config": true,
		"agents.MD": true, "sub/AGENTS.md": true, "docs/rules.md": true, "a/skills/x/run.sh": true, ".vscode/tasks.json": true,
		".github/workflows/ci.yml": true, "AGENTS.md::$DATA": true,
		".gitignore": false, "docs/other.md": false, "src/skills.go": false, "my.git/a": false, w.Root() + "/main.go": false,
	} {
		if w.Sensitive(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestOrdinaryWords(t *testing.T) {
	root := plant(t, t.TempDir(), map[string]string{"a": ""})
	check(t, os.Symlink(t.TempDir(), root+"/link"))
	w := must(Open(root))
	for word, want := range map[string]bool{"a": true, root + "/new": true, "a/b": true, strings.Repeat("words ", 100): true,
		"link/x": false, "../x": false, ".git/hooks/pre-commit": false} {
		if w.Ordinary(word) != want {
			t.Errorf("%q: want %v", word, want)
		}
	}
}
