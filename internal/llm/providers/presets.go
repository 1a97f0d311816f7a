package providers

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"tokeny/internal/llm"
)

// Preset is a well-known provider.
type Preset struct {
	Name        string `json:"name"` // also the hint for models.Lookup
	Label       string `json:"label"`
	Type        string `json:"type"`
	BaseURL     string `json:"baseUrl"`
	KeyVariable string `json:"keyVariable,omitempty"`
	KeysURL     string `json:"keysUrl,omitempty"` // where a person gets a key
	Local       bool   `json:"local"`

	otherKeyVariable string
}

// Presets lists the well-known providers.
func Presets() []Preset {
	hosted := func(name, label, kind, baseURL, keysURL, variable, other string) Preset {
		return Preset{Name: name, Label: label, Type: kind, BaseURL: baseURL, KeysURL: keysURL, KeyVariable: variable, otherKeyVariable: other}
	}
	local := func(name, label, port string) Preset {
		return Preset{Name: name, Label: label, Type: Compatible, BaseURL: "http://127.0.0.1:" + port + "/v1", Local: true}
	}
	return []Preset{
		hosted("openai", "OpenAI", OpenAI, "https://api.openai.com/v1", "https://platform.openai.com/api-keys", "OPENAI_API_KEY", ""),
		hosted("anthropic", "Anthropic", Anthropic, "https://api.anthropic.com", "https://platform.claude.com/settings/keys", "ANTHROPIC_API_KEY", ""),
		hosted("google", "Google", Google, "https://generativelanguage.googleapis.com", "https://aistudio.google.com/apikey", "GEMINI_API_KEY", "GOOGLE_API_KEY"),
		local("ollama", "Ollama", "11434"),
		local("lmstudio", "LM Studio", "1234"),
		local("llamacpp", "llama.cpp", "8080"),
		hosted("openrouter", "OpenRouter", Compatible, "https://openrouter.ai/api/v1", "https://openrouter.ai/keys", "OPENROUTER_API_KEY", ""),
		hosted("deepseek", "DeepSeek", Compatible, "https://api.deepseek.com/v1", "https://platform.deepseek.com/api_keys", "DEEPSEEK_API_KEY", ""),
		hosted("mistral", "Mistral", Compatible, "https://api.mistral.ai/v1", "https://console.mistral.ai/api-keys", "MISTRAL_API_KEY", ""),
		hosted("cohere", "Cohere", Compatible, "https://api.cohere.ai/compatibility/v1", "https://dashboard.cohere.com/api-keys", "COHERE_API_KEY", "CO_API_KEY"),
		hosted("qwen", "Qwen", Compatible, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "https://www.alibabacloud.com/help/en/model-studio/get-api-key", "DASHSCOPE_API_KEY", ""),
	}
}

// Find returns the preset with a name.
func Find(name string) (Preset, bool) {
	for _, preset := range Presets() {
		if preset.Name == name {
			return preset, true
		}
	}
	return Preset{}, false
}

// Key returns the preset's key from the environment and the variable that holds it. Both are empty if none does.
func (p Preset) Key(getenv func(string) string) (key, variable string) {
	for _, variable := range [...]string{p.KeyVariable, p.otherKeyVariable} {
		if variable == "" {
			continue
		}
		if key := strings.TrimSpace(getenv(variable)); key != "" {
			return key, variable
		}
	}
	return "", ""
}

// Endpoint returns the preset's endpoint with a key.
func (p Preset) Endpoint(key string) llm.Endpoint {
	return llm.Endpoint{Name: p.Name, Type: p.Type, BaseURL: p.BaseURL, APIKey: key}
}

// Found is a provider that is ready to use. Its KeyVariable is the one that is set.
type Found struct {
	Preset
	Models []llm.Model `json:"models,omitempty"` // of a local server
}

const probeLimit = 1500 * time.Millisecond

// Detect returns the presets whose local server answers or whose key is in the environment, in their
// order. It contacts no hosted provider.
func Detect(ctx context.Context, presets []Preset, getenv func(string) string) []Found {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	found := make([]Found, len(presets))
	var probes sync.WaitGroup
	for i, preset := range presets {
		if !preset.Local {
			if _, preset.KeyVariable = preset.Key(getenv); preset.KeyVariable != "" {
				found[i].Preset = preset
			}
		} else if provider, err := New(preset.Endpoint("")); err == nil {
			probes.Go(func() {
				if models, err := provider.Models(ctx); err == nil {
					found[i] = Found{preset, models}
				}
			})
		}
	}
	probes.Wait()
	return slices.DeleteFunc(found, func(f Found) bool { return f.Name == "" })
}
