package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	goodbyeLimit = 300 * time.Millisecond // for ending a session, which must not hold up a quit
	drainLimit   = time.Second            // for a stream to end after its reply, so that its connection is reused
)

// ErrNotMCP reports an address that answers with something else, such as a web page.
var ErrNotMCP = errors.New("the address does not answer as an MCP server of this type")

// StatusError is a reply with an HTTP status other than success.
type StatusError struct {
	Code      int
	Message   string // the body's gist
	InSession bool   // the request named a session
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %s", e.Code, http.StatusText(e.Code), e.Message), ": ")
}

// AuthError is an Authorizer's failure. The server did not act on the request.
type AuthError struct{ Err error }

func (e *AuthError) Error() string { return e.Err.Error() }

func (e *AuthError) Unwrap() error { return e.Err }

// Authorizer supplies bearer tokens.
type Authorizer interface {
	// Token returns the token to send, or "".
	Token(ctx context.Context) (string, error)
	// Refused is told of a 401 or 403, and reports whether the request is worth sending again.
	Refused(ctx context.Context, response *http.Response, token string, final bool) (retry bool, err error)
}

// Remote says how to reach a server over HTTP.
type Remote struct {
	URL     *url.URL
	SSE     bool // the older transport: one event stream, and a second address to post to
	Headers http.Header
	Auth    Authorizer // may be nil
	Base    http.RoundTripper
}

// Transport returns the SDK's transport for the server, with its requests passing the line.
func (r Remote) Transport(line *Line) mcp.Transport {
	client := &http.Client{Transport: &carrier{Remote: r, line: line}}
	if r.SSE {
		return &mcp.SSEClientTransport{Endpoint: r.URL.String(), HTTPClient: client, MaxEventSize: 2 * MaxMessage}
	}
	// The SDK would end a healthy session once a proxy had closed its quiet stream five times.
	return &mcp.StreamableClientTransport{Endpoint: r.URL.String(), HTTPClient: client, MaxEventSize: 2 * MaxMessage, MaxRetries: 1 << 30}
}

type carrier struct {
	Remote
	line     *Line
	listened atomic.Bool // a stream was asked for before
}

func (c *carrier) RoundTrip(request *http.Request) (*http.Response, error) {
	switch request.Method {
	case http.MethodDelete:
		return c.goodbye(request)
	case http.MethodGet:
		return c.listen(request)
	}
	data, _ := io.ReadAll(request.Body) // the SDK's own buffer
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return nil, err
	}
	response, err := c.post(request, message)
	if call, ok := message.(*jsonrpc.Request); ok && (call.IsCall() || call.Method == "notifications/initialized") {
		recordFailure(request, err)
	}
	return response, err
}

// recordFailure records a request's own failure. That of a resumed stream or a cancellation must not count: it
// would pass for a refusal of the call, which would then be sent again.
func recordFailure(request *http.Request, err error) {
	if err != nil && request.Context().Err() == nil {
		exchangeOf(request.Context()).setFailure(err)
	}
}

func (c *carrier) goodbye(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), goodbyeLimit)
	defer cancel()
	if response, err := c.send(request.WithContext(ctx)); err == nil {
		_ = response.Body.Close()
	}
	return reply(http.StatusNoContent, "", http.NoBody), nil
}

func (c *carrier) post(request *http.Request, message jsonrpc.Message) (*http.Response, error) {
	var wrote, answered atomic.Bool
	if !c.line.sending(request.Context(), message, wrote.Load) {
		return reply(http.StatusAccepted, "", http.NoBody), nil
	}
	ctx, release := c.scope(request.Context(), &answered)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { wrote.Store(true) }})
	response, err := c.send(request.WithContext(ctx))
	if err != nil {
		release()
		return nil, err
	}
	call, _ := message.(*jsonrpc.Request)
	expectsReply := !c.SSE && call != nil && call.IsCall()
	if expectsReply && isStream(response) {
		opened := time.Now()
		response.Body = c.events(response.Body, release, &answered, func(broken bool) {
			if call.Method != "subscriptions/listen" {
				c.line.observer.StreamEnded(false)
			} else if broken || time.Since(opened) > 10*time.Second { // a quick, clean end is a refusal
				c.line.observer.StreamEnded(true)
			}
		})
		return response, nil
	}
	defer release()
	defer response.Body.Close()
	switch {
	case response.StatusCode/100 != 2:
		failure, body := c.refusal(request, response)
		if expectsReply && call.Method == Discover && bytes.Contains(body, []byte(`"jsonrpc"`)) {
			// The SDK picks a version by this reply.
			recordFailure(request, failure)
			return reply(response.StatusCode, "application/json", bytes.NewReader(body)), nil
		}
		return nil, failure
	case expectsReply:
		return c.plainReply(response, call)
	}
	if !isStream(response) {
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // lets the connection be reused
	}
	return reply(http.StatusAccepted, "", http.NoBody), nil
}

// scope returns a request's context, which also ends with the line.
func (c *carrier) scope(parent context.Context, answered *atomic.Bool) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	leaveLine := context.AfterFunc(c.line.ctx, cancel)
	leaveParent := context.AfterFunc(parent, func() {
		if answered.Load() {
			time.AfterFunc(drainLimit, cancel)
		} else {
			cancel()
		}
	})
	return ctx, func() { leaveLine(); leaveParent(); cancel() }
}

func (c *carrier) plainReply(response *http.Response, call *jsonrpc.Request) (*http.Response, error) {
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxMessage+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxMessage {
		return nil, ErrTooLarge
	}
	messages, verbatim := c.line.accept(frame{data: data})
	for _, message := range messages {
		if answer, ok := message.(*jsonrpc.Response); ok && answer.ID == call.ID {
			if !verbatim {
				data, err = jsonrpc.EncodeMessage(answer)
			}
			passed := reply(http.StatusOK, "application/json", bytes.NewReader(data))
			passed.Header["Mcp-Session-Id"] = response.Header["Mcp-Session-Id"]
			return passed, err
		}
	}
	if call.Method == Discover || call.Method == "initialize" {
		return nil, ErrNotMCP
	}
	return nil, ErrMalformed
}

func (c *carrier) refusal(request *http.Request, response *http.Response) (*StatusError, []byte) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	failure := &StatusError{Code: response.StatusCode, Message: gist(body),
		InSession: request.Header.Get("Mcp-Session-Id") != "" || c.SSE && request.Method == http.MethodPost}
	c.line.observer.Traffic(false, fmt.Sprintf("HTTP %d", response.StatusCode), body)
	return failure, body
}

// send adds the credentials, renews them once if they are refused, and follows redirects.
func (c *carrier) send(request *http.Request) (*http.Response, error) {
	if !c.trusts(request.URL) {
		return nil, fmt.Errorf("the server asks for its messages at %s, which is another site", request.URL.Host)
	}
	for final := false; ; final = true {
		attempt, token, err := c.prepare(request)
		if err != nil {
			return nil, err
		}
		response, err := (&http.Client{Transport: c.Base, CheckRedirect: c.checkRedirect}).Do(attempt)
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			return nil, wrapper.Err // the wrapper repeats the address, which may hold a key
		}
		if err != nil || c.Auth == nil || request.Method == http.MethodDelete ||
			response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
			return response, err
		}
		retry, err := c.Auth.Refused(request.Context(), response, token, final)
		if err == nil && (!retry || final) {
			return response, nil
		}
		_ = response.Body.Close()
		if err != nil {
			return nil, &AuthError{err}
		}
	}
}

func (c *carrier) prepare(request *http.Request) (attempt *http.Request, token string, err error) {
	attempt = request.Clone(request.Context())
	if request.GetBody != nil {
		attempt.Body, _ = request.GetBody() // a buffer cannot fail
	}
	for name, values := range c.Headers {
		if name == "Host" {
			attempt.Host = values[0]
		} else if attempt.Header[name] == nil {
			attempt.Header[name] = values
		}
	}
	if c.Auth != nil {
		if token, err = c.Auth.Token(request.Context()); err != nil {
			return nil, "", &AuthError{err}
		}
	}
	if token != "" {
		attempt.Header.Set("Authorization", "Bearer "+token)
	}
	return attempt, token, nil
}

// trusts reports whether an address may get the credentials: the configured site, or its https form.
func (c *carrier) trusts(target *url.URL) bool {
	if !strings.EqualFold(target.Hostname(), c.URL.Hostname()) {
		return false
	}
	return target.Scheme == c.URL.Scheme && port(target) == port(c.URL) || port(c.URL) == "80" && target.Scheme == "https" && port(target) == "443"
}

func port(address *url.URL) string {
	switch {
	case address.Port() != "":
		return address.Port()
	case address.Scheme == "https":
		return "443"
	}
	return "80"
}

func (c *carrier) checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("the server redirects in a circle")
	}
	next.Header.Del("Referer")
	if !c.trusts(next.URL) {
		next.Header.Del("Authorization")
		next.Header.Del("Mcp-Session-Id")
		for name := range c.Headers {
			next.Header.Del(name)
		}
	}
	return nil
}

func isStream(response *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return response.StatusCode/100 == 2 && kind == "text/event-stream"
}

func reply(status int, contentType string, body io.Reader) *http.Response {
	closer, ok := body.(io.ReadCloser)
	if !ok {
		closer = io.NopCloser(body)
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {contentType}}, Body: closer, ContentLength: -1}
}
