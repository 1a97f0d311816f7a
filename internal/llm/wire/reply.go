package wire

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
)

// Reply gathers a streamed message and reports its deltas.
type Reply struct {
	OnDelta func(llm.Delta) // may be nil
	Usage   *chat.Usage
	Stop    chat.Stop // empty until the API says that the reply is over
	drafts  []*Draft
}

// Draft is a part that is still arriving. A call's text is its arguments.
type Draft struct {
	Kind     chat.PartKind
	ID, Name string
	Meta     json.RawMessage
	text     strings.Builder
}

// Text returns what has arrived.
func (d *Draft) Text() string { return d.text.String() }

// Begin starts a part.
func (r *Reply) Begin(kind chat.PartKind) *Draft {
	draft := &Draft{Kind: kind}
	r.drafts = append(r.drafts, draft)
	return draft
}

// BeginCall starts a tool call.
func (r *Reply) BeginCall(id, name string) *Draft {
	draft := r.Begin(chat.CallPart)
	draft.ID, draft.Name = id, name
	if r.OnDelta != nil {
		r.OnDelta(llm.Delta{Kind: chat.CallPart, Text: name})
	}
	return draft
}

// Write adds to a part.
func (r *Reply) Write(draft *Draft, text string) {
	draft.text.WriteString(text)
	if r.OnDelta != nil && text != "" && draft.Kind != chat.CallPart {
		r.OnDelta(llm.Delta{Kind: draft.Kind, Text: text})
	}
}

// Finish returns the message with err, which Explain has been through. A failed reply keeps its text
// but not its calls, which may be incomplete.
func (r *Reply) Finish(err error) (*chat.Message, error) {
	message := &chat.Message{Role: chat.Assistant, Usage: r.Usage, Stop: r.Stop}
	if err != nil {
		message.Stop = chat.StopFailed
	}
	ids := map[string]bool{"": true}
	for _, draft := range r.drafts {
		if draft.Kind != chat.CallPart {
			if draft.Text() != "" || draft.Meta != nil {
				message.Parts = append(message.Parts, chat.Part{Kind: draft.Kind, Text: draft.Text(), Meta: draft.Meta})
			}
			continue
		}
		call := &chat.Call{ID: draft.ID, Name: draft.Name, Arguments: strings.TrimSpace(draft.Text())}
		// A call that the output limit cut off before its arguments is not a call without arguments.
		cutOff := r.Stop == chat.StopLength && call.Arguments == ""
		if err != nil || cutOff || call.Name == "" && call.Arguments == "" {
			continue
		}
		if call.Arguments == "" || call.Arguments == "null" {
			call.Arguments = "{}"
		}
		if ids[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		ids[call.ID] = true
		message.Parts = append(message.Parts, chat.Part{Kind: chat.CallPart, Call: call, Meta: draft.Meta})
	}
	return message, err
}
