package service

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"time"

	"tokeny/internal/store"
)

const (
	bucket    = "services"
	saveDelay = 2 * time.Second // keeps the write away from the start, and makes one of many
)

// memory is what outlasts a connection, and the process.
type memory struct {
	Identity     string `json:"identity"` // of the server that the rest was learnt from
	Transport    string `json:"transport"`
	Protocol     string `json:"protocol"`
	Instructions string `json:"instructions,omitempty"`
	Tools        []Tool `json:"tools"`
}

// identity leaves out keys and headers: a new key does not make it another server.
func (m *Manager) identity(spec Spec) string {
	if spec.Embedded != nil {
		return InMemory + " " + m.options.Version
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", spec.Type, spec.Command, spec.Args, spec.Cwd, spec.URL)))[:32]
}

// recall loads the memory of new services. Without it they only start slower, so a fault is just logged.
func (m *Manager) recall(services []*service) {
	if len(services) == 0 {
		return
	}
	err := m.options.DB.View(func(tx store.Tx) error {
		for _, s := range services {
			var saved memory
			if found, err := tx.Get(bucket, s.name, &saved); found && err == nil && saved.Identity == s.memory.Identity {
				s.memory = saved
			}
		}
		return nil
	})
	for _, s := range services {
		if err != nil {
			s.log.note("Cannot read the saved tools: %v", err)
		}
	}
}

// remember is called with the lock held.
func (s *service) remember(learnt memory) {
	if learnt.Identity = s.memory.Identity; !reflect.DeepEqual(learnt, s.memory) {
		s.memory = learnt
		s.manager.revision++
		s.manager.saveLater(s.name, &learnt)
	}
}

func (m *Manager) saveLater(name string, learnt *memory) {
	if m.unsaved[name] = learnt; m.saveTimer == nil && !m.closed {
		m.saveTimer = time.AfterFunc(saveDelay, m.save)
	}
}

func (m *Manager) save() {
	m.saving.Lock()
	defer m.saving.Unlock()
	m.mu.Lock()
	unsaved := m.unsaved
	if m.saveTimer != nil {
		m.saveTimer.Stop()
	}
	m.unsaved, m.saveTimer = map[string]*memory{}, nil
	m.mu.Unlock()
	if len(unsaved) == 0 {
		return
	}
	err := m.options.DB.Update(func(tx store.Tx) (err error) {
		for name, learnt := range unsaved {
			if learnt == nil {
				err = tx.Delete(bucket, name)
			} else {
				err = tx.Put(bucket, name, learnt)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	m.each(nil, func(s *service) {
		if err != nil && unsaved[s.name] != nil {
			s.log.note("Cannot save the tools: %v", err)
		}
	})
}
