package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

const end = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"

func delta(fields string) string { return `data: {"choices":[{"delta":{` + fields + "}}]}\n\n" }
func calls(list string) string   { return delta(`"tool_calls":[` + list + `]`) }
func say(text string) string     { return delta(`"content":` + string(wire.Marshal(text))) }

func readReply(body string) (*chat.Message, error) {
	r := &reader{api: wire.NewAPI(llm.Endpoint{Name: "Acme"})}
	return r.Finish(r.end(&llm.Request{Tools: []llm.Tool{{Name: "read"}}}, r.read(strings.NewReader(body))))
}

var oddStreams = map[string][2]string{
	"no arguments": {calls(`{"index":0,"function":{"name":"a","arguments":""}},{"index":1,"function":{"name":"b","arguments":"null"}},`+
		`{"index":2,"function":{"name":"c","arguments":null}},{"index":3,"function":{"name":"d"}}`) + end, "a({}) b({}) c({}) d({})"},
	"every call at index 0": {calls(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}}`) + calls(`{"index":0,"id":"2","function":{"name":"a","arguments":"{\"x\":2}"}}`) +
		calls(`{"index":0,"id":"3","function":{"name":"b"}}`) + end, `a({"x":1}) a({"x":2}) b({})`},
	"a new id on each fragment": {calls(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\""}}`) + calls(`{"index":0,"id":"2","function":{"name":"","arguments":":"}}`) +
		calls(`{"index":0,"id":"3","function":{"name":"a","arguments":"1}"}}`) + end, `a({"x":1})`},
	"one id for two calls": {calls(`{"index":0,"id":"1","function":{"name":"a"}},{"index":1,"id":"1","function":{"name":"b"}}`) +
		calls(`{"index":0,"id":"1","function":{"arguments":"{\"x\":1}"}}`) + end, `a({"x":1}) b({})`},
	"fragments by id alone": {calls(`{"id":"1","function":{"name":"a"}}`) + calls(`{"id":"2","function":{"name":"b"}}`) +
		calls(`{"id":"1","function":{"arguments":"{\"x\":1}"}}`) + end, `a({"x":1}) b({})`},
	"arguments as an object":     {calls(`{"function":{"name":"a","arguments":{"x":1}}}`) + end, `a({"x":1})`},
	"a lost brace is not mended": {calls(`{"function":{"name":"a","arguments":"{\"path\":\"a\""}}`) + end, `a({"path":"a")`},
	"cut off before arguments":   {say("So") + calls(`{"function":{"name":"a"}}`) + strings.Replace(end, "stop", "length", 1), "text:So"},
	"broken off in a call":       {say("So") + calls(`{"function":{"name":"a"}}`), "text:So failed"},
	"a call as text":             {say(`<tool_call>{"name":"read"}`) + end, `text:<tool_call>{"name":"read"} garbled-use`},
	"a call quoted in code":      {say("Use `<tool_call>read`.") + end, "text:Use `<tool_call>read`."},
	"think tags in pieces":       {say("<th") + say("ink>a < b</th") + say("ink>\n") + say("\nYes <think>") + end, "reasoning:a < b text:Yes <think>"},
	"only like a tag":            {say("<") + end, "text:<"},
	"content as blocks":          {delta(`"content":[{"type":"thinking","thinking":[{"text":"Hm"}]},{"type":"text","text":"Yes"}]`) + end, "reasoning:Hm text:Yes"},
	"comments, CRLF, no space":   {": busy\r\n\r\n" + `data:{"choices":[{"delta":{"content":"Hi"}}],"error":null}` + "\r\n\r\ndata:[DONE]", "text:Hi"},
	"not streamed":               {"{\n\"choices\":[{\"message\":{\"content\":\"Hi\",\"tool_calls\":[{\"function\":{\"name\":\"a\"}},{\"function\":{\"name\":\"a\"}}]}}]\n\n}", "text:Hi a({}) a({})"},
	"nothing":                    {"data: [DONE]\n\n", "failed"},
}

func TestOddStreams(t *testing.T) {
	for name, c := range oddStreams {
		reply, err := readReply(c[0])
		var got []string
		for _, part := range reply.Parts {
			if part.Call != nil {
				got = append(got, part.Call.Name+"("+part.Call.Arguments+")")
			} else {
				got = append(got, string(part.Kind)+":"+part.Text)
			}
		}
		if classed := (&llm.Error{Class: "failed"}); err != nil {
			errors.As(err, &classed)
			got = append(got, string(classed.Class))
		}
		if strings.Join(got, " ") != c[1] {
			t.Errorf("%s: got %q, want %s", name, got, c[1])
		}
	}
}

func body(p *Provider, request *llm.Request) string {
	q := quirksOf(p.api.BaseURL, request.Model)
	return string(p.encode(request, q)) + string(appendOptions(nil, request, q))
}

func FuzzRead(f *testing.F) {
	for _, c := range oddStreams {
		f.Add(c[0])
	}
	f.Add(delta(`"reasoning_details":[{"type":"reasoning.text","text":"a","signature":"s"}]`) + end)
	f.Fuzz(func(t *testing.T, stream string) {
		reply, _ := readReply(stream)
		ids := map[string]bool{"": true}
		for _, call := range reply.Calls() {
			if ids[call.ID] || call.Arguments == "" {
				t.Fatalf("bad call %+v", call)
			}
			ids[call.ID] = true
		}
		if replayed := body(New(llm.Endpoint{}), &llm.Request{Messages: []*chat.Message{reply}}); !json.Valid([]byte(replayed)) {
			t.Fatalf("replayed as %s", replayed)
		}
	})
}

func TestHostedQuirks(t *testing.T) {
	reply, _ := readReply(delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]`) +
		delta(`"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"}]`) + calls(`{"function":{"name":"a"}}`) + end)
	for _, c := range [][4]string{
		{"https://openrouter.ai/api/v1", "anthropic/claude-opus-5", "[cache_control.type,messages.0.reasoning_details]", `["ephemeral",[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"}]]`},
		{"https://api.openai.com/v1", "gpt-4o", "[prompt_cache_key,max_completion_tokens,max_tokens]", `["chat",9]`},
		{"https://api.mistral.ai/v1", "mistral-small-latest", "[stream_options,max_tokens]", `[9]`},
		{"https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3.5-flash", "messages.0.tool_calls.0.extra_content.google.thought_signature", `"` + wire.UnsignedCall + `"`},
	} {
		sent := body(New(llm.Endpoint{BaseURL: c[0]}), &llm.Request{Model: c[1], CacheKey: "chat", MaxOutput: 9, Messages: []*chat.Message{reply}})
		if got := gjson.Get(sent, c[2]).Raw; got != c[3] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[3])
		}
	}
}

func TestACachedEncodingEqualsAFreshOne(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	cached := New(llm.Endpoint{})
	chats := make([]llm.Request, keptChats+1)
	var earlier []byte
	var earlierText string
	for step := range 3000 {
		request := &chats[random.IntN(len(chats))]
		switch random.IntN(12) {
		case 0:
			request.Messages = slices.Clone(request.Messages[:random.IntN(len(request.Messages)+1)])
		case 1:
			request.System = fmt.Sprint(step)
		case 2:
			request.Tools = []llm.Tool{{Name: "a", Description: fmt.Sprint(step)}}
		default:
			request.Messages = append(request.Messages, chat.Text([]chat.Role{chat.User, chat.Assistant}[random.IntN(2)], fmt.Sprint(step)))
		}
		if got, want := body(cached, request), body(New(llm.Endpoint{}), request); got != want || string(earlier) != earlierText {
			t.Fatalf("step %d:\n got %s\nwant %s", step, got, want)
		}
		earlier = cached.encode(request, quirks{})
		earlierText = string(earlier)
	}
}

func serve(t testing.TB, connections *atomic.Int32) *Provider {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, calls(`{"index":0,"id":"1","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`)+end)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return New(llm.Endpoint{BaseURL: server.URL})
}

func TestRoundsShareAConnection(t *testing.T) {
	var connections atomic.Int32
	provider := serve(t, &connections)
	for range 20 {
		if _, err := provider.Stream(t.Context(), &llm.Request{}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if connections.Load() > 10 { // a busy machine may make the client give up on one now and then
		t.Errorf("%d connections for 20 rounds", connections.Load())
	}
}

func BenchmarkRound(b *testing.B) {
	for _, length := range []int{10, 1000} {
		b.Run(fmt.Sprint(length, " messages"), func(b *testing.B) {
			provider, request := serve(b, new(atomic.Int32)), &llm.Request{Model: "m"}
			for i := range length {
				request.Messages = append(request.Messages, chat.Text([]chat.Role{chat.User, chat.Assistant}[i%2], strings.Repeat("word ", 60)))
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := provider.Stream(b.Context(), request, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
