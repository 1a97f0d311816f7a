// Package conversation owns chats: starting and stopping their turns, and everything a person does to one.
//
// What the person sends is on disk before anything else happens. Several chats can run at once, but each in one
// process only. A turn reports through events, and always ends with an Ended event.
package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"tokeny/internal/agent"
	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/events"
	"tokeny/internal/settings"
	"tokeny/internal/store"
	"tokeny/internal/toolbox"
)

// unknownWindow is assumed of a model that nobody has described. If the real one is smaller, the server's
// refusal corrects it.
const unknownWindow = 32_768

// Options are the parts that chats need.
type Options struct {
	DB       *store.DB
	Settings *settings.Settings
	Toolbox  *toolbox.Toolbox
	Events   *events.Hub
	// Workspace returns the folder of a chat that has not picked one.
	Workspace func() (string, error)
	// NameChats has the model write each new chat's title, which costs a small request.
	NameChats bool
}

// Manager is safe for concurrent use.
type Manager struct {
	Options
	pending    approval.Pending
	background sync.WaitGroup
	closing    context.Context
	close      context.CancelFunc

	mu      sync.Mutex
	running map[string]*turn
	lastID  string // the chat that was loaded last, whose messages are kept
	lastLog []*chat.Message
}

// NewManager returns a manager.
func NewManager(options Options) *Manager {
	m := &Manager{Options: options, running: map[string]*turn{}}
	m.closing, m.close = context.WithCancel(context.Background())
	return m
}

// Close stops every turn and waits until each has saved where it got to.
func (m *Manager) Close() {
	m.close()
	m.background.Wait()
}

// Stop stops a chat's turn, if it has one, and waits for it to end.
func (m *Manager) Stop(chatID string) {
	if t := m.turnOf(chatID); t != nil {
		t.stop()
		<-t.ended
	}
}

// Answer answers a request that a turn is waiting on.
func (m *Manager) Answer(requestID string, answer approval.Answer) error {
	return m.pending.Answer(requestID, answer)
}

func (m *Manager) turnOf(chatID string) *turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.running[chatID]
}

func (m *Manager) load(chatID string) (chat.Chat, []*chat.Message, error) {
	m.mu.Lock()
	var known []*chat.Message
	if m.lastID == chatID {
		known = m.lastLog
	}
	m.mu.Unlock()
	c, log, err := m.DB.Load(chatID, known...)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastID, m.lastLog = chatID, log
	return c, log, err
}

// Setup is what the composer chooses for a chat. An empty model or folder means the default.
type Setup struct {
	Model           string    `json:"model"`
	Workspace       string    `json:"workspace"`
	Mode            chat.Mode `json:"mode"`
	WithoutServices []string  `json:"withoutServices"`
}

// chatWith returns a chat that is not saved yet.
func (m *Manager) chatWith(setup Setup) (chat.Chat, error) {
	c := chat.Chat{Model: cmp.Or(setup.Model, m.Settings.DefaultModel()), Workspace: setup.Workspace, Mode: setup.Mode, WithoutServices: setup.WithoutServices}
	var err error
	if c.Workspace == "" {
		c.Workspace, err = m.Workspace()
	}
	return c, err
}

// describe returns a model's limits, without connecting to it.
func (m *Manager) describe(ref string) agent.Model {
	info := m.Settings.Info(ref)
	_, id, _ := strings.Cut(ref, "/")
	return agent.Model{Ref: ref, ID: id, Window: cmp.Or(info.ContextWindow, unknownWindow), MaxOutput: info.MaxOutput,
		Vision: info.Vision == nil || *info.Vision, Cost: info.Cost}
}

func (m *Manager) connect(ref string) (agent.Model, error) {
	if err := m.Settings.Usable(); err != nil {
		return agent.Model{}, err
	}
	if ref == "" {
		return agent.Model{}, errors.New("No model is set up. Connect one in Settings > Models, set \"model\" in config.json, or set a key such as OPENAI_API_KEY.")
	}
	provider, id, _ := strings.Cut(ref, "/")
	if id == "" {
		return agent.Model{}, fmt.Errorf("%q is not a model's full name. Write it as provider/model, such as ollama/qwen3.", ref)
	}
	model := m.describe(ref)
	var err error
	model.Provider, err = m.Settings.Connect(provider)
	return model, err
}
