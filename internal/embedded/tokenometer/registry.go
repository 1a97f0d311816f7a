package tokenometer

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/models"
)

// model finds a model and applies the person's overrides. A model that only config.json knows is "provider/model".
func (m meter) model(id string) (models.Info, error) {
	var configured map[string]config.Provider
	if m.Config != nil {
		configured = m.Config().Providers
	}
	if name, bare, ok := strings.Cut(id, "/"); ok {
		if override, ok := configured[name].Models[bare]; ok {
			info, _ := models.Lookup(name, bare)
			return info.With(override), nil
		}
	}
	info, ok := models.Lookup("", id)
	if !ok {
		return info, userError("Unknown model %q. The nearest are %s. list_models has them all.", id, strings.Join(models.Nearest(id), ", "))
	}
	// Another provider's namesake, such as a local model, says nothing about the maker's own.
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		provider := configured[name]
		if override, ok := provider.Models[id]; ok && (name == info.Provider || provider.Type == info.Provider) {
			return info.With(override), nil
		}
	}
	return info, nil
}

// sentID is the id that a provider knows: the caller's, which may name a snapshot, without a prefix.
func sentID(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// cost is nil when the price is unknown.
func cost(info models.Info, input, output int) *float64 {
	if usd, known := info.Cost(chat.Usage{Input: input, Output: output}); known {
		return &usd
	}
	return nil
}

type rates struct {
	Above       int      `json:"aboveTokens,omitempty"`
	Input       *float64 `json:"input"`
	Output      *float64 `json:"output"`
	CachedInput *float64 `json:"cachedInput,omitempty"`
	CacheWrite  *float64 `json:"cacheWrite,omitempty"`
}

func ratesOf(above int, prices models.Prices) rates {
	return rates{above, perThousand(prices.Input), perThousand(prices.Output), perThousand(prices.CacheRead), perThousand(prices.CacheWrite)}
}

// perThousand moves the decimal point, where dividing would add binary noise to a published price.
func perThousand(perMillion *float64) *float64 {
	if perMillion == nil {
		return nil
	}
	rate, _ := strconv.ParseFloat(strconv.FormatFloat(*perMillion, 'f', -1, 64)+"e-3", 64)
	return &rate
}

func (m meter) modelInfo(_ context.Context, args arguments) (any, error) {
	info, err := m.model(args["model"].Str)
	if err != nil {
		return nil, err
	}
	var tiers []rates
	for _, tier := range info.Tiers {
		tiers = append(tiers, ratesOf(tier.Above, tier.Prices))
	}
	return struct {
		ID            string  `json:"id"`
		Provider      string  `json:"provider"`
		ContextWindow int     `json:"contextWindow,omitempty"`
		MaxOutput     int     `json:"maxOutput,omitempty"`
		RatePer1k     rates   `json:"ratePer1k"`
		Tiers         []rates `json:"tiers,omitempty"`
		RatesVersion  string  `json:"ratesVersion"`
	}{args["model"].Str, info.Provider, info.ContextWindow, info.MaxOutput, ratesOf(0, info.Prices), tiers, models.Version()}, nil
}

func (m meter) listModels(_ context.Context, args arguments) (any, error) {
	type entry struct {
		ID              string `json:"id"`
		Provider        string `json:"provider"`
		PricingSource   string `json:"pricingSource"`
		ContextWindow   int    `json:"contextWindow,omitempty"`
		MaxOutputTokens int    `json:"maxOutputTokens,omitempty"`
	}
	entries := []entry{}
	for _, info := range models.List() {
		if wanted := args["provider"].Str; !isVendor(info.Provider) || wanted != "" && wanted != info.Provider {
			continue
		}
		info, _ = m.model(info.ID)
		source := "local" // callers know only these two values
		if info.Source == "tokenlens" {
			source = info.Source
		}
		entries = append(entries, entry{info.ID, info.Provider, source, info.ContextWindow, info.MaxOutput})
	}
	return map[string]any{"models": entries}, nil
}

func (meter) ratesVersion(context.Context, arguments) (any, error) {
	return map[string]string{"ratesVersion": models.Version()}, nil
}
