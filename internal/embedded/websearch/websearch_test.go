package websearch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/embedded"
	"tokeny/internal/testkit"
)

func envWith(settings map[string]string) embedded.Env {
	return embedded.Env{Setting: func(_, key string) (string, error) { return settings[key], nil }}
}

func TestProviderOrder(t *testing.T) {
	for want, settings := range map[string]map[string]string{
		"[duckduckgo]":                {},
		"[brave tavily duckduckgo]":   {"tavilyApiKey": "t", "braveApiKey": "b", "provider": "auto"},
		"[searxng exa duckduckgo]":    {"exaApiKey": "e", "searxngUrl": "u", "provider": "SearXNG"},
		"[duckduckgo exa]":            {"exaApiKey": "e", "provider": "duckduckgo"},
		"[serpapi duckduckgo]":        {"provider": "serpapi"},
		"[] there is no search provi": {"provider": "altavista"},
	} {
		providers, err := Providers(envWith(settings), "")
		names := []string{}
		for _, provider := range providers {
			names = append(names, provider.Name)
		}
		if got := fmt.Sprint(names, err); got[:len(want)] != want {
			t.Errorf("%v: got %s", settings, got)
		}
	}
}

func TestSearchThroughMCP(t *testing.T) {
	instance := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results":[{"url":"https://a.com/","title":"A","content":"About a","publishedDate":"2026-01-02T00:00:00"},{"url":"https://b.com/","title":"B"}]}`)
	}))
	defer instance.Close()
	t.Setenv("HTTPS_PROXY", instance.URL) // so that a fault here cannot fall back to the real DuckDuckGo
	// Brave is chosen but has no key, so it is not contacted, and SearXNG answers before DuckDuckGo would be.
	server, err := Service().New(envWith(map[string]string{"provider": "brave", "searxngUrl": instance.URL + "/search"}))
	if err != nil {
		t.Fatal(err)
	}
	result, err := testkit.Connect(t, server).CallTool(t.Context(), &mcp.CallToolParams{Name: "web_search", Arguments: map[string]any{"query": "letters"}})
	const want = "Note: brave is not set up: it needs an API key, in Settings or in BRAVE_SEARCH_API_KEY\n" +
		"Results from searxng:\n\n1. A (2026-01-02)\nhttps://a.com/\nAbout a\n\n2. B\nhttps://b.com/"
	if err != nil || testkit.TextOf(result) != want || len(embedded.Sources(result)) != 2 {
		t.Fatalf("got %q, %v", testkit.TextOf(result), err)
	}
}
