// Package wire holds what the model adapters share: the connection, the reading of failures, and the
// assembly of a reply. Every failure leaves it as a classed *llm.Error without a key in it.
package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/llm"
	"tokeny/internal/network"
)

const (
	// idleLimit is long because a local model can read a prompt, and a hosted one reason, for minutes in silence.
	idleLimit = 10 * time.Minute
	// drainLimit is how long a finished reply may take to end its body, which keeps the connection usable.
	drainLimit   = 20 * time.Millisecond
	maxErrorBody = 64 << 10
	// MaxEvent bounds one event of a stream, and a reply that is not streamed.
	MaxEvent = 32 << 20
)

// API is the connection to one endpoint.
type API struct {
	llm.Endpoint
	// Client adds the endpoint's headers and turns a status other than 2xx into a *Refusal. A body
	// that breaks or stalls just ends, so a reader must look for its format's own end.
	Client *http.Client
}

// NewAPI prepares a connection without touching the network.
func NewAPI(endpoint llm.Endpoint) *API {
	endpoint.BaseURL = strings.TrimRight(endpoint.BaseURL, "/")
	return &API{Endpoint: endpoint, Client: &http.Client{Transport: transport{endpoint.Headers}, CheckRedirect: sameOrigin}}
}

// connections is shared, so that a chat's next turn finds its connection still open.
var connections = sync.OnceValue(network.NewTransport)

var errRedirect = errors.New("it redirects to another address")

// sameOrigin keeps keys and chats from following a redirect to anyone else.
func sameOrigin(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; len(via) > 5 || next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		return errRedirect
	}
	return nil
}

// NewRequest makes a request with a bearer key for a path under the base URL, whose query is kept.
func (a *API) NewRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.BaseURL, body)
	if err != nil {
		return nil, err
	}
	request.URL.Path = strings.TrimRight(request.URL.Path, "/") + path
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if a.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+a.APIKey)
	}
	return request, nil
}

// JSON gets a path, or posts body to it when there is one, and returns the reply.
func (a *API) JSON(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	method, content := http.MethodGet, io.Reader(nil)
	if body != nil {
		method, content = http.MethodPost, bytes.NewReader(body)
	}
	request, err := a.NewRequest(ctx, method, path, content)
	if err != nil {
		return gjson.Result{}, a.Explain(ctx, nil, err)
	}
	response, err := a.Client.Do(request)
	if err != nil {
		return gjson.Result{}, a.Explain(ctx, nil, err)
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, MaxEvent))
	if !gjson.ValidBytes(reply) {
		return gjson.Result{}, a.Explain(ctx, nil, ErrUnfinished)
	}
	return gjson.ParseBytes(reply), nil
}

type transport struct{ headers map[string]string }

var (
	errSilent  = errors.New("nothing came for ten minutes")
	errWebPage = errors.New("it answers with a web page")
)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	request = request.Clone(ctx)
	for name, value := range t.headers {
		request.Header.Set(name, value)
	}
	body := &watchedBody{cancel: cancel, idle: time.AfterFunc(idleLimit, func() { cancel(errSilent) })}
	response, err := connections().RoundTrip(request)
	if err != nil {
		body.idle.Stop()
		cancel(nil)
		return nil, err
	}
	body.source, response.Body = response.Body, body
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		defer body.Close()
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		return nil, &Refusal{Status: response.StatusCode, Body: string(text), retryAfter: retryAfter(response.Header)}
	case response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		defer body.Close()
		return nil, errWebPage
	}
	return response, nil
}

func retryAfter(header http.Header) time.Duration {
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(millis * float64(time.Millisecond))
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return time.Duration(seconds * float64(time.Second))
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(when)
	}
	return 0
}

// watchedBody gives up on a silent server. It reports any failure as the end of the body, because
// Google's SDK prints other read errors, a person's Stop included, to stderr.
type watchedBody struct {
	source io.ReadCloser
	idle   *time.Timer
	cancel context.CancelCauseFunc
	ended  atomic.Bool
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.source.Read(buffer)
	if err != nil {
		b.ended.Store(true)
		return n, io.EOF
	}
	b.idle.Reset(idleLimit)
	return n, nil
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	defer b.idle.Stop()
	if !b.ended.Swap(true) {
		b.idle.Reset(drainLimit)
		_, _ = io.CopyN(io.Discard, b.source, maxErrorBody)
	}
	return b.source.Close()
}
