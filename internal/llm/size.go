package llm

import "tokeny/internal/tokens"

// Tokens estimates what a tool's definition adds to a request, without loading a vocabulary.
func (t Tool) Tokens() int {
	const framing = 14 // the JSON around the three fields
	return framing + tokens.Estimate(t.Name) + tokens.Estimate(t.Description) + tokens.Estimate(string(t.InputSchema))
}
