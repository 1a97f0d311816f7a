package agent

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
)

// randomHistory has every shape that Stops, crashes, refusals, compactions and changes of model leave behind.
func randomHistory(random *rand.Rand) (history []*chat.Message) {
	add := func(message *chat.Message) {
		message.ID = len(history) + 1
		history = append(history, message)
	}
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	add(chat.Text(chat.User, "first"))
	for range random.IntN(30) {
		switch random.IntN(7) {
		case 0:
			add(chat.Text(chat.User, "typed"))
		case 1:
			add(&chat.Message{Role: chat.User, Parts: []chat.Part{{Kind: chat.PartKind(pick("note", "file", "image")), Text: "attached", File: &chat.File{}}}})
		case 2:
			checkpoint := &chat.Checkpoint{Summarised: random.IntN(len(history)), Shrunk: random.IntN(len(history))}
			add(&chat.Message{Role: chat.User, Parts: []chat.Part{{Kind: chat.CheckpointPart, Text: "notes", Checkpoint: checkpoint}}})
		default:
			model := pick("a", "b")
			reply := &chat.Message{Role: chat.Assistant, Model: model, Stop: chat.Stop(pick("done", "done", "done", "stopped", "failed", "limit")),
				Parts: []chat.Part{{Kind: chat.ReasoningPart, Text: "thought", Meta: []byte(model)}, {Kind: chat.TextPart, Text: pick("", " ", "said")}}}
			for i := range random.IntN(4) {
				call := &chat.Call{ID: fmt.Sprint(len(history), "-", i), Name: "tool", Arguments: pick(`{}`, `{"a":`, `[]`)}
				reply.Parts = append(reply.Parts, chat.Part{Kind: chat.CallPart, Call: call, Meta: []byte(model)})
			}
			add(reply)
			for _, at := range random.Perm(len(reply.Calls())) {
				if random.IntN(4) > 0 {
					result := &chat.Result{CallID: reply.Calls()[at].ID, Text: strings.Repeat("x", random.IntN(800))}
					add(&chat.Message{Role: chat.Tool, Parts: []chat.Part{{Kind: chat.ResultPart, Result: result}}})
				}
			}
		}
	}
	return history
}

func invalid(sent []*chat.Message, model string) string {
	if sent[0].Role != chat.User || sent[len(sent)-1].Role == chat.Assistant {
		return "it starts or ends with the wrong role"
	}
	var open []string
	for i, message := range sent {
		var answered []string
		for _, part := range message.Parts {
			switch {
			case !slices.Contains([]chat.PartKind{"text", "reasoning", "image", "call", "result"}, part.Kind):
				return "a stored kind is sent"
			case part.Meta != nil && string(part.Meta) != model, part.Kind == chat.ReasoningPart && message.Model != model:
				return "another model's reasoning is sent"
			case part.Kind == chat.TextPart && strings.TrimSpace(part.Text) == "":
				return "a text is blank"
			case part.Call != nil && !isObject(part.Call.Arguments):
				return "arguments are no object"
			case part.Result != nil:
				answered = append(answered, part.Result.CallID)
			}
		}
		if !slices.Equal(open, answered) || len(message.Parts) == 0 || i > 0 && sent[i-1].Role == message.Role {
			return fmt.Sprintf("message %d is empty, repeats a role, or answers %v for %v", i, answered, open)
		}
		open = nil
		for _, call := range message.Calls() {
			open = append(open, call.ID)
		}
	}
	return ""
}

func TestOutgoingHistoryIsAlwaysValid(t *testing.T) {
	for seed := range uint64(3000) {
		history := randomHistory(rand.New(rand.NewPCG(seed, 1)))
		o := newOutgoing(history, Model{Ref: "a", Vision: seed%2 == 0}, func(string) ([]byte, error) { return nil, nil })
		if why := invalid(o.messages(), "a"); why != "" {
			t.Fatalf("seed %d: %s", seed, why)
		}
		// A summary up to any cut must leave every reply after the cut.
		for cut, message := range o.sent {
			if message.Role == chat.Assistant && o.idBefore(cut) >= o.lastIDs[cut] {
				t.Fatalf("seed %d: a cut at %d swallows the reply there", seed, cut)
			}
		}
	}
}

type failing struct {
	llm.Provider
	failures []error
	times    []time.Time
}

func (f *failing) Stream(context.Context, *llm.Request, func(llm.Delta)) (*chat.Message, error) {
	if f.times = append(f.times, time.Now()); len(f.times) <= len(f.failures) {
		return chat.Text(chat.Assistant, "Half"), f.failures[len(f.times)-1]
	}
	return chat.Text(chat.Assistant, "Whole"), nil
}

func TestRetries(t *testing.T) {
	outage := &llm.Error{Class: llm.Transient, Message: "Busy."}
	for name, test := range map[string]struct {
		failures    []error
		stopAfter   time.Duration
		requests    int
		least, most time.Duration
		stop        chat.Stop
	}{
		"an outage passes":     {slices.Repeat([]error{outage}, 3), time.Hour, 4, 2 * time.Second, 5 * time.Second, ""},
		"an outage lasts":      {slices.Repeat([]error{outage}, 9), time.Hour, 6, 11 * time.Second, 20 * time.Second, chat.StopFailed},
		"the server's hint":    {[]error{&llm.Error{Class: llm.Transient, RetryAfter: time.Minute}}, time.Hour, 2, time.Minute, time.Minute, ""},
		"a quota is no outage": {[]error{&llm.Error{Class: llm.Transient, RetryAfter: time.Hour}}, time.Hour, 1, 0, 0, chat.StopFailed},
		"offline":              {slices.Repeat([]error{&llm.Error{Class: llm.Offline}}, 9), time.Hour, 2, 1, time.Second, chat.StopFailed},
		"a wrong key":          {[]error{&llm.Error{Class: llm.Auth}}, time.Hour, 1, 0, 0, chat.StopFailed},
		"Stop ends a wait":     {[]error{&llm.Error{Class: llm.Transient, RetryAfter: time.Minute}}, time.Second, 1, time.Second, time.Second, chat.StopAborted},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, stop := context.WithCancel(t.Context())
				defer time.AfterFunc(test.stopAfter, stop).Stop()
				provider, start := &failing{failures: test.failures}, time.Now()
				var saved []*chat.Message
				statuses, paid := 0, 0
				charge := func(message *chat.Message) error {
					if message.Usage != nil {
						paid++
					}
					return nil
				}
				err := Run(ctx, &Turn{
					Model:  Model{Provider: provider, Window: 8000, Cost: func(chat.Usage) (float64, bool) { return 0, false }},
					Prompt: NewPrompt(nil, nil), History: []*chat.Message{{ID: 1, Role: chat.User, Parts: chat.Text(chat.User, "hi").Parts}},
					Save:     func(message *chat.Message, _ ...string) error { saved = append(saved, message); return charge(message) },
					Spend:    charge,
					Sections: func() []Section { return nil }, Allowance: func() (float64, string, error) { return 0, "", nil },
					OnStatus: func(string) { statuses++ },
				})
				if took := time.Since(start); len(provider.times) != test.requests || took < test.least || took > test.most {
					t.Errorf("%d requests in %v", len(provider.times), took)
				}
				if len(saved) != 1 || saved[0].Stop != test.stop || (err == nil) != (saved[0].Text() == "Whole") {
					t.Errorf("saved %+v with %v", saved[0], err)
				}
				if paid != test.requests || statuses < test.requests-1 || errors.Is(err, context.Canceled) != (test.stop == chat.StopAborted) {
					t.Errorf("%d requests paid for, %d retries shown, %v", paid, statuses, err)
				}
			})
		})
	}
}

func TestProvidersOwnChargeHoldsALimitWhereNoPriceIsKnown(t *testing.T) {
	for left, pauses := range map[float64]bool{0.3: false, 0.1: true} {
		r := &run{Turn: &Turn{
			Model:     Model{Ref: "a", Cost: func(chat.Usage) (float64, bool) { return 0, false }},
			History:   []*chat.Message{{Model: "a", Usage: &chat.Usage{Cost: new(0.2)}}, {Model: "b", Usage: &chat.Usage{Cost: new(9.0)}}},
			Allowance: func() (float64, string, error) { return left, "the limit", nil },
		}}
		if err := r.limitOutput(&llm.Request{}, 100); errors.As(err, new(*Pause)) != pauses {
			t.Errorf("with $%v left: %v", left, err)
		}
	}
}
