package files

import (
	"strings"
	"testing"

	"tokeny/internal/workspace"
)

// A file that holds the query must be found, whatever the query's words are reduced to.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"ParseConfig(path)", "the running retries", "数据库连接", "if it", "a.b -> c", "İstanbul ẞ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := newQuery(text)
		if err != nil || q.text == "" || strings.ToValidUTF8(text, "") != text {
			return
		}
		var seen evidence
		if q.examine(workspace.Piece{Text: []byte(strings.Join(strings.Fields(text), " "))}, &seen); seen.phrases == 0 || !q.admits(&seen) {
			t.Errorf("%q, as %q, is not found in itself", text, q.words)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add("[dependencies]\nserde = \"1\"\nrequire a.b/c v1\n{\"bin\":{\"a\":\"b\"}}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, base := range []string{"go.mod", "package.json", "cargo.toml", "pyproject.toml"} {
			if facts, _ := readManifest(base, text); facts != "" && !strings.HasPrefix(facts, ": ") {
				t.Error(facts)
			}
		}
	})
}
