package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"tokeny/internal/secret"
	"tokeny/internal/web"
)

const (
	requestsAtOnce = 12
	mostBytes      = 100 << 20 // of one page with all that it loads
)

// relay makes the browser's requests. Redirects go back to the browser, whose next request comes here again.
type relay struct {
	guard         *web.Client
	turns         chan struct{}
	failures      problems
	begun, ended  atomic.Int64
	bytesReceived atomic.Int64
}

func newRelay(guard *web.Client) *relay {
	return &relay{guard: guard, turns: make(chan struct{}, requestsAtOnce)}
}

func (r *relay) hasServed() bool { return r.begun.Load() > 0 }

// serve reports no error of the browser's own: it may have dropped the request, or ended.
func (r *relay) serve(ctx context.Context, paused *fetch.EventRequestPaused) {
	r.begun.Add(1)
	defer r.ended.Add(1)
	r.turns <- struct{}{}
	defer func() { <-r.turns }()
	answer, err := r.fetch(ctx, paused.Request)
	if err != nil {
		r.failures.add(paused.Request.URL + ": " + err.Error())
		_, _ = chromedp.CallBrowser(ctx, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: "Failed"})
		return
	}
	if answer.ResponseCode >= http.StatusBadRequest && !strings.HasSuffix(paused.Request.URL, "/favicon.ico") {
		r.failures.add(fmt.Sprintf("%s: HTTP %d", paused.Request.URL, answer.ResponseCode))
	}
	answer.RequestID = paused.RequestID
	_, _ = chromedp.CallBrowser(ctx, fetch.FulfillRequest, answer)
}

func (r *relay) fetch(ctx context.Context, asked *network.Request) (answer fetch.FulfillRequestParams, err error) {
	if r.bytesReceived.Load() > mostBytes {
		return answer, errors.New("the page has loaded more than 100 MB")
	}
	var body []byte
	for _, entry := range asked.PostDataEntries {
		body = append(body, entry.Bytes...)
	}
	request, err := http.NewRequestWithContext(ctx, asked.Method, asked.URL, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	for name, value := range asked.Headers {
		request.Header.Set(name, fmt.Sprint(value))
	}
	request.Header.Del("Accept-Encoding") // the browser expects the body decompressed
	response, err := r.guard.RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	answer.ResponseCode, answer.ResponsePhrase = int64(response.StatusCode), "-" // Chrome needs one for a code that it does not know
	for name, values := range response.Header {
		for _, value := range values {
			answer.ResponseHeaders = append(answer.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	if answer.Body, err = io.ReadAll(io.LimitReader(response.Body, web.MaxBody+1)); len(answer.Body) > web.MaxBody {
		err = web.ErrTooLarge
	}
	r.bytesReceived.Add(int64(len(answer.Body)))
	return answer, err
}

// awaitQuiet returns once the page has stopped asking for things, or has gone on for too long.
func (r *relay) awaitQuiet(ctx context.Context) {
	const pause, mostPauses = 300 * time.Millisecond, 12
	for range mostPauses {
		ended := r.ended.Load()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		if r.begun.Load() == ended {
			return
		}
	}
}

// problems is a short list of distinct messages. It is safe for concurrent use.
type problems struct {
	mutex    sync.Mutex
	messages []string
}

func (p *problems) add(message string) {
	message = fmt.Sprintf("%.300s", secret.Redact(strings.TrimSpace(message)))
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.messages) < mostProblems && !slices.Contains(p.messages, message) {
		p.messages = append(p.messages, message)
	}
}

func (p *problems) list() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return append([]string{}, p.messages...)
}

// describe words values as the console does, without their stacks.
func describe(values ...*runtime.RemoteObject) string {
	var words []string
	for _, value := range values {
		if value != nil && value.Description != "" {
			first, _, _ := strings.Cut(value.Description, "\n")
			words = append(words, first)
		} else if value != nil {
			words = append(words, gjson.ParseBytes(value.Value).String())
		}
	}
	return strings.Join(words, " ")
}
