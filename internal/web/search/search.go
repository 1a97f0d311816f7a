// Package search asks web search providers, and gives their results one shape.
//
// A provider that fails is never mistaken for one that found nothing. Failures that may pass are retried,
// then the next provider is asked, and the answer says so. No key appears in an error or a note.
package search

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"

	"tokeny/internal/web"
)

// The providers' names.
const (
	Brave      = "brave"
	Exa        = "exa"
	Tavily     = "tavily"
	SerpAPI    = "serpapi"
	SearXNG    = "searxng"
	DuckDuckGo = "duckduckgo"
)

const (
	// UsualLimit and MaxLimit count results. Every provider with a count allows the latter.
	UsualLimit = 5
	MaxLimit   = 20

	maxQueryLength   = 400
	maxSnippetLength = 400
	retries          = 2
	longestWait      = 5 * time.Second
)

// Provider is a search provider as it is configured.
type Provider struct {
	Name string
	Key  string
	URL  string // SearXNG's instance; for the others, a replacement for the usual endpoint
}

// Query is what to look for.
type Query struct {
	Text    string
	Limit   int
	Recency string // day, week, month or year; empty for any time
	Site    string // a domain, with its subdomains
}

// Result is a page that was found.
type Result struct {
	Title     string `json:"title"`
	URL       string `json:"url"`
	Snippet   string `json:"snippet,omitempty"`
	Published string `json:"published,omitempty"` // as the provider words it
}

// Answer is the outcome of a search.
type Answer struct {
	Provider string // the one that answered
	Results  []Result
	Notes    []string // such as the providers that failed before it
}

// Client searches. It is safe for concurrent use.
type Client struct {
	Web        *web.Client
	FirstRetry time.Duration // the wait before it, which then grows
}

// NewClient returns a client for the providers' real endpoints.
func NewClient() *Client {
	return &Client{Web: web.NewTrustedClient(), FirstRetry: 500 * time.Millisecond}
}

// Search asks the providers in order until one answers. The error then holds each one's *Failure.
func (c *Client) Search(ctx context.Context, providers []Provider, query Query) (Answer, error) {
	if err := query.normalise(); err != nil {
		return Answer{}, err
	}
	if len(providers) == 0 {
		return Answer{}, errors.New("no search provider is configured")
	}
	var answer Answer
	var failures []error
	for _, provider := range providers {
		results, failure := c.askWithRetries(ctx, provider, query)
		if ctx.Err() != nil {
			return Answer{}, ctx.Err()
		}
		if failure != nil {
			failures, answer.Notes = append(failures, failure), append(answer.Notes, failure.Error())
			continue
		}
		if provider.Name == SearXNG && query.Recency == "week" {
			answer.Notes = append(answer.Notes, "SearXNG has no filter for a week, so these are from the past month")
		}
		answer.Provider, answer.Results = provider.Name, tidy(results, query)
		return answer, nil
	}
	return Answer{}, errors.Join(failures...)
}

func (q *Query) normalise() error {
	q.Text = strings.Join(strings.Fields(q.Text), " ")
	switch {
	case q.Text == "":
		return errors.New("the query is empty")
	case len([]rune(q.Text)) > maxQueryLength:
		return fmt.Errorf("the query has more than %d characters", maxQueryLength)
	case !slices.Contains([]string{"", "day", "week", "month", "year"}, q.Recency):
		return fmt.Errorf("recency is %q; it must be day, week, month or year", q.Recency)
	}
	if q.Limit < 1 {
		q.Limit = UsualLimit
	}
	q.Limit = min(q.Limit, MaxLimit)
	if q.Site != "" {
		site, err := web.ParseURL(strings.TrimPrefix(q.Site, "site:"))
		if err != nil {
			return fmt.Errorf("site is %q; it must be a domain such as go.dev", q.Site)
		}
		q.Site = strings.TrimPrefix(strings.ToLower(site.Hostname()), "www.")
	}
	return nil
}

// withSite is the query for providers that take the site as an operator.
func (q Query) withSite() string {
	if q.Site == "" {
		return q.Text
	}
	return q.Text + " site:" + q.Site
}

// askedDelay waits at least as long as the provider asked for.
type askedDelay struct {
	backoff.BackOff
	least time.Duration
}

func (d *askedDelay) NextBackOff() time.Duration { return max(d.BackOff.NextBackOff(), d.least) }

func (c *Client) askWithRetries(ctx context.Context, provider Provider, query Query) (results []Result, failure *Failure) {
	delay := &askedDelay{BackOff: backoff.NewExponentialBackOff(backoff.WithInitialInterval(c.FirstRetry), backoff.WithMultiplier(2))}
	_ = backoff.Retry(func() error { // the outcome is in results and failure
		if results, failure = c.ask(ctx, provider, query); failure == nil || !failure.passing || failure.wait > longestWait {
			return nil
		}
		delay.least = failure.wait
		return failure
	}, backoff.WithContext(backoff.WithMaxRetries(delay, retries), ctx))
	return results, failure
}

// tidy drops repeats and what is no web page or lies outside the site, and cleans the rest.
func tidy(found []Result, query Query) []Result {
	results, seen := []Result{}, map[string]bool{}
	for _, result := range found {
		address, err := url.Parse(strings.TrimSpace(result.URL))
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
			continue
		}
		address.Fragment = ""
		key := identity(address)
		if seen[key] || !strings.HasSuffix("."+strings.ToLower(address.Hostname()), "."+query.Site) && query.Site != "" {
			continue
		}
		seen[key] = true
		result.URL, result.Title, result.Snippet = address.String(), oneLine(result.Title), oneLine(result.Snippet)
		if result.Published = oneLine(result.Published); strings.IndexByte(result.Published, 'T') == len(time.DateOnly) {
			result.Published = result.Published[:len(time.DateOnly)]
		}
		if result.Title == "" {
			result.Title = address.Host
		}
		results = append(results, result)
	}
	return results[:min(len(results), query.Limit)]
}

// identity is the same for the spellings of one page's address.
func identity(address *url.URL) string {
	parameters := slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(pair string) bool {
		return pair == "" || strings.HasPrefix(pair, "utm_") || strings.HasPrefix(pair, "gclid=") || strings.HasPrefix(pair, "fbclid=")
	})
	slices.Sort(parameters)
	return strings.TrimPrefix(strings.ToLower(address.Host), "www.") + strings.TrimSuffix(address.Path, "/") + "?" + strings.Join(parameters, "&")
}

func oneLine(text string) string {
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > maxSnippetLength {
		return string(letters[:maxSnippetLength]) + "…"
	}
	return string(letters)
}
