package service

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/config"
)

// crashing is an in-memory server that ends each session a set time after it starts.
type crashing struct {
	mu     sync.Mutex
	starts []time.Time
	life   time.Duration
}

func (c *crashing) spec() Spec {
	return Spec{Server: config.Server{Name: "s"}, Embedded: func() (*mcp.Server, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.starts = append(c.starts, time.Now())
		server := sdkServer()
		if c.life > 0 {
			time.AfterFunc(c.life, func() {
				for session := range server.Sessions() {
					_ = session.Close()
				}
			})
		}
		return server, nil
	}}
}

func (c *crashing) pauses() (pauses []time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := 1; i < len(c.starts); i++ {
		pauses = append(pauses, c.starts[i].Sub(c.starts[i-1])-c.life)
	}
	return pauses
}

func TestBackoffGrowsForAServerThatCrashesAfterEachStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &crashing{life: time.Second}
		r := newRig(t, server.spec())
		r.Start()
		time.Sleep(2100 * time.Millisecond)
		if status := r.status(); status.State != Reconnecting || status.Attempt != 2 || status.NextRetry <= time.Now().UnixMilli() || status.Tools != 3 {
			t.Errorf("%+v", status)
		}
		time.Sleep(time.Hour)
		pauses, jittered := server.pauses(), false
		if len(pauses) != maxRetries || pauses[0] != 0 {
			t.Fatal(pauses)
		}
		for i, pause := range pauses[1:] {
			middle := min(500*time.Millisecond<<i, 30*time.Second)
			if jittered = jittered || pause != middle; pause < middle*3/4 || pause > middle*5/4 {
				t.Errorf("pause %d is %v", i+1, pause)
			}
		}
		if status := r.status(); status.State != Failed || status.Error == "" || status.NextRetry != 0 || !jittered {
			t.Errorf("%+v", status)
		}
		server.life = 0
		r.call("echo", "") // the next use tries again
	})
}

func TestAStableConnectionResetsTheBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &crashing{life: time.Minute}
		r := newRig(t, server.spec())
		r.Start()
		time.Sleep(30*time.Minute + time.Second)
		for _, pause := range server.pauses() {
			if pause != 0 || r.status().State != Connected {
				t.Fatal(server.pauses(), r.status())
			}
		}
	})
}

func TestTheWaitForAPersonIsNotTimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, new(crashing).spec())
		_, err := r.Call(t.Context(), "s", "ask", nil, CallOptions{Elicit: func(ctx context.Context, _ *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			time.Sleep(5 * time.Hour)
			return &mcp.ElicitResult{Action: "decline"}, ctx.Err()
		}})
		if err != nil {
			t.Error(err)
		}
		if got := r.call("ask", ""); got != "cancel" {
			t.Errorf("with nobody to ask, got %q", got)
		}
	})
}

func TestAnEmbeddedServiceThatNeedsSetup(t *testing.T) {
	problem := errors.New("set the portal's address first")
	r := newRig(t, Spec{Server: config.Server{Name: "s"}, Embedded: func() (*mcp.Server, error) { return sdkServer(), problem }})
	if status := r.settle(); status.State != NeedsSetup || status.Error != "Set the portal's address first." || !status.Embedded {
		t.Errorf("%+v", status)
	}
	_, err := r.try("echo", "")
	wantError(t, err, "portal's address")
	problem = nil
	if r.Retry(); r.settle().Instructions != "Be kind." {
		t.Error(r.status())
	}
	_, err = r.try("missing", "")
	wantError(t, err, "MCP error -32602")
	_, err = r.try("echo", "{")
	wantError(t, err, "not valid JSON")
}
