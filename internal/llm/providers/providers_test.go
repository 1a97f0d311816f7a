package providers

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"tokeny/internal/llm"
)

func TestNew(t *testing.T) {
	for _, c := range []struct {
		endpoint llm.Endpoint
		want     string // in the error
	}{
		{llm.Endpoint{Name: "work", Type: Anthropic}, ""}, {llm.Endpoint{Name: "ollama"}, ""}, {llm.Endpoint{Name: "deepseek", Type: Compatible, APIKey: "k\n"}, ""},
		{llm.Endpoint{Name: "x", Type: "azure"}, "unknown type"}, {llm.Endpoint{Name: "x", Type: Compatible}, "baseUrl"},
		{llm.Endpoint{Name: "x", BaseURL: "localhost:11434"}, "baseUrl"}, {llm.Endpoint{Type: OpenAI, APIKey: "a\nb"}, "line break"},
	} {
		if _, err := New(c.endpoint); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: %v", c.endpoint, err)
		}
	}
}

func TestDetect(t *testing.T) {
	answers := map[string]string{"ollama": `{"data":[{"id":"qwen3"}]}`, "lmstudio": `{"status":"some other program"}`, "llamacpp": "<html>"}
	presets := Presets()
	for i, preset := range presets {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if !preset.Local {
				t.Errorf("%s was contacted", preset.Name)
			}
			fmt.Fprint(w, answers[preset.Name])
		}))
		defer server.Close()
		presets[i].BaseURL = server.URL
	}
	var got []string
	for _, found := range Detect(t.Context(), presets, func(name string) string { return map[string]string{"GOOGLE_API_KEY": "k", "OPENAI_API_KEY": " "}[name] }) {
		got = append(got, fmt.Sprint(found.Name, " ", found.KeyVariable, found.Models))
	}
	if !slices.Equal(got, []string{"google GOOGLE_API_KEY[]", "ollama [{qwen3 0}]"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnAccountWithoutSummariesGoesOn(t *testing.T) {
	a := apis[1]
	provider := a.serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"summary"`) {
			http.Error(w, `{"error":{"message":"Your organization must be verified","param":"reasoning.summary"}}`, http.StatusBadRequest)
			return
		}
		stream(w, a.done...)
	})
	if _, err := provider.Stream(t.Context(), a.ask("hi"), nil); class(err) != llm.Transient {
		t.Errorf("got %v", err)
	}
	send(t, provider, a.ask("hi"))
}
