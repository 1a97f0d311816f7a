//go:build linux

package webkit

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/store"
	"tokeny/internal/testkit"
)

const paragraph = "Here is **a point** worth making, with `some code` and a [link](https://example.com).\n\n- one thing\n- another thing\n\n"

func servers(b *testing.B, count int) map[string]any {
	entries := map[string]any{}
	for i := range count {
		entries[fmt.Sprint("files", i)] = map[string]any{"command": testkit.Program(b, "node"), "args": []string{testkit.Peer(b, "mcp-server-filesystem"), b.TempDir()}}
	}
	return entries
}

// ownProcesses returns the folders in /proc of the program and of WebKit's helpers, without the services.
func (w *window) ownProcesses() []string {
	own := []string{fmt.Sprint("/proc/", w.process.Process.Pid)}
	lists, _ := filepath.Glob(own[0] + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, pid := range strings.Fields(string(children)) {
			if name, _ := os.ReadFile("/proc/" + pid + "/comm"); strings.HasPrefix(string(name), "WebKit") {
				own = append(own, "/proc/"+pid)
			}
		}
	}
	return own
}

// sum adds up, over the program's processes, the numbers at some places after a mark in a file of /proc.
func (w *window) sum(file, mark string, places ...int) (total float64) {
	for _, process := range w.ownProcesses() {
		text, err := os.ReadFile(filepath.Join(process, file))
		must(w, err)
		_, rest, _ := strings.Cut(string(text), mark)
		for _, place := range places {
			value, err := strconv.ParseFloat(strings.Fields(rest)[place], 64)
			must(w, err)
			total += value
		}
	}
	return total
}

func (w *window) cpuTicks() float64 {
	const user, system = 11, 12
	return w.sum("stat", ") ", user, system)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkStart measures the window with ten services beside an empty Wails app, turn and turn about.
func BenchmarkStart(b *testing.B) {
	empty := filepath.Join(b.TempDir(), "empty")
	build := exec.Command("go", "build", "-tags", "desktop,production,webkit2_41", "-ldflags", "-s -w", "-o", empty, "./empty")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=1"), os.Stderr
	must(b, build.Run())
	s := newSession(b, configFor(testkit.NewModel(b, testkit.Script()), servers(b, 10)))
	figures := map[string][]float64{}
	for run := range 6 {
		for _, each := range [][2]string{{"tokeny", desktop(b)}, {"empty", empty}} {
			w := s.open(each[1])
			time.Sleep(6 * time.Second)
			measured := map[string]float64{"idle-MiB": w.sum("smaps_rollup", "\nPss:", 0) / 1024}
			usable := w.attach().eval(`performance.timeOrigin + performance.getEntriesByName("usable")[0].startTime`)
			measured["start-ms"] = usable.Float() - float64(w.started.UnixMilli())
			w.close()
			for name, value := range measured {
				if run > 0 { // the first fills the font cache
					figures[each[0]+"-"+name] = append(figures[each[0]+"-"+name], value)
				}
			}
		}
	}
	for name, values := range figures {
		b.ReportMetric(median(values), name)
	}
}

// BenchmarkIdle measures the CPU that the window uses with ten services and the caret in the composer.
func BenchmarkIdle(b *testing.B) {
	const settling, idling = 20 * time.Second, 30 * time.Second
	w := newSession(b, configFor(testkit.NewModel(b, testkit.Script()), servers(b, 10))).open(desktop(b))
	time.Sleep(settling)
	before := w.cpuTicks()
	time.Sleep(idling)
	b.ReportMetric((w.cpuTicks()-before)/idling.Seconds(), "cpu-%") // a tick is a hundredth of a second
	w.attach().until(`document.activeElement.tagName === "TEXTAREA"`)
}

// seedChat saves a chat of questions, answers and tool calls.
func seedChat(tx store.Tx, id, title string, messages int) error {
	err := tx.PutChat(chat.Chat{ID: id, Title: title, Model: "local/m", Workspace: os.TempDir()})
	for i := 0; i < messages && err == nil; i++ {
		message := chat.Text(chat.User, fmt.Sprintf("Question %d of %s?", i, title))
		switch call := fmt.Sprint("call", i/4); i % 4 {
		case 1:
			message = &chat.Message{Role: chat.Assistant, Parts: []chat.Part{{Kind: chat.CallPart, Call: &chat.Call{ID: call, Name: "read_file", Arguments: `{"path":"a.go"}`}}}}
		case 2:
			message = &chat.Message{Role: chat.Tool, Parts: []chat.Part{{Kind: chat.ResultPart, Result: &chat.Result{CallID: call, Text: strings.Repeat("some line of a file\n", 60)}}}}
		case 3:
			message = chat.Text(chat.Assistant, strings.Repeat(paragraph, 3)+fmt.Sprint("Answer ", i+1))
		}
		message.Parent = i
		_, err = tx.Append(id, message)
	}
	return err
}

// endlessModel streams Markdown at about 250 tokens a second until the client leaves.
func endlessModel(b *testing.B) *testkit.Model {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for r.Context().Err() == nil {
			for piece := range slices.Chunk([]byte(paragraph+"```go\nfunc main() {\n\tprintln(1)\n}\n```\n\n"), 10) {
				_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", piece)
				_ = http.NewResponseController(w).Flush()
				time.Sleep(10 * time.Millisecond)
			}
		}
	}))
	b.Cleanup(server.Close)
	return &testkit.Model{URL: server.URL}
}

// BenchmarkLongChat opens a long chat, then types into it while a reply streams. A key's time runs from when it
// was due, so it includes waiting for the page, to when the layout is up to date.
func BenchmarkLongChat(b *testing.B) {
	for _, messages := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(messages, "-messages"), func(b *testing.B) {
			s := newSession(b, configFor(endlessModel(b), nil))
			must(b, store.Open(s.home).Update(func(tx store.Tx) error { return seedChat(tx, "long", "Long", messages) }))
			w := s.open(desktop(b)).attach()
			w.until(`Boolean(button("Long"))`)
			opened := w.measure(fmt.Sprintf(`const start = performance.now();
				button("Long").click();
				while (!document.querySelector(".messages")?.textContent.includes("Answer %d")) await painted();
				return { ms: performance.now() - start };`, messages))
			w.eval(`type("Go on")`)
			w.click("Send")
			w.until(`document.querySelectorAll(".live .code").length > 10`)
			keys := w.measure(`const times = [];
				for (let i = 0; i < 200; i++) {
					const due = performance.now() + 47;
					await new Promise((done) => setTimeout(done, 47));
					type(i % 6 ? "a" : " ");
					await null;
					document.querySelector("textarea").getBoundingClientRect();
					times.push(performance.now() - due);
				}
				times.sort((a, b) => a - b);
				return { median: times[100], p95: times[190] };`)
			w.click("Stop")
			b.ReportMetric(opened.Get("ms").Float(), "open-ms")
			b.ReportMetric(keys.Get("median").Float(), "key-median-ms")
			b.ReportMetric(keys.Get("p95").Float(), "key-p95-ms")
		})
	}
}

// BenchmarkScreens times what a person does, from the click to the drawn result, at the usual size and ten times it.
func BenchmarkScreens(b *testing.B) {
	for _, size := range []struct{ chats, services int }{{2_000, 5}, {20_000, 50}} {
		b.Run(fmt.Sprintf("%d-chats-%d-services", size.chats, size.services), func(b *testing.B) {
			s := newSession(b, configFor(testkit.NewModel(b, testkit.Script()), servers(b, size.services)))
			for first := 0; first < size.chats; first += 100 {
				must(b, store.Open(s.home).Update(func(tx store.Tx) (err error) {
					for i := first; i < first+100 && err == nil; i++ {
						err = seedChat(tx, fmt.Sprintf("%06d", i), fmt.Sprintf("Topic%d.", i), 12)
					}
					return err
				}))
			}
			w := s.open(desktop(b)).attach()
			w.measure(`while ((await go.main.Bridge.Call("listServices", "[]")).includes('"connecting"')) await new Promise((done) => setTimeout(done, 500)); return {};`)
			figures := w.measure(`const timed = async (act, done) => {
					await new Promise((rested) => setTimeout(rested, 300));
					const start = performance.now();
					act();
					do await painted(); while (!done());
					return performance.now() - start;
				};
				const has = (selector, text) => document.querySelector(selector)?.textContent.includes(text);
				return {
					"list-chats-ms": await timed(() => button("Show older").click(), () => document.querySelectorAll(".chat-item").length > 200),
					"search-ms": await timed(() => { document.getElementById("search").focus(); document.execCommand("insertText", false, "question topic1234."); }, () => has(".side-list", "of Topic1234.")),
					"settings-ms": await timed(() => button("Settings").click(), () => has("main", "Providers")),
					"services-ms": await timed(() => button("MCP Services").click(), () => has("main", "files0")),
					"environment-ms": await timed(() => button("Environment Detection").dispatchEvent(new MouseEvent("mousedown", { bubbles: true })), () => button("Re-check")),
					"usage-ms": await timed(() => button("Usage").click(), () => has("main", "Nothing used")),
				};`)
			for name, value := range figures.Map() {
				b.ReportMetric(value.Float(), name)
			}
		})
	}
}
