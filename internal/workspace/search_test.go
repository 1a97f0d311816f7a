package workspace

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tokeny/internal/workspace/pattern"
)

func hits(t testing.TB, root string, scope Scope, expression string) (lines []string) {
	for _, hit := range must(must(Open(root)).Search(t.Context(), scope, must(pattern.Compile(expression, false)), 1<<20)).Hits {
		lines = append(lines, fmt.Sprintf("%s:%d", hit.Path, hit.Line))
	}
	return lines
}

func ripgrep(root string, args ...string) (lines []string) {
	command := exec.Command("rg", append([]string{"--no-config", "--no-ignore-global", "-n"}, append(args, ".")...)...)
	command.Dir = root
	for line := range strings.Lines(string(must(command.Output()))) {
		lines = append(lines, strings.Join(strings.SplitN(strings.TrimPrefix(line, "./"), ":", 3)[:2], ":"))
	}
	return lines
}

func goSource() string {
	return filepath.Join(strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))), "src")
}

func repository(t *testing.T) string {
	return plant(t, t.TempDir(), map[string]string{
		".git/info/exclude": "private\n", ".git/HEAD": "hit", ".gitignore": "*.log\r\nbuild/\r\n/src/gen.go\r\n!.kept\r\n", ".hidden/a": "hit", ".kept": "hit",
		"a.log": "hit", "private": "hit", "build/a.log": "hit", "binary": "hit\x00", "link": "->src/a.go", "linked": "->src",
		"src/.gitignore": "!keep.log", "src/keep.log": "hit", "src/other.log": "hit", "src/gen.go": "hit", "src/a.go": "\ufeffhit\r\nno\r\nhit", "src/deep/b.go": "hit",
		"utf16": "\xff\xfe\n\x00h\x00i\x00t\x00", "large": strings.Repeat("hit\n"+strings.Repeat("filler\n", 9000), 9) + strings.Repeat("x", 400_000) + "hit\nhit",
	})
}

func TestSameHitsAsRipgrep(t *testing.T) {
	repo := repository(t)
	for root, expressions := range map[string][]string{
		repo: {"hit", "^hit"}, repo + "/src": {"hit"},
		goSource() + "/net": {"ErrClosed", "(?i)KEEP-alive", `func \w+Reader\(`, `\b\d{5}\b`, `TODO|BUG|(?i:hack)`, `^\s*$`, "世界"},
	} {
		for _, expression := range expressions {
			if got, want := hits(t, root, Scope{}, expression), ripgrep(root, "--sort=path", "--crlf", expression); !slices.Equal(got, want) {
				t.Errorf("%q in %s: got %d hits, want %d: %.300s", expression, root, len(got), len(want), fmt.Sprint(got, want))
			}
		}
	}
}

func TestScopes(t *testing.T) {
	root := repository(t)
	for want, scope := range map[string]Scope{
		"src/a.go:1 src/a.go:3 src/deep/b.go:1": {Glob: "*.{go,rs}"},
		"src/deep/b.go:1":                       {Path: "src", Glob: "deep/*.go"},
		"src/a.go:1 src/a.go:3 src/keep.log:1":  {Path: "linked", Skip: []string{"deep"}},
		"src/keep.log:1":                        {Path: "src", Glob: "!*.go"},
		"build/a.log:1":                         {Path: "build"},
		"a.log:1":                               {Path: "a.log"},
		".hidden/a:1":                           {Glob: ".hidden/**"},
	} {
		if got := strings.Join(hits(t, root, scope, "hit"), " "); got != want {
			t.Errorf("%+v: got %s", scope, got)
		}
	}
}

func TestLimitKeepsTheFirstHits(t *testing.T) {
	root, wanted := goSource()+"/net", must(pattern.Compile("Deadline", false))
	w := must(Open(root))
	all, few := must(w.Search(t.Context(), Scope{}, wanted, 1<<20)), must(w.Search(t.Context(), Scope{}, wanted, 150))
	if all.More || !few.More || !slices.Equal(few.Hits, all.Hits[:150]) {
		t.Errorf("got %d of %d hits", len(few.Hits), len(all.Hits))
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := w.Search(stopped, Scope{}, wanted, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("a stopped search gave %v", err)
	}
}

func BenchmarkSearch(b *testing.B) {
	root := goSource()
	for _, expression := range []string{"ErrShortWrite", "(?i)happy eyeballs", `func \w+Reader\(`, "interest", `(?i)deadline|timeout`, `\b[A-Z]{12,}\b`} {
		b.Run(expression+"/tokeny", func(b *testing.B) {
			for b.Loop() {
				hits(b, root, Scope{}, expression)
			}
		})
		b.Run(expression+"/ripgrep", func(b *testing.B) {
			for b.Loop() {
				ripgrep(root, expression)
			}
		})
	}
}
