// Package llm is the seam between the agent and model APIs.
//
// An adapter makes one request for each call and never retries. A stream that ends early is an
// error, never a finished answer.
package llm

import (
	"context"
	"encoding/json"
	"time"

	"tokeny/internal/chat"
)

// Provider is one model API. It is safe for concurrent use.
type Provider interface {
	// Stream returns the reply's Parts, Usage (nil if the API gave none) and Stop. With an error it
	// returns what had arrived, possibly nil. Every call has an id that is unique in the reply, and
	// empty or null arguments read "{}".
	Stream(ctx context.Context, request *Request, onDelta func(Delta)) (*chat.Message, error)
	// Models lists what the endpoint offers for chatting.
	Models(ctx context.Context) ([]Model, error)
}

// Endpoint says where a provider is, with every variable expanded.
type Endpoint struct {
	Name    string // for messages
	Type    string // openai, openai-compatible, anthropic or google
	BaseURL string
	APIKey  string
	Headers map[string]string
}

// Request is one call of a model.
type Request struct {
	Model  string // without the provider's name
	System string
	Tools  []Tool
	// Messages hold only text, reasoning, image, call and result parts. A reply with calls is followed by
	// one tool message with all their results in order. Reasoning and Meta are present only when this
	// model made them. Two user messages may be adjacent. A message never changes, so its pointer can
	// key a cache of its encoding.
	Messages  []*chat.Message
	MaxOutput int    // 0 leaves it to the provider, where the API allows that
	CacheKey  string // the same through a chat
	NoStream  bool   // for servers whose streaming breaks tool calls
}

// Tool is a definition with its original JSON Schema; each adapter adapts that to its API.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// Delta is a piece of a reply as it streams: text, reasoning, or the name of a call that has begun.
type Delta struct {
	Kind chat.PartKind
	Text string
}

// Model is an entry of a provider's list. Zero limits are unknown.
type Model struct {
	ID            string `json:"id"`
	ContextWindow int    `json:"contextWindow,omitempty"`
}

// Class says what a caller can do about an error.
type Class string

// The error classes.
const (
	Transient  Class = "transient"   // a rate limit, an outage or a broken stream: try again
	Auth       Class = "auth"        // the key is wrong or out of credit
	Offline    Class = "offline"     // nothing answers at the address
	Overflow   Class = "overflow"    // the prompt is longer than the model's window
	ToolSchema Class = "tool-schema" // the API refuses the definition of Error.Tool
	GarbledUse Class = "garbled-use" // the server's streaming parser let a tool call through as text
	NoImages   Class = "no-images"   // the model takes text only
	Invalid    Class = "invalid"     // any other refusal
)

// Error is a failed request. Its message names the cause and the next step, and holds no key.
type Error struct {
	Class      Class
	Message    string
	RetryAfter time.Duration
	Tool       string
}

func (e *Error) Error() string { return e.Message }
