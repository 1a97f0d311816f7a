// Package webfetch is the embedded service that reads web pages.
//
// A result is a short header and then the content, as its last block. The content never passes maxTokens,
// and whatever is left off stays readable through a handle.
package webfetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/embedded"
	"tokeny/internal/results"
	"tokeny/internal/tokens"
	"tokeny/internal/web"
	"tokeny/internal/web/extract"
)

const (
	name        = "webfetch"
	fakeIPKey   = "allowFakeIp"
	usualTokens = 5000

	description = "Read a web page, PDF or image. query picks the relevant passages; whole keeps menus and comments."
	schema      = `{"type":"object","properties":{"url":{"type":"string"},"format":{"type":"string","enum":["markdown","text","html"]},` +
		`"query":{"type":"string"},"maxTokens":{"type":"integer"},"offset":{"type":"integer"},"whole":{"type":"boolean"}},"required":["url"]}`
)

// Numbers are floats because JSON Schema takes 5.0 for an integer.
type arguments struct {
	URL, Format, Query string
	MaxTokens, Offset  float64
	Whole              bool
}

// Service describes the service.
func Service() embedded.Service {
	return embedded.Service{
		Name:        name,
		Description: "Reads web pages as clean Markdown.",
		Fields: []embedded.Field{{Key: fakeIPKey, Label: "Allow fake-IP DNS (Clash, Surge)", Switch: true,
			Help: "Lets host names resolve into 198.18.0.0/15. The guard is weaker then: it cannot see where such a name really leads."}},
		New: func(env embedded.Env) (*mcp.Server, error) {
			server := mcp.NewServer(&mcp.Implementation{Name: name, Version: env.Version}, nil)
			embedded.AddTool(server, "web_fetch", description, schema, (&fetcher{NewClient(env), env.Results}).fetch)
			return server, nil
		},
		Effect: effect,
	}
}

// NewClient returns the guarded client, following the person's settings as they change.
func NewClient(env embedded.Env) *web.Client {
	return web.NewClient(web.Options{Policy: func() web.Policy {
		fakeIP, _ := env.Setting(name, fakeIPKey) // a setting that cannot be read is off
		return web.Policy{AllowPrivate: env.Config().AllowPrivateNetwork, AllowFakeIP: fakeIP == "true"}
	}})
}

func effect(_ embedded.Env, _ string, raw json.RawMessage) approval.Effect {
	var args arguments
	if err := json.Unmarshal(raw, &args); err != nil {
		return approval.Effect{Kind: approval.External}
	}
	if strings.HasPrefix(args.URL, results.Scheme) {
		return approval.Effect{Kind: approval.Free}
	}
	if address, err := web.ParseURL(args.URL); err == nil {
		args.URL = address.String()
	}
	return approval.Effect{Kind: approval.Fetch, URLs: []string{args.URL}}
}

type fetcher struct {
	client  *web.Client
	results *results.Store
}

func (f *fetcher) fetch(ctx context.Context, _ *mcp.CallToolRequest, args arguments) (*mcp.CallToolResult, error) {
	if args.MaxTokens < 0 || args.Offset < 0 {
		return nil, errors.New("maxTokens and offset cannot be negative")
	}
	if strings.HasPrefix(args.URL, results.Scheme) {
		return f.continueReading(args)
	}
	page, err := f.client.ReadPage(ctx, args.URL)
	if err == nil && args.Whole {
		page.Page, err = page.Whole(ctx)
	}
	if err != nil {
		return nil, err
	}
	address := page.URL.Redacted()
	header := line("Title", page.Title) + line("By", page.Byline) + line("Date", page.Published) + line("URL", address)
	var result *mcp.CallToolResult
	if page.Image != nil {
		result = embedded.Text(strings.TrimSpace(header))
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: page.ImageMIME, Data: page.Image})
	} else {
		text := render(page.Page, args.Format)
		if page.NeedsJavaScript {
			header += line("Note", `This page needs JavaScript. Use retrieve_context with source "browser", or a browser service.`)
		} else if text == "" {
			header += line("Note", "The page has no text.")
		}
		item := results.Item{Kind: "text", Label: cmp.Or(page.Title, address), Source: address}
		if result, err = f.excerpt(header, text, item, args); err != nil {
			return nil, err
		}
	}
	embedded.SetSources(result, []chat.Source{{Title: cmp.Or(page.Title, page.URL.Host), URL: address}})
	return result, nil
}

func (f *fetcher) continueReading(args arguments) (*mcp.CallToolResult, error) {
	link, data, err := f.results.Get(args.URL)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not text", args.URL)
	}
	return f.excerpt(line("URL", link.Source), string(data), results.Item{Kind: link.Kind, Label: link.Label, Source: link.Source}, args)
}

func render(page *extract.Page, format string) string {
	switch format {
	case "text":
		return page.Text()
	case "html":
		return page.HTML()
	}
	return page.Markdown()
}

// excerpt answers with the part of a text that was asked for, and stores the whole if that is not all of it.
func (f *fetcher) excerpt(header, whole string, item results.Item, args arguments) (*mcp.CallToolResult, error) {
	if args.Offset > float64(len(whole)) {
		return nil, fmt.Errorf("offset %.0f is past the end, %d", args.Offset, len(whole))
	}
	start, budget := int(args.Offset), cmp.Or(int(min(args.MaxTokens, web.MaxBody)), usualTokens)
	for start < len(whole) && !utf8.RuneStart(whole[start]) {
		start++
	}
	shown, passages := whole[start:], ""
	if strings.TrimSpace(args.Query) != "" {
		if passages = extract.Passages(shown, args.Query, budget); passages == "" {
			header += line("Note", "No passage matches the query, so this is the start.")
		}
	}
	shown = head(cmp.Or(passages, shown), budget)
	if end := start + len(shown); end < len(whole) {
		item.Data = []byte(whole)
		link, err := f.results.Put(item)
		if err != nil {
			return nil, err
		}
		header += line("Handle", fmt.Sprintf("%s (all %d tokens)", link.URI, link.Tokens))
		if passages == "" {
			header += line("More", fmt.Sprintf("call web_fetch with the handle as url, and offset %d or a query", end))
		}
	}
	return embedded.Text(strings.TrimSpace(header), shown), nil
}

// head cuts a text to a budget, at the end of a line if one is near.
func head(text string, budget int) string {
	if len(text) <= budget {
		return text // no token is shorter than a byte, so no vocabulary is needed
	}
	text, cut := tokens.Cut(text, budget)
	if end := strings.LastIndexByte(text, '\n') + 1; cut && end > len(text)*9/10 {
		return text[:end]
	}
	return text
}

func line(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + value + "\n"
}
