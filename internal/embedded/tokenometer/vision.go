package tokenometer

import (
	"context"
	"fmt"
	"math"
	"strings"

	"tokeny/internal/tokens"
)

type imageEstimate struct {
	Width   float64  `json:"width"`
	Height  float64  `json:"height"`
	Detail  string   `json:"detail,omitempty"`
	Tokens  int      `json:"tokens"`
	CostUSD *float64 `json:"costUsd,omitempty"`
}

func (m meter) estimateVision(_ context.Context, args arguments) (any, error) {
	result := struct {
		Provider     string          `json:"provider"`
		Model        string          `json:"model,omitempty"`
		Images       []imageEstimate `json:"images"`
		TotalTokens  int             `json:"totalTokens"`
		TotalCostUSD *float64        `json:"totalCostUsd,omitempty"`
	}{Provider: args["provider"].Str, Model: args["model"].Str}
	rule := imageRule(result.Provider, sentID(result.Model))
	if rule == nil {
		return nil, &failure{Code: "unsupported_provider", Message: "Image tokens are known for anthropic, google and openai, not for " + result.Provider + "."}
	}
	for _, image := range args["images"].Array() {
		estimate := imageEstimate{Width: image.Get("width").Num, Height: image.Get("height").Num, Detail: image.Get("detail").Str}
		estimate.Tokens = int(math.Ceil(rule(estimate.Width, estimate.Height, estimate.Detail)))
		result.Images, result.TotalTokens = append(result.Images, estimate), result.TotalTokens+estimate.Tokens
	}
	if result.Model == "" {
		return result, nil
	}
	info, err := m.model(result.Model)
	if err != nil {
		return nil, err
	}
	if info.Provider != result.Provider {
		return nil, fmt.Errorf("%s is not a model of %s. Give its own provider.", result.Model, result.Provider)
	}
	info.Prices, info.Tiers = info.PricesAt(result.TotalTokens), nil
	for i, image := range result.Images {
		result.Images[i].CostUSD = cost(info, image.Tokens, 0)
	}
	result.TotalCostUSD = cost(info, result.TotalTokens, 0)
	return result, nil
}

// imageRule returns how a model, or with none the provider's earlier models, counts an image. It is nil if unknown.
func imageRule(provider, model string) func(width, height float64, detail string) float64 {
	switch {
	case provider == "anthropic" && tokens.IsNewClaude(model):
		return func(w, h float64, _ string) float64 { return patches(w, h, 28, 2576, 4784) }
	case provider == "anthropic":
		return func(w, h float64, _ string) float64 { return min(w*h/750, 1600) }
	case provider == "google" && isAtLeast(model, "gemini-", "3"):
		return func(float64, float64, string) float64 { return 1120 }
	case provider == "google":
		return func(w, h float64, _ string) float64 { return 258 * tiles(w, h, 768) }
	case provider == "openai" && isAtLeast(model, "gpt-", "5.5"):
		return openAIPatches
	case provider == "openai":
		return openAITiles
	}
	return nil
}

func isAtLeast(model, family, version string) bool {
	rest, ok := strings.CutPrefix(model, family)
	return ok && rest >= version && rest[0] <= '9'
}

func openAITiles(w, h float64, detail string) float64 {
	if detail == "low" {
		return 85
	}
	w, h = shrink(w, h, max(w, h), 2048)
	w, h = shrink(w, h, min(w, h), 768)
	return 85 + 170*tiles(w, h, 512)
}

func openAIPatches(w, h float64, detail string) float64 {
	longest, most := 6000.0, 10000.0
	switch detail {
	case "low":
		longest = 512
	case "high":
		longest, most = 2048, 2500
	}
	return patches(w, h, 32, longest, most) * 6 / 5
}

func patches(w, h, size, longestSide, most float64) float64 {
	w, h = shrink(w, h, max(w, h), longestSide)
	return min(tiles(w, h, size), most)
}

func tiles(w, h, size float64) float64 { return math.Ceil(w/size) * math.Ceil(h/size) }

// shrink scales an image so that side is at most limit.
func shrink(w, h, side, limit float64) (float64, float64) {
	if side <= limit {
		return w, h
	}
	return w * limit / side, h * limit / side
}
