package providers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
)

const key = "plain-test-key-4711"

// api is one wire format, with hand-built streams for the contract.
type api struct {
	kind, model string
	check       func(*rules, gjson.Result)
	// signed streams the reasoning "Think.", the text "Hello" and the calls a({"x":1}) and b(), signed SIGNATURE000, with its usage.
	signed []string
	// hello streams that text, and then come the ways to end.
	hello                  []string
	done, tooLong, failure []string
	filtered               []string
}

var apis = []api{{
	kind: Compatible, model: "deepseek-v4-pro", check: (*rules).chatCompletions,
	signed: []string{delta(`"reasoning_content":"Think."`), delta(`"content":"Hello"`),
		delta(`"tool_calls":[{"index":0,"id":"c1","function":{"name":"a","arguments":"{\"x\""},"extra_content":{"google":{"thought_signature":"SIGNATURE000"}}}]`),
		delta(`"tool_calls":[{"index":1,"id":"c2","function":{"name":"b","arguments":""}}]`),
		delta(`"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]`), finish("tool_calls"),
		`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":60},"completion_tokens_details":{"reasoning_tokens":5}}}`, "[DONE]"},
	hello: []string{delta(`"content":"Hello"`)}, done: []string{finish("stop"), "[DONE]"}, tooLong: []string{finish("length")},
	failure: []string{`{"error":{"message":"Overloaded"}}`, "[DONE]"}, filtered: []string{finish("content_filter")},
}, {
	kind: OpenAI, model: "gpt-5.4", check: (*rules).responses,
	signed: []string{`{"type":"response.reasoning_summary_text.delta","output_index":0,"delta":"Think."}`,
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","encrypted_content":"SIGNATURE000","summary":[{"text":"Think."}]}}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"Hello"}]}}`,
		`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"c1","name":"a"}}`,
		`{"type":"response.output_item.added","output_index":3,"item":{"type":"function_call","call_id":"c2","name":"b"}}`,
		`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{\"x\""}`,
		`{"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","call_id":"c1","name":"a","arguments":"{\"x\":1}"}}`,
		`{"type":"response.completed","response":{"error":null,"usage":{"input_tokens":100,"output_tokens":20,"input_tokens_details":{"cached_tokens":60},"output_tokens_details":{"reasoning_tokens":5}}}}`},
	hello: []string{`{"type":"response.output_text.delta","output_index":0,"delta":"Hello"}`}, done: []string{`{"type":"response.completed","response":{}}`},
	tooLong:  []string{`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`},
	failure:  []string{`{"type":"response.failed","response":{"error":{"code":"server_error","message":"Overloaded"}}}`},
	filtered: []string{`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`},
}, {
	kind: Anthropic, model: "claude-opus-4-7", check: (*rules).messages,
	signed: []string{`{"type":"message_start","message":{"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":1}}}`, `{"type":"ping"}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Think."}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SIGNATURE000"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Hello"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"c1","name":"a","input":{}}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"x\":1}"}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"c2","name":"b","input":{}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":20,"output_tokens_details":{"thinking_tokens":5}}}`, `{"type":"message_stop"}`},
	hello: []string{`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Hello"}}`}, done: []string{`{"type":"message_stop"}`},
	tooLong:  []string{`{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`, `{"type":"message_stop"}`},
	failure:  []string{`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`},
	filtered: []string{`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`, `{"type":"message_stop"}`},
}, {
	kind: Google, model: "gemini-3.5-flash", check: (*rules).gemini,
	signed: []string{`{"candidates":[{"content":{"parts":[{"text":"Think.","thought":true},{"text":"Hel"}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"text":"lo"},{"functionCall":{"name":"a","args":{"x":1}},"thoughtSignature":"SIGNATURE000"},{"functionCall":{"name":"b"}}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"text":""}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":15,"thoughtsTokenCount":5}}`},
	hello: []string{`{"candidates":[{"content":{"parts":[{"text":"Hello"}]}}]}`}, done: []string{`{"candidates":[{"finishReason":"STOP"}]}`},
	tooLong: []string{`{"candidates":[{"finishReason":"MAX_TOKENS"}]}`}, failure: []string{`{"error":{"code":503,"message":"Overloaded"}}`},
	filtered: []string{`{"candidates":[{"finishReason":"SAFETY"}]}`},
}}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func eachAPI(t *testing.T, test func(*testing.T, api)) {
	for _, a := range apis {
		t.Run(a.kind, func(t *testing.T) { test(t, a) })
	}
}

func stream(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name := gjson.Get(event, "type").Str; name != "" {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
	w.(http.Flusher).Flush()
}

func (a api) at(t testing.TB, url string) llm.Provider {
	if a.kind != Google {
		url += "/v1"
	}
	provider, err := New(llm.Endpoint{Name: "Acme", Type: a.kind, BaseURL: url, APIKey: key, Headers: map[string]string{"X-Team": "blue"}})
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func (a api) serve(t testing.TB, handler http.HandlerFunc) llm.Provider {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return a.at(t, server.URL)
}

// strict answers with events, but fails the test on a request that the vendor would refuse. last gives the latest body.
func (a api) strict(t *testing.T, events ...string) (provider llm.Provider, last func() string) {
	var mutex sync.Mutex
	var latest string
	provider = a.serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var rules rules
		rules.must(json.Valid(body), "not JSON: %s", body)
		rules.must(r.Header.Get("Authorization") == "Bearer "+key || r.Header.Get("X-Goog-Api-Key") == key, "no key")
		rules.must(r.Header.Get("X-Team") == "blue", "the endpoint's header is missing")
		if a.check(&rules, gjson.ParseBytes(body)); rules.broken != nil {
			t.Errorf("refused: %s", strings.Join(rules.broken, "\n"))
		}
		mutex.Lock()
		latest = string(body)
		mutex.Unlock()
		stream(w, events...)
	})
	return provider, func() string { mutex.Lock(); defer mutex.Unlock(); return latest }
}

func (a api) ask(text string) *llm.Request {
	return &llm.Request{Model: a.model, System: "Be brief.", CacheKey: "chat", Messages: []*chat.Message{chat.Text(chat.User, text)},
		Tools: []llm.Tool{{Name: "a", InputSchema: json.RawMessage(`{"type":"object"}`)}, {Name: "b"}}}
}

func send(t *testing.T, provider llm.Provider, request *llm.Request) *chat.Message {
	t.Helper()
	reply, err := provider.Stream(t.Context(), request, func(llm.Delta) {})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// describe writes a message on one line.
func describe(message *chat.Message) string {
	var parts []string
	for _, part := range message.Parts {
		if part.Call != nil {
			parts = append(parts, part.Call.Name+"("+part.Call.Arguments+")")
		} else if part.Text != "" {
			parts = append(parts, string(part.Kind)+":"+part.Text)
		}
	}
	return strings.Join(parts, " ")
}

func resultsFor(reply *chat.Message, text string, images ...chat.File) *chat.Message {
	results := &chat.Message{Role: chat.Tool}
	for _, call := range reply.Calls() {
		results.Parts = append(results.Parts, chat.Part{Kind: chat.ResultPart, Result: &chat.Result{CallID: call.ID, Name: call.Name, Text: text, Images: images}})
	}
	return results
}
