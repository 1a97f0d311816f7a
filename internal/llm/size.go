package llm

import (
	"tokeny/internal/chat"
	"tokeny/internal/tokens"
)

// Tokens estimates what a tool's definition adds to a request, without loading a vocabulary.
func (t Tool) Tokens() int {
	const framing = 14 // the JSON around the three fields
	return framing + tokens.Estimate(t.Name) + tokens.Estimate(t.Description) + tokens.Estimate(string(t.InputSchema))
}

// Tokens estimates the text of a request. It errs low: images and reasoning, which a server may not keep, are left out.
func (r *Request) Tokens() int {
	size := tokens.Estimate(r.System)
	for _, tool := range r.Tools {
		size += tool.Tokens()
	}
	for _, message := range r.Messages {
		for _, part := range message.Parts {
			switch part.Kind {
			case chat.TextPart:
				size += tokens.Estimate(part.Text)
			case chat.CallPart:
				size += tokens.Estimate(part.Call.Arguments)
			case chat.ResultPart:
				size += tokens.Estimate(part.Result.Text)
			}
		}
	}
	return size
}
