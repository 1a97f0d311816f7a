package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `// my settings
{
  "model": "local/qwen3", /* the small one */
  "mcpServers": {
    // first
    "zeta": {"command": "npx", "args": ["-y", 8080], "env": {"PORT": 1}},
    "alpha": {"url": "https://example.com/mcp", "type": "streamable-http"}, // second
  },
}`

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []Server{
		{Name: "zeta", Command: "npx", Args: []string{"-y", "8080"}, Env: map[string]string{"PORT": "1"}},
		{Name: "alpha", URL: "https://example.com/mcp", Type: "http"},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{"plain": sample, "bom": "\uFEFF" + sample, "utf-16": utf16,
		"crlf": strings.ReplaceAll(sample, "\n", "\r\n"), "closing comment": sample + "// end"} {
		config, err := Parse([]byte(text))
		if err != nil || !reflect.DeepEqual(config.Servers, want) {
			t.Errorf("%s: got %+v, %v", name, config, err)
		}
	}
	for _, empty := range []string{"", " \n", "// nothing yet"} {
		if _, err := Parse([]byte(empty)); err != nil {
			t.Errorf("%q: %v", empty, err)
		}
	}
}

func TestBrokenFileIsLocatedAndKept(t *testing.T) {
	for text, place := range map[string]string{
		"{\n  \"model\": \"a\"\n  \"theme\": 1\n}": "line 3, column 3",
		"{\n  \"model\": 12\n}":                    "line 2, column 14",
		"[]":                                       "line 1",
	} {
		path := write(t, text)
		_, err := Update(path, func(d *Document) error { return d.Set("x", "model") })
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), place) || string(after) != text {
			t.Errorf("%q: error %v, file now %q", text, err, after)
		}
	}
}

func TestBadEntryAffectsOnlyItself(t *testing.T) {
	config, err := Parse([]byte(`{"mcpServers": {"a": {"command": "x", "args": "y"}, "b": 5, "c": {}, "d": {"command": "ok"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"args", "must be an object", `needs a "command"`} {
		if !strings.Contains(config.Servers[i].Problem, want) {
			t.Errorf("got %q, want %q in it", config.Servers[i].Problem, want)
		}
	}
	if config.Servers[3].Problem != "" {
		t.Error(config.Servers[3].Problem)
	}
}

func TestEditsKeepCommentsOrderAndLinks(t *testing.T) {
	target := write(t, sample)
	link := filepath.Join(t.TempDir(), "config.json")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	config, err := Update(link, func(d *Document) error {
		d.Rename("omega", "mcpServers", "zeta")
		d.Reorder([]string{"alpha"}, "mcpServers")
		return errors.Join(d.Set(Server{Command: "uvx"}, "mcpServers", "a/b"), d.Set(true, "mcpServers", "alpha", "disabled"))
	})
	if err != nil {
		t.Fatal(err)
	}
	if s := config.Servers; s[0].Name != "alpha" || !s[0].Disabled || s[1].Name != "omega" || s[2].Name != "a/b" {
		t.Errorf("servers: %+v", s)
	}
	text, _ := os.ReadFile(target)
	for _, kept := range []string{"// my settings", "/* the small one */", "// first", "// second", "uvx"} {
		if !strings.Contains(string(text), kept) {
			t.Errorf("%q is missing from:\n%s", kept, text)
		}
	}
}

func TestConcurrentEditsLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.json")
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if _, err := Update(path, func(d *Document) error { return d.Set(Server{Command: "x"}, "mcpServers", fmt.Sprint(i)) }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if config, err := Load(path); err != nil || len(config.Servers) != 20 {
		t.Fatalf("%+v, %v", config, err)
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	expander := Expander{
		Env: func(name string) (string, bool) {
			value, ok := map[string]string{"A": "1", "EMPTY": "", "NESTED": "${A}"}[name]
			return value, ok
		},
		Secret: func(name string) (string, bool, error) { return "s3", name == "key", nil },
	}
	for in, want := range map[string]string{"${A}/${env:A}": "1/1", "${B:-x}${EMPTY:-y}${EMPTY}": "xy", "${input:key}${secret:key}": "s3s3",
		"~/x": "/home/me/x", "a~/$A${": "a~/$A${", "${NESTED}": "${A}"} {
		if got, err := expander.Expand(in); got != want || err != nil {
			t.Errorf("%q: got %q, %v", in, got, err)
		}
	}
	var missing *MissingError
	if _, err := expander.Expand("x${NOPE}"); !errors.As(err, &missing) || missing.Name != "NOPE" {
		t.Errorf("got %v", err)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add(sample, "name")
	f.Add(`{"mcpServers":null}//`, "a\"b")
	f.Fuzz(func(t *testing.T, text, name string) {
		root, err := parseTree([]byte(text))
		if err != nil {
			return
		}
		if _, err := fromTree(root); err != nil {
			return
		}
		name = strings.ToValidUTF8(name, "")
		document := &Document{root: root}
		if err := document.Set(Server{Command: "x"}, "mcpServers", name); err != nil {
			t.Fatal(err)
		}
		document.root.Format()
		config, err := Parse(document.root.Pack())
		if err != nil {
			t.Fatalf("the edit broke the file: %v\n%s", err, document.root.Pack())
		}
		if server, _ := config.Server(name); server.Command != "x" {
			t.Fatalf("the edit is missing from %s", document.root.Pack())
		}
	})
}
