// Package google speaks the Gemini API through Google's SDK. Gemini caches a repeated prompt unasked.
package google

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/genai"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

// Provider is one Gemini endpoint.
type Provider struct{ api *wire.API }

// New returns the provider for an endpoint, whose base URL may end in its version or not.
func New(endpoint llm.Endpoint) *Provider { return &Provider{wire.NewAPI(endpoint)} }

func (p *Provider) service(ctx context.Context) (*genai.Models, error) {
	// The SDK's default, v1, lacks the preview models and the "-latest" aliases.
	options := genai.HTTPOptions{BaseURL: p.api.BaseURL, APIVersion: "v1beta"}
	for _, version := range [...]string{"v1", "v1beta", "v1alpha"} {
		if base, ok := strings.CutSuffix(p.api.BaseURL, "/"+version); ok {
			options = genai.HTTPOptions{BaseURL: base, APIVersion: version}
		}
	}
	// Without a key the SDK would take one from the environment, and send it to whatever this address is.
	key := cmp.Or(p.api.APIKey, "none")
	client, err := genai.NewClient(ctx, &genai.ClientConfig{APIKey: key, Backend: genai.BackendGeminiAPI, HTTPClient: p.api.Client, HTTPOptions: options})
	if err != nil {
		return nil, err
	}
	return client.Models, nil
}

// Stream implements llm.Provider.
func (p *Provider) Stream(ctx context.Context, request *llm.Request, onDelta func(llm.Delta)) (*chat.Message, error) {
	reader := &reader{api: p.api, Reply: wire.Reply{OnDelta: onDelta}}
	return reader.Finish(p.api.Explain(ctx, request, p.exchange(ctx, request, reader)))
}

func (p *Provider) exchange(ctx context.Context, request *llm.Request, reader *reader) error {
	service, err := p.service(ctx)
	if err != nil {
		return err
	}
	for response, err := range service.GenerateContentStream(ctx, request.Model, history(request), settings(request)) {
		if sent := (genai.APIError{}); errors.As(err, &sent) {
			return &wire.Refusal{Body: string(wire.Marshal(map[string]any{"error": sent}))}
		}
		if err == nil {
			err = reader.response(response)
		}
		if err != nil {
			return err
		}
	}
	if reader.Stop == "" {
		return wire.ErrUnfinished
	}
	return nil
}

// Models implements llm.Provider.
func (p *Provider) Models(ctx context.Context) ([]llm.Model, error) {
	service, err := p.service(ctx)
	if err != nil {
		return nil, p.api.Explain(ctx, nil, err)
	}
	var models []llm.Model
	for model, err := range service.All(ctx) {
		if err != nil {
			return nil, p.api.Explain(ctx, nil, err)
		}
		if slices.Contains(model.SupportedActions, "generateContent") && wire.ForChat(model.Name) {
			models = append(models, llm.Model{ID: strings.TrimPrefix(model.Name, "models/"), ContextWindow: int(model.InputTokenLimit)})
		}
	}
	return models, nil
}

// CountTokens returns Google's count for text as one user message.
func (p *Provider) CountTokens(ctx context.Context, model, text string) (int, error) {
	service, err := p.service(ctx)
	if err != nil {
		return 0, p.api.Explain(ctx, nil, err)
	}
	count, err := service.CountTokens(ctx, model, genai.Text(text), nil)
	if err != nil {
		return 0, p.api.Explain(ctx, nil, err)
	}
	return int(count.TotalTokens), nil
}
