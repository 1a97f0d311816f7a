package compat

import (
	"strings"

	"tokeny/internal/llm/schema"
	"tokeny/internal/llm/wire"
)

// quirks are the ways in which a server or a model family departs from the common format.
type quirks struct {
	dialect          schema.Dialect
	longestCallID    int  // 0 for no limit
	nineCharacterIDs bool // call ids must be nine letters and digits
	noUserAfterTool  bool // an assistant message must come between them
	wantsReasoning   bool // every assistant message must have reasoning_content, and not an empty one
	wantsSignature   bool // a message's first call must have a thought signature
	noStreamOptions  bool // usage comes unasked, and unknown fields are refused
	completionTokens bool // max_tokens is refused
	cacheKey         bool // takes prompt_cache_key
	cacheControl     bool // caches only when asked to
}

func quirksOf(baseURL, model string) quirks {
	model = strings.ToLower(model)
	var q quirks
	if strings.Contains(baseURL, "api.openai.com") {
		q.cacheKey, q.completionTokens = true, true
	}
	q.noStreamOptions = strings.Contains(baseURL, "api.mistral.ai")
	q.cacheControl = strings.Contains(baseURL, "openrouter.ai") && strings.Contains(model, "claude")
	switch {
	case wire.Reasons(model):
		q.completionTokens, q.longestCallID = true, 40
	case strings.HasPrefix(model, "gpt-"):
		q.longestCallID = 40
	case q.noStreamOptions || strings.Contains(model, "stral") || strings.Contains(model, "xtral"):
		q.nineCharacterIDs, q.noUserAfterTool = true, true
	case strings.Contains(model, "deepseek"):
		q.wantsReasoning = strings.HasPrefix(model, "deepseek") && !strings.Contains(model, "distill")
	case strings.Contains(model, "gemini"):
		q.dialect, q.wantsSignature = schema.Gemini, strings.Contains(baseURL, "googleapis.com")
	}
	return q
}

func (q quirks) callID(id string) string {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if q.nineCharacterIDs && (len(id) != 9 || strings.Trim(id, alphanumeric) != "") || q.longestCallID > 0 && len(id) > q.longestCallID {
		return wire.ShortID(id)
	}
	return id
}
