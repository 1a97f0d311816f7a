package tokenometer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/providers"
	"tokeny/internal/llm/wire"
)

func isVendor(provider string) bool {
	return provider == "openai" || provider == "mistral" || countsRemotely(provider)
}

func countsRemotely(provider string) bool {
	return provider == "anthropic" || provider == "google" || provider == "cohere"
}

// endpoint takes a vendor's key and address from Tokeny's settings, or else from the environment.
func (m meter) endpoint(vendor string) (llm.Endpoint, error) {
	if !isVendor(vendor) {
		return llm.Endpoint{}, &failure{Code: "unsupported_provider", Message: "Only models of anthropic, cohere, google, mistral and openai can be called."}
	}
	preset, _ := providers.Find(vendor)
	var key, baseURL string
	if m.Provider != nil {
		key, baseURL = m.Provider(vendor)
	}
	if vendor == "google" {
		preset.KeyVariable = "GOOGLE_API_KEY" // callers expect this one to be named, and to come first
		key = cmp.Or(key, strings.TrimSpace(m.Getenv(preset.KeyVariable)), strings.TrimSpace(m.Getenv("GEMINI_API_KEY")))
	}
	if key == "" {
		key, _ = preset.Key(m.Getenv)
	}
	if key == "" {
		return llm.Endpoint{}, &failure{Code: "key_missing", Required: preset.KeyVariable, Docs: preset.KeysURL,
			Message: fmt.Sprintf("%s needs an API key. Set %s, or add the provider in Settings > Models.", preset.Label, preset.KeyVariable)}
	}
	return llm.Endpoint{Name: preset.Label, Type: preset.Type, BaseURL: cmp.Or(baseURL, preset.BaseURL), APIKey: key}, nil
}

// cohere is Cohere's own API, which counts tokens where its compatible one does not.
type cohere struct{ api *wire.API }

func newCohere(endpoint llm.Endpoint) cohere {
	base := strings.TrimRight(endpoint.BaseURL, "/")
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(base, "/v2"), "/v1"), "/compatibility")
	return cohere{wire.NewAPI(endpoint)}
}

func (c cohere) CountTokens(ctx context.Context, model, text string) (total int, err error) {
	for text != "" {
		piece := coherePiece(text)
		reply, err := c.api.JSON(ctx, "/v1/tokenize", wire.Marshal(map[string]string{"model": model, "text": piece}))
		if err != nil {
			return 0, err
		}
		total, text = total+int(reply.Get("tokens.#").Int()), text[len(piece):]
	}
	return total, nil
}

// coherePiece returns as much as Cohere takes at once, ending where a word does if it can.
func coherePiece(text string) string {
	const mostCharacters = 65536
	length := 0
	for at, r := range text {
		if length += utf16Length(string(r)); length > mostCharacters {
			if space := strings.LastIndexAny(text[:at], " \n"); space > at/2 {
				at = space
			}
			return text[:at]
		}
	}
	return text
}

// Stream sends the request's one message, and reads a reply of one JSON object a line.
func (c cohere) Stream(ctx context.Context, request *llm.Request, onDelta func(llm.Delta)) (*chat.Message, error) {
	body := wire.Marshal(map[string]any{"model": request.Model, "message": request.Messages[0].Text(), "stream": true, "max_tokens": request.MaxOutput})
	post, err := c.api.NewRequest(ctx, http.MethodPost, "/v1/chat", bytes.NewReader(body))
	if err != nil {
		return nil, c.api.Explain(ctx, request, err)
	}
	response, err := c.api.Client.Do(post)
	if err != nil {
		return nil, c.api.Explain(ctx, request, err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, wire.MaxEvent)
	for lines.Scan() {
		switch event := gjson.ParseBytes(lines.Bytes()); event.Get("event_type").Str {
		case "text-generation":
			onDelta(llm.Delta{Kind: chat.TextPart, Text: event.Get("text").Str})
		case "stream-end":
			if reason := event.Get("finish_reason").Str; strings.HasPrefix(reason, "ERROR") {
				return nil, c.api.Explain(ctx, request, &wire.Refusal{Body: reason})
			}
			return &chat.Message{Usage: &chat.Usage{Output: int(event.Get("response.meta.tokens.output_tokens").Int())}}, nil
		}
	}
	return nil, c.api.Explain(ctx, request, wire.ErrUnfinished)
}
