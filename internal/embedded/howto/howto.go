// Package howto is the embedded service that reads the articles of a HowTo portal.
//
// It makes three promises. It never reports what it could not see: the only counts are of what it shows.
// Missing and forbidden read the same. No error carries the portal's URL, host or text, or the token.
package howto

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/embedded"
	"tokeny/internal/results"
	"tokeny/internal/web"
)

const (
	name = "howto"

	searchTool, articleTool, reposTool = "search_articles", "get_article", "list_repos"

	usualHits     = 10
	mostRepos     = 500
	articleTokens = 10_000
	longestLine   = 600 // characters of a title, a summary or a list of headings
)

// Service describes the service.
func Service() embedded.Service {
	return embedded.Service{
		Name:        name,
		Description: "Searches and reads the articles of a HowTo portal.",
		Fields: []embedded.Field{
			{Key: urlKey, Label: "Portal URL", EnvVar: urlVariable, Help: "https, unless the portal runs on this machine."},
			{Key: tokenKey, Label: "API token", EnvVar: tokenVariable, Secret: true},
		},
		Reserved: []string{searchTool, articleTool, reposTool},
		New: func(env embedded.Env) (*mcp.Server, error) {
			return newServer(&portal{env, web.NewTrustedClient(), patience})
		},
		Effect: func(embedded.Env, string, json.RawMessage) approval.Effect {
			return approval.Effect{Kind: approval.Free} // it only reads, and only from the portal that the person set
		},
	}
}

func newServer(p *portal) (*mcp.Server, error) {
	if _, _, err := p.settings(); err != nil {
		return nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "stonedog-howto-mcp", Version: p.env.Version}, nil)
	embedded.AddTool(server, searchTool, "Search the team's how-to articles.",
		`{"type":"object","properties":{"query":{"type":"string","minLength":1},"limit":{"type":"integer","minimum":1,"maximum":50},`+
			`"repo":{"type":"string"}},"required":["query"]}`, p.search)
	embedded.AddTool(server, articleTool, "Read a how-to article.",
		`{"type":"object","properties":{"repo":{"type":"string","minLength":1},"slug":{"type":"string","minLength":1},`+
			`"offset":{"type":"integer","minimum":0}},"required":["repo","slug"]}`, p.article)
	embedded.AddTool(server, reposTool, "List the repositories of how-to articles.", `{"type":"object","properties":{}}`, p.repos)
	server.AddReceivingMiddleware(failUnknownTools)
	return server, nil
}

// failUnknownTools answers as the npm server does, with a failed result and not a protocol error.
func failUnknownTools(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, ok := request.(*mcp.CallToolRequest)
		if ok && call.Params != nil && !slices.Contains([]string{searchTool, articleTool, reposTool}, call.Params.Name) {
			return embedded.Failure(fmt.Sprintf("MCP error -32602: unknown tool %q", call.Params.Name)), nil
		}
		return next(ctx, method, request)
	}
}

// entry is a search hit or an article.
type entry struct {
	Repo, Slug, Title, Summary  string
	WrittenFor, MatchedHeadings []string
	Body                        *string
}

func (e entry) incomplete() bool { return e.Repo == "" || e.Slug == "" || e.Title == "" }

func (e entry) header(marks string) string {
	lines := []string{marks + " " + oneLine(e.Title), "repository: " + oneLine(e.Repo) + " · slug: " + oneLine(e.Slug)}
	if summary := oneLine(e.Summary); summary != "" {
		lines = append(lines, summary)
	}
	if len(e.WrittenFor) > 0 {
		lines = append(lines, "written for: "+oneLine(strings.Join(e.WrittenFor, ", "))+" (as labelled by its source)")
	}
	if len(e.MatchedHeadings) > 0 {
		lines = append(lines, "matched headings: "+oneLine(strings.Join(e.MatchedHeadings, " · ")))
	}
	return strings.Join(lines, "\n")
}

// oneLine keeps a field from passing for further lines of the result.
func oneLine(text string) string {
	if runes := []rune(text); len(runes) > longestLine {
		text = string(runes[:longestLine]) + "…"
	}
	return strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ").Replace(strings.TrimSpace(text))
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

type searchArguments struct {
	Query string  `json:"query"`
	Limit float64 `json:"limit"` // JSON Schema takes 5.0 for an integer
	Repo  *string `json:"repo,omitempty"`
}

func (p *portal) search(ctx context.Context, _ *mcp.CallToolRequest, args searchArguments) (*mcp.CallToolResult, error) {
	args.Limit = cmp.Or(args.Limit, usualHits)
	var reply struct{ Results []entry }
	if err := p.ask(ctx, "/api/search", args, &reply, errNoRoute); err != nil {
		return nil, err
	}
	if reply.Results == nil || slices.ContainsFunc(reply.Results, entry.incomplete) {
		return nil, errUnreadable
	}
	hits := reply.Results[:min(len(reply.Results), int(args.Limit))]
	if len(hits) == 0 {
		return embedded.Text(`No articles match "` + args.Query + `".`), nil
	}
	blocks := []string{counted(len(hits), "article matches", "articles match") + ` "` + args.Query + `".`}
	for _, hit := range hits {
		blocks = append(blocks, hit.header("##"))
	}
	return embedded.Text(strings.Join(blocks, "\n\n") + "\n\nRead one with get_article, by its repository and slug."), nil
}

type articleArguments struct {
	Repo, Slug string
	Offset     float64
}

func (p *portal) article(ctx context.Context, _ *mcp.CallToolRequest, args articleArguments) (*mcp.CallToolResult, error) {
	// A proxy in front of the portal may decode a slash, so no part of a name may be a step in a path.
	steps := strings.FieldsFunc(args.Repo+"/"+args.Slug, func(r rune) bool { return r == '/' || r == '\\' })
	if slices.Contains(steps, ".") || slices.Contains(steps, "..") {
		return nil, errNoArticle
	}
	var article entry
	if err := p.ask(ctx, "/api/articles/"+url.PathEscape(args.Repo)+"/"+url.PathEscape(args.Slug), nil, &article, errNoArticle); err != nil {
		return nil, err
	}
	if article.incomplete() || article.Body == nil {
		return nil, errUnreadable
	}
	body := *article.Body
	if args.Offset > float64(len(body)) {
		return nil, errors.New("The offset is past the end of the article.")
	}
	if args.Offset > 0 || len(body) > articleTokens { // no token is shorter than a byte
		var next int
		if body, next = results.Page(body, int(args.Offset), articleTokens); next > 0 {
			body += fmt.Sprintf("\n[The article goes on: call get_article with offset %d.]", next)
		}
	}
	article.MatchedHeadings = nil
	return embedded.Text(article.header("#") + "\n\n" + body), nil
}

func (p *portal) repos(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, error) {
	var reply struct {
		Repos []struct {
			Name     string
			Articles *int
		}
	}
	if err := p.ask(ctx, "/api/repos", nil, &reply, errNoRoute); err != nil {
		return nil, err
	}
	if reply.Repos == nil {
		return nil, errUnreadable
	}
	if len(reply.Repos) == 0 {
		return embedded.Text("No repositories are available to this token."), nil
	}
	lines := []string{counted(len(reply.Repos), "repository is", "repositories are") + " available:", ""}
	for _, repo := range reply.Repos[:min(len(reply.Repos), mostRepos)] {
		if repo.Name == "" || repo.Articles == nil {
			return nil, errUnreadable
		}
		lines = append(lines, fmt.Sprintf("- %s (%s)", oneLine(repo.Name), counted(*repo.Articles, "article", "articles")))
	}
	if len(reply.Repos) > mostRepos {
		lines = append(lines, fmt.Sprintf("[These are the first %d.]", mostRepos))
	}
	return embedded.Text(strings.Join(lines, "\n")), nil
}
