package tokenometer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"tokeny/internal/llm"
	"tokeny/internal/llm/anthropic"
	"tokeny/internal/llm/google"
	"tokeny/internal/tokens"
)

const (
	countsAtOnce = 4
	requestLimit = 2 * time.Minute
	retryPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
)

type empiricalCount struct {
	Approximate bool     `json:"approximate"`
	Format      string   `json:"format"`
	InputCost   *float64 `json:"inputCost"`
	InputTokens int      `json:"inputTokens"`
	Model       string   `json:"model"`
	Provider    string   `json:"provider"`
	Tokenizer   string   `json:"tokenizer"`
}

type remoteCounter interface {
	CountTokens(ctx context.Context, model, text string) (int, error)
}

// prepareCount does a count's local work, and returns the rest, which is safe to run beside others.
func (m meter) prepareCount(text *document, model, format string) (func(context.Context) (empiricalCount, error), error) {
	info, err := m.model(model)
	if err != nil {
		return nil, err
	}
	result := empiricalCount{Format: format, Model: model, Provider: info.Provider, Tokenizer: "provider"}
	switch info.Provider {
	case "mistral":
		return nil, errors.New("Mistral has no endpoint that counts tokens. Use estimate_cost.")
	case "openai":
		counter := tokens.For(model)
		result.InputTokens, err = text.count(format, counter)
		result.Tokenizer, result.Approximate, result.InputCost = counter.Name, counter.Approximate, cost(info, result.InputTokens, 0)
		return func(context.Context) (empiricalCount, error) { return result, nil }, err
	}
	endpoint, err := m.endpoint(info.Provider)
	if err != nil {
		return nil, err
	}
	var counter remoteCounter
	switch info.Provider {
	case "anthropic":
		counter = anthropic.New(endpoint)
	case "google":
		counter = google.New(endpoint)
	default:
		counter = newCohere(endpoint)
	}
	converted, err := text.as(format)
	return func(ctx context.Context) (empiricalCount, error) {
		n, err := attempt(ctx, func(ctx context.Context) (int, error) { return counter.CountTokens(ctx, sentID(model), converted) })
		if err == nil && n == 0 && converted != "" {
			err = providerError(fmt.Errorf("%s answered without a count. Check its base URL in Settings > Models.", endpoint.Name))
		}
		result.InputTokens, result.InputCost = n, cost(info, n, 0)
		return result, err
	}, err
}

// attempt calls a provider within a time limit, and once more if the failure may pass.
func attempt[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	for tries := 1; ; tries++ {
		limited, cancel := context.WithTimeout(ctx, requestLimit)
		result, err := call(limited)
		cancel()
		var classed *llm.Error
		switch {
		case err == nil:
			return result, nil
		case errors.Is(err, context.DeadlineExceeded):
			return result, providerError(errors.New("The provider did not finish within two minutes. Try again later."))
		case tries > 1 || !errors.As(err, &classed) || classed.Class != llm.Transient || classed.RetryAfter > longestPause:
			return result, providerError(err)
		}
		select {
		case <-time.After(max(classed.RetryAfter, retryPause)):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

func (m meter) countEmpirical(ctx context.Context, args arguments) (any, error) {
	count, err := m.prepareCount(newDocument(args["text"].Str), args["model"].Str, args.format())
	if err != nil {
		return nil, err
	}
	return count(ctx)
}

func (m meter) countEmpiricalMatrix(ctx context.Context, args arguments) (any, error) {
	text, ids, formats := newDocument(args["text"].Str), args["models"].Array(), args.formats()
	results := make([]any, len(ids)*len(formats))
	var group errgroup.Group
	group.SetLimit(countsAtOnce)
	for i := range results {
		model, format := ids[i/len(formats)].Str, formats[i%len(formats)]
		count, err := m.prepareCount(text, model, format)
		group.Go(func() error {
			if err == nil {
				results[i], err = count(ctx)
			}
			if err != nil {
				results[i] = failedCell(model, format, err)
			}
			return nil
		})
	}
	return map[string]any{"results": results}, group.Wait()
}

func failedCell(model, format string, err error) map[string]any {
	code := "provider_error"
	if known := new(failure); errors.As(err, &known) && known.Code == "key_missing" {
		code = known.Code
	}
	return map[string]any{"isError": true, "model": model, "format": format, "code": code, "message": err.Error()}
}
