package google

import (
	"fmt"

	"google.golang.org/genai"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

// reader assembles a reply from partial responses.
type reader struct {
	wire.Reply
	api  *wire.API
	last *wire.Draft
}

func (r *reader) response(response *genai.GenerateContentResponse) error {
	if usage := response.UsageMetadata; usage != nil && usage.PromptTokenCount+usage.CandidatesTokenCount > 0 {
		r.Usage = &chat.Usage{
			Input:     int(usage.PromptTokenCount),
			CacheRead: int(usage.CachedContentTokenCount),
			Output:    int(usage.CandidatesTokenCount + usage.ThoughtsTokenCount),
			Reasoning: int(usage.ThoughtsTokenCount),
		}
	}
	if feedback := response.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		return r.api.Declined(string(feedback.BlockReason))
	}
	if len(response.Candidates) == 0 || response.Candidates[0] == nil {
		return nil
	}
	candidate := response.Candidates[0]
	if candidate.Content != nil {
		for _, part := range candidate.Content.Parts {
			r.part(part)
		}
	}
	switch reason := candidate.FinishReason; reason {
	case "", genai.FinishReasonUnspecified:
	case genai.FinishReasonStop, "FUNCTION_CALL":
		r.Stop = chat.StopDone
	case genai.FinishReasonMaxTokens:
		r.Stop = chat.StopLength
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonUnexpectedToolCall, genai.FinishReasonOther, "MALFORMED_RESPONSE":
		return &llm.Error{Class: llm.Transient, Message: fmt.Sprintf("%s could not finish its reply (%s). Try again.", r.api.Name, reason)}
	default:
		return r.api.Declined(string(reason))
	}
	return nil
}

func (r *reader) part(part *genai.Part) {
	if part == nil {
		return
	}
	meta, kind := partMeta{Signature: part.ThoughtSignature}, chat.TextPart
	if part.Thought {
		kind = chat.ReasoningPart
	}
	if call := part.FunctionCall; call != nil {
		r.last, meta.CallID = r.BeginCall(call.ID, call.Name), call.ID
		r.Write(r.last, string(wire.Marshal(call.Args)))
	} else {
		// The signature of a text arrives with its last piece, which may be empty.
		if r.last == nil || r.last.Kind != kind || r.last.Meta != nil && meta.Signature != nil {
			r.last = r.Begin(kind)
		}
		r.Write(r.last, part.Text)
	}
	if meta.Signature != nil || meta.CallID != "" {
		r.last.Meta = wire.Marshal(meta)
	}
}
