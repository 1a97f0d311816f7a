package service

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/testkit"
)

func TestAnOlderServersFormReachesOnlyItsOwnChat(t *testing.T) {
	type caller struct {
		chat, form string
		ms         int
		patience   time.Duration
	}
	r := newRig(t, fake(t))
	r.settle()
	for want, callers := range map[string][2]caller{
		"[accept done]":   {{"a", "a", 300, time.Minute}, {"b", "", 600, time.Minute}},
		"[accept cancel]": {{"a", "a", 300, time.Minute}, {"b", "b", 600, time.Minute}},
		"[accept accept]": {{"a", "a", 300, time.Minute}, {"a", "a", 300, time.Minute}},
		"[stopped done]":  {{"a", "a", 300, 600 * time.Millisecond}, {"b", "", 900, time.Minute}},
	} {
		got := []string{"stopped", "stopped"}
		var calls sync.WaitGroup
		for i, c := range callers {
			calls.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), c.patience)
				defer cancel()
				elicit := func(_ context.Context, form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
					if form.Message != c.chat {
						t.Errorf("%s: chat %s was shown the form of %s", want, c.chat, form.Message)
					}
					return &mcp.ElicitResult{Action: "accept"}, nil
				}
				args := fmt.Appendf(nil, `{"ms":%d,"form":%q}`, c.ms, c.form)
				if result, err := r.Call(ctx, "s", "later", args, CallOptions{Chat: c.chat, Elicit: elicit}); err == nil {
					got[i] = testkit.TextOf(result)
				}
			})
		}
		if calls.Wait(); fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
