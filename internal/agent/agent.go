// Package agent runs one turn of a chat: history in, saved steps out.
//
// Each step is saved before it is acted on, and stored history is repaired on its way to the model, so a chat
// continues after a Stop, a crash, a refusal or a change of model. Policy comes in through the Turn's hooks.
package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/results"
)

// Model is a model that is ready to call.
type Model struct {
	Ref       string // provider/model
	ID        string
	Provider  llm.Provider
	Window    int
	MaxOutput int // 0 when unknown
	Vision    bool
	Cost      func(chat.Usage) (usd float64, known bool)
}

// Tools runs the model's calls.
type Tools interface {
	// Identify fills in the real tool behind a call.
	Identify(call *chat.Call)
	// RunAll gives each call's result to done as it ends, one at a time. It stops at done's first error.
	RunAll(ctx context.Context, calls []*chat.Call, done func(*chat.Result) error) error
}

// Turn is everything that a turn needs.
type Turn struct {
	Chat    string
	Model   Model
	Prompt  *Prompt
	History []*chat.Message // the branch in use
	Tools   Tools
	Results *results.Store

	// Save stores a message and gives it its id. keep lists more handles that must live as long as the chat.
	Save func(message *chat.Message, keep ...string) error
	// Spend records the usage of a reply that is paid for but not saved: a summary, or one that broke off.
	Spend func(reply *chat.Message) error
	// SavePrompt stores the prompt after a tool has been set aside.
	SavePrompt func(*Prompt) error
	// Sections returns what the model should know now, or nil if that is as it was at the last call.
	Sections func() []Section
	// Allowance returns the dollars that may still be spent and the limit's name, or "" for no limit.
	Allowance func() (usd float64, limit string, err error)
	OnDelta   func(llm.Delta)
	// OnStatus reports a wait, such as a retry. Anything streamed since the last saved message is void.
	OnStatus func(text string)
}

// run is the state of a turn.
type run struct {
	*Turn
	outgoing *outgoing
	callIDs  map[string]bool
	repeats  repeatWatch
	noStream bool
	warned   bool // that the limit cannot hold for this model
	sections []Section
	toldAt   *outgoing // the history that sections were last compared with
}

// Run calls the model and its tools until the model answers. Its error has also been saved as a message,
// unless saving is what failed. After a Stop it returns ctx's error.
func Run(ctx context.Context, turn *Turn) error {
	r := &run{Turn: turn, callIDs: map[string]bool{}}
	r.History = slices.Clip(r.History)
	for _, message := range r.History {
		for _, call := range message.Calls() {
			r.callIDs[call.ID] = true
		}
	}
	r.rebuild()
	for {
		reply, err := r.nextReply(ctx)
		if err != nil {
			return r.end(ctx, reply, err)
		}
		calls := reply.Calls()
		for _, call := range calls {
			r.adopt(call)
		}
		if err := r.save(reply); err != nil || len(calls) == 0 {
			return err
		}
		outcomes := make(map[string]*chat.Result, len(calls))
		err = r.Tools.RunAll(ctx, calls, func(result *chat.Result) error {
			outcomes[result.CallID] = result
			return r.save(&chat.Message{Role: chat.Tool, Parts: []chat.Part{{Kind: chat.ResultPart, Result: result}}})
		})
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return r.end(ctx, nil, ctx.Err())
		}
		if r.repeats.stuck(calls, outcomes) {
			return r.end(ctx, nil, &Pause{chat.StopLoop, fmt.Sprintf("Paused: the model made the same call with the same result %d times.", mostRepeats)})
		}
	}
}

// Pause ends a turn that the person may continue.
type Pause struct {
	Stop    chat.Stop
	Message string
}

func (p *Pause) Error() string { return p.Message }

// adopt makes a call's id unique in the chat, as local servers count from zero in every reply.
func (r *run) adopt(call *chat.Call) {
	for given, n := call.ID, len(r.callIDs); r.callIDs[call.ID]; n++ {
		call.ID = fmt.Sprintf("%s_%d", given, n)
	}
	r.callIDs[call.ID] = true
	r.Tools.Identify(call)
	// Arguments that lose their end are a known fault of streaming parsers.
	r.noStream = r.noStream || !isObject(call.Arguments)
}

func (r *run) save(message *chat.Message, keep ...string) error {
	if len(r.History) > 0 {
		message.Parent = r.History[len(r.History)-1].ID
	}
	if err := r.Save(message, keep...); err != nil {
		return err
	}
	r.History = append(r.History, message)
	r.outgoing.add(message)
	return nil
}

// end saves why the turn ended, with any text that had arrived. Calls in an unfinished reply never run.
func (r *run) end(ctx context.Context, partial *chat.Message, cause error) error {
	message := &chat.Message{Role: chat.Assistant, Parts: []chat.Part{}, Model: r.Model.Ref, Stop: chat.StopFailed, Error: cause.Error()}
	if partial != nil {
		message.Usage = partial.Usage
		for _, part := range partial.Parts {
			if part.Text != "" {
				message.Parts = append(message.Parts, chat.Part{Kind: part.Kind, Text: part.Text})
			}
		}
	}
	var pause *Pause
	switch {
	case ctx.Err() != nil:
		message.Stop, message.Error, cause = chat.StopAborted, "", ctx.Err()
	case errors.As(cause, &pause):
		message.Stop = pause.Stop
	}
	if err := r.save(message); err != nil {
		return err
	}
	return cause
}

func (r *run) rebuild() {
	r.outgoing = newOutgoing(r.History, r.Model, func(uri string) ([]byte, error) {
		_, data, err := r.Results.Get(uri)
		return data, err
	})
}
