// Package anthropic speaks the Messages API through Anthropic's SDK.
//
// It builds only the services that it uses, so the SDK reads no environment and little of it is linked.
package anthropic

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

// Provider is one Messages endpoint.
type Provider struct {
	api     *wire.API
	options []option.RequestOption
	// noReplay is set once earlier thinking has been refused, as it is after a change of account, or by a
	// gateway that does not pass the beta on.
	noReplay atomic.Bool
}

// New returns the provider for an endpoint, whose base URL may end in /v1 or not.
func New(endpoint llm.Endpoint) *Provider {
	api := wire.NewAPI(endpoint)
	options := []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(api.BaseURL, "/v1")), option.WithHTTPClient(api.Client), option.WithMaxRetries(0),
	}
	if api.APIKey != "" {
		options = append(options, option.WithAPIKey(api.APIKey))
	}
	return &Provider{api: api, options: options}
}

// Stream implements llm.Provider.
func (p *Provider) Stream(ctx context.Context, request *llm.Request, onDelta func(llm.Delta)) (*chat.Message, error) {
	reader := &reader{api: p.api, Reply: wire.Reply{OnDelta: onDelta}, blocks: map[int64]*block{}}
	return reader.Finish(p.api.Explain(ctx, request, p.exchange(ctx, request, reader)))
}

func (p *Provider) exchange(ctx context.Context, request *llm.Request, reader *reader) error {
	service := sdk.MessageService{Options: p.options}
	replay := !p.noReplay.Load()
	var betas []option.RequestOption
	if replay && bindsThinking(request.Model) {
		betas = append(betas, option.WithHeaderAdd("anthropic-beta", sdk.AnthropicBetaThinkingBindingControls2026_08_01))
	}
	stream := service.NewStreaming(ctx, params(request, replay), betas...)
	defer stream.Close()
	for stream.Next() {
		if done, err := reader.event(stream.Current()); done || err != nil {
			return err
		}
	}
	var sent *sdk.Error
	switch err := stream.Err(); {
	case errors.As(err, &sent):
		return &wire.Refusal{Body: sent.RawJSON()}
	case replay && refusesReplay(err):
		p.noReplay.Store(true)
		return &llm.Error{Class: llm.Transient, Message: p.api.Name + " did not take back its earlier reasoning. Try again, and it will be left out."}
	case err != nil:
		return err
	}
	return wire.ErrUnfinished
}

func refusesReplay(err error) bool {
	refusal, ok := errors.AsType[*wire.Refusal](err)
	return ok && refusal.Status == http.StatusBadRequest &&
		slices.ContainsFunc([]string{"thinking` block", "block_binding", "thinking-binding"}, func(words string) bool { return strings.Contains(refusal.Body, words) })
}

// Models implements llm.Provider.
func (p *Provider) Models(ctx context.Context) ([]llm.Model, error) {
	service := sdk.ModelService{Options: p.options}
	pages := service.ListAutoPaging(ctx, sdk.ModelListParams{Limit: sdk.Int(1000)})
	var models []llm.Model
	for pages.Next() {
		model := pages.Current()
		models = append(models, llm.Model{ID: model.ID, ContextWindow: int(model.MaxInputTokens)})
	}
	return models, p.api.Explain(ctx, nil, pages.Err())
}

// CountTokens returns Anthropic's count for text as one user message.
func (p *Provider) CountTokens(ctx context.Context, model, text string) (int, error) {
	service := sdk.MessageService{Options: p.options}
	count, err := service.CountTokens(ctx, sdk.MessageCountTokensParams{
		Model: model, Messages: []sdk.MessageParam{sdk.NewUserMessage(sdk.NewTextBlock(text))},
	})
	if err != nil {
		return 0, p.api.Explain(ctx, nil, err)
	}
	return int(count.InputTokens), nil
}
