// Package importer turns what people paste, and other hosts' files, into services.
//
// It only reads: it changes no file and starts nothing. Whatever it cannot carry over is listed, and one
// bad entry costs only itself. What it exports holds no secrets.
package importer

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tokeny/internal/config"
)

const (
	maxInput    = 64 << 20 // Claude Code keeps its history in the same file as its servers
	maxServices = 1000
)

// ErrNoServices reports a text that can be read but describes no service.
var ErrNoServices = errors.New("no MCP service was found in it")

// Candidate is a service that could be added.
type Candidate struct {
	Name   string        `json:"name"`
	Server config.Server `json:"server"`
	// Line is the whole command, or the URL, for the person to see before anything starts.
	Line        string   `json:"line"`
	Unsupported []string `json:"unsupported"`           // fields that are left out
	Problem     string   `json:"problem,omitempty"`     // why it cannot be added
	DuplicateOf string   `json:"duplicateOf,omitempty"` // set by MarkDuplicates
}

// Usable reports whether the candidate is sound and new.
func (c Candidate) Usable() bool { return c.Problem == "" && c.DuplicateOf == "" }

var tomlStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A(?:\s*#.*\n)*\s*(?:\[\[?[ \t]*(?:[A-Za-z_]|"[^"\n]*"[.\]])|[\w.-]+[ \t]+=|[a-z_.]+=["\[{])`)
})

// Parse reads a host's file, or anything that a README gives: a command, a URL, an install link, a JSON
// block or a fragment of one, Codex's TOML, or a line such as `claude mcp add ...`.
func Parse(data []byte) ([]Candidate, error) { return parse(data, "") }

// parse trusts a file's extension so far that a broken file is never taken for a list of commands.
func parse(data []byte, extension string) ([]Candidate, error) {
	if len(data) > maxInput {
		return nil, errors.New("it is larger than the limit of 64 MiB")
	}
	decoded, err := config.Decode(data)
	if err != nil {
		return nil, err
	}
	text := unfence(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)))
	var candidates []Candidate
	switch {
	case strings.ContainsRune(text, 0):
		return nil, errors.New("it is not text; save it as UTF-8")
	case strings.TrimSpace(text) == "":
	case extension == ".toml" || tomlStart().MatchString(text):
		if candidates, err = parseTOML(text); err != nil { // copied from a web page, perhaps
			candidates, err = parseTOML(strings.ReplaceAll(text, "\u00a0", " "))
		}
	case strings.HasPrefix(extension, ".json") || jsonStart().MatchString(text):
		candidates, err = parseJSON(text)
	default:
		candidates, err = parseCommands(text)
	}
	switch {
	case err != nil:
		return nil, err
	case len(candidates) == 0:
		return nil, ErrNoServices
	case len(candidates) > maxServices:
		return nil, fmt.Errorf("it holds more than %d services", maxServices)
	}
	return candidates, nil
}

// unfence returns the first code block of a piece of Markdown, or else the text.
func unfence(text string) string {
	before, rest, fenced := strings.Cut(text, "```")
	if trimmed := strings.TrimRight(before, " \t"); fenced && (trimmed == "" || strings.HasSuffix(trimmed, "\n")) {
		block, _, _ := strings.Cut(rest, "```")
		if _, body, ok := strings.Cut(block, "\n"); ok {
			return body
		}
		return block
	}
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "`") {
		return strings.Trim(trimmed, "`")
	}
	return text
}

// finish names, describes and checks a candidate whose Server is filled in.
func (c Candidate) finish(name string) Candidate {
	if c.Name = strings.TrimSpace(name); c.Name == "" {
		c.Name = SuggestName(c.Server)
	}
	if c.Server.Name, c.Line = c.Name, c.Server.URL; c.Server.Command != "" {
		c.Line = JoinCommand(append([]string{c.Server.Command}, c.Server.Args...))
	}
	if err := c.Server.Validate(); err != nil && c.Problem == "" {
		c.Problem = fmt.Sprintf("The entry is not usable: %v.", err)
	}
	if c.Unsupported == nil {
		c.Unsupported = []string{}
	}
	return c
}

// MarkDuplicates marks the candidates that an existing service, or an earlier candidate, already is. One
// that only shares a name gets a free one.
func MarkDuplicates(candidates []Candidate, existing []config.Server) []Candidate {
	candidates, known := slices.Clone(candidates), slices.Clone(existing)
	taken := map[string]bool{}
	for _, server := range existing {
		taken[server.Name] = true
	}
	for i, c := range candidates {
		if c.Problem != "" {
			continue
		}
		if at := slices.IndexFunc(known, func(server config.Server) bool { return sameService(server, c.Server) }); at >= 0 {
			candidates[i].DuplicateOf = known[at].Name
			continue
		}
		name := c.Name
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d", c.Name, n)
		}
		candidates[i] = c.finish(name)
		taken[name], known = true, append(known, candidates[i].Server)
	}
	return candidates
}

func sameService(saved, offered config.Server) bool {
	withoutYes := func(args []string) []string {
		return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-y" || arg == "--yes" })
	}
	return saved.Command == offered.Command && sameValue(strings.TrimSuffix(saved.URL, "/"), strings.TrimSuffix(offered.URL, "/")) &&
		slices.EqualFunc(withoutYes(saved.Args), withoutYes(offered.Args), sameValue) &&
		(saved.Cwd == offered.Cwd || saved.Cwd == "" || offered.Cwd == "") &&
		maps.EqualFunc(saved.Env, offered.Env, sameValue) && maps.EqualFunc(saved.Headers, offered.Headers, sameValue)
}

// sameValue lets a secret that has moved to the keychain match anything in its place.
func sameValue(saved, offered string) bool {
	before, rest, refers := strings.Cut(saved, "${secret:")
	if !refers {
		return saved == offered
	}
	return strings.HasPrefix(offered, before) && strings.HasSuffix(offered, rest[strings.LastIndexByte(rest, '}')+1:])
}
