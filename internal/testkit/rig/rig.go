// Package rig drives a real host, on a home of its own, with a scripted model. Only tests import it.
package rig

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/conversation"
	"tokeny/internal/events"
	"tokeny/internal/host"
	"tokeny/internal/settings"
	"tokeny/internal/testkit"
)

// ModelRef names the scripted model.
const ModelRef = "local/m"

// patience only ends a test that would hang.
const patience = 2 * time.Minute

// Rig is a host and the person in front of it.
type Rig struct {
	*host.Host
	Model *testkit.Model
	Chat  string // the chat that messages go to; empty starts one

	t      testing.TB
	ended  chan string
	mu     sync.Mutex
	script func(testkit.Request) testkit.Reply
	choice string
	asked  []approval.Request
	watch  func(events.Event)
}

// New returns a rig whose model says "Done." and whose person refuses everything.
func New(t testing.TB) *Rig {
	r := &Rig{t: t, ended: make(chan string, 64), script: testkit.Script(), choice: approval.Refuse}
	r.Model = testkit.NewModel(t, func(request testkit.Request) testkit.Reply {
		r.mu.Lock()
		script := r.script
		r.mu.Unlock()
		return script(request)
	})
	r.open(host.Options{Home: config.HomeAt(t.TempDir()), Root: t.TempDir()})
	t.Cleanup(func() { r.Close() })
	r.Must(r.Settings.SaveProvider(settings.Provider{Name: "local", Type: "openai-compatible", BaseURL: r.Model.URL}, true))
	r.Must(r.Settings.SetDefaultModel(ModelRef, 0))
	return r
}

func (r *Rig) open(options host.Options) {
	h := host.New(options)
	h.Events.Subscribe(func(event events.Event) {
		r.mu.Lock()
		choice, watch := r.choice, r.watch
		if event.Type == events.Asked {
			r.asked = append(r.asked, *event.Request)
		}
		r.mu.Unlock()
		if watch != nil {
			watch(event)
		}
		if event.Type == events.Asked && choice != "" {
			if err := h.Chats.Answer(event.Request.ID, approval.Answer{Choice: choice}); err != nil {
				r.t.Error(err)
			}
		} else if event.Type == events.Ended {
			r.ended <- event.Error
		}
	})
	r.Host = h
}

// Restart closes the host and opens another on the same home.
func (r *Rig) Restart() { r.MoveTo(r.Home, r.Root) }

// MoveTo closes the host and opens another on a home and a workspace.
func (r *Rig) MoveTo(home config.Home, root string) {
	r.Close()
	r.open(host.Options{Home: home, Root: root})
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *Rig) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// Script replaces the model's script.
func (r *Rig) Script(script func(testkit.Request) testkit.Reply) { r.set(func() { r.script = script }) }

// Play has the model give these replies next.
func (r *Rig) Play(replies ...testkit.Reply) { r.Script(testkit.Script(replies...)) }

// Choose sets the answer to every request; "" leaves them waiting.
func (r *Rig) Choose(choice string) { r.set(func() { r.choice = choice }) }

// Watch is told of every event, on the publisher's goroutine.
func (r *Rig) Watch(watch func(events.Event)) { r.set(func() { r.watch = watch }) }

// Asked returns the requests since it was last called.
func (r *Rig) Asked() (asked []approval.Request) {
	r.set(func() { asked, r.asked = r.asked, nil })
	return asked
}

// Add starts a service and registers it.
func (r *Rig) Add(name string, tools ...testkit.Tool) *testkit.Service {
	r.t.Helper()
	service := testkit.NewService(r.t, name, tools...)
	r.Must(r.Settings.AddServices(config.Server{Name: name, Type: "http", URL: service.URL}))
	return service
}

// AddPeer registers a server from npm.
func (r *Rig) AddPeer(name, program string, args ...string) {
	r.t.Helper()
	r.Must(r.Settings.AddServices(config.Server{Name: name, Command: testkit.Program(r.t, "node"), Args: append([]string{testkit.Peer(r.t, program)}, args...)}))
}

// Send starts a turn.
func (r *Rig) Send(text string) {
	r.t.Helper()
	started, err := r.Chats.Send(conversation.Outgoing{ChatID: r.Chat, Text: text})
	r.Must(err)
	r.Chat = started.ID
}

// SendUntil starts a turn and returns at its first event of a type.
func (r *Rig) SendUntil(text string, wanted events.Type) {
	r.t.Helper()
	seen := make(chan string, 1)
	tell := sync.OnceFunc(func() { close(seen) })
	r.Watch(func(event events.Event) {
		if event.Type == wanted {
			tell()
		}
	})
	r.Send(text)
	r.receive(seen)
}

// Wait returns why the turn did not finish, or "" if it did.
func (r *Rig) Wait() string {
	r.t.Helper()
	return r.receive(r.ended)
}

func (r *Rig) receive(from chan string) string {
	r.t.Helper()
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case text := <-from:
		return text
	case <-timer.C:
		r.t.Fatal("the turn hangs")
		return ""
	}
}

// Say runs a turn, which must finish.
func (r *Rig) Say(text string) {
	r.t.Helper()
	r.Send(text)
	if why := r.Wait(); why != "" {
		r.t.Fatalf("the turn did not finish: %s", why)
	}
}

// Use runs a turn in which the model makes one call, and returns the result.
func (r *Rig) Use(tool, arguments string) *chat.Result {
	r.t.Helper()
	r.Play(testkit.Calling(tool, arguments))
	r.Say("Go on.")
	log := r.Log()
	for i := len(log) - 1; log[i].Text() != "Go on."; i-- {
		if log[i].Role == chat.Tool {
			return log[i].Parts[0].Result
		}
	}
	r.t.Fatal("the call has no result")
	return nil
}

// Log reads the chat's messages from the disk.
func (r *Rig) Log() []*chat.Message {
	r.t.Helper()
	_, log, err := r.DB.Load(r.Chat)
	r.Must(err)
	return log
}

// Sent returns the model's newest request.
func (r *Rig) Sent() testkit.Request {
	requests := r.Model.Requests()
	return requests[len(requests)-1]
}

// Write puts a file in the workspace and returns its path.
func (r *Rig) Write(name, content string) string {
	r.t.Helper()
	path := filepath.Join(r.Root, name)
	r.Must(cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	return path
}

// Has fails the test unless a text holds every piece.
func (r *Rig) Has(text string, pieces ...string) {
	r.t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			r.t.Errorf("%q is missing from: %.3000s", piece, text)
		}
	}
}

// Lacks fails the test if a text holds any piece.
func (r *Rig) Lacks(text string, pieces ...string) {
	r.t.Helper()
	for _, piece := range pieces {
		if at := strings.Index(text, piece); at >= 0 {
			r.t.Errorf("%q is in: %.600s", piece, text[max(at-300, 0):])
		}
	}
}
