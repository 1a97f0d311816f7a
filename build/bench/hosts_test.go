package bench

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

// BenchmarkHosts measures what each host itself costs, with an instant model and the same server.
func BenchmarkHosts(b *testing.B) {
	lists := realTools(b)
	servers, toolCount := echoServers(b, lists), 0
	for _, tools := range lists {
		toolCount += len(tools)
	}
	one := setup{servers: map[string]server{"everything": servers["everything"]}}
	for _, each := range []struct {
		name string
		host host
	}{{"tokeny", tokeny}, {"codex", codex}, {"gemini", gemini}, {"opencode", opencode}} {
		b.Run(each.name+"/50-rounds", func(b *testing.B) {
			chat := chatWith(b, each.host, one)
			chat(1) // a first start sets the home up
			report(b, func() figures {
				run := chat(50)
				return figures{"first-result-ms": millis(run.arrived[1].Sub(run.start)), "round-ms": run.roundMillis(1, 50), "peak-MiB": run.peakMiB}
			})
		})
		b.Run(fmt.Sprintf("%s/%d-tools", each.name, toolCount), func(b *testing.B) {
			request := chatWith(b, each.host, setup{servers: servers, manyTools: true})(0).first
			// Written afresh, so that no host pays for its own way of escaping characters.
			file := write(b, b.TempDir(), "request.json", encode(b, decode[any](b, string(request))))
			tokens := askLibrary[counted](b, "count", file, file).Tokens[0]
			report(b, func() figures { return figures{"first-request-tokens": float64(tokens)} })
		})
	}
	b.Run("tokeny/500-rounds", func(b *testing.B) {
		chat := chatWith(b, tokeny, one)
		report(b, func() figures {
			run := chat(500)
			return figures{"first-50-round-ms": run.roundMillis(1, 51), "last-50-round-ms": run.roundMillis(450, 500), "peak-MiB": run.peakMiB}
		})
	})
}

type chatRun struct {
	script
	start   time.Time
	peakMiB float64 // of the host's own process
}

// roundMillis is the mean time from a reply to the next request, over those rounds.
func (r chatRun) roundMillis(from, to int) float64 {
	var sum time.Duration
	for round := from; round < to; round++ {
		sum += r.arrived[round+1].Sub(r.answered[round])
	}
	return millis(sum) / float64(to-from)
}

// chatWith returns a function that starts the host, always on one home, for a chat with that many calls.
func chatWith(b *testing.B, configure host, s setup) func(calls int) chatRun {
	m := &model{}
	api := httptest.NewServer(m)
	b.Cleanup(api.Close)
	s.modelURL = api.URL
	host := configure(b, s)
	return func(calls int) (run chatRun) {
		var output bytes.Buffer
		command := host.command(b)
		command.Stdout, command.Stderr = &output, &output
		m.mu.Lock()
		m.script = script{calls: calls, atEnd: func() { run.peakMiB = peakMiB(command.Process.Pid) }}
		run.start = time.Now()
		err := command.Start()
		m.mu.Unlock()
		check(b, err)
		err = command.Wait()
		m.mu.Lock()
		defer m.mu.Unlock()
		run.script = m.script
		if err != nil || run.echoed != calls || len(run.arrived) != calls+1 || run.peakMiB == 0 {
			b.Fatalf("%d of %d calls came back in %d requests: %v\n%.2000s", run.echoed, calls, len(run.arrived), err, &output)
		}
		return run
	}
}

// peakMiB is a live process's highest resident memory, or 0.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(line, &kib)
	return kib / 1024
}
