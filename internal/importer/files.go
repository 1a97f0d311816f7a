package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"tokeny/internal/config"
)

const maxDepth = 200

var jsonStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A[\s\x{a0}]*(?:[{\[]|//|/\*|["“][^"”\n]*["”]\s*:)`)
})

var ellipsis = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*(?:\.\.\.|…),?[ \t]*$`) })

func parseJSON(text string) ([]Candidate, error) {
	root, err := readJSON(text)
	if err != nil { // a web page or a word processor may have changed it on the way
		typographic := strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ", "\u200b", "")
		var again error
		if root, again = readJSON(ellipsis().ReplaceAllString(typographic.Replace(text), "")); again != nil {
			return nil, err
		}
	}
	var candidates []Candidate
	collect := func(servers gjson.Result, folder string, all bool) {
		for name, entry := range servers.ForEach {
			if (all && servers.IsObject() || isEntry(entry)) && len(candidates) <= maxServices {
				candidates = append(candidates, readEntry(name.Str, entry).in(folder))
			}
		}
	}
	for _, path := range []string{"mcpServers", "servers", "mcp.servers", `mcp\.servers`, "context_servers", "mcp_servers"} {
		collect(root.Get(path), "", true)
	}
	collect(root.Get("mcp"), "", false) // opencode's servers, but Gemini CLI's and VS Code's settings
	for folder, project := range root.Get("projects").ForEach {
		collect(project.Get("mcpServers"), folder.Str, true)
	}
	if len(candidates) == 0 && isEntry(root) {
		return []Candidate{readEntry("", root)}, nil
	}
	if len(candidates) == 0 {
		collect(root, "", false)
	}
	return candidates, nil
}

// readJSON takes comments, trailing commas, and members without their braces.
func readJSON(text string) (gjson.Result, error) {
	if tooDeep(text) {
		return gjson.Result{}, fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	}
	text = strings.TrimRight(text, " \t\n,;") + "\n"
	standard, err := hujson.Standardize([]byte(text))
	if err != nil && !strings.HasPrefix(strings.TrimSpace(text), "{") {
		var inner error
		if standard, inner = hujson.Standardize([]byte("{" + text + "}")); inner == nil || strings.HasPrefix(strings.TrimSpace(text), `"`) {
			err = inner
		}
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("it is not valid JSON: %w", config.SyntaxError(err))
	}
	return gjson.ParseBytes(standard), nil
}

// tooDeep protects parsers that recurse.
func tooDeep(text string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"' || c == '\n':
			quoted = c == '"' && !quoted
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth = max(0, depth-1)
		}
	}
	return depth > maxDepth
}

func parseTOML(text string) ([]Candidate, error) {
	if tooDeep(text) {
		return nil, fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	}
	var file struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	layout, err := toml.Decode(text, &file)
	if broken, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, fmt.Errorf("it is not valid TOML: line %d, column %d: %s", broken.Position.Line, broken.Position.Col, broken.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid TOML: %w", err)
	}
	var candidates []Candidate
	for _, key := range layout.Keys() { // in the file's order
		if len(key) >= 2 && key[0] == "mcp_servers" && file.Servers[key[1]] != nil {
			entry, _ := json.Marshal(file.Servers[key[1]]) // what JSON cannot hold is reported as a bad entry
			candidates = append(candidates, readEntry(key[1], gjson.ParseBytes(entry)))
			delete(file.Servers, key[1])
		}
	}
	return candidates, nil
}
