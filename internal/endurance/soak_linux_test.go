package endurance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tokeny/internal/approval"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

// footprint is what a process holds.
type footprint struct{ heapKiB, goroutines, files, children int }

// children lists this process's children, zombies included, with their command lines.
func children() map[int]string {
	found := map[int]string{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(os.Getpid()) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			found[pid] = string(line)
		}
	}
	return found
}

func measure() footprint {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	return footprint{int(memory.HeapAlloc >> 10), runtime.NumGoroutine(), len(files), len(children())}
}

// BenchmarkChatWhileServicesAreKilled runs for as long as -benchtime says. An operation is a chat of twenty turns,
// during which a service is killed. It fails unless the process holds as much at the end as at the start.
func BenchmarkChatWhileServicesAreKilled(b *testing.B) {
	r, random := rig.New(b), rand.New(rand.NewPCG(10, 60))
	r.AddPeer("everything", "mcp-server-everything")
	r.AddPeer("files", "mcp-server-filesystem", r.Root)
	r.KeepRunning()
	r.Choose(approval.AlwaysService)
	r.Script(func(request testkit.Request) testkit.Reply {
		if r.Model.Forget(); request.Last().Role != "user" {
			return testkit.Reply{Text: "Done."}
		}
		return testkit.Reply{Calls: []testkit.Call{{Name: "echo", Arguments: `{"message":"alive"}`}, {Name: "list_allowed_directories"}, {Name: "list_files"}}}
	})
	kills := 0
	chat := func() footprint {
		r.Chat = ""
		victim, killAt := []string{"server-everything", "server-filesystem"}[random.IntN(2)], 1+random.IntN(15)
		for turn := range 20 {
			r.Send("Go on.")
			if turn == killAt {
				for pid, line := range children() {
					if strings.Contains(line, victim) && syscall.Kill(pid, syscall.SIGKILL) == nil {
						kills++
					}
				}
			}
			if why := r.Wait(); why != "" {
				b.Fatal(why)
			}
		}
		log := r.Log()
		for _, message := range log[len(log)-4 : len(log)-1] {
			if result := message.Parts[0].Result; result.IsError {
				b.Fatalf("a service did not come back: %s", result.Text)
			}
		}
		return measure()
	}
	var first, last footprint
	for range 5 {
		first = chat()
	}
	for b.Loop() {
		last = chat()
	}
	// The margins cover the services' bounded logs and connections that are closing; a leak outgrows them in seconds.
	summary := fmt.Sprintf("%d kills; from %+v to %+v", kills, first, last)
	if kills < b.N || last.heapKiB > first.heapKiB+4<<10 || last.goroutines > first.goroutines+10 || last.files > first.files+6 || last.children > first.children {
		b.Fatal(summary)
	}
	b.Log(summary)
}
