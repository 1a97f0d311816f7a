// Package openai speaks the Responses API through OpenAI's SDK.
//
// Nothing is stored at OpenAI: reasoning comes back encrypted and is sent again with the history.
// Only the SDK's responses package is linked.
package openai

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/compat"
	"tokeny/internal/llm/wire"
)

// Provider is one Responses endpoint.
type Provider struct {
	api *wire.API
	// noSummaries is set once OpenAI has said that this organisation may not see reasoning.
	noSummaries atomic.Bool
}

// New returns the provider for an endpoint.
func New(endpoint llm.Endpoint) *Provider { return &Provider{api: wire.NewAPI(endpoint)} }

// Stream implements llm.Provider.
func (p *Provider) Stream(ctx context.Context, request *llm.Request, onDelta func(llm.Delta)) (*chat.Message, error) {
	reader := &reader{api: p.api, Reply: wire.Reply{OnDelta: onDelta}, items: map[int64]*wire.Draft{}}
	return reader.Finish(p.api.Explain(ctx, request, p.exchange(ctx, request, reader)))
}

func (p *Provider) exchange(ctx context.Context, request *llm.Request, reader *reader) error {
	summaries := !p.noSummaries.Load()
	service := responses.NewResponseService(option.WithBaseURL(p.api.BaseURL), option.WithAPIKey(p.api.APIKey),
		option.WithHTTPClient(p.api.Client), option.WithMaxRetries(0))
	stream := service.NewStreaming(ctx, params(request, summaries))
	defer stream.Close()
	for stream.Next() {
		if err := reader.event(gjson.Parse(stream.Current().RawJSON())); err != nil || reader.Stop != "" {
			return err
		}
	}
	var sent *ssestream.StreamError
	var refusal *wire.Refusal
	switch err := stream.Err(); {
	case errors.As(err, &sent):
		return &wire.Refusal{Body: string(sent.Event.Data)}
	case errors.As(err, &refusal) && summaries && strings.Contains(refusal.Body, "reasoning.summary"):
		p.noSummaries.Store(true)
		return &llm.Error{Class: llm.Transient, Message: p.api.Name + " shows no reasoning to this account. Try again, and it will not be asked for."}
	case err != nil:
		return err
	}
	return wire.ErrUnfinished
}

// Models implements llm.Provider. The list is the same as for Chat Completions.
func (p *Provider) Models(ctx context.Context) ([]llm.Model, error) {
	return compat.New(p.api.Endpoint).Models(ctx)
}
