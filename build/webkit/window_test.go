//go:build linux

package webkit

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"tokeny/internal/testkit"
)

func TestChatWithAToolInTheRealWindow(t *testing.T) {
	model := testkit.NewModel(t, func(request testkit.Request) testkit.Reply {
		if last := request.Last(); last.Role == "tool" {
			return testkit.Reply{Text: "The server said **" + last.Text() + "**\n\n```go\nfunc main() {}\n```\n\n$$x^2$$"}
		}
		return testkit.Calling("echo", `{"message":"ahoy"}`)
	})
	s := newSession(t, configFor(model, map[string]any{"everything": map[string]any{"command": "own-node", "args": []string{testkit.Peer(t, "mcp-server-everything")}}}))
	// Only the login shell's PATH leads to the runtime, as with a version manager.
	user := filepath.Dir(s.home)
	must(t, os.Symlink(testkit.Program(t, "node"), filepath.Join(user, "own-node")))
	must(t, os.WriteFile(filepath.Join(user, ".profile"), []byte(`PATH="$HOME:$PATH"`), 0o600))

	w := s.open(desktop(t)).attach()
	w.eval(`type("Say ahoy")`)
	w.click("Send")
	w.click("Allow once")
	w.until(`shows("The server said Echo: ahoy") && Boolean(document.querySelector(".hljs-keyword") && document.querySelector(".katex") && button("Regenerate"))`)
	w.close()

	w = s.open(desktop(t)).attach()
	w.click("Say ahoy")
	w.until(`shows("The server said Echo: ahoy")`)
}

func TestOneWindowThatRemembersItsSize(t *testing.T) {
	s := newSession(t, configFor(testkit.NewModel(t, testkit.Script()), nil))
	bus := filepath.Join(t.TempDir(), "bus.conf")
	must(t, os.WriteFile(bus, []byte(`<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">`+
		`<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`), 0o600))
	s.env = append(s.env, "DBUS_SESSION_BUS_ADDRESS="+daemon(t, "dbus-daemon", "--config-file", bus, "--print-address", "--nofork"))
	w := s.open(desktop(t)).attach()

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	second := exec.CommandContext(ctx, desktop(t))
	second.Env = s.env
	if _ = second.Run(); ctx.Err() != nil {
		t.Fatal("a second window stayed open on the same home")
	}

	w.eval(`runtime.WindowSetSize(900, 640)`)
	w.until(`innerWidth === 900`)
	w.eval(`setTimeout(() => runtime.Quit(), 100)`)
	defer time.AfterFunc(patience, func() { _ = w.process.Process.Kill() }).Stop()
	must(t, w.process.Wait())
	s.open(desktop(t)).attach().until(`innerWidth === 900`)
}
