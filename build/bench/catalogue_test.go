package bench

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// realTools asks thirteen well-known servers for their tools. They get made-up keys, and an API that has nothing.
func realTools(b *testing.B) map[string][]object {
	api := httptest.NewServer(http.NotFoundHandler())
	defer api.Close()
	commands := map[string][]string{
		"context7":   {"context7-mcp"},
		"devtools":   {"chrome-devtools-mcp"},
		"everything": {"mcp-server-everything", "stdio"},
		"filesystem": {"mcp-server-filesystem", "."},
		"firecrawl":  {"firecrawl-mcp"},
		"github":     {"mcp-server-github"},
		"memory":     {"mcp-server-memory"},
		"notion":     {"notion-mcp-server"},
		"playwright": {"playwright-mcp"},
		"sentry":     {"sentry-mcp", "--access-token=none", "--host=" + api.Listener.Addr().String()},
		"slack":      {"mcp-server-slack"},
		"supabase":   {"mcp-server-supabase", "--api-url=" + api.URL, "--features=account,branching,database,debugging,development,functions"},
		"thinking":   {"mcp-server-sequential-thinking"},
	}
	lists := map[string][]object{}
	for name, command := range commands {
		peer := newPeer(b, b.TempDir(), "node", installed(b, ".bin/"+command[0])).with(command[1:]...).setting(
			"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1", "CONTEXT7_API_URL="+api.URL,
			"FIRECRAWL_API_KEY=none", "FIRECRAWL_API_URL="+api.URL, "SLACK_BOT_TOKEN=none", "SLACK_TEAM_ID=none", "SUPABASE_ACCESS_TOKEN=none",
		).connect(b)
		lists[name] = decode[struct{ Tools []object }](b, peer.request(b, "tools/list", object{})).Tools
		peer.close()
		if len(lists[name]) == 0 {
			b.Fatalf("%s lists no tools", name)
		}
	}
	return lists
}
