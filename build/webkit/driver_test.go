//go:build linux

// Package webkit tests and measures the production binary in its real window, under Xvfb.
// TOKENY_DESKTOP names another copy of the program, such as an installed one.
package webkit

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"tokeny/internal/testkit"
)

const patience = time.Minute

// helpers are defined in the page for the scripts below.
const helpers = `
window.button = (name) => [...document.querySelectorAll("button")].find((b) => !b.disabled && (b.ariaLabel ?? b.innerText).trim().startsWith(name));
window.shows = (text) => document.body.innerText.includes(text);
window.type = (text) => { document.querySelector("textarea").focus(); document.execCommand("insertText", false, text); };
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func desktop(t testing.TB) string {
	return cmp.Or(os.Getenv("TOKENY_DESKTOP"), filepath.Join(testkit.Root(t), "build/bin/tokeny-desktop"))
}

// daemon starts a program that prints its address, and returns that.
func daemon(t testing.TB, name string, args ...string) string {
	command := exec.Command(testkit.Program(t, name), args...)
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	address, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(address)
}

// session is a screen and a home, with the bare PATH that a double-click gives.
type session struct {
	testing.TB
	home string
	env  []string
}

func newSession(t testing.TB, config map[string]any) *session {
	user, err := os.MkdirTemp("", "tokeny-window-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(user) }) // WebKit's processes may still be writing their caches
	s := &session{TB: t, home: filepath.Join(user, "tokeny")}
	s.env = []string{"DISPLAY=:" + daemon(t, "Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"),
		"PATH=/usr/bin:/bin", "HOME=" + user, "LANG=C.UTF-8", "SHELL=/bin/sh", "TOKENY_HOME=" + s.home, "TOKENY_KEYCHAIN=off",
		"DBUS_SESSION_BUS_ADDRESS=disabled:", "NO_AT_BRIDGE=1"}
	text, err := json.Marshal(config)
	must(t, err)
	must(t, os.MkdirAll(s.home, 0o700))
	must(t, os.WriteFile(filepath.Join(s.home, "config.json"), text, 0o600))
	return s
}

func configFor(model *testkit.Model, servers map[string]any) map[string]any {
	return map[string]any{"model": "local/m", "mcpServers": servers, "providers": map[string]any{"local": map[string]any{
		"type": "openai-compatible", "baseUrl": model.URL, "models": map[string]any{"m": map[string]any{"contextWindow": 10_000_000}}}}}
}

// window is a running program, driven through WebKit's inspector.
type window struct {
	testing.TB
	process   *exec.Cmd
	started   time.Time
	inspector string
	socket    *websocket.Conn
	target    string
	calls     int
}

func (s *session) open(program string) *window {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s, err)
	w := &window{TB: s.TB, inspector: listener.Addr().String(), process: exec.Command(program)}
	must(s, listener.Close())
	w.process.Env, w.process.Dir = append(s.env[:len(s.env):len(s.env)], "WEBKIT_INSPECTOR_HTTP_SERVER="+w.inspector), "/"
	output, err := os.Create(filepath.Join(s.TempDir(), "output"))
	must(s, err)
	defer output.Close()
	s.Cleanup(func() {
		if text, _ := os.ReadFile(output.Name()); s.Failed() {
			s.Logf("The program said:\n%s", text)
		}
	})
	w.process.Stdout, w.process.Stderr, w.started = output, output, time.Now()
	if err := w.process.Start(); err != nil {
		s.Fatalf("`make build` builds the program: %v", err)
	}
	s.Cleanup(w.close)
	return w
}

func (w *window) close() {
	if w.socket != nil {
		_ = w.socket.CloseNow()
	}
	_ = w.process.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(10*time.Second, func() { _ = w.process.Process.Kill() }).Stop()
	_ = w.process.Wait()
}

// attach connects the inspector, once the page is usable.
func (w *window) attach() *window {
	// WebKit crashes if it is asked for a page that it does not list yet.
	for deadline := time.Now().Add(patience); !w.listed(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("the window did not open")
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, "ws://"+w.inspector+"/socket/1/1/WebPage", nil) //nolint:bodyclose // the library closes it
	must(w, err)
	socket.SetReadLimit(-1)
	var first json.RawMessage
	must(w, wsjson.Read(ctx, socket, &first))
	w.socket, w.target = socket, gjson.GetBytes(first, "params.targetInfo.targetId").Str
	w.until(`performance.getEntriesByName("usable").length`)
	w.eval(helpers)
	return w
}

func (w *window) listed() bool {
	response, err := (&http.Client{Timeout: 2 * time.Second}).Get("http://" + w.inspector)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return strings.Contains(string(page), "wails://")
}

func (w *window) try(script string) gjson.Result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	w.calls++
	inner, _ := json.Marshal(map[string]any{"id": w.calls, "method": "Runtime.evaluate", "params": map[string]any{"expression": script, "returnByValue": true}})
	must(w, wsjson.Write(ctx, w.socket, map[string]any{"id": w.calls, "method": "Target.sendMessageToTarget", "params": map[string]any{"targetId": w.target, "message": string(inner)}}))
	for {
		var outer json.RawMessage
		must(w, wsjson.Read(ctx, w.socket, &outer))
		message := gjson.ParseBytes(outer)
		if next := message.Get("params.newTargetId"); next.Exists() { // the page has moved to another process
			w.target = next.Str
		}
		if reply := gjson.Parse(message.Get("params.message").Str); reply.Get("id").Int() == int64(w.calls) || message.Get("error").Exists() {
			return reply.Get("result")
		}
	}
}

func (w *window) eval(script string) gjson.Result {
	w.Helper()
	result := w.try(script)
	if result.Get("wasThrown").Bool() {
		w.Fatalf("%s: %s", script, result.Get("result.description"))
	}
	return result.Get("result.value")
}

// until waits for an expression to be true, and returns its value.
func (w *window) until(script string) gjson.Result {
	w.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if value := w.try(script).Get("result.value"); value.Bool() || value.IsObject() {
			return value
		}
	}
	w.Fatalf("%s never held. The window shows:\n%s", script, w.eval("document.body.innerText"))
	return gjson.Result{}
}

func (w *window) click(name string) {
	w.Helper()
	w.until(fmt.Sprintf("Boolean(button(%q))", name))
	w.eval(fmt.Sprintf("button(%q).click()", name))
}

// measure runs the body of an async function, undisturbed by the inspector for a moment, and returns the object that it gives.
func (w *window) measure(body string) gjson.Result {
	w.Helper()
	w.eval(`window.measured = null; (async () => {` + body + `})().then((value) => (window.measured = value), (error) => (window.measured = { error: String(error) }))`)
	time.Sleep(time.Second)
	result := w.until("window.measured")
	if failure := result.Get("error"); failure.Exists() {
		w.Fatal(failure.Str)
	}
	return result
}
