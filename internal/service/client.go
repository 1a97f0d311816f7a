package service

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// This file is the side of a link that listens: what a server may tell or ask its client.

func (l *link) newClient() *mcp.Client {
	capabilities := &mcp.ClientCapabilities{
		Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}},
	}
	if l.owner.spec.Roots {
		capabilities.RootsV2 = &mcp.RootCapabilities{ListChanged: true}
	}
	options := &mcp.ClientOptions{Capabilities: capabilities, ElicitationHandler: l.elicit, CreateMessageHandler: l.sample}
	if l.transport != InMemory { // their lists are fixed, so a subscription would only cost time
		options.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { signal(l.stale) }
		options.PromptListChangedHandler = func(context.Context, *mcp.PromptListChangedRequest) { l.owner.update((*service).announce) }
		options.ResourceListChangedHandler = func(context.Context, *mcp.ResourceListChangedRequest) { l.owner.update((*service).announce) }
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "tokeny", Title: "Tokeny", Version: cmp.Or(l.owner.manager.options.Version, "dev")}, options)
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
			err = protect(func() (err error) { result, err = next(ctx, method, request); return err })
			return result, err
		}
	})
	client.AddSendingMiddleware(watchToolPages)
	if l.owner.spec.Roots {
		l.roots.offer(client, l.owner.manager.options.Workspace)
	}
	return client
}

// Traffic implements wire.Observer.
func (l *link) Traffic(sent bool, title string, payload []byte) {
	kind := KindReceived
	if sent {
		kind = KindSent
	}
	l.owner.log.add(kind, title+" ", payload)
	l.roots.observe(sent, payload)
}

// Noise implements wire.Observer.
func (l *link) Noise(text []byte) { l.showProgress(l.owner.log.add(KindStdout, "", text)) }

// StreamEnded implements wire.Observer.
func (l *link) StreamEnded(subscription bool) {
	if subscription {
		l.unsubscribed.Store(true)
	}
	signal(l.suspect)
}

// SessionLost implements wire.Observer.
func (l *link) SessionLost(cause error) { l.retire(cause) }

// Notification implements wire.Observer. Progress and logs are taken here, as the SDK would queue a flood
// of them without limit, and deliver progress after its result.
func (l *link) Notification(notification *jsonrpc.Request) (handled bool) {
	field := func(name string) gjson.Result { return gjson.GetBytes(notification.Params, name) }
	switch notification.Method {
	case "notifications/progress":
		number := field("progressToken").Int()
		if c := l.findCall(func(c *call) bool { return c.number == number }); c != nil {
			var progress Progress
			if c.watchdog.feed(); c.Progress != nil && json.Unmarshal(notification.Params, &progress) == nil {
				c.Progress(progress)
			}
		}
		return true
	case "notifications/message":
		l.owner.log.add(KindServer, field("level").String()+": ", []byte(field("data").String()))
		return true
	case "notifications/tools/list_changed":
		l.toolChanges.Add(1)
	}
	return false
}

// findCall returns the newest call that matches.
func (l *link) findCall(matches func(*call) bool) *call {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range slices.Backward(l.calls) {
		if matches(c) {
			return c
		}
	}
	return nil
}
