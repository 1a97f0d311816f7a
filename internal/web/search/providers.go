package search

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/web"
)

// call is a request to a provider: a GET with parameters, or a POST of a form or of JSON.
type call struct {
	endpoint   string
	header     map[string]string
	parameters url.Values
	isForm     bool
	json       map[string]any
	read       func(*web.Response) ([]Result, *Failure)
}

func (c *Client) ask(ctx context.Context, provider Provider, query Query) (results []Result, failure *Failure) {
	defer func() {
		if failure != nil {
			failure.sign(provider)
		}
	}()
	plan, err := planCall(provider, query)
	if err != nil {
		return nil, &Failure{Cause: NotSetUp, Detail: err.Error()}
	}
	request, err := plan.request(ctx)
	if err != nil {
		return nil, &Failure{Cause: NotSetUp, Detail: "its URL is not valid"}
	}
	reply, err := c.Web.Do(request)
	if err != nil {
		// A timeout has used up the time that another try would need.
		timeout, ok := errors.AsType[interface {
			error
			Timeout() bool
		}](err)
		return nil, &Failure{Cause: Unreachable, Detail: err.Error(), passing: !ok || !timeout.Timeout()}
	}
	if reply.Status/100 != 2 {
		return nil, statusFailure(provider.Name, reply)
	}
	return plan.read(reply)
}

func planCall(provider Provider, query Query) (plan call, err error) {
	switch provider.Name {
	case DuckDuckGo:
		plan = duckDuckGoCall(query)
	case SearXNG:
		return searXNGCall(provider.URL, query)
	case Brave:
		plan = braveCall(provider.Key, query)
	case Exa:
		plan = exaCall(provider.Key, query)
	case Tavily:
		plan = tavilyCall(provider.Key, query)
	case SerpAPI:
		plan = serpAPICall(provider.Key, query)
	default:
		return plan, errors.New("there is no such provider")
	}
	if provider.Key == "" && provider.Name != DuckDuckGo {
		return plan, errors.New("it needs an API key, in Settings or in " + Variable(provider.Name))
	}
	plan.endpoint = cmp.Or(provider.URL, plan.endpoint)
	return plan, nil
}

// Variable names the environment variable that sets a provider up.
func Variable(provider string) string {
	switch provider {
	case Brave:
		return "BRAVE_SEARCH_API_KEY"
	case SearXNG:
		return "SEARXNG_URL"
	}
	return strings.ToUpper(provider) + "_API_KEY"
}

func (c call) request(ctx context.Context) (*http.Request, error) {
	for name := range c.parameters {
		if c.parameters.Get(name) == "" {
			c.parameters.Del(name)
		}
	}
	method, address, contentType, body := http.MethodPost, c.endpoint, "application/json", []byte(nil)
	switch {
	case c.json != nil:
		body, _ = json.Marshal(c.json) // holds only strings and numbers
	case c.isForm:
		contentType, body = "application/x-www-form-urlencoded", []byte(c.parameters.Encode())
	default:
		method, address = http.MethodGet, c.endpoint+"?"+c.parameters.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	for name, value := range c.header {
		request.Header.Set(name, value)
	}
	return request, nil
}

// shape says where a provider's JSON keeps things.
type shape struct {
	proof                                string // a member that every real answer has, even an empty one
	list, url, title, snippet, published string
}

func (s shape) read(reply *web.Response) (results []Result, failure *Failure) {
	// The standard library's check has a limit on nesting, which gjson's lacks.
	if !json.Valid(reply.Body) {
		return nil, &Failure{Cause: Unreadable, Detail: "it is not JSON"}
	}
	list := gjson.GetBytes(reply.Body, s.list)
	if !list.IsArray() && (s.proof == "" || !gjson.GetBytes(reply.Body, s.proof).Exists()) {
		return nil, &Failure{Cause: Unreadable, Detail: "it has no list of results"}
	}
	for _, item := range list.Array() {
		results = append(results, Result{URL: item.Get(s.url).Str, Title: item.Get(s.title).Str,
			Snippet: item.Get(s.snippet).Str, Published: item.Get(s.published).Str})
	}
	return results, nil
}

// initial is how most providers spell a recency: its first letter, after a prefix.
func initial(prefix, recency string) string {
	if recency == "" {
		return ""
	}
	return prefix + recency[:1]
}

func braveCall(key string, query Query) call {
	return call{
		endpoint: "https://api.search.brave.com/res/v1/web/search",
		header:   map[string]string{"X-Subscription-Token": key},
		parameters: url.Values{"q": {query.withSite()}, "count": {strconv.Itoa(query.Limit)}, "freshness": {initial("p", query.Recency)},
			"text_decorations": {"false"}, "result_filter": {"web"}},
		read: func(reply *web.Response) ([]Result, *Failure) {
			results, failure := shape{"query", "web.results", "url", "title", "description", "page_age"}.read(reply)
			for i, result := range results {
				results[i].Title, results[i].Snippet = html.UnescapeString(result.Title), html.UnescapeString(result.Snippet)
			}
			return results, failure
		},
	}
}

func exaCall(key string, query Query) call {
	body := map[string]any{"query": query.Text, "numResults": query.Limit,
		"contents": map[string]any{"highlights": map[string]any{"maxCharacters": maxSnippetLength}}}
	if query.Site != "" {
		body["includeDomains"] = []string{query.Site}
	}
	if days := map[string]int{"day": 1, "week": 7, "month": 31, "year": 365}[query.Recency]; days > 0 {
		body["startPublishedDate"] = time.Now().UTC().AddDate(0, 0, -days).Format(time.RFC3339)
	}
	return call{endpoint: "https://api.exa.ai/search", header: map[string]string{"x-api-key": key}, json: body,
		read: shape{"", "results", "url", "title", "highlights.0", "publishedDate"}.read}
}

func tavilyCall(key string, query Query) call {
	body := map[string]any{"query": query.Text, "max_results": query.Limit}
	if query.Site != "" {
		body["include_domains"] = []string{query.Site}
	}
	if query.Recency != "" {
		body["time_range"] = query.Recency
	}
	return call{endpoint: "https://api.tavily.com/search", header: map[string]string{"Authorization": "Bearer " + key}, json: body,
		read: shape{"", "results", "url", "title", "content", "published_date"}.read}
}

func serpAPICall(key string, query Query) call {
	return call{
		endpoint:   "https://serpapi.com/search.json",
		parameters: url.Values{"engine": {"google"}, "q": {query.withSite()}, "tbs": {initial("qdr:", query.Recency)}, "api_key": {key}},
		read: func(reply *web.Response) ([]Result, *Failure) {
			// A search that found nothing has an "error" too, so only the status tells.
			status := gjson.GetBytes(reply.Body, "search_metadata.status")
			if message := gjson.GetBytes(reply.Body, "error"); status.Str != "Success" && (status.Exists() || message.Exists()) {
				return nil, &Failure{Cause: Broken, Detail: cmp.Or(message.Str, status.Str)}
			}
			return shape{"search_metadata", "organic_results", "link", "title", "snippet", "date"}.read(reply)
		},
	}
}

func searXNGCall(instance string, query Query) (call, error) {
	if instance == "" {
		return call{}, errors.New("it needs an instance's URL, in Settings or in " + Variable(SearXNG))
	}
	address, err := web.ParseURL(instance)
	if err != nil {
		return call{}, errors.New("its URL is not valid")
	}
	address.RawQuery, address.Fragment = "", ""
	return call{
		endpoint: strings.TrimSuffix(strings.TrimRight(address.String(), "/"), "/search") + "/search",
		parameters: url.Values{"q": {quoteBangs(query.withSite())}, "format": {"json"},
			"time_range": {strings.Replace(query.Recency, "week", "month", 1)}},
		read: func(reply *web.Response) ([]Result, *Failure) {
			results, failure := shape{"", "results", "url", "title", "content", "publishedDate"}.read(reply)
			if dead := gjson.GetBytes(reply.Body, "unresponsive_engines"); failure == nil && len(results) == 0 && len(dead.Array()) > 0 {
				return nil, &Failure{Cause: Broken, Detail: "nothing was found, and these engines did not answer: " + dead.Raw}
			}
			return results, failure
		},
	}, nil
}
