// Package embedded says what an embedded MCP server is. The servers are in its subpackages.
//
// Each is a real MCP server: the host connects to it in memory, and `tokeny serve NAME` puts it on stdio.
// Building one must cost next to nothing, because every start builds all five.
package embedded

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/proc"
	"tokeny/internal/results"
)

// Service describes an embedded server.
type Service struct {
	Name        string
	Description string // one short sentence, for the person and for the model's index
	Fields      []Field
	// Reserved are the names of the tools that it offers only once it is set up. No other service gets them.
	Reserved []string
	// New builds the server. An error says what must be set up first.
	New func(Env) (*mcp.Server, error)
	// Effect says what a call would do. The arguments have passed the tool's schema.
	Effect func(env Env, tool string, args json.RawMessage) approval.Effect
}

// Field is a setting under "embedded" in config.json, with its form field in Settings.
type Field struct {
	Key     string   `json:"key"`
	Label   string   `json:"label"`
	Help    string   `json:"help,omitempty"`
	EnvVar  string   `json:"envVar,omitempty"` // used when the setting is empty
	Secret  bool     `json:"secret,omitempty"`
	Switch  bool     `json:"switch,omitempty"` // on when it reads "true"
	Choices []string `json:"choices,omitempty"`
}

// Env is what the host lends a server. Its functions give current values, so call them on each use.
type Env struct {
	Version string
	// Setting returns a field of any embedded service: config.json's value, expanded, or else the field's
	// variable. It may call the keychain.
	Setting func(service, key string) (string, error)
	// Provider returns the key and base URL saved in Tokeny for a vendor (openai, anthropic, google,
	// mistral or cohere). Both are empty when there is none.
	Provider func(vendor string) (apiKey, baseURL string)
	Getenv   func(name string) string
	Config   func() *config.Config
	// Workspace returns the folder that a call works in: its chat's, or --root.
	Workspace func(*mcp.CallToolRequest) string
	// Forbidden are Tokeny's own folders, which no workspace includes.
	Forbidden []string
	Results   *results.Store
	Launcher  *proc.Launcher
}

const sourcesKey = "tokeny/sources"

// SetSources records the pages behind a result, for the chat's source cards. The model does not see them.
func SetSources(result *mcp.CallToolResult, sources []chat.Source) {
	if result.Meta == nil {
		result.Meta = mcp.Meta{}
	}
	result.Meta[sourcesKey] = sources
}

// Sources reads what SetSources recorded.
func Sources(result *mcp.CallToolResult) []chat.Source {
	var sources []chat.Source
	if recorded := result.Meta[sourcesKey]; recorded != nil {
		data, _ := json.Marshal(recorded)
		_ = json.Unmarshal(data, &sources) // anything else under this key shows no cards
	}
	return sources
}
