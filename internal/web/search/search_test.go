package search

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"tokeny/internal/web"
)

const testKey = "k3y/with+signs"

type reply struct {
	status int
	body   string
	header []string
}

// play returns a provider that gives the replies in turn, the last for ever, and a record of what it was sent.
func play(t *testing.T, name string, replies ...reply) (Provider, *[]string) {
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		next := replies[min(len(requests), len(replies)-1)]
		requests = append(requests, fmt.Sprintln(r.Method, r.URL, r.Header, string(body)))
		for i := 0; i < len(next.header); i += 2 {
			w.Header().Set(next.header[i], next.header[i+1])
		}
		w.WriteHeader(next.status)
		fmt.Fprint(w, next.body)
	}))
	t.Cleanup(server.Close)
	return Provider{Name: name, Key: testKey, URL: server.URL}, &requests
}

func ok(body string) reply { return reply{status: http.StatusOK, body: body} }

func testClient() *Client { return &Client{Web: web.NewTrustedClient(), FirstRetry: time.Millisecond} }

const duckPage = `<div id="links"><div class="result web-result result--ad"><a class="result__a" href="https://go.dev/ad">Ad</a></div>
	<div class="result web-result"><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fgo.dev%2Fdoc&amp;rut=1">Go &amp; more</a>
	<a class="result__snippet">The <b>docs</b></a></div></div>`

func TestEachProvider(t *testing.T) {
	for name, c := range map[string]struct {
		found, empty string
		sent         []string
	}{
		Brave: {`{"query":{},"web":{"results":[{"title":"Go &amp; more","url":"https://go.dev/doc","description":"The docs"}]}}`, `{"query":{"original":"q"}}`,
			[]string{"GET", "X-Subscription-Token:[" + testKey, "count=3", "freshness=pm", "q=%21go+tips+site%3Ago.dev"}},
		Exa: {`{"results":[{"title":"Go & more","url":"https://go.dev/doc","highlights":["The docs"]}]}`, `{"results":[]}`,
			[]string{"POST", "X-Api-Key:[" + testKey, `"numResults":3`, `"includeDomains":["go.dev"]`, `"startPublishedDate":"2`, `"highlights"`}},
		Tavily: {`{"results":[{"title":"Go & more","url":"https://go.dev/doc","content":"The\ndocs"}]}`, `{"results":[]}`,
			[]string{"POST", "Bearer " + testKey, `"max_results":3`, `"include_domains":["go.dev"]`, `"time_range":"month"`}},
		SerpAPI: {`{"search_metadata":{"status":"Success"},"organic_results":[{"title":"Go & more","link":"https://go.dev/doc","snippet":"The docs"}]}`,
			`{"search_metadata":{"status":"Success"},"error":"Google hasn't returned any results for this query."}`,
			[]string{"GET", "api_key=" + url.QueryEscape(testKey), "engine=google", "tbs=qdr%3Am"}},
		SearXNG: {`{"results":[{"title":"Go & more","url":"https://go.dev/doc","content":"The docs","publishedDate":null}]}`, `{"results":[],"unresponsive_engines":[]}`,
			[]string{"GET /search?", "format=json", "time_range=month"}},
		DuckDuckGo: {duckPage, `<div class="no-results">No results.</div>`, []string{"POST", "df=m", "q=%22%21go%22+tips+site%3Ago.dev"}},
	} {
		provider, requests := play(t, name, ok(c.found), ok(c.empty))
		query := Query{Text: "!go tips", Limit: 3, Recency: "month", Site: "https://www.go.dev/"}
		answer, err := testClient().Search(t.Context(), []Provider{provider}, query)
		if got := fmt.Sprint(answer); err != nil || got != "{"+name+" [{Go & more https://go.dev/doc The docs }] []}" {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
		for _, part := range c.sent {
			if !strings.Contains((*requests)[0], part) {
				t.Errorf("%s: %s is missing from %s", name, part, (*requests)[0])
			}
		}
		if answer, err := testClient().Search(t.Context(), []Provider{provider}, query); err != nil || len(answer.Results) > 0 {
			t.Errorf("%s: an empty answer gave %v, %v", name, answer, err)
		}
	}
}

func TestFailuresAreNamed(t *testing.T) {
	for _, c := range []struct {
		provider string
		reply    reply
		cause    Cause
		tries    int
	}{
		{Brave, reply{422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID","detail":"` + testKey + ` is invalid"}}`, nil}, BadKey, 1},
		{Brave, reply{429, `{}`, []string{"X-RateLimit-Remaining", "0, 900", "X-RateLimit-Reset", "0, 99999"}}, RateLimited, 3},
		{Brave, reply{429, `{}`, []string{"X-RateLimit-Remaining", "1, 0", "X-RateLimit-Reset", "1, 99999"}}, RateLimited, 1},
		{Brave, ok(`{}`), Unreadable, 1},
		{Exa, reply{401, `{"error":"Invalid API key"}`, nil}, BadKey, 1},
		{Exa, reply{402, `{"error":{"message":"NO_MORE_CREDITS"}}`, nil}, NoCredit, 1},
		{Exa, ok(`<html>Log in to the Wi-Fi`), Unreadable, 1},
		{Tavily, reply{401, `{"detail":{"error":"Unauthorized"}}`, nil}, BadKey, 1},
		{Tavily, reply{432, `{"detail":{"error":"plan limit"}}`, nil}, NoCredit, 1},
		{Tavily, reply{429, `{}`, []string{"Retry-After", "60"}}, RateLimited, 1},
		{Tavily, reply{400, `{}`, nil}, Refused, 1},
		{SerpAPI, reply{401, `{"error":"Invalid API key ` + url.QueryEscape(testKey) + `"}`, nil}, BadKey, 1},
		{SerpAPI, reply{429, `{"error":"Your account has run out of searches."}`, nil}, NoCredit, 1},
		{SerpAPI, reply{503, ``, nil}, Broken, 3},
		{SerpAPI, ok(`{"search_metadata":{"status":"Error"},"error":"try later"}`), Broken, 1},
		{SerpAPI, reply{302, ``, []string{"Location", "/again?api_key=" + url.QueryEscape(testKey)}}, Unreachable, 33},
		{SearXNG, reply{403, `Forbidden`, nil}, NotSetUp, 1},
		{SearXNG, ok(`{"results":[],"unresponsive_engines":[["google","CAPTCHA"]]}`), Broken, 1},
		{DuckDuckGo, reply{202, ``, nil}, Challenged, 1},
		{DuckDuckGo, ok(`<form id="challenge-form"></form>`), Challenged, 1},
		{DuckDuckGo, ok(`<p>Something new</p>`), Unreadable, 1},
	} {
		provider, requests := play(t, c.provider, c.reply)
		_, err := testClient().Search(t.Context(), []Provider{provider}, Query{Text: "q"})
		if failure, found := errors.AsType[*Failure](err); !found || failure.Cause != c.cause || len(*requests) != c.tries || strings.Contains(err.Error(), "k3y") {
			t.Errorf("%s %v: got %v after %d requests", c.provider, c.reply, err, len(*requests))
		}
	}
}

func TestRetryThenFallBack(t *testing.T) {
	refusing, _ := play(t, Exa, reply{status: http.StatusUnauthorized})
	recovering, _ := play(t, DuckDuckGo, reply{status: http.StatusBadGateway}, ok(duckPage))
	answer, err := testClient().Search(t.Context(), []Provider{{Name: Brave, URL: refusing.URL}, refusing, recovering}, Query{Text: "q"})
	const notes = "[brave is not set up: it needs an API key, in Settings or in BRAVE_SEARCH_API_KEY exa refused the API key: HTTP 401]"
	if err != nil || answer.Provider != DuckDuckGo || len(answer.Results) != 1 || fmt.Sprint(answer.Notes) != notes {
		t.Fatalf("got %v, %v", answer, err)
	}
}

func TestTidy(t *testing.T) {
	var found []Result
	for _, address := range []string{"https://go.dev/a#top", "http://www.go.dev/a/?utm_source=x", "javascript:x", "https://notgo.dev/", "https://pkg.go.dev/?p=1", "https://pkg.go.dev/?p=2", "https://go.dev/late"} {
		found = append(found, Result{URL: address, Published: "2026-01-02T03:04:05Z"})
	}
	const want = "[{go.dev https://go.dev/a  2026-01-02} {pkg.go.dev https://pkg.go.dev/?p=1  2026-01-02} {pkg.go.dev https://pkg.go.dev/?p=2  2026-01-02}]"
	if got := fmt.Sprint(tidy(found, Query{Limit: 3, Site: "go.dev"})); got != want {
		t.Fatal(got)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(duckPage)
	f.Add(`{"results":[{"url":"https://a.com","title":null}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, name := range []string{Brave, Exa, SerpAPI, SearXNG, DuckDuckGo} {
			plan, _ := planCall(Provider{Name: name, Key: "key", URL: "http://unused.test"}, Query{})
			found, _ := plan.read(&web.Response{Status: http.StatusOK, Body: []byte(body)})
			for _, result := range tidy(found, Query{Limit: MaxLimit}) {
				if !strings.HasPrefix(result.URL, "http") || strings.Contains(result.Title+result.URL+result.Snippet, "\n") {
					t.Fatalf("%s gave %q", name, result)
				}
			}
		}
	})
}
