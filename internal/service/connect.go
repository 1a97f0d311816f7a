package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/service/wire"
)

const (
	modernProtocol = "2026-07-28" // the first without `initialize`
	legacyProtocol = "2025-11-25"
)

var errSilent = errors.New("the server did not answer")

// probeOutcome is what came of server/discover.
type probeOutcome int

const (
	notProbed probeOutcome = iota
	probeAnswered
	probeFailed
	probeIgnored
)

// transports lists the ways to try, likeliest first.
func transports(spec Spec, known string) []string {
	path, _, _ := strings.Cut(spec.URL, "?")
	switch {
	case spec.Embedded != nil:
		return []string{InMemory}
	case spec.Type != "":
		return []string{spec.Type}
	case spec.Command != "":
		return []string{Stdio}
	case known == SSE || known == "" && strings.HasSuffix(strings.TrimSuffix(path, "/"), "/sse"):
		return []string{SSE, HTTP}
	}
	return []string{HTTP, SSE}
}

// connect makes one attempt, which may try each transport and each generation of the protocol.
func (o *owner) connect() (*link, error) {
	server, err := o.expand()
	if err != nil {
		return nil, err
	}
	var first error
	for _, transport := range transports(o.spec, o.transport) {
		l, err := o.negotiate(Spec{Server: server, Embedded: o.spec.Embedded}, transport)
		if err == nil || !isWrongTransport(err) {
			return l, err
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

func isWrongTransport(err error) bool {
	if refused, ok := errors.AsType[*wire.StatusError](err); ok {
		return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed,
			http.StatusNotAcceptable, http.StatusUnsupportedMediaType}, refused.Code)
	}
	return errors.Is(err, wire.ErrNotMCP) || errors.Is(err, wire.ErrStreamDropped)
}

// negotiate opens with the protocol that worked before. Where the failure may be that choice's fault, it
// tries the other on a fresh connection.
func (o *owner) negotiate(spec Spec, transport string) (*link, error) {
	limits := o.manager.limits
	patience := limits.probe
	switch {
	case transport == SSE, o.protocol != "" && o.protocol < modernProtocol:
		patience = 0
	case transport == InMemory, o.protocol >= modernProtocol:
		patience = limits.silence
	}
	l, err := o.open(spec, transport, patience)
	if err == nil || transport == SSE || transport == InMemory || o.ctx.Err() != nil {
		return l, err
	}
	_, rejected := errors.AsType[*jsonrpc.Error](err)
	rejected = rejected || isWrongTransport(err)
	probeHurt := l.probe == probeFailed || l.probe == probeIgnored
	switch {
	case l.greeted:
	case errors.Is(err, errSilent):
		if o.protocol = ""; probeHurt { // one long wait is enough for an attempt
			o.protocol = legacyProtocol
		}
	case rejected && (l.probe == notProbed || l.probe == probeIgnored): // it is newer than we thought, or slow to start
		return o.open(spec, transport, limits.install)
	case probeHurt && (transport == Stdio || l.reached):
		return o.open(spec, transport, 0)
	}
	return nil, err
}

// open makes one connection. It waits patience for an answer to server/discover, and then offers
// `initialize` to the same live server, whose silence may be a download. With none, it does not probe.
// After a failure the link is closed, and tells how far it got.
func (o *owner) open(spec Spec, transport string, patience time.Duration) (*link, error) {
	l := newLink(o, transport)
	carrier, err := l.dial(spec)
	if err == nil {
		started := l.limitStart(spec)
		err = l.greet(carrier, patience)
		if l.greeted = err == nil; l.greeted {
			go l.askForLogs()
			l.firstTools, err = l.listTools(l.line.Context())
		}
		started()
	}
	if err != nil {
		l.line.Fail(err)
		return l, l.close()
	}
	return l, nil
}

func (l *link) greet(carrier mcp.Transport, patience time.Duration) error {
	options := &mcp.ClientSessionOptions{}
	if patience == 0 {
		options.ProtocolVersion = legacyProtocol
	}
	ctx, exchange := l.line.Follow(l.line.Context()) // an SSE session lives as long as this context
	defer exchange.End()
	var probeFailure error
	l.client.AddSendingMiddleware(l.limitProbe(patience, func() {
		if probeFailure = exchange.Failure(); l.owner.blamesTheMoment(probeFailure) {
			l.probe = notProbed
			l.line.Fail(probeFailure)
		}
	}))
	session, err := l.client.Connect(ctx, carrier, options)
	if err != nil {
		failure := exchange.Failure()
		// A new server that wants a login, or is overloaded, says so to the probe, and then refuses `initialize`.
		if _, answered := errors.AsType[*jsonrpc.Error](probeFailure); probeFailure != nil && !answered && !isWrongTransport(probeFailure) && isWrongTransport(failure) {
			failure = probeFailure
		}
		_, denied := errors.AsType[*wire.AuthError](failure)
		if l.reached = exchange.Delivered() && !denied; failure != nil {
			return failure
		}
		return err
	}
	l.session = session
	go func() {
		err := session.Wait()
		if err == nil {
			err = wire.ErrPipeClosed
		}
		l.line.Fail(err)
	}()
	return nil
}

// blamesTheMoment reports whether a probe failed for a passing reason. Falling back then would have the
// server remembered as older than it is.
func (o *owner) blamesTheMoment(err error) bool {
	refused, _ := errors.AsType[*wire.StatusError](err)
	passing := errors.As(err, new(*net.OpError)) || errors.Is(err, io.EOF) || refused != nil && (refused.Code >= 500 || refused.Code == http.StatusTooManyRequests)
	return isUnreachable(err) || passing && o.protocol >= modernProtocol && o.retries < 3
}

func (l *link) limitProbe(patience time.Duration, failed func()) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method != wire.Discover {
				return next(ctx, method, request)
			}
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			result, err := next(ctx, method, request)
			switch {
			case err == nil:
				l.probe = probeAnswered
			case !errors.Is(ctx.Err(), context.DeadlineExceeded):
				l.probe = probeFailed
				failed()
			default:
				// Early Python servers print a traceback about an unknown method, and then hang.
				if l.probe = probeIgnored; l.child != nil && strings.Contains(l.child.stderr.tail(), wire.Discover) {
					l.line.Fail(errors.New("the server cannot take server/discover"))
				}
			}
			return result, err
		}
	}
}

// limitStart ends a start that stays silent. Output counts as life, and a launcher that downloads gets as
// long as any start may take. Each retry doubles the wait, so that a server that is only slow comes up.
func (l *link) limitStart(spec Spec) (started func()) {
	limits := l.owner.manager.limits
	silence := limits.silence << min(l.owner.retries, 3)
	if downloads(spec.Server) {
		silence = limits.install
	}
	watch := newWatchdog(silence, limits.install, func(limit time.Duration, _ bool) {
		l.line.Fail(fmt.Errorf("%w within %v", errSilent, limit))
	})
	l.starting.Store(watch)
	return func() {
		l.starting.Store(nil)
		watch.stop()
	}
}

// askForLogs is needed by older servers, which send no log until they have a level.
func (l *link) askForLogs() {
	if l.capabilities().Logging != nil && !l.modern() {
		_ = l.session.SetLoggingLevel(l.line.Context(), &mcp.SetLoggingLevelParams{Level: "info"}) // only the log depends on it
	}
}
