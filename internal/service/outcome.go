package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/service/oauth"
	"tokeny/internal/service/wire"
)

// ErrOutcomeUnknown marks a call that reached its server and got no answer.
var ErrOutcomeUnknown = errors.New("The outcome is unknown: the call may have run, so check before repeating it")

// UnavailableError says that a request was not sent, because its service is not connected.
type UnavailableError struct {
	Service string
	State   State
	Reason  string
}

func (e *UnavailableError) Error() string {
	what := "is not available"
	switch e.State {
	case Disabled:
		what = "is disabled"
	case Connecting:
		what = "is still starting"
	case Reconnecting:
		what = "is reconnecting"
	case NeedsLogin:
		return fmt.Sprintf("The service %s needs a login, so nothing was run. Log in under Settings > MCP Services, or with `tokeny services login %[1]s`.", e.Service)
	}
	return strings.TrimSpace(fmt.Sprintf("The service %s %s, so nothing was run. %s", e.Service, what, e.Reason))
}

func (s *service) unavailable() error {
	if s.manager.closed {
		return errStopped
	}
	reason := s.fault.text
	if found := s.fault.diagnosis; found != nil && found.Summary != reason {
		reason = strings.TrimSpace(found.Summary + " " + found.Command + "\n" + reason)
	}
	return &UnavailableError{Service: s.name, State: s.state, Reason: reason}
}

type timeoutError struct {
	limit time.Duration
	idle  bool
}

func (e *timeoutError) Error() string {
	if e.idle {
		return fmt.Sprintf(`it sent neither a reply nor progress for %v, and the call was cancelled (the service's "idleSeconds" sets this limit)`, e.limit)
	}
	return fmt.Sprintf("it had not finished after %v, and the call was cancelled", e.limit)
}

func (l *link) unsure(r request, cause error) error {
	if r.repeatable {
		return fmt.Errorf("The service %s did not answer: %w", l.owner.spec.Name, cause)
	}
	return fmt.Errorf("The service %s did not answer: %w. %w.", l.owner.spec.Name, cause, ErrOutcomeUnknown)
}

// judge decides what a failed request means for the caller and for the link.
func (l *link) judge(ctx context.Context, r request, exchange *wire.Exchange, err error) (again bool, _ error) {
	name, failure := l.owner.spec.Name, exchange.Failure()
	refused, _ := errors.AsType[*wire.StatusError](failure)
	answer, _ := errors.AsType[*jsonrpc.Error](failure)
	_, denied := errors.AsType[*wire.AuthError](failure)
	switch {
	case needsLogin(failure):
		l.retire(failure)
		return false, &UnavailableError{Service: name, State: NeedsLogin}
	case denied:
		return false, &UnavailableError{Service: name, State: Connected, Reason: sentence(failure.Error())}
	case (refused != nil || answer != nil) && !exchange.Answered() && l.hasForgotten(ctx, failure):
		l.retire(failure)
		return true, fmt.Errorf("The service %s keeps losing its session: %w", name, failure)
	case answer != nil:
		l.served.Store(true)
		if len(answer.Data) > 0 { // it may hold the page that the person must visit first
			return false, fmt.Errorf("MCP error %d: %w %.1000s", answer.Code, answer, answer.Data)
		}
		return false, fmt.Errorf("MCP error %d: %w", answer.Code, answer)
	case refused != nil && refused.Code < 500:
		if refused.Code == http.StatusUnauthorized {
			l.retire(failure)
		}
		return false, fmt.Errorf("The service %s refused the request: %w", name, failure)
	case errors.Is(failure, wire.ErrTooLarge), errors.Is(failure, wire.ErrMalformed):
		return false, fmt.Errorf("The service %s answered, but %w.", name, failure)
	case failure == nil && exchange.Answered() && l.line.Context().Err() == nil:
		return false, fmt.Errorf("The service %s answered, but the reply cannot be used: %w", name, err)
	}
	cause := cmp.Or(failure, err)
	if l.child != nil || l.line.Context().Err() != nil || errors.Is(err, mcp.ErrConnectionClosed) {
		l.line.Fail(cause)
		select { // only a closed link knows what was read, and why it ended
		case <-l.closed:
			cause = l.cause
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	if !exchange.Delivered() {
		l.retire(cause)
		return true, fmt.Errorf("The service %s cannot be reached, so nothing was run: %w", name, cause)
	}
	signal(l.suspect)
	return r.repeatable, l.unsure(r, cause)
}

// hasForgotten reports whether a request was turned away because the server has lost our session. Servers
// word that in many ways, so a doubtful case is settled by whether a ping is turned away alike.
func (l *link) hasForgotten(ctx context.Context, failure error) bool {
	refused, _ := errors.AsType[*wire.StatusError](failure)
	if l.modern() || l.transport != HTTP && l.transport != SSE {
		return false
	}
	if isForgotten(failure) {
		return true
	}
	if !mentionsSession(failure) && (refused == nil || !refused.InSession || refused.Code >= 500 || refused.Code == http.StatusTooManyRequests || refused.Code == http.StatusUnauthorized) {
		return false
	}
	err := l.ping(ctx)
	if again, ok := errors.AsType[*wire.StatusError](err); ok {
		return refused != nil && again.Code == refused.Code
	}
	// The connection may have ended meanwhile: SSE does not survive a refused post.
	return err != nil && (err.Error() == failure.Error() || refused != nil && refused.Code < 500 && !l.usable())
}

func isForgotten(err error) bool {
	refused, ok := errors.AsType[*wire.StatusError](err)
	return ok && refused.InSession && (refused.Code == http.StatusNotFound || refused.Code == http.StatusGone || refused.Code < 500 && mentionsSession(err))
}

func mentionsSession(err error) bool {
	text := strings.ToLower(err.Error())
	return strings.Contains(text, "session") || strings.Contains(text, "initializ")
}

func needsLogin(err error) bool { return errors.Is(err, oauth.ErrLoginNeeded) }

func isUnreachable(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && (failure.Op == "dial" || failure.Op == "proxyconnect")
}
