// Package websearch is the embedded service that searches the web. It needs no key.
package websearch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/embedded"
	"tokeny/internal/web/search"
)

const (
	name        = "websearch"
	providerKey = "provider"
	searXNGKey  = "searxngUrl"
	automatic   = "auto"

	description = "Search the web."
	schema      = `{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer"},` +
		`"recency":{"type":"string","enum":["day","week","month","year"]},"site":{"type":"string"}},"required":["query"]}`
)

type arguments struct {
	Query, Recency, Site string
	Limit                float64 // JSON Schema takes 5.0 for an integer
}

// order is that in which the configured providers are asked.
func order() []string {
	return []string{search.Brave, search.Exa, search.Tavily, search.SerpAPI, search.SearXNG, search.DuckDuckGo}
}

func keyField(provider string) string { return provider + "ApiKey" }

// Service describes the service.
func Service() embedded.Service {
	key := func(provider, label string) embedded.Field {
		return embedded.Field{Key: keyField(provider), Label: label + " API key", EnvVar: search.Variable(provider), Secret: true}
	}
	return embedded.Service{
		Name:        name,
		Description: "Searches the web.",
		Fields: []embedded.Field{
			{Key: providerKey, Label: "Provider", Choices: append([]string{automatic}, order()...),
				Help: "Asked first. If it fails, the others that are set up are asked, and DuckDuckGo, which needs no key."},
			key(search.Brave, "Brave Search"), key(search.Exa, "Exa"), key(search.Tavily, "Tavily"), key(search.SerpAPI, "SerpAPI"),
			{Key: searXNGKey, Label: "SearXNG URL", EnvVar: search.Variable(search.SearXNG), Help: "An instance that has the JSON format switched on."},
		},
		New: func(env embedded.Env) (*mcp.Server, error) {
			server, client := mcp.NewServer(&mcp.Implementation{Name: name, Version: env.Version}, nil), search.NewClient()
			embedded.AddTool(server, "web_search", description, schema,
				func(ctx context.Context, _ *mcp.CallToolRequest, args arguments) (*mcp.CallToolResult, error) {
					return run(ctx, env, client, args)
				})
			return server, nil
		},
		Effect: func(embedded.Env, string, json.RawMessage) approval.Effect {
			return approval.Effect{Kind: approval.Free}
		},
	}
}

// Providers returns the providers to ask, in order: the chosen one, even if it lacks its key, then the others
// that are set up. With chosen empty, the person's setting holds.
func Providers(env embedded.Env, chosen string) (providers []search.Provider, err error) {
	if chosen == "" {
		if chosen, err = env.Setting(name, providerKey); err != nil {
			return nil, err
		}
	}
	if chosen = strings.ToLower(strings.TrimSpace(chosen)); chosen != "" && chosen != automatic && !slices.Contains(order(), chosen) {
		return nil, fmt.Errorf("there is no search provider %q; choose one of %s", chosen, strings.Join(order(), ", "))
	}
	for _, each := range order() {
		provider := search.Provider{Name: each}
		switch each {
		case search.DuckDuckGo:
		case search.SearXNG:
			provider.URL, err = env.Setting(name, searXNGKey)
		default:
			provider.Key, err = env.Setting(name, keyField(each))
		}
		if err != nil {
			return nil, err
		}
		if provider.Key = strings.TrimSpace(provider.Key); each == chosen {
			providers = slices.Insert(providers, 0, provider)
		} else if provider.Key+provider.URL != "" || each == search.DuckDuckGo {
			providers = append(providers, provider)
		}
	}
	return providers, nil
}

func run(ctx context.Context, env embedded.Env, client *search.Client, args arguments) (*mcp.CallToolResult, error) {
	providers, err := Providers(env, "")
	if err != nil {
		return nil, err
	}
	query := search.Query{Text: args.Query, Limit: int(max(0, min(args.Limit, search.MaxLimit))), Recency: args.Recency, Site: args.Site}
	answer, err := client.Search(ctx, providers, query)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, note := range answer.Notes {
		fmt.Fprintf(&text, "Note: %s\n", note)
	}
	if len(answer.Results) == 0 {
		fmt.Fprintf(&text, "No results from %s.", answer.Provider)
	} else {
		fmt.Fprintf(&text, "Results from %s:", answer.Provider)
	}
	sources := make([]chat.Source, len(answer.Results))
	for i, found := range answer.Results {
		sources[i] = chat.Source{Title: found.Title, URL: found.URL, Snippet: found.Snippet}
		fmt.Fprintf(&text, "\n\n%d. %s", i+1, found.Title)
		if found.Published != "" {
			fmt.Fprintf(&text, " (%s)", found.Published)
		}
		text.WriteString(strings.TrimRight("\n"+found.URL+"\n"+found.Snippet, "\n"))
	}
	result := embedded.Text(text.String())
	embedded.SetSources(result, sources)
	return result, nil
}
