package testkit

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// Model is a scripted Chat Completions server on loopback. Like the real ones, it refuses a history in
// which a call has no result.
type Model struct {
	URL string // the base URL, with /v1

	mu       sync.Mutex
	requests []Request
}

// Request is what the model was sent.
type Request struct {
	Raw      []byte
	Model    string
	Stream   bool
	Messages []Message
	Tools    json.RawMessage
	Header   http.Header
}

// Message is an entry of a request's history.
type Message struct {
	Role      string
	Content   json.RawMessage
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// Text is the message's content, or its JSON when that is a list of parts.
func (m Message) Text() string {
	var text string
	if json.Unmarshal(m.Content, &text) != nil {
		return string(m.Content)
	}
	return text
}

// Last is the newest message of the history.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Reply is what the script answers.
type Reply struct {
	Text, Reasoning string
	Calls           []Call
	Status          int  // an HTTP error, with Text as its message
	Break           bool // the stream ends before the reply does
	Hang            bool // the stream stays open until the client leaves
	Input, Output   int  // usage; none is reported when Input is 0
}

// Call is a tool call in a Reply.
type Call struct{ Name, Arguments string }

// Calling is a reply with one call.
func Calling(name, arguments string) Reply { return Reply{Calls: []Call{{name, arguments}}} }

// Script plays replies in order, then says "Done." for ever.
func Script(replies ...Reply) func(Request) Reply {
	var mu sync.Mutex
	return func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return Reply{Text: "Done."}
		}
		next := replies[0]
		replies = replies[1:]
		return next
	}
}

// NewModel starts a model that lives as long as the test.
func NewModel(t testing.TB, script func(Request) Reply) *Model {
	model := &Model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/models") {
			_, _ = io.WriteString(w, `{"data":[{"id":"m"}]}`)
			return
		}
		request := Request{Header: r.Header}
		request.Raw, _ = io.ReadAll(r.Body)
		if json.Unmarshal(request.Raw, &request) != nil {
			return // the client was killed while sending
		}
		model.mu.Lock()
		model.requests = append(model.requests, request)
		number := len(model.requests)
		model.mu.Unlock()
		reply := Reply{Status: http.StatusBadRequest, Text: unpaired(request.Messages)}
		if reply.Text == "" {
			reply = script(request)
		}
		reply.write(w, request.Stream, number)
		if reply.Hang {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	model.URL = server.URL + "/v1"
	return model
}

// Requests returns what the model has been sent so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[:len(m.requests):len(m.requests)]
}

// Forget drops the recorded requests, for tests that measure memory.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = nil
}

func unpaired(messages []Message) string {
	open := map[string]bool{}
	for _, message := range append(messages[:len(messages):len(messages)], Message{}) {
		if message.Role == "tool" {
			if !open[message.CallID] {
				return "a tool message answers no call"
			}
			delete(open, message.CallID)
			continue
		}
		if len(open) > 0 {
			return "tool_calls must be followed by a tool message for each call"
		}
		for _, call := range message.Calls {
			if !json.Valid([]byte(call.Function.Arguments)) {
				return "a call's arguments are not JSON"
			}
			open[call.ID] = true
		}
	}
	return ""
}

type object = map[string]any

func (r Reply) write(w http.ResponseWriter, stream bool, number int) {
	w.Header().Set("Content-Type", "application/json")
	if r.Status != 0 {
		w.WriteHeader(r.Status)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": r.Text}})
		return
	}
	var calls []object
	for i, call := range r.Calls {
		calls = append(calls, object{"index": i, "id": fmt.Sprintf("call_%d_%d", number, i), "type": "function",
			"function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	message := object{"role": "assistant", "content": r.Text, "reasoning_content": r.Reasoning, "tool_calls": calls}
	end := object{"choices": []object{{"index": 0, "message": message, "finish_reason": "stop"}}}
	if r.Input > 0 {
		end["usage"] = object{"prompt_tokens": r.Input, "completion_tokens": r.Output}
	}
	if !stream {
		_ = json.NewEncoder(w).Encode(end)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		data, _ := json.Marshal(chunk)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	send(object{"choices": []object{{"index": 0, "delta": message}}})
	if r.Break || r.Hang {
		_ = http.NewResponseController(w).Flush()
		return
	}
	end["choices"] = []object{{"index": 0, "delta": object{}, "finish_reason": "stop"}}
	send(end)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}
