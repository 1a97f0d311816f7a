package models

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/config"
)

// The ids that callers of the npm Tokenometer may send.
const originalIDs = `claude-3-haiku-20240307 claude-3-sonnet-20240229 claude-3-opus-20240229 claude-3-5-haiku-20241022 claude-3-5-sonnet-20240620
claude-3-5-sonnet-20241022 claude-3-7-sonnet-20250219 claude-sonnet-4-20250514 claude-opus-4-20250514 claude-opus-4-1-20250805
gemini-1.5-flash gemini-1.5-flash-8b gemini-1.5-pro gemini-2.0-flash gemini-2.0-flash-lite gemini-2.5-flash gemini-2.5-pro
codestral-latest devstral-medium-2507 devstral-small-2505 devstral-small-2507 magistral-medium-latest magistral-small ministral-3b-latest
ministral-8b-latest mistral-large-latest mistral-medium-2505 mistral-medium-2508 mistral-medium-latest mistral-nemo mistral-small-latest
open-mistral-7b open-mixtral-8x7b open-mixtral-8x22b pixtral-12b pixtral-large-latest codex-mini-latest gpt-3.5-turbo gpt-4 gpt-4-turbo
gpt-4.1 gpt-4.1-mini gpt-4.1-nano gpt-4o gpt-4o-mini gpt-5 gpt-5-chat-latest gpt-5-mini gpt-5-nano o1 o1-mini o1-pro o3 o3-deep-research
o3-mini o3-pro o4-mini o4-mini-deep-research claude-haiku-4-5 claude-sonnet-4-6 claude-opus-4-7 command-r command-r-plus`

func TestOriginalIDsAreListedAndPriced(t *testing.T) {
	list := List()
	for _, id := range strings.Fields(originalIDs) {
		info, ok := Lookup("", id)
		_, priced := info.Cost(chat.Usage{Input: 1, Output: 1})
		if !ok || !priced || info.ContextWindow == 0 || !slices.ContainsFunc(list, func(i Info) bool { return i.ID == id }) {
			t.Errorf("%s: %+v", id, info)
		}
	}
}

func TestEveryLineIsFoundAndSane(t *testing.T) {
	if _, err := time.Parse(time.DateOnly, Version()); err != nil {
		t.Error(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(registry), "\n")[1:] {
		want, ok := decode(line)
		got, _ := Lookup(want.Provider, want.ID)
		if !ok || got.ID != want.ID || got.Provider != want.Provider || want.Prices.Input != nil && *want.Prices.Input <= 0 {
			t.Errorf("%s gives %+v", line, got)
		}
	}
}

func TestLookup(t *testing.T) {
	for _, c := range [][3]string{
		{"work", "gpt-4o", "openai gpt-4o"}, {"", "openai/gpt-4o", "openai gpt-4o"}, {"openrouter", "openai/gpt-4o", "openrouter openai/gpt-4o"},
		{"google", "models/gemini-2.5-pro", "google gemini-2.5-pro"}, {"openai", "gpt-6-sol-2031-01-01", "openai gpt-6-sol"},
		{"cohere", "command-a-03-2031", "cohere command-a"}, {"ollama", "gpt-4o", ""}, {"", "GPT-4O", ""}, {"", "", ""}, {"", `gpt-4o","provider":"openai`, ""},
	} {
		info, ok := Lookup(c[0], c[1])
		if ok != (c[2] != "") || ok && info.Provider+" "+info.ID != c[2] {
			t.Errorf("%q gives %+v", c, info)
		}
	}
}

func TestCost(t *testing.T) {
	sonnet, _ := Lookup("anthropic", "claude-sonnet-4-5")
	own := sonnet.With(config.Model{InputPrice: new(1.0), ContextWindow: 8000})
	for name, c := range map[string]struct {
		info  Info
		usage chat.Usage
		want  float64 // negative for unknown
	}{
		"cache rates":      {sonnet, chat.Usage{Input: 10_000, CacheRead: 6000, CacheWrite: 3000, Output: 100}, 0.003 + 0.0018 + 0.01125 + 0.0015},
		"at the tier":      {sonnet, chat.Usage{Input: 200_000}, 0.6},
		"over the tier":    {sonnet, chat.Usage{Input: 250_000, Output: 1000}, 1.5 + 0.0225},
		"override":         {own, chat.Usage{Input: 250_000, CacheRead: 50_000, Output: 1000}, 0.25 + 0.0225},
		"unknown":          {Info{}, chat.Usage{Input: 5}, -1},
		"unknown output":   {Info{}.With(config.Model{InputPrice: new(1.0)}), chat.Usage{Input: 5, Output: 5}, -1},
		"declared as free": {Info{}.With(config.Model{InputPrice: new(0.0), OutputPrice: new(0.0)}), chat.Usage{Input: 5, Output: 5}, 0},
	} {
		if got, known := c.info.Cost(c.usage); known != (c.want >= 0) || known && math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: got %v, %v; want %v", name, got, known, c.want)
		}
	}
	if own.ContextWindow != 8000 || own.MaxOutput != sonnet.MaxOutput {
		t.Errorf("limits: %+v", own)
	}
}

func TestNearest(t *testing.T) {
	for typed, want := range map[string]string{"gpt4o": "gpt-4o", "GPT-4O": "gpt-4o", "claude-sonet-4-6": "claude-sonnet-4-6", "opus": "claude-opus"} {
		if got := Nearest(typed); !strings.HasPrefix(got[0], want) {
			t.Errorf("%s: %v", typed, got)
		}
	}
}

func BenchmarkLookupMiss(b *testing.B) {
	for b.Loop() {
		Lookup("local", "my-model")
	}
}
