// Package config reads and edits config.json.
//
// The file may be written by hand, with comments and trailing commas. Edits keep the comments, are made
// under a lock and are atomic. A file that cannot be parsed is reported and never overwritten, and one
// bad service entry affects only that service.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Config is the parsed file. Values still hold their ${...} references.
type Config struct {
	Model               string              `json:"model"`
	Providers           map[string]Provider `json:"providers"`
	Servers             []Server            `json:"-"` // in the order of registration
	Embedded            map[string]Embedded `json:"embedded"`
	AllowPrivateNetwork bool                `json:"allowPrivateNetwork"`
	Theme               string              `json:"theme"`
	Instructions        string              `json:"instructions"`
	PinnedTools         []string            `json:"pinnedTools"` // as service__tool
	Deny                []DenyRule          `json:"deny"`
	Limits              Limits              `json:"limits"`
	Gateway             Gateway             `json:"gateway"`
}

// DenyRule forbids a tool or a shell command, whatever the mode and the grants.
type DenyRule struct {
	Tool    string `json:"tool,omitempty"`    // a name or service__tool, where * matches anything
	Command string `json:"command,omitempty"` // a program and some of its words, such as "git push"
}

// Limits are spending limits in US dollars; 0 is none.
type Limits struct {
	Chat float64 `json:"chat"`
	Day  float64 `json:"day"`
}

// Gateway holds the settings of `tokeny serve`.
type Gateway struct {
	AllowActions bool `json:"allowActions"` // embedded actions that write, run or cost money
}

// Provider is a model API.
type Provider struct {
	Type    string            `json:"type"`
	BaseURL string            `json:"baseUrl,omitempty"`
	APIKey  string            `json:"apiKey,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Models  map[string]Model  `json:"models,omitempty"`
}

// Model overrides what the registry knows of a model. Prices are US dollars a million tokens.
type Model struct {
	ContextWindow   int      `json:"contextWindow,omitempty"`
	MaxOutput       int      `json:"maxOutput,omitempty"`
	Vision          *bool    `json:"vision,omitempty"`
	InputPrice      *float64 `json:"inputPrice,omitempty"`
	OutputPrice     *float64 `json:"outputPrice,omitempty"`
	CacheReadPrice  *float64 `json:"cacheReadPrice,omitempty"`
	CacheWritePrice *float64 `json:"cacheWritePrice,omitempty"`
}

// Embedded is an embedded service's entry: "disabled", "disabledTools" and its own settings.
type Embedded map[string]any

// Disabled reports whether the service is switched off.
func (e Embedded) Disabled() bool { return e["disabled"] == true }

// DisabledTools lists the tools that are switched off.
func (e Embedded) DisabledTools() []string {
	listed, _ := e["disabledTools"].([]any)
	names := make([]string, len(listed))
	for i, name := range listed {
		names[i] = fmt.Sprint(name)
	}
	return names
}

// Setting returns a setting as text, or "" when it is not set.
func (e Embedded) Setting(key string) string {
	if e[key] == nil {
		return ""
	}
	return fmt.Sprint(e[key])
}

// Server returns the service with that name.
func (c *Config) Server(name string) (Server, bool) {
	for _, server := range c.Servers {
		if server.Name == name {
			return server, true
		}
	}
	return Server{}, false
}

// Decode turns a file's bytes into UTF-8, by its byte order mark if it has one.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Parse reads the text of a config file.
func Parse(data []byte) (*Config, error) {
	root, err := parseTree(data)
	if err != nil {
		return nil, err
	}
	return fromTree(root)
}

func parseTree(data []byte) (hujson.Value, error) {
	text, err := Decode(data)
	if err != nil {
		return hujson.Value{}, err
	}
	// A line comment needs its newline, and a file with no value yet is an empty object.
	text = append([]byte(strings.TrimRight(string(text), " \t\r\n")), '\n')
	if root, err := hujson.Parse(append(text[:len(text):len(text)], "{}\n"...)); err == nil {
		return root, nil
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return root, SyntaxError(err)
	}
	if root.Value.Kind() != '{' {
		return root, errors.New("line 1, column 1: the file must hold one JSON object")
	}
	return root, nil
}

func fromTree(root hujson.Value) (*Config, error) {
	root = root.Clone()
	root.Standardize() // keeps byte offsets, so errors can point into the original
	text := root.Pack()
	config := &Config{}
	if err := json.Unmarshal(text, config); err != nil {
		var mismatch *json.UnmarshalTypeError
		if errors.As(err, &mismatch) {
			before := string(text[:mismatch.Offset])
			return nil, fmt.Errorf("line %d, column %d: %s", 1+strings.Count(before, "\n"),
				len(before)-strings.LastIndex(before, "\n"), describe(err))
		}
		return nil, err
	}
	listed := root.Find("/mcpServers")
	if listed == nil || listed.Value.Kind() == 'n' {
		return config, nil
	}
	servers, ok := listed.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New(`"mcpServers" must be an object with an entry for each service`)
	}
	seen := map[string]int{}
	for _, member := range servers.Members {
		server := parseServer(nameOf(member), member.Value.Pack())
		if at, twice := seen[server.Name]; twice {
			config.Servers[at].Problem = fmt.Sprintf("config.json has two services named %q. Rename or remove one.", server.Name)
			continue
		}
		seen[server.Name] = len(config.Servers)
		config.Servers = append(config.Servers, server)
	}
	return config, nil
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// describe words a decoding error without Go's type names.
func describe(err error) string {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err.Error()
	}
	if mismatch.Field == "" {
		return "the entry must be an object, not a JSON " + mismatch.Value
	}
	return fmt.Sprintf("%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
}

// SyntaxError words a fault that hujson found, without the value that it quotes, which may be a key.
func SyntaxError(err error) error {
	place, value, quoted := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": invalid literal: ")
	switch {
	case !quoted:
		return errors.New(place)
	case strings.Contains(value, `\`):
		return errors.New(place + `: a backslash must be written twice, as in "C:\\Users"`)
	}
	return errors.New(place + ": a value is misspelled, or lacks its double quotes")
}
