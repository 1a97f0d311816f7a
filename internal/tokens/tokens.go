// Package tokens is the product's one token counter. It works offline and is safe for concurrent use.
//
// Counts are exact for o200k and cl100k, and take near-linear time whatever the text. Text that looks
// like a special token counts as plain text. A byte that is not UTF-8 counts as U+FFFD, which is how
// it reaches a model. A vocabulary is indexed on its first use; Estimate needs none.
package tokens

import (
	"math"
	"strconv"
	"strings"
)

// The values of Counter.Name.
const (
	O200k         = "o200k_base"
	CL100k        = "cl100k_base"
	SentencePiece = "mistral_v1_v3"
	Heuristic     = "heuristic" // o200k standing in for a tokenizer that is not at hand
)

// newClaudeScale is Anthropic's figure for its tokenizer since Opus 4.7, against the one before.
const newClaudeScale = 1.3

// Counter counts tokens for one model. Two equal Counters give equal counts.
type Counter struct {
	Name        string
	Approximate bool
	scale       float64
}

// Count returns the number of o200k tokens in text.
func Count(text string) int { return o200k().count(text) }

// Count returns the number of tokens in text, with no chat framing.
func (c Counter) Count(text string) int {
	var n int
	switch c.Name {
	case CL100k:
		n = cl100k().count(text)
	case SentencePiece:
		n = countSentencePiece(text)
	default:
		n = Count(text)
	}
	if c.scale == 0 {
		return n
	}
	return int(math.Round(float64(n) * c.scale))
}

// For returns the counter for a model id, which may carry a provider prefix such as "openai/".
func For(model string) Counter {
	id := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	id = strings.TrimPrefix(id, "ft:")
	switch {
	case strings.Contains(id, "claude"):
		counter := Counter{Name: CL100k, Approximate: true}
		if IsNewClaude(id) {
			counter.scale = newClaudeScale
		}
		return counter
	case hasPrefix(id, "gpt-4o", "gpt-4.", "gpt-5", "gpt-6", "gpt-oss", "gpt-audio", "gpt-realtime", "gpt-chat",
		"chatgpt-", "chat-latest", "codex-", "computer-use-", "o1", "o3", "o4"):
		return Counter{Name: O200k}
	case hasPrefix(id, "gpt-4", "gpt-3.5", "gpt-35", "text-embedding-3", "text-embedding-ada", "davinci-002", "babbage-002"):
		return Counter{Name: CL100k}
	case hasPrefix(id, "open-mistral-7b", "open-mixtral-", "mistral-7b", "mixtral-", "codestral-latest", "mistral-large-latest"):
		return Counter{Name: SentencePiece, Approximate: true}
	}
	return Counter{Name: Heuristic, Approximate: true}
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// IsNewClaude reports whether a model is Claude 4.7 or later, which counts text and images differently.
func IsNewClaude(model string) bool { return IsClaudeFrom(model, 4, 7) }

// IsClaudeFrom reports whether a model is a Claude of a version or a later one.
func IsClaudeFrom(model string, major, minor int) bool {
	_, name, ok := strings.Cut(strings.ToLower(model), "claude-")
	var version []int
	for _, field := range strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if n, _ := strconv.Atoi(field); len(field) <= 2 { // longer numbers are dates
			version = append(version, n)
		}
	}
	if version == nil && hasPrefix(name, "fable", "mythos") { // these families began with 5
		version = []int{5}
	}
	version = append(version, 0, 0)
	return ok && (version[0] > major || version[0] == major && version[1] >= minor)
}
