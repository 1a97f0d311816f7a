package tokenometer

import (
	"context"
	"fmt"

	"tokeny/internal/models"
	"tokeny/internal/tokens"
)

// cell is an offline count.
type cell struct {
	Model       string   `json:"model"`
	Format      string   `json:"format"`
	Tokens      int      `json:"tokens"`
	InputCost   *float64 `json:"inputCost"`
	Approximate bool     `json:"approximate"`
	Tokenizer   string   `json:"tokenizer"`

	info models.Info
}

func (m meter) estimate(text *document, model, format string) (cell, error) {
	info, err := m.model(model)
	if err != nil {
		return cell{}, err
	}
	counter := tokens.For(model)
	n, err := text.count(format, counter)
	return cell{model, format, n, cost(info, n, 0), counter.Approximate, counter.Name, info}, err
}

func (m meter) estimateCost(_ context.Context, args arguments) (any, error) {
	counted, err := m.estimate(newDocument(args["text"].Str), args["model"].Str, args.format())
	if err != nil {
		return nil, err
	}
	output := int(args["outputTokens"].Num)
	result := struct {
		cell
		OutputCost any      `json:"outputCost,omitempty"` // absent unless asked for; null if unknown
		TotalCost  *float64 `json:"totalCost"`
	}{cell: counted, TotalCost: cost(counted.info, counted.Tokens, output)}
	if args["outputTokens"].Exists() {
		atThisLength := models.Info{Prices: counted.info.PricesAt(counted.Tokens)}
		result.OutputCost = cost(atThisLength, 0, output)
	}
	return result, nil
}

func (m meter) estimateMatrix(ctx context.Context, args arguments) (any, error) {
	var result struct {
		Results       []cell `json:"results"`
		Cheapest      *cell  `json:"cheapest"`
		MostExpensive *cell  `json:"mostExpensive"`
	}
	text := newDocument(args["text"].Str)
	for _, model := range args["models"].Array() {
		for _, format := range args.formats() {
			counted, err := m.estimate(text, model.Str, format)
			if err != nil {
				return nil, err
			}
			result.Results = append(result.Results, counted)
			if counted.InputCost == nil {
				continue
			}
			if result.Cheapest == nil || *counted.InputCost < *result.Cheapest.InputCost {
				result.Cheapest = &counted
			}
			if result.MostExpensive == nil || *counted.InputCost > *result.MostExpensive.InputCost {
				result.MostExpensive = &counted
			}
		}
	}
	return result, ctx.Err()
}

type budgetCheck struct {
	Kind     string  `json:"kind"`
	Pass     bool    `json:"pass"`
	Headroom float64 `json:"headroom"`
	Reason   string  `json:"reason,omitempty"`
}

type budget struct {
	Pass         bool          `json:"pass"`
	ActualTokens int           `json:"actualTokens"`
	ActualCost   *float64      `json:"actualCost"`
	Headroom     float64       `json:"headroom"`
	HeadroomKind string        `json:"headroomKind"`
	Checks       []budgetCheck `json:"checks"`
	Reason       string        `json:"reason,omitempty"`
	Model        string        `json:"model"`
	Format       string        `json:"format"`
	Approximate  bool          `json:"approximate"`

	fullest float64
}

// check adds a ceiling. Dollars and tokens do not compare, so the budget's headroom is that of the fullest one.
func (b *budget) check(kind string, actual, ceiling float64, reason string) {
	check := budgetCheck{Kind: kind, Pass: actual <= ceiling, Headroom: ceiling - actual}
	if !check.Pass {
		check.Reason = fmt.Sprintf(reason, actual, ceiling)
	}
	if b.Pass && !check.Pass {
		b.Pass, b.Reason = false, check.Reason
	}
	if share := actual / ceiling; b.Checks == nil || share > b.fullest {
		b.fullest, b.Headroom, b.HeadroomKind = share, check.Headroom, kind
	}
	b.Checks = append(b.Checks, check)
}

func (m meter) checkBudget(_ context.Context, args arguments) (any, error) {
	maxCost, maxTokens, output := args["maxCostUsd"], args["maxTokens"], int(args["outputTokens"].Num)
	if !maxCost.Exists() && !maxTokens.Exists() {
		return nil, &failure{Code: "invalid_args", Issues: []issue{{"custom", []any{}, "Give maxCostUsd, maxTokens or both"}}}
	}
	counted, err := m.estimate(newDocument(args["text"].Str), args["model"].Str, args.format())
	if err != nil {
		return nil, err
	}
	result := &budget{Pass: true, ActualTokens: counted.Tokens, ActualCost: cost(counted.info, counted.Tokens, output),
		Model: counted.Model, Format: counted.Format, Approximate: counted.Approximate}
	if maxCost.Exists() {
		if result.ActualCost == nil {
			return nil, userError("The price of %s is unknown, so its cost cannot be checked. Set the price in Tokeny, or use maxTokens.", counted.Model)
		}
		result.check("cost", *result.ActualCost, maxCost.Num, "The cost of $%.6f is over the limit of $%.6f")
	}
	if maxTokens.Exists() {
		result.check("tokens", float64(counted.Tokens), maxTokens.Num, "%.0f tokens are over the limit of %.0f")
	}
	if window := counted.info.ContextWindow; window > 0 && counted.Tokens+output > window {
		result.check("context", float64(counted.Tokens+output), float64(window), "%.0f tokens do not fit the model's context window of %.0f")
	}
	return result, nil
}
