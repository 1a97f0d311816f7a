package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/service/wire"
)

const maxSends = 3 // of a request that keeps failing to arrive

// Progress is a server's report on a running call.
type Progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total,omitempty"`
	Message  string  `json:"message,omitempty"`
}

// CallOptions connect a call to its chat. All may be left out.
type CallOptions struct {
	Chat      string // calls of one chat may be shown each other's questions; others never are
	Workspace string // the root, for a service with "roots"
	Meta      map[string]any
	Progress  func(Progress) // must not block
	Elicit    func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error)
	Sample    func(context.Context, *mcp.CreateMessageParams) (*mcp.CreateMessageResult, error)
}

// call is a request in flight.
type call struct {
	CallOptions
	number   int64 // also its progress token
	ctx      context.Context
	watchdog *watchdog
	exchange *wire.Exchange
}

// request is something to ask of a service.
type request struct {
	CallOptions
	repeatable bool // it changes nothing, so it may be sent again even if it arrived
	send       func(*link, *call) error
}

// Call calls a tool, and starts or awaits its service if need be. An error that matches ErrOutcomeUnknown
// means that the tool may have run. The result's StructuredContent is a json.RawMessage, or nil.
func (m *Manager) Call(ctx context.Context, service, tool string, args json.RawMessage, options CallOptions) (result *mcp.CallToolResult, err error) {
	if args = bytes.TrimSpace(args); len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	if !gjson.ValidBytes(args) {
		return nil, errors.New("the arguments are not valid JSON")
	}
	err = m.do(ctx, service, request{CallOptions: options, send: func(l *link, c *call) (err error) {
		meta := mcp.Meta{"progressToken": c.number}
		if l.modern() && l.transport != InMemory && l.capabilities().Logging != nil {
			meta[mcp.MetaKeyLogLevel] = "info"
		}
		maps.Copy(meta, options.Meta)
		changes := l.toolChanges.Load()
		if result, err = l.session.CallTool(c.ctx, &mcp.CallToolParams{Meta: meta, Name: tool, Arguments: args}); err != nil {
			// The SDK drops a result that the end of the connection overtakes.
			if result = new(mcp.CallToolResult); json.Unmarshal(c.exchange.Result(), result) != nil || result.NeedsInput() || result.InputRequests != nil {
				return err
			}
		}
		l.served.Store(true)
		if result.StructuredContent != nil { // decoding loses the order of keys, and the digits of large ids
			result.StructuredContent = json.RawMessage(gjson.GetBytes(c.exchange.Result(), "structuredContent").Raw)
		}
		if l.toolChanges.Load() != changes { // the model's next step may need the tools that this call added
			l.refreshTools(c.ctx)
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// do sends a request, and again on a new connection for as long as it is sure not to have run.
func (m *Manager) do(ctx context.Context, name string, r request) error {
	for sends := 1; ; sends++ {
		l, idle, err := m.acquire(ctx, name)
		if err != nil {
			return err
		}
		again, err := l.attempt(ctx, r, idle)
		if !again || sends == maxSends {
			return l.owner.log.maskError(err)
		}
	}
}

// acquire returns a service's connection and its idle limit. It cuts a rest short once, and waits.
func (m *Manager) acquire(ctx context.Context, name string) (l *link, idle time.Duration, err error) {
	var patience <-chan time.Time
	for hurried := false; ; {
		var changed chan struct{}
		var state State
		found := false
		m.each([]string{name}, func(s *service) {
			found, idle = true, cmp.Or(time.Duration(max(0, s.spec.IdleSeconds))*time.Second, m.limits.idle)
			if s.link != nil && s.link.usable() {
				l = s.link
				return
			}
			if !hurried && (s.resting || s.stop == nil) {
				hurried = true
				s.hurry()
			} else if s.state == Connecting || s.state == Failed {
				hurried = true // the attempt under way is this use's
			}
			if changed, state = s.changed, s.state; s.stop == nil || s.resting && s.state != Reconnecting {
				err = s.unavailable()
			}
		})
		if !found {
			return nil, 0, errUnknown(name)
		}
		if l != nil || err != nil {
			return l, idle, err
		}
		if patience == nil && state == Connecting {
			patience = time.After(m.limits.idle)
		} else if patience == nil {
			patience = time.After(m.limits.reconnect)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-patience:
			err = errUnknown(name)
			m.each([]string{name}, func(s *service) { err = s.unavailable() })
			return nil, 0, err
		}
	}
}

// attempt sends a request once, and reports whether it should be sent again.
func (l *link) attempt(caller context.Context, r request, idle time.Duration) (again bool, err error) {
	l.useWorkspace(caller, r.Workspace)
	limits := l.owner.manager.limits
	if l.transport == InMemory { // these set their own limits
		idle = limits.call
	}
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	defer context.AfterFunc(l.line.Context(), func() { cancel(nil) })()
	c := &call{CallOptions: r.CallOptions}
	c.ctx, c.exchange = l.line.Follow(context.WithValue(ctx, callKey{}, c))
	defer c.exchange.End()
	c.watchdog = newWatchdog(idle, limits.call, func(limit time.Duration, idle bool) { cancel(&timeoutError{limit, idle}) })
	defer c.watchdog.stop()

	if !l.enter(c) {
		return true, fmt.Errorf("the connection to %s keeps ending; nothing was run", l.owner.spec.Name)
	}
	defer l.leave(c)
	if err = protect(func() error { return r.send(l, c) }); err == nil {
		return false, nil
	}
	if caller.Err() != nil {
		return false, caller.Err()
	}
	if timeout, ok := errors.AsType[*timeoutError](context.Cause(ctx)); ok {
		signal(l.suspect)
		return false, l.unsure(r, timeout)
	}
	return l.judge(caller, r, c.exchange, err)
}

func (l *link) enter(c *call) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.retiring != nil || l.line.Context().Err() != nil {
		return false
	}
	l.lastCall++
	c.number, l.calls = l.lastCall, append(l.calls, c)
	return true
}

func (l *link) leave(c *call) {
	defer signal(l.callEnded)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calls = slices.DeleteFunc(l.calls, func(other *call) bool { return other == c }); len(l.calls) == 0 && l.retiring != nil {
		l.line.Fail(l.retiring)
	}
}
