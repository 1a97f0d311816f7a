package conversation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"tokeny/internal/agent"
	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/events"
	"tokeny/internal/llm"
	"tokeny/internal/results"
	"tokeny/internal/store"
	"tokeny/internal/toolbox"
	"tokeny/internal/usage"
)

// turn connects one run of the agent to the store, the toolbox and the events.
type turn struct {
	*Manager
	model     agent.Model
	sent      *chat.Message // what the person sent to start it, if anything
	isNew     bool
	assumeYes bool
	pastLimit bool
	unlock    func()
	stop      context.CancelFunc
	ended     chan struct{}

	state   sync.Mutex // guards what follows, once the turn has started
	chat    chat.Chat
	history []*chat.Message
}

func (t *turn) start() {
	ctx, stop := context.WithCancel(t.closing)
	t.stop, t.ended = stop, make(chan struct{})
	c := t.chat
	t.mu.Lock()
	t.running[c.ID] = t
	t.mu.Unlock()
	t.Events.Publish(events.Event{Type: events.Started, ChatID: c.ID, Chat: &c})
	if t.sent != nil {
		t.Events.Publish(events.Event{Type: events.Saved, ChatID: c.ID, Chat: &c, Message: t.sent})
	}
	t.background.Go(func() {
		defer close(t.ended)
		ended := events.Event{Type: events.Ended, ChatID: c.ID}
		err := t.run(ctx, c)
		if errors.Is(err, context.Canceled) {
			ended.Error = "Stopped."
		} else if err != nil {
			ended.Error = err.Error()
		}
		stop()
		// Under the lock, so that a turn that starts at once is not announced before this one has ended.
		t.mu.Lock()
		delete(t.running, c.ID)
		t.unlock()
		t.Events.Publish(ended)
		t.mu.Unlock()
		if err == nil && t.isNew && t.NameChats {
			t.background.Go(func() { t.name(c.ID) })
		}
	})
}

func (t *turn) run(ctx context.Context, c chat.Chat) error {
	emit := func(event events.Event) {
		event.ChatID = c.ID
		t.Events.Publish(event)
	}
	scope := scopeOf(c, t.model)
	scope.Turn, scope.AssumeYes, scope.Emit = turnKey(c.ID, t.history[max(lastTyped(t.history), 0)].ID), t.assumeYes, emit
	scope.Mode = func() chat.Mode { return t.current().Mode }
	scope.KnownURL, scope.Sample = t.knowsURL, t.sample
	scope.Ask = func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		return t.pending.Ask(ctx, request, func(request approval.Request) func() {
			emit(events.Event{Type: events.Asked, CallID: request.CallID, Request: &request})
			return func() { emit(events.Event{Type: events.Answered, Request: &request}) }
		})
	}
	briefing := t.newBriefing(c, scope, t.model)
	prompt, err := briefing.fixPrompt(t.Toolbox.Ready(ctx, scope))
	if err != nil {
		return err
	}
	return agent.Run(ctx, &agent.Turn{
		Chat: c.ID, Model: t.model, Prompt: prompt, History: t.history, Results: t.Toolbox.Env.Results,
		Tools: toolbox.Runner{Toolbox: t.Toolbox, Scope: scope},
		Save:  t.save, Spend: t.spend, SavePrompt: briefing.savePrompt, Sections: briefing.changedSections, Allowance: t.allowance,
		OnStatus: func(text string) { emit(events.Event{Type: events.Status, Text: text}) },
		OnDelta: func(delta llm.Delta) {
			switch delta.Kind {
			case chat.TextPart:
				emit(events.Event{Type: events.Text, Text: delta.Text})
			case chat.ReasoningPart:
				emit(events.Event{Type: events.Reasoning, Text: delta.Text})
			}
		},
	})
}

func scopeOf(c chat.Chat, model agent.Model) *toolbox.Scope {
	return &toolbox.Scope{Chat: c.ID, Workspace: c.Workspace, Without: c.WithoutServices, Budget: min(toolbox.DefaultBudget, model.Window/8)}
}

// turnKey names the file changes that follow one of the person's messages.
func turnKey(chatID string, messageID int) string {
	return store.ChatKey(chatID, fmt.Sprint(messageID))
}

func (t *turn) current() chat.Chat {
	t.state.Lock()
	defer t.state.Unlock()
	return t.chat
}

func (t *turn) save(message *chat.Message, keep ...string) error {
	t.state.Lock()
	err := t.DB.Update(func(tx store.Tx) error { return t.append(tx, message, keep) })
	if err == nil {
		t.history = append(t.history, message)
	}
	c := t.chat
	t.state.Unlock()
	if err == nil {
		t.Events.Publish(events.Event{Type: events.Saved, ChatID: c.ID, Chat: &c, Message: message})
	}
	return err
}

// append saves a message, its usage and the chat's hold on what it refers to, all or none.
func (t *turn) append(tx store.Tx, message *chat.Message, keep []string) error {
	c, err := tx.Append(t.chat.ID, message)
	if err != nil {
		return err
	}
	t.chat = c
	for _, part := range message.Parts {
		keep = append(keep, results.Handles(part.Text)...)
		if part.File != nil {
			keep = append(keep, part.File.URI)
		}
		if part.Result != nil {
			keep = append(keep, results.Handles(part.Result.Text)...)
			for _, image := range part.Result.Images {
				keep = append(keep, image.URI)
			}
		}
	}
	return errors.Join(results.Keep(tx, c.ID, keep), usage.Record(tx, message, time.Now()))
}

// allowance returns what the tighter of the two limits has left.
func (t *turn) allowance() (usd float64, limit string, err error) {
	limits := t.Settings.Config().Limits
	if t.pastLimit {
		return 0, "", nil
	}
	usd = math.Inf(1)
	if limits.Chat > 0 {
		usd, limit = limits.Chat-t.current().Cost, fmt.Sprintf("this chat's limit of $%g", limits.Chat)
	}
	if limits.Day > 0 {
		var spent float64
		if spent, err = usage.Spent(t.DB, time.Now()); limits.Day-spent < usd {
			usd, limit = limits.Day-spent, fmt.Sprintf("today's limit of $%g", limits.Day)
		}
	}
	return usd, limit, err
}
