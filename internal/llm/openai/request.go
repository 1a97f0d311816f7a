package openai

import (
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/schema"
	"tokeny/internal/llm/wire"
)

// The API's own bounds.
const (
	leastOutput     = 16
	longestCacheKey = 64
)

// itemMeta is kept with a part: the first two with reasoning, the phase with text.
type itemMeta struct {
	ID        string `json:"id,omitempty"`
	Encrypted string `json:"encrypted,omitempty"`
	Phase     string `json:"phase,omitempty"`
}

type item = responses.ResponseInputItemUnionParam

func params(request *llm.Request, summaries bool) responses.ResponseNewParams {
	result := responses.ResponseNewParams{Model: request.Model, Store: param.NewOpt(false)}
	if request.System != "" {
		result.Instructions = param.NewOpt(request.System)
	}
	if request.MaxOutput > 0 {
		result.MaxOutputTokens = param.NewOpt(int64(max(request.MaxOutput, leastOutput)))
	}
	if key := request.CacheKey; key != "" {
		result.PromptCacheKey = param.NewOpt(key[:min(len(key), longestCacheKey)])
	}
	if wire.Reasons(request.Model) {
		result.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
		if summaries {
			result.Reasoning.Summary = shared.ReasoningSummaryAuto
		}
	}
	for _, tool := range request.Tools {
		// Strict mode, the default, would make every optional argument required.
		function := &responses.FunctionToolParam{Name: tool.Name, Description: param.NewOpt(tool.Description), Strict: param.NewOpt(false)}
		// The SDK's field is a map, which would lose the order of the properties.
		function.SetExtraFields(map[string]any{"parameters": schema.Adapt(tool.InputSchema, schema.Standard)})
		result.Tools = append(result.Tools, responses.ToolUnionParam{OfFunction: function})
	}
	var items []item
	ids := wire.CallIDs{}
	for _, message := range request.Messages {
		switch message.Role {
		case chat.Assistant:
			items = appendReply(items, message, ids)
		case chat.Tool:
			items = appendResults(items, message, ids)
		default:
			items = append(items, userItem(message))
		}
	}
	result.Input.OfInputItemList = items
	return result
}

func userItem(message *chat.Message) item {
	var content responses.ResponseInputMessageContentListParam
	for _, part := range message.Parts {
		if part.Kind == chat.ImagePart {
			image := &responses.ResponseInputImageParam{ImageURL: param.NewOpt(wire.DataURL(part.File)), Detail: responses.ResponseInputImageDetailAuto}
			content = append(content, responses.ResponseInputContentUnionParam{OfInputImage: image})
		} else {
			content = append(content, responses.ResponseInputContentParamOfInputText(part.Text))
		}
	}
	return responses.ResponseInputItemParamOfMessage(content, responses.EasyInputMessageRoleUser)
}

func appendReply(items []item, message *chat.Message, ids wire.CallIDs) []item {
	for _, part := range message.Parts {
		var meta itemMeta
		_ = json.Unmarshal(part.Meta, &meta) // most parts have none
		switch {
		case part.Kind == chat.CallPart:
			items = append(items, responses.ResponseInputItemParamOfFunctionCall(string(wire.Arguments(part.Call)), ids.Call(part.Call.ID), part.Call.Name))
		case part.Kind == chat.ReasoningPart && meta.Encrypted != "":
			summary := []responses.ResponseReasoningItemSummaryParam{}
			if part.Text != "" {
				summary = append(summary, responses.ResponseReasoningItemSummaryParam{Text: part.Text})
			}
			reasoning := responses.ResponseInputItemParamOfReasoning(meta.ID, summary)
			reasoning.OfReasoning.EncryptedContent = param.NewOpt(meta.Encrypted)
			items = append(items, reasoning)
		case part.Kind == chat.TextPart && strings.TrimSpace(part.Text) != "":
			text := responses.ResponseInputItemParamOfMessage(part.Text, responses.EasyInputMessageRoleAssistant)
			text.OfMessage.Phase = responses.EasyInputMessagePhase(meta.Phase)
			items = append(items, text)
		}
	}
	// The API refuses reasoning that led to nothing.
	for len(items) > 0 && items[len(items)-1].OfReasoning != nil {
		items = items[:len(items)-1]
	}
	return items
}

func appendResults(items []item, message *chat.Message, ids wire.CallIDs) []item {
	for _, part := range message.Parts {
		result := part.Result
		if result == nil {
			continue
		}
		output := responses.ResponseInputItemParamOfFunctionCallOutput(wire.ResultText(result))
		if len(result.Images) > 0 {
			content := responses.ResponseFunctionCallOutputItemListParam{{OfInputText: &responses.ResponseInputTextContentParam{Text: wire.ResultText(result)}}}
			for _, file := range result.Images {
				image := &responses.ResponseInputImageContentParam{ImageURL: param.NewOpt(wire.DataURL(&file))}
				content = append(content, responses.ResponseFunctionCallOutputItemUnionParam{OfInputImage: image})
			}
			output = responses.ResponseInputItemParamOfFunctionCallOutput(content)
		}
		output.OfFunctionCallOutput.CallID = param.NewOpt(ids.Result(result.CallID))
		items = append(items, output)
	}
	return items
}
