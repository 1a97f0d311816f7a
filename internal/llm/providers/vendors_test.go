package providers

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
)

func apiOf(kind string) api {
	return apis[slices.IndexFunc(apis, func(a api) bool { return a.kind == kind })]
}

func classOf(t *testing.T, provider llm.Provider, request *llm.Request) llm.Class {
	_, err := provider.Stream(t.Context(), request, func(llm.Delta) {})
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Class
	}
	return ""
}

func TestClaudeGoesOnAfterItsHistoryChanged(t *testing.T) {
	a := apiOf(Anthropic)
	for _, c := range []struct {
		model      string
		limit      int
		passesBeta bool
		first      llm.Class
	}{{"claude-sonnet-5-5", 0, true, ""}, {"claude-fable-5-1", 512, true, ""}, {"claude-opus-5-5", 0, false, llm.Transient}, {"an-alias", 0, true, llm.Transient}} {
		provider := a.serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			drops := c.passesBeta && r.Header.Get("Anthropic-Beta") == "thinking-binding-controls-2026-08-01" &&
				gjson.GetBytes(body, "thinking.block_binding.prefix_mismatch_behavior").Str == "drop_block"
			if strings.Contains(string(body), "SIGNATURE000") && !drops {
				http.Error(w, "{\"error\":{\"message\":\"messages.1.content.0: Invalid `signature` in `thinking` block.\"}}", http.StatusBadRequest)
				return
			}
			stream(w, a.signed...)
		})
		request := a.ask("hi")
		request.Model, request.MaxOutput = c.model, c.limit
		reply := send(t, provider, request)
		request.Messages = []*chat.Message{chat.Text(chat.User, "a summary"), reply, resultsFor(reply, "ok")}
		if first, second := classOf(t, provider, request), classOf(t, provider, request); first != c.first || second != "" {
			t.Errorf("%s: got %q, then %q", c.model, first, second)
		}
	}
}

func TestClaudesOutputLimit(t *testing.T) {
	a := apiOf(Anthropic)
	provider, last := a.strict(t, a.signed...)
	for _, c := range []struct {
		model       string
		asked, want int
	}{{"claude-sonnet-9", 0, 32000}, {"claude-sonnet-9", 500_000, 32000}, {"other", 0, 8192}, {"other", 16000, 16000}} {
		request := a.ask("hi")
		request.Model, request.MaxOutput = c.model, c.asked
		send(t, provider, request)
		if got := int(gjson.Get(last(), "max_tokens").Int()); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestOllamaCannotCutAChatUnseen(t *testing.T) {
	a := apiOf(Compatible)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/ps":
			fmt.Fprint(w, `{"models":[{"name":"qwen3:latest","context_length":4096}]}`)
		case "/v1/models":
			fmt.Fprint(w, `{"data":[{"id":"qwen3:latest"},{"id":"resting:8b"}]}`)
		default:
			stream(w, a.signed...)
		}
	}))
	defer server.Close()
	provider, _ := New(llm.Endpoint{Name: "ollama", BaseURL: server.URL + "/v1"})
	if models, err := provider.Models(t.Context()); err != nil || fmt.Sprint(models) != "[{qwen3:latest 4096} {resting:8b 0}]" {
		t.Errorf("got %v, %v", models, err)
	}
	for words, want := range map[int]llm.Class{10: "", 3000: "", 5000: llm.Overflow} {
		request := a.ask(strings.Repeat("word ", words))
		if request.Model = "qwen3"; classOf(t, provider, request) != want {
			t.Errorf("%d words: want %q", words, want)
		}
	}
}
