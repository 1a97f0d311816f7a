package tokenometer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/providers"
	"tokeny/internal/models"
	"tokeny/internal/tokens"
)

type timing struct {
	TTFTMs       float64 `json:"ttftMs"`
	TotalMs      float64 `json:"totalMs"`
	TokensPerSec float64 `json:"tokensPerSec"`
}

type trial struct {
	timing
	OutputTokens int `json:"outputTokens"`
}

type streamer interface {
	Stream(context.Context, *llm.Request, func(llm.Delta)) (*chat.Message, error)
}

// latencyPlan is what a run will do, and the most that it can cost.
type latencyPlan struct {
	info              models.Info
	trials, maxTokens int
	most              *float64 // nil when the price is unknown
}

func (m meter) planLatency(args arguments) (latencyPlan, error) {
	// The margins cover the chat's framing, and a tokenizer that counts more than its stand-in.
	const framing, margin, triesEach = 16, 1.25, 2
	info, err := m.model(args["model"].Str)
	plan := latencyPlan{info: info, trials: cmp.Or(int(args["trials"].Num), 3), maxTokens: cmp.Or(int(args["maxTokens"].Num), 200)}
	if err != nil {
		return plan, err
	}
	counter := tokens.For(args["model"].Str)
	input := counter.Count(args["prompt"].Str) + framing
	if counter.Approximate {
		input = int(float64(input) * margin)
	}
	if plan.most = cost(info, input, plan.maxTokens); plan.most != nil {
		*plan.most *= float64(plan.trials * triesEach)
	}
	return plan, nil
}

func (m meter) latencyNote(args arguments) string {
	plan, _ := m.planLatency(args)
	note := fmt.Sprintf("Sends the prompt to %s %d times, for up to %d tokens each", args["model"].Str, plan.trials, plan.maxTokens)
	if plan.most == nil {
		return note + "; its price is unknown."
	}
	return note + ": at most " + dollars(*plan.most) + ", retries included."
}

// dollars rounds up, so that a ceiling stays one.
func dollars(amount float64) string { return fmt.Sprintf("$%.4f", math.Ceil(amount*1e4)/1e4) }

func (m meter) measureLatency(ctx context.Context, args arguments) (any, error) {
	const defaultCap = 5
	plan, err := m.planLatency(args)
	if err != nil {
		return nil, err
	}
	request := &llm.Request{Model: sentID(args["model"].Str), MaxOutput: plan.maxTokens, Messages: []*chat.Message{chat.Text(chat.User, args["prompt"].Str)}}
	provider, err := m.streamer(plan.info.Provider, request.Model)
	if err != nil {
		return nil, err
	}
	if plan.most == nil && args["maxCostUsd"].Exists() {
		return nil, userError("The price of %s is unknown, so maxCostUsd cannot be kept. Set the price in Tokeny, or leave the limit out.", request.Model)
	}
	if limit := cmp.Or(args["maxCostUsd"].Num, defaultCap); plan.most != nil && *plan.most > limit {
		return nil, userError("This run could cost %s, over the limit of $%g. Use fewer trials or tokens, or raise maxCostUsd.", dollars(*plan.most), limit)
	}
	trials := make([]trial, plan.trials)
	for i := range trials {
		if trials[i], err = attempt(ctx, func(ctx context.Context) (trial, error) { return runTrial(ctx, provider, request) }); err != nil {
			return nil, err
		}
	}
	return struct {
		Trials []trial `json:"trials"`
		P50    timing  `json:"p50"`
		P95    timing  `json:"p95"`
		Mean   timing  `json:"mean"`
	}{trials, summarise(trials, percentile(0.5)), summarise(trials, percentile(0.95)), summarise(trials, mean)}, nil
}

func (m meter) streamer(vendor, model string) (streamer, error) {
	endpoint, err := m.endpoint(vendor)
	switch {
	case err != nil:
		return nil, err
	case vendor == "cohere":
		return newCohere(endpoint), nil
	case vendor == "openai" && !strings.Contains(model, "codex") && !strings.Contains(model, "-pro") && !strings.Contains(model, "deep-research"):
		endpoint.Type = providers.Compatible // only those three kinds need the Responses API
	}
	return providers.New(endpoint)
}

func runTrial(ctx context.Context, provider streamer, request *llm.Request) (trial, error) {
	var result trial
	start := time.Now()
	elapsed := func() float64 { return float64(time.Since(start)) / float64(time.Millisecond) }
	reply, err := provider.Stream(ctx, request, func(delta llm.Delta) {
		if delta.Kind == chat.TextPart && result.TTFTMs == 0 {
			result.TTFTMs = elapsed()
		}
	})
	if err != nil {
		return result, err
	}
	result.TotalMs = elapsed()
	result.TTFTMs = cmp.Or(result.TTFTMs, result.TotalMs)
	if reply.Usage != nil {
		// Reasoning comes before the first text, so it is no part of the speed after it.
		result.OutputTokens = max(reply.Usage.Output-reply.Usage.Reasoning, 0)
	} else {
		result.OutputTokens = tokens.For(request.Model).Count(reply.Text())
	}
	result.TokensPerSec = float64(result.OutputTokens) * 1000 / max(result.TotalMs-result.TTFTMs, 1)
	return result, nil
}

func summarise(trials []trial, statistic func([]float64) float64) timing {
	var first, total, speed []float64
	for _, trial := range trials {
		first, total, speed = append(first, trial.TTFTMs), append(total, trial.TotalMs), append(speed, trial.TokensPerSec)
	}
	return timing{statistic(first), statistic(total), statistic(speed)}
}

func percentile(p float64) func([]float64) float64 {
	return func(values []float64) float64 {
		slices.Sort(values)
		below, fraction := math.Modf(p * float64(len(values)-1))
		low, high := values[int(below)], values[min(int(below)+1, len(values)-1)]
		return low + (high-low)*fraction
	}
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
