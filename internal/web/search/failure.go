package search

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/secret"
	"tokeny/internal/web"
)

// Cause is why a provider gave no answer.
type Cause string

// The causes, worded to follow a provider's name.
const (
	NotSetUp    Cause = "is not set up"
	BadKey      Cause = "refused the API key"
	RateLimited Cause = "is limiting the rate of searches"
	NoCredit    Cause = "has no searches left on this plan"
	Challenged  Cause = "blocked the search with a test for robots"
	Unreachable Cause = "could not be reached"
	Unreadable  Cause = "sent a reply that could not be read"
	Refused     Cause = "refused the search"
	Broken      Cause = "failed"
)

// Failure is a provider's failure.
type Failure struct {
	Provider string
	Cause    Cause
	Detail   string

	passing bool          // another try may work
	wait    time.Duration // asked for by the provider
}

func (f *Failure) Error() string {
	if f.Detail == "" {
		return fmt.Sprintf("%s %s", f.Provider, f.Cause)
	}
	return fmt.Sprintf("%s %s: %s", f.Provider, f.Cause, f.Detail)
}

// sign names the provider, and takes its key out of whatever it said.
func (f *Failure) sign(provider Provider) {
	if provider.Key != "" {
		f.Detail = strings.NewReplacer(provider.Key, secret.Mask, url.QueryEscape(provider.Key), secret.Mask).Replace(f.Detail)
	}
	f.Provider, f.Detail = provider.Name, oneLine(f.Detail)
}

// statusFailure reads a reply whose status is not 2xx.
func statusFailure(provider string, reply *web.Response) *Failure {
	var message string
	for _, path := range []string{"error.detail", "error.message", "detail.error", "error", "message"} {
		if value := gjson.GetBytes(reply.Body, path); value.Type == gjson.String {
			message = cmp.Or(message, value.Str)
		}
	}
	failure := &Failure{Cause: Refused, Detail: strings.TrimSpace(fmt.Sprintf("HTTP %d %s", reply.Status, message))}
	switch status, code := reply.Status, gjson.GetBytes(reply.Body, "error.code").Str; {
	case provider == SearXNG && status == http.StatusForbidden:
		failure.Cause, failure.Detail = NotSetUp, `HTTP 403; add json to "search.formats" in the instance's settings.yml`
	case provider == DuckDuckGo && status == http.StatusForbidden:
		return challenged()
	case status == http.StatusUnauthorized && provider != SearXNG, code == "SUBSCRIPTION_TOKEN_INVALID":
		failure.Cause = BadKey
	case status == http.StatusPaymentRequired, provider == Tavily && (status == 432 || status == 433),
		provider == SerpAPI && strings.Contains(message, "out of searches"), code == "QUOTA_LIMITED":
		failure.Cause = NoCredit
	case status == http.StatusTooManyRequests:
		failure.Cause, failure.passing, failure.wait = RateLimited, true, askedWait(reply.Header)
	case status >= http.StatusInternalServerError:
		failure.Cause, failure.passing, failure.wait = Broken, true, askedWait(reply.Header)
	}
	if failure.wait > longestWait {
		failure.Detail += fmt.Sprintf("; it asks for a wait of %v", failure.wait.Round(time.Second))
	}
	return failure
}

func askedWait(header http.Header) (wait time.Duration) {
	seconds := func(text string) time.Duration {
		number, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 32) // what is no number asks for no wait
		return time.Duration(number) * time.Second
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(when)
	}
	// Brave lists its windows side by side; the wait is for those that have nothing left.
	resets := strings.Split(header.Get("X-RateLimit-Reset"), ",")
	for i, left := range strings.Split(header.Get("X-RateLimit-Remaining"), ",") {
		if strings.TrimSpace(left) == "0" && i < len(resets) {
			wait = max(wait, seconds(resets[i]))
		}
	}
	return max(wait, seconds(header.Get("Retry-After")))
}
