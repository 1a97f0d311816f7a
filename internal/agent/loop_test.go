package agent_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/conversation"
	"tokeny/internal/embedded"
	"tokeny/internal/events"
	"tokeny/internal/settings"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestCallsRunTogetherAndAreAnsweredInOrder(t *testing.T) {
	r := rig.New(t)
	arrived := make(chan struct{})
	r.Add("pair",
		testkit.Tool{Name: "slow", Run: func(context.Context) *mcp.CallToolResult { <-arrived; return embedded.Text("slow result") }},
		testkit.Tool{Name: "quick"})
	r.Watch(func(event events.Event) {
		if event.Type == events.Saved && event.Message.Role == chat.Tool && event.Message.Parts[0].Result.Tool == "quick" {
			close(arrived)
		}
	})
	r.Choose(approval.Once)
	r.Play(testkit.Reply{Calls: []testkit.Call{{Name: "slow"}, {Name: "quick"},
		{Name: "write_file", Arguments: `{"path":"a","content":"written first"}`}, {Name: "read_file", Arguments: `{"path":"a"}`}}})
	r.Say("hi")
	results := r.Sent().Messages[3:]
	r.Has(results[0].Text(), "slow result")
	r.Has(results[1].Text(), "pair ran quick {}")
	r.Has(results[3].Text(), "written first")
}

func TestChatContinuesAfterStop(t *testing.T) {
	for name, test := range map[string]struct {
		reply  testkit.Reply
		at     events.Type
		choice string
		told   string
	}{
		"streaming":         {testkit.Reply{Text: "Half a", Calls: []testkit.Call{{Name: "hang"}}, Hang: true}, events.Text, "", "Half a"},
		"awaiting approval": {testkit.Calling("hang", ""), events.Asked, "", "Stopped before this call ran"},
		"running":           {testkit.Calling("hang", ""), events.Running, approval.Once, "its outcome is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			service := r.Add("slow", testkit.Tool{Name: "hang", Run: func(context.Context) *mcp.CallToolResult { <-t.Context().Done(); return embedded.Text() }})
			r.Choose(test.choice)
			r.Play(test.reply)
			r.SendUntil("start", test.at)
			r.Chats.Stop(r.Chat)
			r.Has(r.Wait(), "Stopped.")
			r.Say("hi")
			r.Has(string(r.Sent().Raw), test.told)
			if test.choice == "" && service.Calls() > 0 {
				t.Error("a call ran without approval")
			}
		})
	}
}

func TestMalformedArgumentsAreAnErrorAndEndStreaming(t *testing.T) {
	r := rig.New(t)
	service := r.Add("s", testkit.Tool{Name: "act"})
	r.Choose(approval.Once)
	result := r.Use("act", `{"path":"a"`)
	r.Has(result.Text, "not valid JSON")
	if service.Calls() > 0 || !result.IsError || r.Sent().Stream {
		t.Errorf("%d calls, %+v, streaming %v", service.Calls(), result, r.Sent().Stream)
	}
	for _, empty := range []string{"", "null"} {
		r.Has(r.Use("act", empty).Text, "s ran act {}")
	}
}

func TestCallAsTextIsAskedForAgainWithoutStreaming(t *testing.T) {
	r := rig.New(t)
	r.Write("found.txt", "")
	r.Play(testkit.Reply{Text: `<tool_call>{"name":"list_files","arguments":{}}</tool_call>`}, testkit.Calling("list_files", "{}"))
	r.Say("hi")
	if requests := r.Model.Requests(); len(requests) != 3 || requests[1].Stream {
		t.Fatalf("%d requests", len(requests))
	}
	r.Has(r.Sent().Last().Text(), "found.txt")
}

func TestRefusedToolIsSetAsideAndStaysReachable(t *testing.T) {
	r := rig.New(t)
	r.Add("s", testkit.Tool{Name: "odd"}, testkit.Tool{Name: "good"})
	r.Play(testkit.Reply{Status: 400, Text: "Invalid schema for function 'odd'"})
	r.Say("hi")
	r.Has(r.Sent().Last().Text(), "set aside")
	r.Restart()
	r.Choose(approval.Once)
	r.Has(r.Use("call_tool", `{"name":"odd"}`).Text, "s ran odd")
	r.Has(string(r.Sent().Tools), `"good"`)
	r.Lacks(string(r.Sent().Tools), `"odd"`)
}

func TestBrokenStreamIsNeverAnAnswer(t *testing.T) {
	r := rig.New(t)
	r.Choose(approval.Once)
	r.Play(testkit.Reply{Text: "Half", Calls: []testkit.Call{{Name: "list_files", Arguments: "{}"}}, Break: true}, testkit.Reply{Text: "Whole"})
	r.Say("hi")
	if log := r.Log(); len(log) != 2 || log[1].Text() != "Whole" {
		t.Errorf("%d messages, ending with %q", len(log), log[len(log)-1].Text())
	}
}

func TestLoopIsPausedAndCanGoOn(t *testing.T) {
	r := rig.New(t)
	r.Script(func(request testkit.Request) testkit.Reply {
		return testkit.Calling("read_file", fmt.Sprintf(`{"path":"%d"}`, len(request.Messages)/2%2)) // a cycle of two
	})
	r.Send("hi")
	r.Has(r.Wait(), "same call")
	if log := r.Log(); log[len(log)-1].Stop != chat.StopLoop || len(r.Model.Requests()) != 9 {
		t.Errorf("paused after %d requests", len(r.Model.Requests()))
	}
	var differing []testkit.Reply
	for i := range 20 {
		differing = append(differing, testkit.Calling("read_file", fmt.Sprintf(`{"path":"%d"}`, i)))
	}
	r.Play(differing...)
	_, err := r.Chats.Continue(r.Chat)
	r.Must(err)
	if why := r.Wait(); why != "" {
		t.Error(why)
	}
}

func TestReasoningGoesBackOnlyToItsModel(t *testing.T) {
	for _, api := range []struct{ kind, model, path, signed, done string }{
		{"openai-compatible", "deepseek-reasoner", "/v1", `{"choices":[{"delta":{"reasoning_content":"SIGNED00","tool_calls":[{"id":"c","function":{"name":"list_files"}}]},"finish_reason":"stop"}]}`,
			`{"choices":[{"delta":{"content":"Done."},"finish_reason":"stop"}]}`},
		{"openai", "gpt-5.4", "/v1", `{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","encrypted_content":"SIGNED00"}}
			{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","call_id":"c","name":"list_files","arguments":"{}"}}
			{"type":"response.completed","response":{}}`,
			`{"type":"response.output_text.delta","output_index":0,"delta":"Done."}
			{"type":"response.completed","response":{}}`},
		{"anthropic", "claude-opus-4-7", "", `{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"Hm."}}
			{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SIGNED00"}}
			{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c","name":"list_files","input":{}}}
			{"type":"message_stop"}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Done."}}
			{"type":"message_stop"}`},
		{"google", "gemini-3.5-flash", "", `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"list_files"},"thoughtSignature":"SIGNED00"}]},"finishReason":"STOP"}]}`,
			`{"candidates":[{"content":{"parts":[{"text":"Done."}]},"finishReason":"STOP"}]}`},
	} {
		t.Run(api.kind, func(t *testing.T) {
			bodies := make(chan string, 10)
			var first sync.Once
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				bodies <- string(body)
				stream := api.done
				first.Do(func() { stream = api.signed })
				w.Header().Set("Content-Type", "text/event-stream")
				for event := range strings.Lines(stream) {
					if _, rest, typed := strings.Cut(event, `{"type":"`); typed {
						fmt.Fprintf(w, "event: %s\n", strings.Split(rest, `"`)[0])
					}
					fmt.Fprintf(w, "data: %s\n\n", strings.TrimSpace(event))
				}
			}))
			defer server.Close()
			r := rig.New(t)
			r.Must(r.Settings.SaveProvider(settings.Provider{Name: "p", Type: api.kind, BaseURL: server.URL + api.path, APIKey: "k"}, true))
			turn := func(model string) string {
				started, err := r.Chats.Send(conversation.Outgoing{ChatID: r.Chat, Text: "hi", Setup: conversation.Setup{Model: "p/" + model}})
				r.Must(err)
				if r.Chat = started.ID; r.Wait() != "" {
					t.Fatal(r.Log()[len(r.Log())-1].Error)
				}
				r.Restart()
				return <-bodies
			}
			turn(api.model)
			r.Has(<-bodies, "SIGNED00")
			r.Has(turn(api.model), "SIGNED00")
			r.Lacks(turn(api.model+"-other"), "SIGNED00")
			r.Has(turn(api.model), "SIGNED00")
		})
	}
}
