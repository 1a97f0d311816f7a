package importer

import (
	"fmt"
	"strings"

	"tokeny/internal/config"
)

// Preset is a well-known service.
type Preset struct {
	Name        string        `json:"name"`
	Title       string        `json:"title"`
	Description string        `json:"description"`
	Login       bool          `json:"login"`  // it asks for a login in the browser once it is added
	Fields      []Field       `json:"fields"` // all are required
	Server      config.Server `json:"server"` // with {{key}} where a field's value goes
}

// Field is something that a preset asks for.
type Field struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	Kind  string `json:"kind"` // secret or folder
	Help  string `json:"help,omitempty"`
}

// Fill returns the preset's service with its fields' values in place.
func (p Preset) Fill(values map[string]string) (config.Server, error) {
	var pairs []string
	for _, field := range p.Fields {
		value := strings.TrimSpace(values[field.Key])
		if value == "" {
			return config.Server{}, fmt.Errorf("%s needs the field %q", p.Title, field.Label)
		}
		pairs = append(pairs, "{{"+field.Key+"}}", value)
	}
	fill := strings.NewReplacer(pairs...)
	return rewrite(p.Server, func(_, value string) string { return fill.Replace(value) }), nil
}

// Presets lists the well-known services.
func Presets() []Preset {
	npx := func(args ...string) config.Server {
		return config.Server{Command: "npx", Args: append([]string{"-y"}, args...)}
	}
	remote := func(url string) config.Server { return config.Server{Type: "http", URL: url} }
	github, brave := remote("https://api.githubcopilot.com/mcp/"), npx("@brave/brave-search-mcp-server", "--transport", "stdio")
	github.Headers, brave.Env = map[string]string{"Authorization": "Bearer {{token}}"}, map[string]string{"BRAVE_API_KEY": "{{key}}"}
	presets := []Preset{
		{Name: "playwright", Title: "Playwright", Description: "Drive a browser: open pages, click, type and take screenshots.", Server: npx("@playwright/mcp@latest")},
		{Name: "github", Title: "GitHub", Description: "Work with repositories, issues and pull requests.", Server: github,
			Fields: []Field{{Key: "token", Label: "Personal access token", Kind: "secret", Help: "Create one at github.com/settings/personal-access-tokens."}}},
		{Name: "filesystem", Title: "Filesystem", Description: "Read and write files in one more folder.", Server: npx("@modelcontextprotocol/server-filesystem", "{{folder}}"),
			Fields: []Field{{Key: "folder", Label: "Folder", Kind: "folder", Help: "The service can change anything in it."}}},
		{Name: "context7", Title: "Context7", Description: "Look up current documentation for libraries.", Server: remote("https://mcp.context7.com/mcp")},
		{Name: "notion", Title: "Notion", Description: "Search, read and edit your pages and databases.", Login: true, Server: remote("https://mcp.notion.com/mcp")},
		{Name: "linear", Title: "Linear", Description: "Find, create and update issues and projects.", Login: true, Server: remote("https://mcp.linear.app/mcp")},
		{Name: "sentry", Title: "Sentry", Description: "Investigate errors and their stack traces.", Login: true, Server: remote("https://mcp.sentry.dev/mcp")},
		{Name: "memory", Title: "Memory", Description: "Keep facts between chats in a local knowledge graph.", Server: npx("@modelcontextprotocol/server-memory")},
		{Name: "git", Title: "Git", Description: "Read the history of a repository, and commit to it.",
			Server: config.Server{Command: "uvx", Args: []string{"mcp-server-git", "--repository", "{{folder}}"}},
			Fields: []Field{{Key: "folder", Label: "Repository", Kind: "folder"}}},
		{Name: "chrome-devtools", Title: "Chrome DevTools", Description: "Inspect a page's console, network and performance.", Server: npx("chrome-devtools-mcp@latest")},
		{Name: "brave-search", Title: "Brave Search", Description: "Search the web, news, images and places.", Server: brave,
			Fields: []Field{{Key: "key", Label: "API key", Kind: "secret", Help: "Get one at brave.com/search/api."}}},
		{Name: "deepwiki", Title: "DeepWiki", Description: "Ask questions about public GitHub repositories.", Server: remote("https://mcp.deepwiki.com/mcp")},
	}
	for i, preset := range presets {
		presets[i].Server.Name, presets[i].Fields = preset.Name, append([]Field{}, preset.Fields...)
	}
	return presets
}
