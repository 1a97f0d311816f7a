package anthropic

import (
	"cmp"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm/wire"
)

// reader assembles a reply from events.
type reader struct {
	wire.Reply
	api    *wire.API
	blocks map[int64]*block
}

type block struct {
	*wire.Draft
	signature string
}

func (r *reader) event(event sdk.MessageStreamEventUnion) (done bool, err error) {
	switch event.Type {
	case "message_start":
		r.count(event.Message.Usage.RawJSON())
	case "content_block_start":
		r.start(event.Index, event.ContentBlock)
	case "content_block_delta":
		if block := r.blocks[event.Index]; block != nil {
			r.Write(block.Draft, event.Delta.Text+event.Delta.Thinking+event.Delta.PartialJSON)
			block.sign(event.Delta.Signature)
		}
	case "message_delta":
		r.count(event.Usage.RawJSON())
		switch event.Delta.StopReason {
		case sdk.StopReasonMaxTokens, sdk.StopReasonModelContextWindowExceeded:
			r.Stop = chat.StopLength
		case sdk.StopReasonRefusal:
			return true, r.api.Declined(cmp.Or(event.Delta.StopDetails.Explanation, "its safety filter"))
		}
	case "message_stop":
		r.Stop = cmp.Or(r.Stop, chat.StopDone)
		return true, nil
	}
	return false, nil
}

func (r *reader) start(index int64, content sdk.ContentBlockStartEventContentBlockUnion) {
	block := &block{}
	switch content.Type {
	case "text":
		block.Draft = r.Begin(chat.TextPart)
		r.Write(block.Draft, content.Text)
	case "thinking":
		block.Draft = r.Begin(chat.ReasoningPart)
		r.Write(block.Draft, content.Thinking)
		block.sign(content.Signature)
	case "redacted_thinking":
		block.Draft = r.Begin(chat.ReasoningPart)
		block.Meta = wire.Marshal(thinkingMeta{Redacted: content.Data})
	case "tool_use":
		block.Draft = r.BeginCall(content.ID, content.Name)
		// Anthropic starts with {} and streams the input; some gateways give it whole here.
		if input := gjson.Get(content.RawJSON(), "input"); len(input.Map()) > 0 {
			r.Write(block.Draft, input.Raw)
		}
	default:
		return
	}
	r.blocks[index] = block
}

func (b *block) sign(fragment string) {
	if fragment != "" {
		b.signature += fragment
		b.Meta = wire.Marshal(thinkingMeta{Signature: b.signature})
	}
}

// count takes running totals, of which an event may give only some. Anthropic's input leaves out cached tokens.
func (r *reader) count(usage string) {
	latest := func(path string, earlier int) int { return cmp.Or(int(gjson.Get(usage, path).Int()), earlier) }
	was := cmp.Or(r.Usage, &chat.Usage{})
	now := chat.Usage{
		CacheRead:  latest("cache_read_input_tokens", was.CacheRead),
		CacheWrite: latest("cache_creation_input_tokens", was.CacheWrite),
		Output:     latest("output_tokens", was.Output),
		Reasoning:  latest("output_tokens_details.thinking_tokens", was.Reasoning),
	}
	now.Input = latest("input_tokens", was.Input-was.CacheRead-was.CacheWrite) + now.CacheRead + now.CacheWrite
	if now != (chat.Usage{}) {
		r.Usage = &now
	}
}
