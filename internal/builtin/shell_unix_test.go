//go:build unix

package builtin

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestShell(t *testing.T) {
	t.Setenv("TERM", "xterm")
	t.Setenv("OPENAI_API_KEY", "sk-test")
	d := newDesk(t, map[string]string{"a": "in the workspace\n"})
	d.expect("shell", `{"command":"cat a; echo bad >&2; exit 3"}`, "error: in the workspace\nbad\n[exit code 3]")
	d.expect("shell", `{"command":"echo \"[$OPENAI_API_KEY]\""}`, "[]\n[exit code 0]")
	d.expect("shell", `{"command":"printf '\\033[31mred\\033[0m'"}`, "red\n[exit code 0]")
	d.expect("shell", `{"command":"read answer"}`, "error: [exit code 1, no output]")
	d.expect("shell", `{"command":"echo started; sleep 60","timeout":1}`, "error: started\n[Stopped at the timeout of 1 s.…")
	if got := d.run("shell", `{"command":"yes"}`); len(got) > maxOutput+200 || !strings.Contains(got, "left out") || !strings.Contains(got, "Stopped after 256 MB") {
		t.Errorf("endless output gave %d bytes", len(got))
	}
}

func TestStopEndsTheTreeAndOutputIsLive(t *testing.T) {
	t.Setenv("TERM", "xterm")
	d := newDesk(t, nil)
	ctx, stop := context.WithCancel(t.Context())
	var child int
	d.call.Output = func(chunk string) {
		child, _ = strconv.Atoi(strings.TrimSpace(chunk))
		stop()
	}
	if _, err := d.tools.Run(ctx, d.with("shell", `{"command":"sleep 60 & echo $!; wait"}`)); !errors.Is(err, context.Canceled) || child == 0 {
		t.Fatalf("got %v and child %d", err, child)
	}
	for deadline := time.Now().Add(10 * time.Second); syscall.Kill(child, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the child lives on")
		}
	}
}

func TestLiveOutputSplitsNoCharacter(t *testing.T) {
	var shown string
	output := &transcript{live: func(chunk string) { shown += chunk }}
	for _, b := range []byte("é中🙂.") {
		_, _ = output.Write([]byte{b})
	}
	if shown != "é中🙂." {
		t.Fatalf("got %q", shown)
	}
}
