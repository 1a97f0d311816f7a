package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/service/wire"
)

const (
	listDelay   = 50 * time.Millisecond // gathers a burst of list changes
	retireGrace = 2 * time.Second       // for the other calls of a lost session to hear so too
	pingTries   = 3
)

var (
	errUnhealthy   = errors.New("the server stopped answering")
	errResubscribe = errors.New("the server's stream of changes ended")
)

// link is one connection to a service. Once ended, it is never used again.
type link struct {
	owner     *owner
	transport string
	line      *wire.Line
	client    *mcp.Client
	session   *mcp.ClientSession
	child     *child // for stdio

	// How far the start got.
	probe            probeOutcome
	reached, greeted bool
	firstTools       []Tool
	starting         atomic.Pointer[watchdog]
	progressShown    time.Time // under the manager's lock

	served       atomic.Bool // it has answered a call
	unsubscribed atomic.Bool
	toolChanges  atomic.Int64
	stale        chan struct{} // the tools have changed
	suspect      chan struct{} // check its health now
	callEnded    chan struct{}
	placing      sync.Mutex // held by the question that waits for callEnded
	listing      sync.Mutex
	roots        roots
	closed       chan struct{}
	cause        error // set before closed is

	mu       sync.Mutex
	calls    []*call
	lastCall int64
	retiring error
}

func newLink(o *owner, transport string) *link {
	l := &link{owner: o, transport: transport, stale: make(chan struct{}, 1), suspect: make(chan struct{}, 1),
		callEnded: make(chan struct{}, 1), closed: make(chan struct{})}
	l.line = wire.NewLine(o.ctx, l)
	l.client = l.newClient()
	return l
}

func (l *link) protocol() string { return l.session.InitializeResult().ProtocolVersion }

func (l *link) modern() bool { return l.protocol() >= modernProtocol }

func (l *link) capabilities() *mcp.ServerCapabilities {
	return cmp.Or(l.session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
}

func (l *link) usable() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.retiring == nil && l.line.Context().Err() == nil
}

// retire ends the link once its calls are over. Cutting them off would make their outcome unknown, when
// they are about to be told that they never ran.
func (l *link) retire(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.retiring != nil {
		return
	}
	if l.retiring = cause; len(l.calls) == 0 {
		l.line.Fail(cause)
	} else {
		time.AfterFunc(retireGrace, func() { l.line.Fail(cause) })
	}
}

// close releases a link whose line has failed, and returns the reason.
func (l *link) close() error {
	l.cause = context.Cause(l.line.Context())
	if l.child != nil {
		l.cause = l.child.stop(l.line.Context())
	}
	if l.session != nil {
		_ = l.session.Close() // it has failed already
	}
	close(l.closed)
	return l.cause
}

// watch keeps the tool list fresh and checks the server's health, until the line ends.
func (l *link) watch() {
	var relist, checkup <-chan time.Time
	if l.transport != InMemory {
		ticker := time.NewTicker(l.owner.manager.limits.health)
		defer ticker.Stop()
		checkup = ticker.C
	}
	for {
		select {
		case <-l.line.Context().Done():
			return
		case <-l.stale:
			if relist == nil {
				relist = time.After(listDelay)
			}
		case <-relist:
			relist = nil
			l.refreshTools(l.line.Context())
		case <-l.suspect:
			l.checkHealth()
		case <-checkup:
			l.checkHealth()
		}
	}
}

// checkHealth ends a link that is broken, or deaf to several pings. A busy server is not a dead one: it
// is spared while a call that came before the pings is still within its limits.
func (l *link) checkHealth() {
	l.mu.Lock()
	earlier, heard := l.lastCall, l.line.Heard()
	l.mu.Unlock()
	busy := func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return slices.ContainsFunc(l.calls, func(c *call) bool { return c.number <= earlier })
	}
	if l.unsubscribed.Load() && !busy() {
		l.retire(errResubscribe)
		return
	}
	for range pingTries {
		err := l.ping(l.line.Context())
		if errors.Is(err, context.DeadlineExceeded) {
			if busy() || l.line.Heard() != heard {
				return
			}
			continue
		}
		if isFatal(err) && (!busy() || isForgotten(err) || isUnreachable(err)) {
			l.retire(err)
		}
		return
	}
	l.line.Fail(errUnhealthy)
}

// isFatal reports whether a ping's failure means that the connection is of no more use. A server that
// says it has no ping, or that is rate-limiting, is alive.
func isFatal(err error) bool {
	if refused, ok := errors.AsType[*wire.StatusError](err); ok {
		return refused.Code != 429
	}
	if _, answered := errors.AsType[*jsonrpc.Error](err); answered {
		return mentionsSession(err)
	}
	if _, denied := errors.AsType[*wire.AuthError](err); denied {
		return needsLogin(err)
	}
	return err != nil && !errors.Is(err, wire.ErrMalformed)
}

func (l *link) ping(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, l.owner.manager.limits.ping)
	defer cancel()
	ctx, exchange := l.line.Follow(ctx)
	defer exchange.End()
	if l.modern() { // which has no ping
		err = protect(func() (err error) { _, err = l.session.ListTools(ctx, nil); return err })
	} else {
		err = l.session.Ping(ctx, nil)
	}
	if exchange.Answered() {
		return nil
	}
	return cmp.Or(ctx.Err(), exchange.Failure(), err)
}

// protect turns a panic into an error: the SDK panics on some nulls in a server's reply.
func protect(work func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = wire.ErrMalformed
		}
	}()
	return work()
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
