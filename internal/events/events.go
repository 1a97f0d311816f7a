// Package events carries what happens in the host to its front ends.
//
// Events are numbered and delivered in order, and none is dropped. A snapshot of the running chats and its
// number are taken under the lock that publishing holds, so nothing falls between a snapshot and the events after it.
package events

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
)

// Type says what happened and which fields of an Event are set.
type Type string

// Events of a running chat.
const (
	Started   Type = "started"
	Text      Type = "text"      // Text continues the reply
	Reasoning Type = "reasoning" // Text continues the reasoning
	Status    Type = "status"    // Text says what the turn waits for; the reply so far is void
	Saved     Type = "message"   // Message is on disk, and Chat is as it now stands
	Running   Type = "call"      // the call CallID has started; Text may say how far it has come
	Output    Type = "output"    // Text continues the live output of CallID
	Asked     Type = "request"   // Request awaits an answer
	Answered  Type = "answered"  // Request no longer does
	Ended     Type = "done"      // Error says why, if the turn did not finish
)

// Events that say what to read again.
const (
	ChatsChanged    Type = "chats"
	ServicesChanged Type = "services"
	ConfigChanged   Type = "config"
	GrantsChanged   Type = "grants"
)

// Event is one thing that happened.
type Event struct {
	Seq     int               `json:"seq"`
	Type    Type              `json:"type"`
	ChatID  string            `json:"chatId,omitempty"`
	CallID  string            `json:"callId,omitempty"`
	Text    string            `json:"text,omitempty"`
	Error   string            `json:"error,omitempty"`
	Message *chat.Message     `json:"message,omitempty"`
	Chat    *chat.Chat        `json:"chat,omitempty"`
	Request *approval.Request `json:"request,omitempty"`
}

// Snapshot holds the events that a front end joining now needs to show the running chats.
type Snapshot struct {
	Seq    int     `json:"seq"` // events up to this number are already in it
	Events []Event `json:"events"`
}

// Hub numbers and delivers events. The zero value is ready to use.
type Hub struct {
	mu          sync.Mutex
	seq         int
	subscribers []func(Event)
	unsaved     map[string][]Event // for each running chat, what is not on disk
}

// Subscribe delivers every later event. deliver must not block for long or publish.
func (h *Hub) Subscribe(deliver func(Event)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscribers = append(h.subscribers, deliver)
}

// Publish numbers an event and delivers it before it returns.
func (h *Hub) Publish(event Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seq++
	event.Seq = h.seq
	h.remember(event)
	for _, deliver := range h.subscribers {
		deliver(event)
	}
}

// Snapshot returns the state of the running chats.
func (h *Hub) Snapshot() Snapshot {
	h.mu.Lock()
	defer h.mu.Unlock()
	snapshot := Snapshot{Seq: h.seq, Events: []Event{}}
	for _, id := range slices.Sorted(maps.Keys(h.unsaved)) {
		snapshot.Events = append(snapshot.Events, h.unsaved[id]...)
	}
	return snapshot
}

func (h *Hub) remember(event Event) {
	kept, running := h.unsaved[event.ChatID]
	switch {
	case event.Type == Started:
		if h.unsaved == nil {
			h.unsaved = map[string][]Event{}
		}
		kept = []Event{event}
	case !running:
		return
	case event.Type == Ended:
		delete(h.unsaved, event.ChatID)
		return
	case event.Type == Answered:
		kept = slices.DeleteFunc(kept, func(e Event) bool { return e.Type == Asked && e.Request.ID == event.Request.ID })
	case event.Type == Saved && event.Message.Role == chat.Tool:
		kept = slices.DeleteFunc(kept, func(e Event) bool { return e.CallID == event.Message.Parts[0].Result.CallID })
	case event.Type == Saved:
		kept = kept[:1]
	case event.CallID != "" && event.Type != Asked: // only the newest progress and output matter
		kept = append(slices.DeleteFunc(kept, func(e Event) bool { return e.CallID == event.CallID && e.Type == event.Type }), event)
	default:
		kept = append(kept, event)
	}
	h.unsaved[event.ChatID] = kept
}

// Join adds an event to a batch, merging it with the last one where both are pieces of one text. Of a call's
// live output only the end is kept, since the whole arrives with its result.
func Join(batch []Event, event Event) []Event {
	const outputTail = 16 << 10
	streamed := event.Type == Text || event.Type == Reasoning || event.Type == Output
	if last := len(batch) - 1; last >= 0 && streamed && batch[last].Type == event.Type && batch[last].ChatID == event.ChatID && batch[last].CallID == event.CallID {
		event.Text = batch[last].Text + event.Text
		batch = batch[:last]
	}
	if event.Type == Output && len(event.Text) > outputTail {
		event.Text = strings.ToValidUTF8(event.Text[len(event.Text)-outputTail:], "")
	}
	return append(batch, event)
}
