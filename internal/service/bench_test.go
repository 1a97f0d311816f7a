//go:build unix

package service

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/config"
)

// bareStart times a server from exec to its first tool result, with no host at all.
func bareStart(t testing.TB, spec Spec) time.Duration {
	began := time.Now()
	cmd := exec.Command(spec.Command, spec.Args...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(out)
	for _, method := range []string{"initialize", "tools/list", "tools/call"} {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":{"name":"pid"}}`+"\n", method)
		_, _ = replies.ReadString('\n')
	}
	took := time.Since(began)
	in.Close()
	_ = cmd.Wait()
	return took
}

// killRepeatedly kills a service during a call, again and again. It returns the mean time from a kill to
// the next result, and of the server's own start.
func killRepeatedly(t testing.TB, kills int) (recovery, own time.Duration) {
	spec := fake(t)
	spec.Env = nil
	r := newRig(t, spec)
	pids := []string{r.call("pid", "")}
	goroutines := runtime.NumGoroutine()
	for range kills {
		var killed time.Time
		_, err := r.Call(t.Context(), "s", "progress", []byte(`{"steps":1000}`), CallOptions{Progress: func(Progress) {
			killed = time.Now()
			_ = signalPid(pids[len(pids)-1], syscall.SIGKILL)
		}})
		if !errors.Is(err, ErrOutcomeUnknown) {
			t.Fatal(err)
		}
		pids = append(pids, r.call("pid", ""))
		recovery += time.Since(killed)
		own += bareStart(t, spec)
	}
	r.await("end of the goroutines", func() bool { return runtime.NumGoroutine() <= goroutines })
	r.Close()
	for _, pid := range pids {
		if alive(pid) {
			t.Error("left behind:", pid)
		}
	}
	return recovery / time.Duration(kills), own / time.Duration(kills)
}

func TestRepeatedKillsLeaveNothing(t *testing.T) { killRepeatedly(t, 2*maxRetries) }

func BenchmarkKill200Times(b *testing.B) {
	for b.Loop() {
		recovery, own := killRepeatedly(b, 200)
		b.ReportMetric(own.Seconds()*1000, "server-start-ms")
		b.ReportMetric((recovery-own).Seconds()*1000, "host-added-ms")
	}
}

func inMemory(name string) Spec {
	return Spec{Server: config.Server{Name: name}, Embedded: func() (*mcp.Server, error) { return sdkServer(), nil }}
}

func BenchmarkCall(b *testing.B) {
	raw := fake(b)
	raw.Env = nil
	_, remote := serve(b, "stateful", nil)
	for _, c := range []struct {
		name       string
		spec       Spec
		tool, args string
	}{
		{"memory", inMemory("s"), "echo", ""}, {"stdio", raw, "pid", ""}, {"http", remote, "echo", ""},
		{"stdio-1MB", raw, "size", `{"bytes":1000000}`}, {"stdio-30MB", raw, "size", `{"bytes":30000000}`},
		{"everything", everythingOnStdio(b), "echo", `{"message":"m"}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b, c.spec)
			r.settle()
			b.ReportAllocs()
			for b.Loop() {
				r.call(c.tool, c.args)
			}
		})
	}
}

// BenchmarkRun is a command's whole life: five embedded services and one on stdio, a call, and the end.
func BenchmarkRun(b *testing.B) {
	home := b.TempDir()
	specs := []Spec{inMemory("a"), inMemory("b"), inMemory("c"), inMemory("d"), inMemory("e"), {Server: config.Server{Name: "s", Command: os.Args[0], Args: []string{"fake-server"}}}}
	var own time.Duration
	b.ReportAllocs()
	for b.Loop() {
		r := rigAt(b, home, specs...)
		r.settle()
		r.call("pid", "")
		r.Close()
		b.StopTimer()
		own += bareStart(b, specs[5])
		b.StartTimer()
	}
	b.ReportMetric(own.Seconds()*1000/float64(b.N), "server-start-ms")
}

func BenchmarkListAThousandTools(b *testing.B) {
	r := newRig(b, fake(b, "many"))
	l, _, err := r.acquire(b.Context(), "s")
	for err == nil && b.Loop() {
		_, err = l.listTools(b.Context())
	}
	if err != nil {
		b.Fatal(err)
	}
}
