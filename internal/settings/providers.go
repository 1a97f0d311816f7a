package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"tokeny/internal/config"
	"tokeny/internal/llm"
	"tokeny/internal/llm/providers"
)

// Provider is a model provider as Settings shows and edits it.
type Provider struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	BaseURL string `json:"baseUrl"`
	APIKey  string `json:"apiKey"` // a reference, or a new key on its way in
	// FromVariable names the environment variable of a provider that is not in config.json.
	FromVariable string   `json:"fromVariable,omitempty"`
	Models       []string `json:"models,omitempty"` // those that config.json names
}

// Preset is a well-known provider, with the model to start with where one is known.
type Preset struct {
	providers.Preset
	DefaultModel string `json:"defaultModel,omitempty"`
}

// Presets lists the well-known providers.
func Presets() []Preset {
	defaults := map[string]string{"openai": "gpt-5.6-terra", "anthropic": "claude-sonnet-5-5", "google": "gemini-3.8-flash",
		"deepseek": "deepseek-v4-flash", "mistral": "mistral-medium-latest", "cohere": "command-a-03-2025"}
	var presets []Preset
	for _, preset := range providers.Presets() {
		presets = append(presets, Preset{preset, defaults[preset.Name]})
	}
	return presets
}

// Providers lists the configured providers, then those whose key is in the environment.
func (s *Settings) Providers() []Provider {
	configured := s.Config().Providers
	list := []Provider{}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		p := configured[name]
		list = append(list, Provider{Name: name, Type: p.Type, BaseURL: p.BaseURL, APIKey: p.APIKey, Models: slices.Sorted(maps.Keys(p.Models))})
	}
	for _, preset := range providers.Presets() {
		_, known := configured[preset.Name]
		if _, variable := preset.Key(os.Getenv); variable != "" && !known {
			list = append(list, Provider{Name: preset.Name, Type: preset.Type, BaseURL: preset.BaseURL, FromVariable: variable})
		}
	}
	return list
}

// SaveProvider adds or changes a provider. Its models' overrides and its headers stay.
func (s *Settings) SaveProvider(form Provider, isNew bool) error {
	if form.Name = strings.TrimSpace(form.Name); form.Name == "" || strings.Contains(form.Name, "/") {
		return errors.New("A provider needs a name without a slash.")
	}
	return s.update(func(c *change) error {
		saved, exists := c.Config.Providers[form.Name]
		if exists && isNew {
			return fmt.Errorf("There is already a provider named %q. Edit that one, or choose another name.", form.Name)
		}
		saved = form.over(saved)
		saved.APIKey = c.hide(form.Name+".apiKey", saved.APIKey)
		return c.Set(saved, "providers", form.Name)
	})
}

func (p Provider) over(saved config.Provider) config.Provider {
	saved.Type, saved.BaseURL, saved.APIKey = p.Type, strings.TrimSpace(p.BaseURL), strings.TrimSpace(p.APIKey)
	return saved
}

// RemoveProvider removes a provider and its key.
func (s *Settings) RemoveProvider(name string) error {
	return s.update(func(c *change) error {
		c.Remove("providers", name)
		if strings.HasPrefix(c.Config.Model, name+"/") {
			c.Remove("model")
		}
		return nil
	})
}

// TestProvider lists the models of a provider that need not be saved yet.
func (s *Settings) TestProvider(ctx context.Context, form Provider) ([]llm.Model, error) {
	return s.listModels(ctx, form.Name, form.over(s.Config().Providers[form.Name]))
}

// Models asks a provider for its models.
func (s *Settings) Models(ctx context.Context, name string) ([]llm.Model, error) {
	return s.listModels(ctx, name, s.Config().Providers[name])
}

func (s *Settings) listModels(ctx context.Context, name string, entry config.Provider) ([]llm.Model, error) {
	provider, err := s.connect(name, entry)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	listed, err := provider.Models(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s did not answer in 20 seconds. Check its address and your connection.", name)
	}
	return append([]llm.Model{}, listed...), err
}

// Detect finds the local servers that answer and the keys in the environment.
func (s *Settings) Detect(ctx context.Context) []providers.Found {
	presets := providers.Presets()
	for i, preset := range presets {
		// TOKENY_OLLAMA_URL and its like are for a server that is not on its usual port.
		variable := "TOKENY_" + strings.ToUpper(strings.NewReplacer(".", "", "-", "").Replace(preset.Name)) + "_URL"
		if preset.Local {
			presets[i].BaseURL = cmp.Or(os.Getenv(variable), preset.BaseURL)
		}
	}
	return append([]providers.Found{}, providers.Detect(ctx, presets, os.Getenv)...)
}

// presetOf finds the preset that an entry stands for: by its address, its vendor's type or its name.
func presetOf(name string, entry config.Provider) (providers.Preset, bool) {
	if at := slices.IndexFunc(providers.Presets(), func(p providers.Preset) bool { return sameAddress(p.BaseURL, entry.BaseURL) }); at >= 0 {
		return providers.Presets()[at], true
	}
	if preset, ok := providers.Find(entry.Type); ok {
		return preset, true
	}
	return providers.Find(name)
}

func sameAddress(a, b string) bool {
	trim := func(url string) string {
		return strings.TrimRight(strings.Replace(url, "localhost", "127.0.0.1", 1), "/")
	}
	return trim(a) == trim(b)
}

func (s *Settings) endpoint(name string, entry config.Provider) (llm.Endpoint, error) {
	preset, known := presetOf(name, entry)
	if !known && entry.BaseURL == "" {
		return llm.Endpoint{}, fmt.Errorf("There is no provider named %q with an address. Add it in Settings > Models, or under \"providers\" in %s.", name, s.path)
	}
	var failure error
	expand := func(field, value string) string {
		value, err := s.Expand(value)
		if err != nil && failure == nil {
			failure = fmt.Errorf("The %s of the provider %s cannot be used: %w. Set it, or change the provider in Settings > Models.", field, name, err)
		}
		return value
	}
	endpoint := llm.Endpoint{Name: name, Type: cmp.Or(entry.Type, preset.Type, providers.Compatible), Headers: map[string]string{},
		BaseURL: cmp.Or(expand("address", entry.BaseURL), preset.BaseURL), APIKey: expand("key", entry.APIKey)}
	for header, value := range entry.Headers {
		endpoint.Headers[header] = expand("header "+header, value)
	}
	// A vendor's variable goes only to that vendor's own address, or to the entry that bears its name.
	if entry.APIKey == "" && (name == preset.Name || strings.TrimRight(endpoint.BaseURL, "/") == strings.TrimRight(preset.BaseURL, "/")) {
		endpoint.APIKey, _ = preset.Key(os.Getenv)
	}
	if endpoint.APIKey == "" && preset.KeyVariable != "" && endpoint.BaseURL == preset.BaseURL && failure == nil {
		failure = fmt.Errorf("%s needs an API key. Add one in Settings > Models, or set %s.", preset.Label, preset.KeyVariable)
	}
	return endpoint, failure
}

func (s *Settings) connect(name string, entry config.Provider) (llm.Provider, error) {
	endpoint, err := s.endpoint(name, entry)
	if err != nil {
		return nil, err
	}
	return providers.New(endpoint)
}

// Connect returns a provider by name, with its key.
func (s *Settings) Connect(name string) (llm.Provider, error) {
	return s.connect(name, s.Config().Providers[name])
}

// Vendor returns the key and address that are saved for a vendor, for Tokenometer.
func (s *Settings) Vendor(vendor string) (apiKey, baseURL string) {
	configured := s.Config().Providers
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if preset, _ := presetOf(name, configured[name]); preset.Name == vendor {
			if endpoint, err := s.endpoint(name, configured[name]); err == nil {
				return endpoint.APIKey, endpoint.BaseURL
			}
		}
	}
	return "", ""
}
