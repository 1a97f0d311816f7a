// Package providers picks the adapter for an endpoint, and knows the providers that need no setting up.
// Making a provider touches no network.
package providers

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"tokeny/internal/llm"
	"tokeny/internal/llm/anthropic"
	"tokeny/internal/llm/compat"
	"tokeny/internal/llm/google"
	"tokeny/internal/llm/openai"
)

// The values of llm.Endpoint.Type.
const (
	OpenAI     = "openai"
	Compatible = "openai-compatible"
	Anthropic  = "anthropic"
	Google     = "google"
)

// New returns the adapter for an endpoint. A vendor's own type, or a preset's name, needs no base URL.
// Keep the provider from one round to the next: it remembers what it has encoded.
func New(endpoint llm.Endpoint) (llm.Provider, error) {
	endpoint.APIKey, endpoint.BaseURL = strings.TrimSpace(endpoint.APIKey), strings.TrimSpace(endpoint.BaseURL)
	named, _ := Find(endpoint.Name)
	endpoint.Type = cmp.Or(endpoint.Type, named.Type, Compatible)
	if named.Type != endpoint.Type {
		named, _ = Find(endpoint.Type)
	}
	endpoint.BaseURL = cmp.Or(endpoint.BaseURL, named.BaseURL)
	endpoint.Name = cmp.Or(endpoint.Name, endpoint.Type)

	var provider llm.Provider
	switch endpoint.Type {
	case Compatible:
		provider = compat.New(endpoint)
	case OpenAI:
		provider = openai.New(endpoint)
	case Anthropic:
		provider = anthropic.New(endpoint)
	case Google:
		provider = google.New(endpoint)
	default:
		return nil, fmt.Errorf("The provider %s has the unknown type %q. Use openai, openai-compatible, anthropic or google.", endpoint.Name, endpoint.Type)
	}
	if base, err := url.Parse(endpoint.BaseURL); err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("The provider %s needs a baseUrl that starts with http:// or https://, such as http://127.0.0.1:11434/v1.", endpoint.Name)
	}
	if strings.ContainsFunc(endpoint.APIKey, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fmt.Errorf("The API key of %s has a line break or another character that no key has. Paste it again.", endpoint.Name)
	}
	return provider, nil
}
