package google

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"google.golang.org/genai"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/schema"
	"tokeny/internal/llm/wire"
)

// partMeta is kept with a part.
type partMeta struct {
	Signature []byte `json:"signature,omitempty"`
	CallID    string `json:"callId,omitempty"` // only when Gemini gave the call one
}

// thinks reports whether a model is Gemini 2.5 or later. Others refuse a thinking setting.
func thinks(model string) bool {
	_, version, isGemini := strings.Cut(model, "gemini-")
	return isGemini && version >= "2.5" && wire.ForChat(model)
}

func settings(request *llm.Request) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{MaxOutputTokens: int32(request.MaxOutput)}
	if request.System != "" {
		config.SystemInstruction = &genai.Content{Parts: []*genai.Part{{Text: request.System}}}
	}
	if thinks(request.Model) {
		config.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true}
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range request.Tools {
		// Unlike Parameters, this field takes any property name, and an object without properties.
		functions = append(functions, &genai.FunctionDeclaration{
			Name: tool.Name, Description: tool.Description, ParametersJsonSchema: schema.Adapt(tool.InputSchema, schema.Gemini),
		})
	}
	if functions != nil {
		config.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	return config
}

func history(request *llm.Request) []*genai.Content {
	var contents []*genai.Content
	add := func(role string, parts []*genai.Part) {
		if len(parts) > 0 {
			contents = append(contents, &genai.Content{Role: role, Parts: parts})
		}
	}
	var calls []*genai.FunctionCall
	for _, message := range request.Messages {
		switch message.Role {
		case chat.Assistant:
			var parts []*genai.Part
			parts, calls = replyParts(message, thinks(request.Model))
			add(genai.RoleModel, parts)
		case chat.Tool:
			responses, images := resultParts(message, calls)
			add(genai.RoleUser, responses)
			add(genai.RoleUser, images) // the turn after calls must hold their responses and nothing else
		default:
			add(genai.RoleUser, userParts(message))
		}
	}
	return contents
}

func userParts(message *chat.Message) (parts []*genai.Part) {
	for _, part := range message.Parts {
		if part.Kind == chat.ImagePart {
			parts = append(parts, genai.NewPartFromBytes(part.File.Data, part.File.MIME))
		} else if part.Text != "" {
			parts = append(parts, &genai.Part{Text: part.Text})
		}
	}
	return parts
}

func replyParts(message *chat.Message, signed bool) (parts []*genai.Part, calls []*genai.FunctionCall) {
	for _, part := range message.Parts {
		var meta partMeta
		_ = json.Unmarshal(part.Meta, &meta) // most parts have none
		sent := &genai.Part{Text: part.Text, Thought: part.Kind == chat.ReasoningPart, ThoughtSignature: meta.Signature}
		if part.Kind == chat.CallPart {
			sent.FunctionCall = &genai.FunctionCall{ID: meta.CallID, Name: part.Call.Name}
			_ = json.Unmarshal(wire.Arguments(part.Call), &sent.FunctionCall.Args) // always an object
			if signed && calls == nil && meta.Signature == nil {
				// The API reads the documented word as base64, and the SDK wants the bytes.
				sent.ThoughtSignature, _ = base64.URLEncoding.DecodeString(wire.UnsignedCall)
			}
			calls = append(calls, sent.FunctionCall)
		} else if part.Text == "" || sent.Thought && meta.Signature == nil {
			continue
		}
		parts = append(parts, sent)
	}
	return parts, calls
}

func resultParts(message *chat.Message, calls []*genai.FunctionCall) (responses, images []*genai.Part) {
	for _, part := range message.Parts {
		result := part.Result
		if result == nil || len(responses) == len(calls) {
			continue
		}
		key, call := "output", calls[len(responses)]
		if result.IsError {
			key = "error"
		}
		response := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{key: wire.ResultText(result)}}
		responses = append(responses, &genai.Part{FunctionResponse: response})
		for _, image := range result.Images {
			images = append(images, &genai.Part{Text: "An image returned by " + call.Name + ":"}, genai.NewPartFromBytes(image.Data, image.MIME))
		}
	}
	return responses, images
}
