// Package models knows the prices and limits of models, from data that build/prices generates.
//
// What is not known stays unknown: a nil price or a zero limit, never a guess. A lookup decodes only
// the line that it needs.
package models

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"tokeny/internal/config"
)

// registry holds the date, then one model a line. Each line starts with its id and provider.
//
//go:embed registry.jsonl
var registry string

const reseller = "openrouter"

// Info describes a model. Limits are in tokens.
type Info struct {
	ID            string `json:"id"`
	Provider      string `json:"provider"`
	ContextWindow int    `json:"contextWindow,omitempty"`
	MaxOutput     int    `json:"maxOutput,omitempty"`
	Vision        *bool  `json:"vision,omitempty"`
	Prices        Prices `json:"prices"`
	Tiers         []Tier `json:"tiers,omitempty"`  // in rising order
	Source        string `json:"source,omitempty"` // of the prices
	Alias         bool   `json:"alias,omitempty"`  // another spelling of a listed model
}

// Version returns the date of the prices, as YYYY-MM-DD.
func Version() string {
	line, _, _ := strings.Cut(registry, "\n")
	return strings.Trim(line, "\"\r")
}

// Lookup finds a model. providerHint is a preset's name, or anything else for "whoever makes it".
// A dated snapshot falls back to its model. A local server's models are never found, because a
// hosted namesake's price and window are not theirs.
func Lookup(providerHint, id string) (Info, bool) {
	hint := strings.ToLower(providerHint)
	if hint == "ollama" || hint == "lmstudio" || hint == "llamacpp" {
		return Info{ID: id}, false
	}
	name := strings.TrimPrefix(id, "models/")
	vendor, bare, prefixed := strings.Cut(name, "/")
	info, ok := find(hint, name)
	if !ok && prefixed {
		info, ok = find(vendor, bare)
	}
	if !ok {
		return Info{ID: id}, false
	}
	return info, true
}

func find(provider, id string) (Info, bool) {
	base := undated(id)
	for _, name := range slices.Compact([]string{id, base, base + "-latest"}) {
		key, _ := json.Marshal(name)
		start := `{"id":` + string(key) + `,"provider":"`
		at := strings.Index(registry, start+provider+`"`)
		if at < 0 {
			at = strings.Index(registry, start)
		}
		if at < 0 {
			continue
		}
		line, _, _ := strings.Cut(registry[at:], "\n")
		if info, ok := decode(line); ok && (info.Provider != reseller || provider == reseller) {
			return info, true
		}
	}
	return Info{}, false
}

// undated drops a snapshot's date from the end of an id.
func undated(id string) string {
	for _, shape := range [...]string{"-0000-00-00", "-00000000", "-00-0000"} {
		if at := len(id) - len(shape); at > 0 && strings.Map(zeroDigit, id[at:]) == shape {
			return id[:at]
		}
	}
	return id
}

func zeroDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return '0'
	}
	return r
}

func decode(line string) (info Info, ok bool) {
	err := json.Unmarshal([]byte(line), &info)
	return info, err == nil
}

// List returns the models of their own makers, by provider and then id, without aliases.
func List() []Info {
	var list []Info
	for line := range strings.Lines(registry) {
		if strings.Contains(line, `"provider":"`+reseller) {
			continue
		}
		if info, ok := decode(line); ok && !info.Alias {
			list = append(list, info)
		}
	}
	return list
}

// With applies the person's overrides. A price that they set holds at every prompt length.
func (i Info) With(override config.Model) Info {
	i.ContextWindow = cmp.Or(override.ContextWindow, i.ContextWindow)
	i.MaxOutput = cmp.Or(override.MaxOutput, i.MaxOutput)
	i.Vision = cmp.Or(override.Vision, i.Vision)
	own := Prices{override.InputPrice, override.OutputPrice, override.CacheReadPrice, override.CacheWritePrice}
	if own == (Prices{}) {
		return i
	}
	i.Source, i.Prices, i.Tiers = "override", i.Prices.with(own), slices.Clone(i.Tiers)
	for at := range i.Tiers {
		i.Tiers[at].Prices = i.Tiers[at].with(own)
	}
	return i
}
