package events

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
)

func TestNothingFallsBetweenASnapshotAndTheEventsAfterIt(t *testing.T) {
	var hub Hub
	var delivered []Event
	hub.Subscribe(func(event Event) { delivered = append(delivered, event) })
	hub.Publish(Event{Type: Started, ChatID: "a"})
	var publishers sync.WaitGroup
	for range 4 {
		publishers.Go(func() {
			for range 500 {
				hub.Publish(Event{Type: Text, ChatID: "a", Text: "x"})
			}
		})
	}
	snapshot := hub.Snapshot()
	publishers.Wait()
	for i, event := range append(snapshot.Events, delivered[snapshot.Seq:]...) {
		if event.Seq != i+1 {
			t.Fatalf("event %d is number %d", i+1, event.Seq)
		}
	}
}

func TestSnapshotHoldsOnlyWhatIsNotOnDisk(t *testing.T) {
	var hub Hub
	request := &approval.Request{ID: "1"}
	result := &chat.Message{Role: chat.Tool, Parts: []chat.Part{{Result: &chat.Result{CallID: "c"}}}}
	for _, step := range []struct {
		event Event
		want  string
	}{
		{Event{Type: Started}, "[started]"}, {Event{Type: Text}, "[started text]"}, {Event{Type: Saved, Message: &chat.Message{}}, "[started]"},
		{Event{Type: Running, CallID: "c"}, "[started call]"}, {Event{Type: Running, CallID: "c"}, "[started call]"},
		{Event{Type: Asked, CallID: "d", Request: request}, "[started call request]"}, {Event{Type: Saved, Message: result}, "[started request]"},
		{Event{Type: Answered, Request: request}, "[started]"}, {Event{Type: Ended}, "[]"},
	} {
		step.event.ChatID = "a"
		hub.Publish(step.event)
		var types []Type
		for _, event := range hub.Snapshot().Events {
			types = append(types, event.Type)
		}
		if fmt.Sprint(types) != step.want {
			t.Errorf("after %s: %v", step.event.Type, types)
		}
	}
}

func TestJoinMergesOneTextAndBoundsOutput(t *testing.T) {
	var batch []Event
	for _, event := range []Event{{Type: Text, Text: "a"}, {Type: Text, Text: "b"}, {Type: Text, ChatID: "other"}, {Type: Output, Text: strings.Repeat("中", 1<<20)}} {
		batch = Join(batch, event)
	}
	if len(batch) != 3 || batch[0].Text != "ab" || len(batch[2].Text) > 16<<10 || !utf8.ValidString(batch[2].Text) {
		t.Errorf("%.100v", batch)
	}
}
