// Package service keeps Tokeny connected to its MCP services.
//
// Each started service has one owner goroutine, which connects, watches and reconnects it, and closes the
// old connection before it opens a new one. No service holds up another, or the caller. A call that may
// have run is never repeated. What a service last offered is known without starting it.
package service

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/config"
	"tokeny/internal/network"
	"tokeny/internal/proc"
	"tokeny/internal/secret"
	"tokeny/internal/store"
)

// Spec says what a service is.
type Spec struct {
	config.Server
	// Embedded builds an in-memory server. Its error says what must be set up first.
	Embedded func() (*mcp.Server, error)
}

// Options are what a manager borrows from the host.
type Options struct {
	DB       *store.DB
	Secrets  *secret.Store
	Launcher *proc.Launcher
	Expand   func(string) (string, error)
	LockDir  string
	OpenURL  func(string) error
	// OnChange is told, on a goroutine of its own, that a service's status or lists have changed. It may be nil.
	OnChange func(name string)
	Version  string
	// Workspace is the root that a service with "roots" gets until a call names another.
	Workspace string
}

// Tool is one tool of a service.
type Tool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema"` // as the server wrote it
	ReadOnlyHint bool            `json:"readOnlyHint,omitempty"`
}

// limits are fields so that tests can shorten them.
type limits struct {
	probe     time.Duration // for an answer to server/discover
	silence   time.Duration // of a server that is starting
	install   time.Duration // for any start, and for the silence of one that downloads
	idle      time.Duration // of a call
	call      time.Duration // for a call that keeps reporting progress
	reconnect time.Duration // that a call waits for a service to come back
	health    time.Duration // between health checks
	ping      time.Duration
	stable    time.Duration // after which a connection resets the backoff
}

// Manager owns the services. It is safe for concurrent use.
type Manager struct {
	options Options
	limits  limits
	base    *http.Transport
	owners  sync.WaitGroup
	saving  sync.Mutex

	mu        sync.Mutex // guards what follows, and the mutable part of every service
	services  []*service
	leaving   map[string]<-chan struct{} // by name, the last owners of removed services
	revision  uint64
	unsaved   map[string]*memory // nil to delete
	saveTimer *time.Timer
	closed    bool
}

// NewManager returns a manager with no services.
func NewManager(options Options) *Manager {
	return &Manager{
		options: options, base: network.NewTransport(), unsaved: map[string]*memory{}, leaving: map[string]<-chan struct{}{},
		limits: limits{probe: 2 * time.Second, silence: 30 * time.Second, install: 15 * time.Minute, idle: 2 * time.Minute, call: time.Hour,
			reconnect: 15 * time.Second, health: 30 * time.Second, ping: 10 * time.Second, stable: 10 * time.Second},
	}
}

// Apply makes specs the services, in order of priority. It restarts those whose launch has changed, and
// starts none that Start or a call has not asked for.
func (m *Manager) Apply(specs []Spec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var next, added []*service
	for _, spec := range specs {
		s := m.find(spec.Name)
		if s == nil {
			s = &service{manager: m, name: spec.Name, spec: spec, log: new(journal), changed: make(chan struct{}), ownerDone: m.leaving[spec.Name]}
			delete(m.leaving, spec.Name)
			added = append(added, s)
		}
		next = append(next, s)
		previous := s.spec
		if s.spec = spec; s.state == "" || !sameLaunch(previous, spec) {
			if identity := m.identity(spec); s.memory.Identity != identity {
				s.memory = memory{Identity: identity}
			}
			m.revision++
			s.restart()
		} else if !slices.Equal(previous.DisabledTools, spec.DisabledTools) {
			m.revision++
			s.announce()
		}
	}
	m.recall(added)
	for _, s := range m.services {
		if !slices.Contains(next, s) {
			s.wanted = false
			s.restart()
			m.leaving[s.name] = s.ownerDone
			m.saveLater(s.name, nil)
		}
	}
	if !slices.Equal(m.services, next) {
		m.revision++
	}
	m.services = next
}

func sameLaunch(a, b Spec) bool {
	a.DisabledTools, b.DisabledTools, a.IdleSeconds, b.IdleSeconds = nil, nil, 0, 0
	return (a.Embedded == nil) == (b.Embedded == nil) && reflect.DeepEqual(a.Server, b.Server)
}

func (m *Manager) find(name string) *service {
	for _, s := range m.services {
		if s.name == name {
			return s
		}
	}
	return nil
}

// each runs work under the lock for the named services, or for all when there are no names.
func (m *Manager) each(names []string, work func(*service)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.services {
		if len(names) == 0 || slices.Contains(names, s.name) {
			work(s)
		}
	}
}

// Start starts the named services, or all, unless they are started. It does not wait.
func (m *Manager) Start(names ...string) { m.each(names, (*service).start) }

// Wait returns when ctx ends, or the named services, or all, have finished their first attempt to connect.
// It does not wait for one that was not started.
func (m *Manager) Wait(ctx context.Context, names ...string) {
	for {
		var changed chan struct{}
		m.each(names, func(s *service) {
			if s.stop != nil && s.state == Connecting {
				changed = s.changed
			}
		})
		if changed == nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// Restart connects a service afresh, with a new backoff.
func (m *Manager) Restart(name string) {
	m.each([]string{name}, func(s *service) {
		s.wanted = true
		s.restart()
	})
}

// Retry restarts those of the named services, or of all, that have failed or wait for their next attempt.
func (m *Manager) Retry(names ...string) {
	m.each(names, func(s *service) {
		if s.resting {
			s.restart()
		}
	})
}

// Cancel gives up a start, such as a long download. The service's next use tries again.
func (m *Manager) Cancel(name string) {
	m.each([]string{name}, func(s *service) {
		if s.stop != nil && s.link == nil {
			s.halt()
			s.state, s.fault = Failed, fault{text: "The start was cancelled."}
			s.announce()
		}
	})
}

// Close stops every service and its processes, and saves what was learnt.
func (m *Manager) Close() {
	m.mu.Lock()
	m.closed = true
	for _, s := range m.services {
		s.halt()
		s.announce()
	}
	m.mu.Unlock()
	m.save()
	m.owners.Wait()
	m.base.CloseIdleConnections()
}

// Tools returns what a service last offered, whether or not it is connected. Don't change the result.
func (m *Manager) Tools(name string) (tools []Tool) {
	m.each([]string{name}, func(s *service) { tools = s.memory.Tools })
	return tools
}

// Revision changes whenever the services, their order, their tools or their instructions do.
func (m *Manager) Revision() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision
}

func errUnknown(name string) error { return fmt.Errorf("there is no service named %q", name) }
