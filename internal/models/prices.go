package models

import (
	"cmp"

	"tokeny/internal/chat"
)

// Prices are US dollars a million tokens. Nil is unknown.
type Prices struct {
	Input      *float64 `json:"input,omitempty"`
	Output     *float64 `json:"output,omitempty"`
	CacheRead  *float64 `json:"cacheRead,omitempty"`
	CacheWrite *float64 `json:"cacheWrite,omitempty"`
}

// Tier prices the whole of a request whose prompt has more than Above tokens.
type Tier struct {
	Above int `json:"above"`
	Prices
}

func (p Prices) with(own Prices) Prices {
	if own.Input != nil {
		p.CacheRead, p.CacheWrite = nil, nil // the published cache rates belong to the published input price
	}
	return Prices{
		cmp.Or(own.Input, p.Input), cmp.Or(own.Output, p.Output),
		cmp.Or(own.CacheRead, p.CacheRead), cmp.Or(own.CacheWrite, p.CacheWrite),
	}
}

// PricesAt returns the prices for a prompt of the given number of tokens.
func (i Info) PricesAt(prompt int) Prices {
	prices := i.Prices
	for _, tier := range i.Tiers {
		if prompt > tier.Above {
			prices = tier.Prices
		}
	}
	return prices
}

// Cost prices a request. Cached tokens with no rate of their own cost as much as other input.
func (i Info) Cost(usage chat.Usage) (usd float64, known bool) {
	prices := i.PricesAt(usage.Input)
	if prices.Input == nil || prices.Output == nil && usage.Output > 0 {
		return 0, false
	}
	fresh := max(usage.Input-usage.CacheRead-usage.CacheWrite, 0)
	usd = float64(fresh)**prices.Input +
		float64(usage.CacheRead)**cmp.Or(prices.CacheRead, prices.Input) +
		float64(usage.CacheWrite)**cmp.Or(prices.CacheWrite, prices.Input)
	if usage.Output > 0 {
		usd += float64(usage.Output) * *prices.Output
	}
	return usd / 1e6, true
}
