// Package tokenhub is the embedded service that fetches context in few tokens: six tools over ten sources and six
// workflows. Each source's work is in a subpackage; this package routes calls and says what each would do.
//
// A reply fits its budget and is valid JSON, with the rest behind a handle. Secrets are masked in every reply,
// error and stored resource. A saved token goes only to the address saved with it.
package tokenhub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/chat"
	"tokeny/internal/embedded"
	"tokeny/internal/embedded/tokenhub/reply"
	"tokeny/internal/embedded/webfetch"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/web"
	"tokeny/internal/web/search"
	"tokeny/internal/workspace"
)

const name = "tokenhub"

// The keys of the settings.
const (
	mutationsKey      = "enableFsMutations"
	privateNetworkKey = "allowPrivateNetwork"
	githubTokenKey    = "githubToken"
	githubURLKey      = "githubUrl"
	sentryTokenKey    = "sentryToken"
	sentryOrgKey      = "sentryOrganization"
	sentryURLKey      = "sentryUrl"
	npmURLKey         = "npmRegistry"
	postgresKey       = "postgresUrl"
	chromeKey         = "chromePath"
)

// Service describes the service.
func Service() embedded.Service {
	return embedded.Service{
		Name:        name,
		Description: "Fetches context in few tokens from files, git, the web, GitHub, SQL, npm, Sentry and a browser.",
		Fields: []embedded.Field{
			{Key: githubTokenKey, Label: "GitHub token", EnvVar: "GITHUB_TOKEN", Secret: true, Help: "For private repositories and a higher rate limit."},
			{Key: githubURLKey, Label: "GitHub API URL", EnvVar: "GITHUB_API_URL", Help: "For GitHub Enterprise Server: https://HOST/api/v3."},
			{Key: sentryTokenKey, Label: "Sentry token", EnvVar: "SENTRY_AUTH_TOKEN", Secret: true, Help: "It needs the scope event:read."},
			{Key: sentryOrgKey, Label: "Sentry organization", EnvVar: "SENTRY_ORG"},
			{Key: sentryURLKey, Label: "Sentry URL", EnvVar: "SENTRY_URL", Help: "For a regional or self-hosted Sentry."},
			{Key: npmURLKey, Label: "npm registry URL", EnvVar: "NPM_CONFIG_REGISTRY"},
			{Key: postgresKey, Label: "PostgreSQL connection string", EnvVar: "DATABASE_URL", Secret: true, Help: "It is only read from."},
			{Key: chromeKey, Label: "Chrome or Chromium path", EnvVar: "CHROME_PATH", Help: "Only if it is not found by itself."},
			{Key: mutationsKey, Label: "Allow writing, moving and deleting files", EnvVar: "TOKENHUB_ENABLE_FS_MUTATIONS", Switch: true},
			{Key: privateNetworkKey, Label: "Allow private network addresses", EnvVar: "TOKENHUB_ALLOW_PRIVATE_NETWORK", Switch: true,
				Help: "Lets pages and databases that the model names be on this machine or its network."},
		},
		New: func(env embedded.Env) (*mcp.Server, error) {
			return (&hub{env: env, guarded: webfetch.NewClient(env), trusted: web.NewTrustedClient(), search: search.NewClient()}).server(), nil
		},
		Effect: effect,
	}
}

type hub struct {
	env              embedded.Env
	guarded, trusted *web.Client
	search           *search.Client
	measurements     atomic.Int64
}

func (h *hub) server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tokenhub-mcp", Version: h.env.Version}, nil)
	addTool(h, server, "discover_capabilities", "Find which TokenHub source or workflow suits a task.", discoverSchema, (*call).discover)
	addTool(h, server, workflowTool, workflowDescription, workflowSchema, (*call).runWorkflow)
	addTool(h, server, retrieveTool, retrieveDescription, retrieveSchema, (*call).retrieve)
	addTool(h, server, "read_resource", "Read a tokenhub://resource/ handle: its start, a range of lines, passages for a query, or all.", readSchema, (*call).readResource)
	addTool(h, server, "capture_state", "Store a text behind a handle.", captureSchema, (*call).capture)
	addTool(h, server, "estimate_cost", "Estimate whether a TokenHub call saves tokens: input is the raw size, output the reply's.", estimateSchema, (*call).estimate)
	return server
}

// call is one tool call, and what it has gathered to send beside its JSON.
type call struct {
	*hub
	ctx     context.Context
	root    string
	sources []chat.Source
	images  []mcp.Content
}

func addTool[Args any](h *hub, server *mcp.Server, tool, description, schema string, run func(*call, Args) (string, error)) {
	embedded.AddTool(server, tool, description, schema, func(ctx context.Context, request *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
		const errorTokens = 300
		c := &call{hub: h, ctx: ctx, root: h.env.Workspace(request)}
		text, err := run(c, args)
		if err != nil {
			message, _ := reply.Cut(secret.Redact(err.Error()), errorTokens)
			return nil, errors.New(message)
		}
		result := embedded.Text(text)
		result.Content = append(result.Content, c.images...)
		if len(c.sources) > 0 {
			embedded.SetSources(result, c.sources)
		}
		return result, nil
	})
}

func (c *call) workspace() (*workspace.Workspace, error) {
	return workspace.Open(c.root, c.env.Forbidden...)
}

// setting returns what the caller gave, or else what is saved, or else a default.
func (c *call) setting(given, key, usual string) (string, error) {
	if given = strings.TrimSpace(given); given != "" {
		return given, nil
	}
	saved, err := c.env.Setting(name, key)
	return cmp.Or(strings.TrimSpace(saved), usual), err
}

func (c *call) isOn(key string) bool {
	value, _ := c.env.Setting(name, key) // a switch that cannot be read is off
	return value == "true"
}

// guard returns the client for addresses that the model picks.
func (c *call) guard() *web.Client {
	if c.isOn(privateNetworkKey) {
		return c.trusted
	}
	return c.guarded
}

func (c *call) cite(title, url, snippet string) {
	c.sources = append(c.sources, chat.Source{Title: secret.Redact(title), URL: secret.Redact(url), Snippet: secret.Redact(snippet)})
}

// keep stores a text with its secrets masked.
func (c *call) keep(kind, label, source, text string) (results.Link, error) {
	return c.env.Results.Put(results.Item{Kind: kind, Label: secret.Redact(label), Source: secret.Redact(source), Data: []byte(secret.Redact(text))})
}

func (c *call) keepJSON(label string, value any) (results.Link, error) {
	item, err := reply.Item(label, value)
	if err != nil {
		return results.Link{}, err
	}
	return c.env.Results.Put(item)
}

// count is a whole number of an argument. JSON Schema takes 5.0 for one.
type count int

func (n *count) UnmarshalJSON(data []byte) error {
	const largest = 1 << 30
	var number float64
	err := json.Unmarshal(data, &number)
	*n = count(max(0, min(number, largest)))
	return err
}

func (n count) or(usual int) int { return cmp.Or(int(n), usual) }
