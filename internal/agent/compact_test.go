package agent_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/results"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
	"tokeny/internal/tokens"
	"tokeny/internal/usage"
)

func summarising(request testkit.Request) bool {
	return strings.HasPrefix(request.Messages[0].Text(), "You keep notes")
}

// narrow plays a server that counts each prompt, reports the count, and refuses one past its window.
func narrow(r *rig.Rig, window int, script func(testkit.Request) testkit.Reply) (refusals *atomic.Int32) {
	refusals = &atomic.Int32{}
	r.Script(func(request testkit.Request) testkit.Reply {
		r.Model.Forget()
		size := tokens.Count(string(request.Raw))
		if size > window {
			refusals.Add(1)
			return testkit.Reply{Status: 400, Text: "This model's maximum context length was exceeded."}
		}
		reply := testkit.Reply{Text: strings.Repeat("A note. ", 100)}
		if !summarising(request) {
			reply = script(request)
		}
		reply.Input, reply.Output = size, 50
		return reply
	})
	return refusals
}

func wordy(testkit.Request) testkit.Reply {
	return testkit.Reply{Text: strings.Repeat("The answer goes on for a while. ", 100)}
}

func TestThreeHundredTurnsInASmallWindow(t *testing.T) {
	r := rig.New(t)
	r.Must(r.Settings.SetOverride(rig.ModelRef, config.Model{ContextWindow: 16_000}))
	r.Write("report.txt", strings.Repeat("A line of the quarterly report, with 1,234 figures.\n", 60))
	var handle atomic.Value
	refusals := narrow(r, 16_000, func(request testkit.Request) testkit.Reply {
		if handles := results.Handles(string(request.Raw)); len(handles) > 0 {
			handle.Store(handles[0])
		}
		if request.Last().Role == "user" {
			return testkit.Calling("read_file", `{"path":"report.txt"}`)
		}
		return testkit.Reply{Text: strings.Repeat("Here is what it says. ", 30)}
	})
	for i := range 300 {
		r.Say(fmt.Sprint("Question ", i))
	}
	typed, summaries := 0, 0
	for _, message := range r.Log() {
		if strings.HasPrefix(message.Text(), "Question") {
			typed++
		} else if part := message.Parts[0]; part.Kind == chat.CheckpointPart && part.Text != "" {
			summaries++
		}
	}
	if typed != 300 || refusals.Load() > 0 || summaries == 0 || summaries > 100 {
		t.Errorf("%d questions kept, %d requests refused, %d compactions", typed, refusals.Load(), summaries)
	}
	r.Has(r.Use("read_result", fmt.Sprintf(`{"uri":%q}`, handle.Load())).Text, "quarterly report")
}

func TestSmallModelWithALargeNamesake(t *testing.T) {
	for name, test := range map[string]struct{ listed, own, refusals int }{
		"the person's limit": {1_000_000, 8000, 0}, "the server's list": {8000, 0, 0}, "only the refusals tell": {0, 0, 8},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Must(r.Settings.SetOverride("local/gpt-4.1", config.Model{ContextWindow: test.own}))
			r.Must(r.Settings.SetDefaultModel("local/gpt-4.1", test.listed))
			refusals := narrow(r, 8000, wordy)
			for range 30 {
				r.Say("More, please.")
			}
			if int(refusals.Load()) > test.refusals {
				t.Errorf("%d requests were refused", refusals.Load())
			}
		})
	}
}

func TestWhatCannotFitIsNotSentAgain(t *testing.T) {
	r := rig.New(t)
	refusals := narrow(r, 100, wordy)
	r.Send("hi")
	if r.Has(r.Wait(), "does not fit", "larger model"); refusals.Load() != 1 {
		t.Errorf("%d requests", refusals.Load())
	}
}

func TestSummaryThatFailsHalfWayIsPaidFor(t *testing.T) {
	r := rig.New(t)
	r.Script(wordy)
	for range 20 {
		r.Say("More, please.")
	}
	r.Must(r.Settings.SetOverride(rig.ModelRef, config.Model{ContextWindow: 8000, InputPrice: new(1e6), OutputPrice: new(0.0)}))
	r.Play(testkit.Reply{Text: "Notes.", Input: 7}, testkit.Reply{Status: 401, Text: "Expired"})
	r.Send("And now?")
	r.Has(r.Wait(), "API key")
	spent, err := usage.Spent(r.DB, time.Now())
	if view, _ := r.Chats.Open(r.Chat, 1); spent != 7 || view.Chat.Cost != 7 || !summarising(r.Sent()) {
		t.Errorf("the day has $%v and the chat $%v: %v", spent, view.Chat.Cost, err)
	}
	r.Say("hi")
	r.Has(string(r.Sent().Raw), "Summary of this chat", "And now?")
}
