package tokenhub

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tokeny/internal/embedded/tokenhub/answer"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/web"
	"tokeny/internal/web/search"
)

// webAnswer is what several pages say.
type webAnswer struct {
	Summary         string           `json:"-"`
	Items           []*answer.Item   `json:"items"`
	ContextSnippets []answer.Snippet `json:"contextSnippets"`
	Sources         []answer.Page    `json:"sources"`
}

func (w *workflow) answerFromWeb() error {
	if w.Query = strings.TrimSpace(w.Query); w.Query == "" {
		return w.missing("query")
	}
	pages, err := w.findPages(w.Query, w.SourceLimit.or(5))
	if err != nil {
		return err
	}
	found := w.conclude(pages, w.Query, w.Target != "summary")
	w.Summary, w.Data = found.Summary+listSources(pages), found
	link, err := w.keepJSON("answer: "+w.Query, map[string]any{"query": w.Query, "summary": w.Summary, "data": found})
	w.Resources = append(w.Resources, link)
	return err
}

func (w *workflow) findPages(query string, wanted int) ([]answer.Page, error) {
	found, err := w.searchWeb(w.Provider, w.APIKey, query, max(w.Limit.or(10), 2*wanted, 12))
	if err != nil {
		return nil, err
	}
	w.Warnings = append(w.Warnings, found.Notes...)
	for i, result := range found.Results {
		// The abstract's page says in a paragraph what the paper says in twenty pages.
		found.Results[i].URL = regexp.MustCompile(`^(https?://arxiv\.org)/pdf/(.+?)(\.pdf)?$`).ReplaceAllString(result.URL, "$1/abs/$2")
	}
	return w.readPages(found.Results, wanted)
}

// readPages reads the first pages that can be read, side by side, and stores them.
func (w *workflow) readPages(candidates []search.Result, wanted int) ([]answer.Page, error) {
	pages, guard := []answer.Page{}, w.guard()
	var items []results.Item
	var failures []string
	for len(pages) < wanted && len(candidates) > 0 && w.ctx.Err() == nil {
		batch := candidates[:min(wanted-len(pages), len(candidates))]
		candidates = candidates[len(batch):]
		read, problems := make([]answer.Page, len(batch)), make([]error, len(batch))
		var group sync.WaitGroup
		for i, candidate := range batch {
			group.Go(func() { read[i], problems[i] = w.readPage(guard, candidate) })
		}
		group.Wait()
		for i, page := range read {
			if problems[i] != nil {
				failures = append(failures, fmt.Sprintf("%s was not read: %v", batch[i].URL, problems[i]))
			} else if !slices.ContainsFunc(pages, func(other answer.Page) bool { return other.URL == page.URL }) {
				pages = append(pages, page)
				items = append(items, results.Item{Kind: "text", Label: page.Title, Source: page.URL, Data: []byte(page.Markdown)})
			}
		}
	}
	if len(pages) == 0 && len(failures) > 0 {
		return nil, errors.New("no page could be read. " + strings.Join(failures, "; "))
	}
	w.Warnings = append(w.Warnings, failures...)
	links, err := w.env.Results.PutAll(items)
	for i, link := range links {
		pages[i].ResourceURI, w.raw = link.URI, w.raw+link.Tokens
		w.cite(pages[i].Title, pages[i].URL, "")
	}
	return pages, cmp.Or(err, w.ctx.Err())
}

func (w *workflow) readPage(guard *web.Client, found search.Result) (read answer.Page, err error) {
	// The tool's own recovery does not reach this goroutine, and one bad page must not end the program.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it failed unexpectedly: %v", cause)
		}
	}()
	page, err := guard.ReadPage(w.ctx, found.URL)
	if err != nil {
		return read, err
	}
	read = answer.Page{Title: secret.Redact(cmp.Or(page.Title, found.Title, page.URL.Host)), URL: secret.Redact(page.URL.Redacted()), Markdown: secret.Redact(page.Markdown())}
	if strings.TrimSpace(read.Markdown) == "" {
		err = errors.New("it has no text")
	}
	return read, err
}

// conclude gives a ranked list if one is wanted and the pages have any, and else their best sentences.
func (w *workflow) conclude(pages []answer.Page, query string, ranked bool) *webAnswer {
	found := &webAnswer{Items: []*answer.Item{}, Sources: pages}
	found.Summary, found.ContextSnippets = answer.Summary(pages, query)
	if len(pages) == 0 {
		found.Summary = "The search found nothing."
		return found
	}
	found.Summary = cmp.Or(found.Summary, "No sentence of these pages bears on the query; their resources hold them whole.")
	if !ranked {
		return found
	}
	limit := w.Limit.or(10)
	if found.Items = answer.Ranked(pages, query, limit); len(found.Items) < limit {
		w.Warnings = append(w.Warnings, fmt.Sprintf("The pages list %d items, not %d.", len(found.Items), limit))
	}
	var lines []string
	for _, item := range found.Items {
		line := fmt.Sprintf("%d. %s (%d sources)", item.Rank, item.Name, item.Pages)
		lines = append(lines, strings.Replace(line, "(1 sources)", "(1 source)", 1))
	}
	found.Summary = cmp.Or(strings.Join(lines, "\n"), found.Summary)
	return found
}

func listSources(pages []answer.Page) string {
	var lines []string
	for i, page := range pages {
		lines = append(lines, fmt.Sprintf("[%d] %s - %s", i+1, page.Title, page.URL))
	}
	return strings.TrimRight("\n"+section("Sources", strings.Join(lines, "\n")), "\n")
}
