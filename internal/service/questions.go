package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// This file takes a server's questions, forms and sampling, to the chat whose call led to them.

// placingLimit is below the minute after which servers commonly give up on a question and reply anyway.
const placingLimit = 30 * time.Second

type callKey struct{}

func (l *link) elicit(ctx context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	answer, err := askCaller(ctx, l, func(c *call) bool { return c.Elicit != nil },
		func(ctx context.Context, c *call) (*mcp.ElicitResult, error) { return c.Elicit(ctx, request.Params) })
	if err != nil {
		return &mcp.ElicitResult{Action: "cancel"}, nil
	}
	return answer, nil
}

func (l *link) sample(ctx context.Context, request *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	return askCaller(ctx, l, func(c *call) bool { return c.Sample != nil },
		func(ctx context.Context, c *call) (*mcp.CreateMessageResult, error) {
			return c.Sample(ctx, request.Params)
		})
}

func askCaller[R any](ctx context.Context, l *link, able func(*call) bool, ask func(context.Context, *call) (*R, error)) (*R, error) {
	c, _ := ctx.Value(callKey{}).(*call)
	if c == nil {
		c = l.findAsker(ctx)
	}
	if c == nil || !able(c) {
		return nil, errors.New("nobody is there to answer")
	}
	c.watchdog.hold()
	defer c.watchdog.release()
	asking, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	answer, err := ask(asking, c)
	if err != nil || answer == nil {
		return nil, cmp.Or(err, errors.New("there was no answer"))
	}
	return answer, nil
}

// findAsker places a question from before 2026-07-28, which does not name its call. While calls of several
// chats are under way it waits, since one that gets its reply was not waiting for an answer. It returns
// nil rather than guess.
func (l *link) findAsker(ctx context.Context) *call {
	l.mu.Lock()
	suspects := slices.Clone(l.calls)
	l.mu.Unlock()
	if !ofOneChat(suspects) {
		if !l.placing.TryLock() { // two questions would wait for each other
			l.owner.log.note("Refused a question, as it is not known which of several chats it is for")
			return nil
		}
		defer l.placing.Unlock()
	}
	patience := time.After(placingLimit)
	for !ofOneChat(suspects) {
		select {
		case <-patience:
			return nil
		case <-l.callEnded:
		case <-ctx.Done():
			return nil
		}
		abandoned := false
		suspects = slices.DeleteFunc(suspects, func(c *call) bool {
			ended := l.findCall(func(other *call) bool { return other == c }) == nil
			abandoned = abandoned || ended && !c.replied()
			return ended
		})
		if abandoned {
			return nil
		}
	}
	for _, c := range slices.Backward(suspects) {
		if !c.watchdog.held() || c == suspects[0] { // the newest that is not being asked already
			return c
		}
	}
	return nil
}

func ofOneChat(calls []*call) bool {
	return len(calls) < 2 || !slices.ContainsFunc(calls, func(c *call) bool { return c.Chat == "" || c.Chat != calls[0].Chat })
}

func (c *call) replied() bool {
	_, refused := errors.AsType[*jsonrpc.Error](c.exchange.Failure())
	return refused || c.exchange.Result() != nil
}
