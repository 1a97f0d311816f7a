package settings

import (
	"errors"
	"os"
	"strings"

	"tokeny/internal/config"
	"tokeny/internal/models"
)

// DefaultModel is the model of a new chat: the configured one, or else a good one of the first vendor whose key
// is in the environment. It is empty when there is neither.
func (s *Settings) DefaultModel() string {
	if model := s.Config().Model; model != "" {
		return model
	}
	for _, preset := range Presets() {
		if key, _ := preset.Key(os.Getenv); key != "" && preset.DefaultModel != "" {
			return preset.Name + "/" + preset.DefaultModel
		}
	}
	return ""
}

// SetDefaultModel picks the model of new chats. window is what its provider lists for it, or 0; it is kept
// for a model that the registry does not know, or knows only as a namesake of one on the person's own server.
func (s *Settings) SetDefaultModel(ref string, window int) error {
	name, id, _ := strings.Cut(ref, "/")
	published := s.Published(ref).ContextWindow > 0
	return s.update(func(c *change) error {
		entry, configured := c.Config.Providers[name]
		preset, _ := presetOf(name, entry)
		vendors := published && (entry.BaseURL == "" || sameAddress(preset.BaseURL, entry.BaseURL))
		if configured && !vendors && window > 0 && entry.Models[id].ContextWindow == 0 {
			c.set(window, "providers", name, "models", id, "contextWindow")
		}
		return c.Set(ref, "model")
	})
}

// Info returns the limits and prices of provider/model, with the person's overrides.
func (s *Settings) Info(ref string) models.Info { return s.Published(ref).With(s.Override(ref)) }

// Published returns what the registry says of provider/model.
func (s *Settings) Published(ref string) models.Info {
	name, id, _ := strings.Cut(ref, "/")
	preset, _ := presetOf(name, s.Config().Providers[name])
	info, _ := models.Lookup(preset.Name, id)
	return info
}

// Override returns what the person has set for a model.
func (s *Settings) Override(ref string) config.Model {
	name, id, _ := strings.Cut(ref, "/")
	return s.Config().Providers[name].Models[id]
}

// SetOverride replaces what the person has set for a model.
func (s *Settings) SetOverride(ref string, override config.Model) error {
	name, id, _ := strings.Cut(ref, "/")
	for _, price := range []*float64{override.InputPrice, override.OutputPrice, override.CacheReadPrice, override.CacheWritePrice} {
		if price != nil && *price < 0 || override.ContextWindow < 0 || override.MaxOutput < 0 {
			return errors.New("Prices and limits cannot be negative.")
		}
	}
	return s.update(func(c *change) error { return c.Set(override, "providers", name, "models", id) })
}
