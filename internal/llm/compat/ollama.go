package compat

import (
	"context"
	"fmt"
	"strings"
	"time"

	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

// Ollama gives a model a window that depends on the machine's memory, often 4,096 tokens, and drops the
// start of a longer chat without a word. Its own API tells the window, but only of a model that is loaded.

const (
	smallestOllamaWindow = 2048
	ollamaPatience       = 500 * time.Millisecond
)

func (p *Provider) isOllama() bool {
	return strings.Contains(strings.ToLower(p.api.Name), "ollama") || strings.HasSuffix(p.api.BaseURL, ":11434/v1")
}

func untagged(model string) string { return strings.TrimSuffix(strings.ToLower(model), ":latest") }

// loadedWindows returns nothing for another server, or for an Ollama that is too old to say.
func (p *Provider) loadedWindows(ctx context.Context) map[string]int {
	if !p.isOllama() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, ollamaPatience)
	defer cancel()
	native := p.api.Endpoint
	native.BaseURL = strings.TrimSuffix(native.BaseURL, "/v1")
	running, _ := wire.NewAPI(native).JSON(ctx, "/api/ps", nil)
	windows := map[string]int{}
	for _, model := range running.Get("models").Array() {
		windows[untagged(model.Get("name").Str)] = int(model.Get("context_length").Int())
	}
	return windows
}

// checkWindow refuses a reply to a prompt that was cut. It is called once the reply has begun, when the
// model is sure to be loaded.
func (p *Provider) checkWindow(ctx context.Context, request *llm.Request) error {
	if !p.isOllama() {
		return nil
	}
	size := request.Tokens()
	if size <= smallestOllamaWindow {
		return nil
	}
	if window := p.loadedWindows(ctx)[untagged(request.Model)]; window > 0 && size > window {
		return &llm.Error{Class: llm.Overflow, Message: fmt.Sprintf("%s runs %s with a window of %d tokens, and this chat needs about %d. "+
			"Raise the context length in Ollama's settings, or with OLLAMA_CONTEXT_LENGTH.", p.api.Name, request.Model, window, size)}
	}
	return nil
}
