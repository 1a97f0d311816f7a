package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A package imports only its own folders and those of a later layer.
func layers() []string {
	return []string{
		"app", "build frontend", "cli window endurance", "gateway", "host", "console conversation", "agent settings toolbox", "service builtin importer events",
		"embedded doctor skills usage", "approval llm workspace web", "results models proc", "store config secret",
		"arguments media network rank tokens filelock", "chat",
	}
}

func owner(path string) string { return strings.Split(strings.TrimPrefix(path, "internal/"), "/")[0] }

func layer(path string) int {
	return slices.IndexFunc(layers(), func(names string) bool { return slices.Contains(strings.Fields(names), owner(path)) })
}

func TestImportsRunOneWay(t *testing.T) {
	files := 0
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), "../")
		if err == nil && entry.IsDir() && slices.Contains([]string{"node_modules", ".git", "testdata", "testkit"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if files++; err != nil {
			return err
		}
		if layer(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "tokeny/")
			inWindowProgram := filepath.Dir(name) == "app"
			switch {
			case strings.Contains(imported, "wailsapp") && !inWindowProgram && owner(name) != "build":
				t.Errorf("%s imports Wails", name)
			case ours && owner(imported) == "testkit" && owner(name) == "build": // benchmarks
			case ours && owner(imported) != owner(name) && layer(imported) <= layer(name):
				t.Errorf("%s must not import %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("%d files were read: %v", files, err)
	}
}
