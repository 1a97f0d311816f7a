package providers

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/testkit"
)

func class(err error) llm.Class {
	classed := new(llm.Error)
	errors.As(err, &classed)
	return classed.Class
}

func startAimock(t *testing.T) string {
	fixtures := filepath.Join(t.TempDir(), "fixtures.json")
	if err := os.WriteFile(fixtures, []byte(`{"fixtures":[
		{"match":{"userMessage":"talk"},"response":{"content":"Hello, 世界, in several pieces.","reasoning":"Let me think this over."}},
		{"match":{"userMessage":"work","hasToolResult":true},"response":{"content":"Finished."}},
		{"match":{"userMessage":"work"},"response":{"toolCalls":[{"name":"a","arguments":"{\"path\":\"notes/today.md\"}"},{"name":"b","arguments":"{}"}]}},
		{"match":{"userMessage":"break"},"response":{"content":"A long answer that is never going to reach its end, however long it goes on."},"latency":5,"truncateAfterChunks":5},
		{"match":{"userMessage":"limit"},"response":{"error":{"message":"Slow down"},"status":429,"retryAfter":7}}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	mock := exec.CommandContext(t.Context(), testkit.Program(t, "node"), testkit.Peer(t, "llmock"), "-p", "0", "-c", "5", "-f", fixtures)
	output, _ := mock.StdoutPipe()
	if err := mock.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = mock.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return url
		}
	}
	t.Fatal("aimock did not start")
	return ""
}

func TestRepliesFromAnIndependentServer(t *testing.T) {
	url := startAimock(t)
	eachAPI(t, func(t *testing.T, a api) {
		provider := a.at(t, url)
		streamed := map[chat.PartKind]string{}
		reply, err := provider.Stream(t.Context(), a.ask("talk"), func(d llm.Delta) { streamed[d.Kind] += d.Text })
		if want := "reasoning:Let me think this over. text:Hello, 世界, in several pieces."; err != nil || describe(reply) != want ||
			"reasoning:"+streamed[chat.ReasoningPart]+" text:"+streamed[chat.TextPart] != want || reply.Stop != chat.StopDone {
			t.Errorf("got %s, streamed %v, %v", describe(reply), streamed, err)
		}
		request := a.ask("work")
		if reply = send(t, provider, request); describe(reply) != `a({"path":"notes/today.md"}) b({})` {
			t.Errorf("got %s", describe(reply))
		}
		request.Messages = append(request.Messages, reply, resultsFor(reply, "ok"))
		if reply = send(t, provider, request); reply.Text() != "Finished." {
			t.Errorf("got %s", describe(reply))
		}
		if _, err = provider.Stream(t.Context(), a.ask("break"), nil); class(err) != llm.Transient {
			t.Errorf("a broken stream gives %v", err)
		}
		var limited *llm.Error
		if _, err = provider.Stream(t.Context(), a.ask("limit"), nil); !errors.As(err, &limited) || limited.Class != llm.Transient || limited.RetryAfter != 7*time.Second {
			t.Errorf("a rate limit gives %#v", err)
		}
	})
}

func TestSignedReasoningSurvivesARestart(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		provider, _ := a.strict(t, a.signed...)
		request := a.ask("go")
		reply := send(t, provider, request)
		if calls := reply.Calls(); describe(reply) != `reasoning:Think. text:Hello a({"x":1}) b({})` || calls[0].ID == calls[1].ID || calls[0].ID == "" {
			t.Fatalf("got %s", describe(reply))
		}
		if *reply.Usage != (chat.Usage{Input: 100, CacheRead: 60, Output: 20, Reasoning: 5}) {
			t.Errorf("usage %+v", *reply.Usage)
		}
		saved, _ := json.Marshal(reply)
		loaded := new(chat.Message)
		_ = json.Unmarshal(saved, loaded)
		request.Messages = append(request.Messages, loaded, resultsFor(loaded, "ok"))
		restarted, last := a.strict(t, a.signed...)
		send(t, restarted, request)
		for _, want := range append([]string{"SIGNATURE000", "Be brief."}, map[string][]string{
			Compatible: {`"reasoning_content":"Think."`},
			OpenAI:     {`"prompt_cache_key":"chat"`, `"phase":"commentary"`, `"store":false`},
			Anthropic:  {`"cache_control"`, `"thinking":"Think."`, `"adaptive"`},
		}[a.kind]...) {
			if !strings.Contains(last(), want) {
				t.Errorf("no %s in %s", want, last())
			}
		}
	})
}

// The history is another model's: unsigned, with odd and repeated call ids, bad arguments, blank text and images.
func TestAnotherModelsHistoryIsAccepted(t *testing.T) {
	image := chat.File{MIME: "image/png", Data: []byte("picture")}
	call := func(id, arguments string) chat.Part {
		return chat.Part{Kind: chat.CallPart, Call: &chat.Call{ID: id, Name: "a", Arguments: arguments}}
	}
	calls := &chat.Message{Role: chat.Assistant, Parts: []chat.Part{{Kind: chat.TextPart, Text: "\n"},
		call("functions.a:0", `{"path":"a"`), call("call_0", "[1]"), call(strings.Repeat("x", 90), "{}")}}
	history := []*chat.Message{
		{Role: chat.User, Parts: []chat.Part{{Kind: chat.TextPart}, {Kind: chat.ImagePart, File: &image}}}, chat.Text(chat.User, "and this"),
		calls, resultsFor(calls, ""), calls, resultsFor(calls, "a screenshot", image), chat.Text(chat.User, "go on"),
	}
	more := map[string][]string{Compatible: {"mistral-large-latest", "o3", "qwen3"}, OpenAI: {"gpt-4o"}, Anthropic: {"claude-haiku-4-5"}}
	eachAPI(t, func(t *testing.T, a api) {
		provider, last := a.strict(t, slices.Concat(a.hello, a.done)...)
		for _, model := range append(more[a.kind], a.model) {
			send(t, provider, &llm.Request{Model: model, Messages: history, MaxOutput: 5, CacheKey: "chat"})
			if got := strings.Count(last(), `cGljdHVyZQ=="`); got != 4 {
				t.Errorf("%s got %d images, want 4", model, got)
			}
		}
	})
}

func TestHowAStreamEnds(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		for name, c := range map[string]struct {
			ending []string
			stop   chat.Stop
			class  llm.Class
		}{
			"done": {a.done, chat.StopDone, ""}, "too long": {a.tooLong, chat.StopLength, ""}, "early": {nil, chat.StopFailed, llm.Transient},
			"half an event": {[]string{`{"type":"x","cand`}, chat.StopFailed, llm.Transient},
			"error":         {a.failure, chat.StopFailed, llm.Transient}, "filtered": {a.filtered, chat.StopFailed, llm.Invalid},
		} {
			provider, _ := a.strict(t, slices.Concat(a.hello, c.ending)...)
			reply, err := provider.Stream(t.Context(), a.ask("hi"), nil)
			if reply.Text() != "Hello" || reply.Stop != c.stop || class(err) != c.class || name == "error" && !strings.Contains(err.Error(), "(Overloaded)") {
				t.Errorf("%s: %+v, %v", name, reply, err)
			}
		}
	})
}

func TestStopEndsTheRequest(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		provider := a.serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			stream(w, a.hello...)
			<-r.Context().Done()
		})
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		if reply, err := provider.Stream(ctx, a.ask("hi"), func(llm.Delta) { stop() }); !errors.Is(err, context.Canceled) || reply.Text() != "Hello" {
			t.Errorf("%+v, %v", reply, err)
		}
	})
}

func TestRefusalsAreClassedAndNeverRetried(t *testing.T) {
	cases := []struct {
		status  int
		message string
		class   llm.Class
	}{
		{401, "Incorrect API key provided: " + key, llm.Auth}, {400, "API key not valid. Please pass a valid API key.", llm.Auth},
		{429, "insufficient_quota", llm.Auth}, {400, "Your credit balance is too low", llm.Auth},
		{429, "Rate limit reached: too many tokens a minute", llm.Transient}, {529, "Overloaded", llm.Transient}, {500, "", llm.Transient},
		{400, "This model's maximum context length is 8192 tokens", llm.Overflow}, {400, "prompt is too long: 210000 tokens > 200000 maximum", llm.Overflow},
		{400, "The input token count (9) exceeds the maximum number of tokens allowed (8)", llm.Overflow}, {413, "Too big", llm.Overflow},
		{400, "tools.1.custom.input_schema: JSON schema is invalid", llm.ToolSchema}, {400, "Invalid schema for function 'b': no", llm.ToolSchema},
		{400, "GenerateContentRequest.tools[0].function_declarations[1].parameters: missing field", llm.ToolSchema},
		{400, "image_url is only supported by certain models", llm.NoImages}, {404, "No endpoints found that support image input", llm.NoImages},
		{404, "model not found", llm.Invalid}, {400, "Something else", llm.Invalid},
	}
	eachAPI(t, func(t *testing.T, a api) {
		for _, c := range cases {
			var requests atomic.Int32
			provider := a.serve(t, func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.WriteHeader(c.status)
				fmt.Fprintf(w, `{"error":{"message":%q}}`, c.message)
			})
			_, err := provider.Stream(t.Context(), a.ask("hi"), nil)
			var got *llm.Error
			if !errors.As(err, &got) || got.Class != c.class || requests.Load() != 1 || strings.Contains(got.Message, key) ||
				!strings.HasPrefix(got.Message, "Acme ") || (got.Tool == "b") != (c.class == llm.ToolSchema) {
				t.Errorf("%v: %#v after %d requests", c, err, requests.Load())
			}
		}
	})
}

func TestWrongAddresses(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	eachAPI(t, func(t *testing.T, a api) {
		redirecting := a.serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
		page := a.serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") })
		closed := httptest.NewServer(nil)
		closed.Close()
		for provider, want := range map[llm.Provider]llm.Class{a.at(t, closed.URL): llm.Offline, redirecting: llm.Invalid, page: llm.Invalid} {
			if _, err := provider.Stream(t.Context(), a.ask("hi"), nil); class(err) != want {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

func TestModelsAreListedAcrossPages(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		provider := a.serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			pages := map[string][2]string{
				Anthropic: {`{"data":[{"id":"one","max_input_tokens":9}],"has_more":true,"last_id":"one"}`, `{"data":[{"id":"two"}],"has_more":false}`},
				Google: {`{"models":[{"name":"models/one","inputTokenLimit":9,"supportedGenerationMethods":["generateContent"]},{"name":"models/aqa"}],"nextPageToken":"one"}`,
					`{"models":[{"name":"models/two","supportedGenerationMethods":["generateContent"]}]}`},
			}[a.kind]
			if pages[0] == "" {
				pages[0] = `{"data":[{"id":"two"},{"id":"text-embedding-3-small"},{"id":"one","context_length":9}]}`
			}
			fmt.Fprint(w, pages[strings.Count(r.URL.RawQuery, "=one")])
		})
		if got, err := provider.Models(t.Context()); err != nil || !slices.Equal(got, []llm.Model{{ID: "one", ContextWindow: 9}, {ID: "two"}}) {
			t.Errorf("%v, %v", got, err)
		}
	})
}

func TestRealAndAwkwardSchemasAreAccepted(t *testing.T) {
	var tools []llm.Tool
	for _, peer := range [][]string{{"mcp-server-everything"}, {"mcp-server-filesystem", t.TempDir()}, {"playwright-mcp", "--headless", "--isolated"}} {
		command := exec.Command(testkit.Program(t, "node"), append([]string{testkit.Peer(t, peer[0])}, peer[1:]...)...)
		command.Dir = t.TempDir()
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: command},
			&mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		if err != nil {
			t.Fatal(err)
		}
		for tool, err := range session.Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			schema, _ := json.Marshal(tool.InputSchema)
			tools = append(tools, llm.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schema})
		}
		_ = session.Close()
	}
	awkward, err := os.ReadFile("../schema/testdata/awkward.jsonl")
	if err != nil || len(tools) < 40 {
		t.Fatal(err, len(tools))
	}
	for line := range strings.Lines(string(awkward)) {
		tools = append(tools, llm.Tool{Name: fmt.Sprint("awkward", len(tools)), InputSchema: json.RawMessage(line)})
	}
	eachAPI(t, func(t *testing.T, a api) {
		provider, _ := a.strict(t, slices.Concat(a.hello, a.done)...)
		for _, model := range []string{a.model, "gemini-3.5-flash"} {
			send(t, provider, &llm.Request{Model: model, Tools: tools, Messages: a.ask("hi").Messages})
		}
	})
}
