package tokenhub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/embedded/tokenhub/browser"
	"tokeny/internal/embedded/tokenhub/reply"
	"tokeny/internal/embedded/websearch"
	"tokeny/internal/media"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/web/extract"
	"tokeny/internal/web/search"
)

type pageResult struct {
	Text        string   `json:"text"`
	ResourceURI string   `json:"resourceUri"`
	Title       string   `json:"title,omitempty"`
	Warnings    []string `json:"warnings"`
}

func (r *retrieval) page() (any, error) {
	if r.URL == "" {
		return nil, r.missing("url")
	}
	page, err := r.guard().ReadPage(r.ctx, r.URL)
	if err != nil {
		return nil, err
	}
	address := page.URL.Redacted()
	title := cmp.Or(page.Title, address)
	r.cite(title, address, "")
	if page.Image != nil {
		link, err := r.showImage(address, page.Image)
		return pageResult{ResourceURI: link.URI, Warnings: []string{}}, err
	}
	text, warnings := secret.Redact(page.Text()), []string{}
	stored := text
	if r.IncludeRaw && page.Content != nil {
		stored = string(page.Body)
	}
	link, err := r.keep("html", title, address, stored)
	if page.NeedsJavaScript {
		warnings = append(warnings, `The page needs JavaScript; use the source "browser".`)
	}
	return r.envelope.Fill(func(room int) any {
		result := pageResult{Title: page.Title, ResourceURI: link.URI, Warnings: warnings}
		var cut bool
		if result.Text, cut = reply.Cut(text, room); cut {
			result.Warnings = append(slices.Clip(warnings), reply.CutWarning)
		}
		if cut && r.Query != "" {
			result.Text, _ = reply.Cut(cmp.Or(extract.Passages(text, r.Query, room), text), room)
		}
		return result
	}), err
}

// showImage stores an image and sends it beside the reply.
func (c *call) showImage(address string, image []byte) (results.Link, error) {
	address = secret.Redact(address)
	if err := c.attach(image); err != nil {
		return results.Link{}, err
	}
	return c.env.Results.Put(results.Item{Kind: results.ImageKind, Label: address, Source: address, Data: image})
}

func (c *call) attach(image []byte) error {
	mime, scaled, err := media.Image(image)
	c.images = append(c.images, &mcp.ImageContent{MIMEType: mime, Data: scaled})
	return err
}

func (r *retrieval) browse() (any, error) {
	const passageTokens = 400
	program, err := r.setting("", chromeKey, "")
	if err != nil || r.URL == "" {
		return nil, cmp.Or(err, r.missing("url"))
	}
	capture, err := browser.Browser{Program: program, Launcher: r.env.Launcher, Guard: r.guard()}.Capture(r.ctx, r.URL, r.IncludeRaw)
	if err != nil {
		return nil, err
	}
	state, resources := capture.State, []string{}
	title := cmp.Or(state.Title, state.URL)
	r.cite(title, state.URL, "")
	if r.IncludeRaw {
		link, err := r.showImage(state.URL, capture.Screenshot)
		if resources = append(resources, link.URI); err != nil {
			return nil, err
		}
	}
	link, err := r.keep("text", title, state.URL, capture.Text)
	if resources = append(resources, link.URI); err != nil {
		return nil, err
	}
	if r.Query != "" {
		if passages := extract.Passages(secret.Redact(capture.Text), r.Query, passageTokens); passages != "" {
			state.TextSnippets = slices.DeleteFunc(strings.Split(passages, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
		}
	}
	if r.isCompact() {
		links := [][]string{}
		for _, link := range state.Links {
			links = append(links, []string{link.Text, link.Href})
		}
		return r.compact(map[string]any{"h": state.Headings, "t": state.TextSnippets, "l": links,
			"e": []int{len(state.ConsoleErrors), len(state.FailedRequests)}, "r": resources})
	}
	return struct {
		Summary   string        `json:"summary"`
		Resources []string      `json:"resources"`
		State     browser.State `json:"state"`
	}{fmt.Sprintf("%s. Console errors: %d. Failed requests: %d.", title, len(state.ConsoleErrors), len(state.FailedRequests)), resources, state}, nil
}

// searchWeb asks the provider that the caller names and no other, or else follows the person's settings.
func (c *call) searchWeb(chosen, key, query string, limit int) (search.Answer, error) {
	providers, err := websearch.Providers(c.env, chosen)
	if err != nil {
		return search.Answer{}, err
	}
	if providers[0].Key = cmp.Or(strings.TrimSpace(key), providers[0].Key); chosen != "" {
		providers = providers[:1]
	}
	return c.search.Search(c.ctx, providers, search.Query{Text: query, Limit: min(limit, search.MaxLimit)})
}

type searchResult struct {
	Title      string   `json:"title"`
	URL        string   `json:"url"`
	Snippet    string   `json:"snippet"`
	Provider   string   `json:"provider"`
	Confidence float64  `json:"confidence"`
	Fields     []string `json:"fields"`
}

func (r *retrieval) webSearch() (any, error) {
	if r.Query == "" {
		return nil, r.missing("query")
	}
	answer, err := r.searchWeb(r.Provider, r.APIKey, r.Query, r.Limit.or(search.UsualLimit))
	if err != nil {
		return nil, err
	}
	confidence, warnings := 0.74, append([]string{}, answer.Notes...)
	switch answer.Provider {
	case search.Brave, search.Exa:
		confidence = 0.86
	case search.DuckDuckGo:
		warnings = append(warnings, "DuckDuckGo is the fallback; a provider with a key is more dependable.")
	}
	found, lines := []searchResult{}, []string{}
	for i, result := range answer.Results {
		r.cite(result.Title, result.URL, result.Snippet)
		found = append(found, searchResult{result.Title, result.URL, result.Snippet, answer.Provider, confidence,
			[]string{"title", "url", "snippet", "provider", "confidence"}})
		lines = append(lines, fmt.Sprintf("%d. %s - %s - %.120s", i+1, result.Title, result.URL, secret.Redact(result.Snippet)))
	}
	if r.isCompact() {
		return r.compact(map[string]any{"r": tuples(found, func(s searchResult) []any { return []any{s.Title, s.URL, s.Provider, s.Confidence} })}, answer.Notes...)
	}
	return struct {
		Summary  string         `json:"summary"`
		Results  []searchResult `json:"results"`
		Warnings []string       `json:"warnings"`
	}{cmp.Or(strings.Join(lines, "\n"), "No results from "+answer.Provider+"."), found, warnings}, nil
}
