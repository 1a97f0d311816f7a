package anthropic

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/schema"
	"tokeny/internal/llm/wire"
	"tokeny/internal/models"
	"tokeny/internal/tokens"
)

// The API demands an output limit.
const (
	longestOutput      = 32000 // every Claude from 4 on allows it
	unknownModelOutput = 8192
	leastForThinking   = 2048 // thinking would use up a smaller limit before any answer
)

// thinkingMeta is kept with a reasoning part.
type thinkingMeta struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

func outputLimit(request *llm.Request) int {
	info, _ := models.Lookup("anthropic", request.Model)
	most := min(cmp.Or(info.MaxOutput, longestOutput), longestOutput)
	if request.MaxOutput == 0 && info.MaxOutput == 0 && !tokens.IsClaudeFrom(request.Model, 4, 0) {
		return unknownModelOutput
	}
	return min(cmp.Or(request.MaxOutput, most), most)
}

// bindsThinking reports whether a model refuses its own thinking once anything before it has changed, as
// it does when a chat is compacted, unless it is asked to drop such blocks.
func bindsThinking(model string) bool { return tokens.IsClaudeFrom(model, 5, 1) }

// params builds a request. Without replay, earlier thinking is left out.
func params(request *llm.Request, replay bool) sdk.MessageNewParams {
	limit := outputLimit(request)
	result := sdk.MessageNewParams{Model: request.Model, MaxTokens: int64(limit), Messages: history(request, replay)}
	// Adaptive thinking, unlike a budget, accepts a history whose calls another model made.
	bound := replay && bindsThinking(request.Model)
	if bound || limit >= leastForThinking && tokens.IsClaudeFrom(request.Model, 4, 6) {
		result.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}
	}
	if bound { // the SDK has this field only in its beta types
		result.Thinking.OfAdaptive.SetExtraFields(map[string]any{"block_binding": map[string]string{"prefix_mismatch_behavior": "drop_block"}})
	}
	for _, tool := range request.Tools {
		definition := &sdk.ToolParam{
			Name:        tool.Name,
			InputSchema: param.Override[sdk.ToolInputSchemaParam](schema.Adapt(tool.InputSchema, schema.Standard)),
		}
		if tool.Description != "" {
			definition.Description = sdk.String(tool.Description)
		}
		result.Tools = append(result.Tools, sdk.ToolUnionParam{OfTool: definition})
	}
	if strings.TrimSpace(request.System) != "" {
		result.System = []sdk.TextBlockParam{{Text: request.System}}
		if request.CacheKey != "" {
			result.System[0].CacheControl = sdk.NewCacheControlEphemeralParam() // covers the tools too, for other chats
		}
	}
	return result
}

func history(request *llm.Request, replay bool) []sdk.MessageParam {
	var messages []sdk.MessageParam
	var userEnds []sdk.ContentBlockParamUnion
	ids := wire.CallIDs{}
	for _, message := range request.Messages {
		var blocks []sdk.ContentBlockParamUnion
		for _, part := range message.Parts {
			if block, ok := blockOf(part, ids); ok && (replay || part.Kind != chat.ReasoningPart) {
				blocks = append(blocks, block)
			}
		}
		// A reply that was cut off may end in thinking, which the API refuses.
		for len(blocks) > 0 && blocks[len(blocks)-1].GetCacheControl() == nil {
			blocks = blocks[:len(blocks)-1]
		}
		switch {
		case len(blocks) == 0:
		case message.Role == chat.Assistant:
			messages = append(messages, sdk.NewAssistantMessage(blocks...))
		default:
			messages, userEnds = append(messages, sdk.NewUserMessage(blocks...)), append(userEnds, blocks[len(blocks)-1])
		}
	}
	// Writing to the cache costs extra, so only a chat does. The earlier mark finds the last round's entry
	// even when this round added more blocks than the API looks back over.
	if request.CacheKey != "" {
		slices.Reverse(userEnds)
		for _, block := range userEnds[:min(len(userEnds), 2)] {
			*block.GetCacheControl() = sdk.NewCacheControlEphemeralParam()
		}
	}
	return messages
}

func blockOf(part chat.Part, ids wire.CallIDs) (block sdk.ContentBlockParamUnion, ok bool) {
	switch part.Kind {
	case chat.ImagePart:
		return imageBlock(part.File), true
	case chat.CallPart:
		return sdk.NewToolUseBlock(ids.Call(part.Call.ID), wire.Arguments(part.Call), part.Call.Name), true
	case chat.ResultPart:
		block = sdk.NewToolResultBlock(ids.Result(part.Result.CallID), wire.ResultText(part.Result), part.Result.IsError)
		for _, image := range part.Result.Images {
			block.OfToolResult.Content = append(block.OfToolResult.Content, sdk.ToolResultBlockParamContentUnion{OfImage: imageBlock(&image).OfImage})
		}
		return block, true
	case chat.ReasoningPart:
		var meta thinkingMeta
		_ = json.Unmarshal(part.Meta, &meta) // without a signature it is left out
		if meta.Redacted != "" {
			return sdk.NewRedactedThinkingBlock(meta.Redacted), true
		}
		return sdk.NewThinkingBlock(meta.Signature, part.Text), meta.Signature != ""
	}
	return sdk.NewTextBlock(part.Text), strings.TrimSpace(part.Text) != ""
}

func imageBlock(image *chat.File) sdk.ContentBlockParamUnion {
	return sdk.NewImageBlockBase64(image.MIME, base64.StdEncoding.EncodeToString(image.Data))
}
