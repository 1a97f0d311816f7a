// Package wire carries MCP messages between the SDK and a server, over pipes, HTTP or memory.
//
// Every message passes one Line, whatever the transport. So on all of them noise goes to the log, a
// malformed or oversized reply fails its own request only, memory is bounded, and a request that failed
// can tell whether the server ever got it.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// MaxMessage is the size of the largest message that a server may send.
const MaxMessage = 64 << 20

// Discover is the method that opens a connection from protocol 2026-07-28 on.
const Discover = "server/discover"

const maxServerRequests = 64 // unanswered at once

// Faults of one reply.
var (
	ErrTooLarge  = errors.New("the reply is larger than the limit of 64 MiB")
	ErrMalformed = errors.New("the reply is not a valid MCP message")
)

// Observer hears what happens on a line. Its methods must not block.
type Observer interface {
	// Traffic reports a message: its id and method, and its payload, which must not be kept.
	Traffic(sent bool, title string, payload []byte)
	// Noise reports output that is no message.
	Noise(text []byte)
	// Notification sees each one in the order of the wire, and reports whether it has dealt with it.
	Notification(*jsonrpc.Request) (handled bool)
	// StreamEnded reports that an HTTP stream broke off. subscription says that it carried list changes,
	// and that nothing will reopen it.
	StreamEnded(subscription bool)
	// SessionLost reports that the server no longer knows this connection.
	SessionLost(cause error)
}

// Line is one connection's record of what is in flight.
type Line struct {
	ctx      context.Context
	fail     context.CancelCauseFunc
	observer Observer
	heard    atomic.Int64

	mu       sync.Mutex
	pending  map[jsonrpc.ID]*Exchange
	serving  int
	probeIDs []any
}

// NewLine returns a line that ends with ctx.
func NewLine(ctx context.Context, observer Observer) *Line {
	ctx, fail := context.WithCancelCause(ctx)
	return &Line{ctx: ctx, fail: fail, observer: observer, pending: map[jsonrpc.ID]*Exchange{}}
}

// Context ends when the line does, with the reason as its cause.
func (l *Line) Context() context.Context { return l.ctx }

// Fail ends the line. The first cause stands.
func (l *Line) Fail(cause error) { l.fail(cause) }

// Heard counts the messages received.
func (l *Line) Heard() int64 { return l.heard.Load() }

// Exchange follows the requests that are made with one context.
type Exchange struct {
	line *Line // its lock guards the rest

	id        jsonrpc.ID
	answers   int
	delivered func() bool
	result    json.RawMessage
	failure   error
}

type exchangeKey struct{}

// Follow returns a context whose requests the exchange follows, one after another. End it after use.
func (l *Line) Follow(ctx context.Context) (context.Context, *Exchange) {
	exchange := &Exchange{line: l}
	return context.WithValue(ctx, exchangeKey{}, exchange), exchange
}

func exchangeOf(ctx context.Context) *Exchange {
	exchange, _ := ctx.Value(exchangeKey{}).(*Exchange)
	return exchange
}

// with runs under the lock. A message that nobody follows has a nil exchange.
func (e *Exchange) with(work func()) {
	if e != nil {
		e.line.mu.Lock()
		defer e.line.mu.Unlock()
		work()
	}
}

// End stops waiting for a reply.
func (e *Exchange) End() { e.with(func() { delete(e.line.pending, e.id) }) }

// Result is the last request's result as the server wrote it, or nil.
func (e *Exchange) Result() (result json.RawMessage) {
	e.with(func() { result = e.result })
	return result
}

// Failure is why the last request failed: a *jsonrpc.Error, *StatusError or *AuthError, a fault of the
// reply, or a network error. It is nil if the line knows no reason.
func (e *Exchange) Failure() (err error) {
	e.with(func() { err = e.failure })
	return err
}

// Answered reports whether any of the requests got a result.
func (e *Exchange) Answered() (answered bool) {
	e.with(func() { answered = e.answers > 0 })
	return answered
}

// Delivered reports whether the server may have read a request. For a pipe it is final only once the pipe
// is closed.
func (e *Exchange) Delivered() bool {
	var delivered func() bool
	e.with(func() { delivered = e.delivered })
	return e.Answered() || delivered != nil && delivered()
}

func (e *Exchange) setFailure(err error) { e.with(func() { e.failure = err }) }

// sending records a message on its way out, and reports whether it should go.
func (l *Line) sending(ctx context.Context, message jsonrpc.Message, delivered func() bool) bool {
	l.mu.Lock()
	send := true
	switch message := message.(type) {
	case *jsonrpc.Response:
		l.serving--
	case *jsonrpc.Request:
		if exchange := exchangeOf(ctx); exchange != nil && message.IsCall() {
			delete(l.pending, exchange.id)
			exchange.id, exchange.delivered, exchange.result, exchange.failure = message.ID, delivered, nil, nil
			l.pending[message.ID] = exchange
		}
		if message.Method == Discover {
			l.probeIDs = append(l.probeIDs, message.ID.Raw())
		}
		send = !l.cancelsProbe(message)
	}
	l.mu.Unlock()
	if send {
		l.report(true, message)
	}
	return send
}

// cancelsProbe spots what an older server must not get before its `initialize`.
func (l *Line) cancelsProbe(request *jsonrpc.Request) bool {
	var params struct{ RequestID int64 }
	if request.Method != "notifications/cancelled" || json.Unmarshal(request.Params, &params) != nil {
		return false
	}
	for _, id := range l.probeIDs {
		if id == params.RequestID {
			return true
		}
	}
	return false
}

// received records a message that came in, and reports whether the SDK should get it.
func (l *Line) received(message jsonrpc.Message) bool {
	l.heard.Add(1)
	l.report(false, message)
	if request, ok := message.(*jsonrpc.Request); ok && !request.IsCall() {
		return !l.observer.Notification(request)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		if l.serving >= maxServerRequests {
			return false
		}
		l.serving++
	} else if exchange := l.pending[response.ID]; exchange != nil {
		delete(l.pending, response.ID)
		if exchange.result, exchange.failure = response.Result, response.Error; response.Error == nil {
			exchange.answers++
		}
	}
	return true
}

func (l *Line) report(sent bool, message jsonrpc.Message) {
	switch message := message.(type) {
	case *jsonrpc.Request:
		title := message.Method
		if message.IsCall() {
			title = fmt.Sprintf("#%v %s", message.ID.Raw(), title)
		}
		l.observer.Traffic(sent, title, message.Params)
	case *jsonrpc.Response:
		if message.Error != nil {
			l.observer.Traffic(sent, fmt.Sprintf("#%v error", message.ID.Raw()), []byte(message.Error.Error()))
		} else {
			l.observer.Traffic(sent, fmt.Sprintf("#%v result", message.ID.Raw()), message.Result)
		}
	}
}
