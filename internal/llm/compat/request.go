package compat

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/schema"
	"tokeny/internal/llm/wire"
)

// reasoningMeta is kept with a reasoning part. Reasoning goes back in the field that it came in.
type reasoningMeta struct {
	Field   string          `json:"field,omitempty"` // reasoning_content or reasoning; empty if it came inside the content
	Details json.RawMessage `json:"details,omitempty"`
}

// member appends a piece of JSON syntax and then a string.
func member(body []byte, syntax, text string) []byte {
	return append(append(body, syntax...), wire.Marshal(text)...)
}

// element starts the next element of an array.
func element(body []byte) []byte {
	if body[len(body)-1] == '[' {
		return body
	}
	return append(body, ',')
}

// appendPreamble opens the body and its array of messages.
func appendPreamble(body []byte, request *llm.Request, q quirks) []byte {
	body = member(body, `{"model":`, request.Model)
	if len(request.Tools) > 0 {
		body = append(body, `,"tools":[`...)
		for _, tool := range request.Tools {
			body = member(element(body), `{"type":"function","function":{"name":`, tool.Name)
			body = member(body, `,"description":`, tool.Description)
			body = append(append(body, `,"parameters":`...), schema.Adapt(tool.InputSchema, q.dialect)...)
			body = append(body, "}}"...)
		}
		body = append(body, ']')
	}
	body = append(body, `,"messages":[`...)
	if request.System != "" {
		body = append(member(body, `{"role":"system","content":`, request.System), '}')
	}
	return body
}

// appendOptions closes the array of messages and the body.
func appendOptions(body []byte, request *llm.Request, q quirks) []byte {
	body = strconv.AppendBool(append(body, `],"stream":`...), !request.NoStream)
	if !request.NoStream && !q.noStreamOptions {
		body = append(body, `,"stream_options":{"include_usage":true}`...)
	}
	if request.MaxOutput > 0 {
		field := `,"max_tokens":`
		if q.completionTokens {
			field = `,"max_completion_tokens":`
		}
		body = strconv.AppendInt(append(body, field...), int64(request.MaxOutput), 10)
	}
	if q.cacheKey && request.CacheKey != "" {
		body = member(body, `,"prompt_cache_key":`, request.CacheKey)
	}
	if q.cacheControl {
		body = append(body, `,"cache_control":{"type":"ephemeral"}`...)
	}
	return append(body, '}')
}

// appendTurn appends one message, or adjacent user messages as one: many chat templates demand that roles alternate.
func appendTurn(body []byte, turn []*chat.Message, q quirks) []byte {
	switch turn[0].Role {
	case chat.Assistant:
		return appendAssistant(body, turn[0], q)
	case chat.Tool:
		return appendResults(body, turn[0], q)
	}
	var parts []chat.Part
	for _, message := range turn {
		parts = append(parts, message.Parts...)
	}
	return appendUser(body, parts)
}

// appendBridge goes between tool results and a user message, where a server would refuse them side by side.
func appendBridge(body []byte, q quirks) []byte {
	return appendAssistant(body, chat.Text(chat.Assistant, "I have the results."), q)
}

func needsBridge(previous, next *chat.Message, q quirks) bool {
	hasImages := func(part chat.Part) bool { return part.Result != nil && len(part.Result.Images) > 0 }
	return previous.Role == chat.Tool && next.Role == chat.User && (q.noUserAfterTool || slices.ContainsFunc(previous.Parts, hasImages))
}

func appendUser(body []byte, parts []chat.Part) []byte {
	body = append(element(body), `{"role":"user","content":`...)
	if !slices.ContainsFunc(parts, func(part chat.Part) bool { return part.Kind == chat.ImagePart }) {
		return append(member(body, "", (&chat.Message{Parts: parts}).Text()), '}')
	}
	body = append(body, '[')
	for _, part := range parts {
		if part.Kind == chat.ImagePart {
			body = append(member(element(body), `{"type":"image_url","image_url":{"url":`, wire.DataURL(part.File)), "}}"...)
		} else if part.Text != "" {
			body = append(member(element(body), `{"type":"text","text":`, part.Text), '}')
		}
	}
	return append(body, "]}"...)
}

func appendAssistant(body []byte, message *chat.Message, q quirks) []byte {
	text, hasCalls := message.Text(), len(message.Calls()) > 0
	if strings.TrimSpace(text) == "" && !hasCalls {
		return body
	}
	body = member(element(body), `{"role":"assistant","content":`, text)
	body = appendReasoning(body, message, q.wantsReasoning)
	if !hasCalls {
		return append(body, '}')
	}
	body = append(body, `,"tool_calls":[`...)
	needsSignature := q.wantsSignature
	for _, part := range message.Parts {
		if part.Kind != chat.CallPart {
			continue
		}
		body = member(element(body), `{"type":"function","id":`, q.callID(part.Call.ID))
		if gjson.ParseBytes(part.Meta).IsObject() {
			body = append(append(body, `,"extra_content":`...), part.Meta...)
		} else if needsSignature {
			body = append(body, `,"extra_content":{"google":{"thought_signature":"`+wire.UnsignedCall+`"}}`...)
		}
		needsSignature = false
		body = member(body, `,"function":{"name":`, part.Call.Name)
		body = append(member(body, `,"arguments":`, string(wire.Arguments(part.Call))), "}}"...)
	}
	return append(body, "]}"...)
}

func appendReasoning(body []byte, message *chat.Message, required bool) []byte {
	for _, part := range message.Parts {
		var meta reasoningMeta
		if part.Kind != chat.ReasoningPart || json.Unmarshal(part.Meta, &meta) != nil {
			continue
		}
		if meta.Details != nil {
			body = append(append(body, `,"reasoning_details":`...), meta.Details...)
		}
		if meta.Field != "" && part.Text != "" {
			return member(member(body, ",", meta.Field), ":", part.Text)
		}
	}
	if required {
		body = append(body, `,"reasoning_content":" "`...)
	}
	return body
}

// appendResults sends the results' images in a user message after them, since a tool message takes only text.
func appendResults(body []byte, message *chat.Message, q quirks) []byte {
	var images []chat.Part
	for _, part := range message.Parts {
		result := part.Result
		if result == nil {
			continue
		}
		body = member(element(body), `{"role":"tool","tool_call_id":`, q.callID(result.CallID))
		body = append(member(body, `,"content":`, wire.ResultText(result)), '}')
		for i := range result.Images {
			images = append(images, chat.Part{Kind: chat.TextPart, Text: "An image returned by " + result.Name + ":"},
				chat.Part{Kind: chat.ImagePart, File: &result.Images[i]})
		}
	}
	if images == nil {
		return body
	}
	if q.noUserAfterTool {
		body = appendBridge(body, q)
	}
	return appendUser(body, images)
}
