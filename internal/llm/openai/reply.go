package openai

import (
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm/wire"
)

// reader assembles a reply from events. Some servers send no deltas, so a finished item fills in what they left out.
type reader struct {
	wire.Reply
	api   *wire.API
	items map[int64]*wire.Draft
}

func (r *reader) event(event gjson.Result) error {
	index, response := event.Get("output_index").Int(), event.Get("response")
	switch event.Get("type").Str {
	case "response.output_item.added":
		r.begin(index, event.Get("item"))
	case "response.output_text.delta", "response.refusal.delta":
		r.Write(r.draft(index, chat.TextPart), event.Get("delta").Str)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.Write(r.draft(index, chat.ReasoningPart), event.Get("delta").Str)
	case "response.reasoning_summary_part.added":
		if event.Get("summary_index").Int() > 0 {
			r.Write(r.draft(index, chat.ReasoningPart), "\n\n")
		}
	case "response.function_call_arguments.delta":
		r.Write(r.draft(index, chat.CallPart), event.Get("delta").Str)
	case "response.output_item.done":
		r.finish(index, event.Get("item"))
	case "response.completed":
		r.Stop, r.Usage = chat.StopDone, usageOf(response)
	case "response.incomplete":
		r.Stop, r.Usage = chat.StopLength, usageOf(response)
		if response.Get("incomplete_details.reason").Str == "content_filter" {
			return r.api.Declined("its content filter")
		}
	case "response.failed":
		r.Usage = usageOf(response)
		return &wire.Refusal{Body: response.Get("error").Raw}
	case "error":
		return &wire.Refusal{Body: event.Raw}
	}
	return nil
}

func (r *reader) draft(index int64, kind chat.PartKind) *wire.Draft {
	if r.items[index] == nil || r.items[index].Kind != kind {
		r.items[index] = r.Begin(kind)
	}
	return r.items[index]
}

// begin returns an item's part, or nil for a kind that Tokeny does not ask for.
func (r *reader) begin(index int64, item gjson.Result) *wire.Draft {
	switch item.Get("type").Str {
	case "message":
		return r.draft(index, chat.TextPart)
	case "reasoning":
		return r.draft(index, chat.ReasoningPart)
	case "function_call":
		if id := item.Get("call_id").Str; r.items[index] == nil || r.items[index].Kind != chat.CallPart || r.items[index].ID != id {
			r.items[index] = r.BeginCall(id, item.Get("name").Str)
		}
		return r.items[index]
	}
	return nil
}

func (r *reader) finish(index int64, item gjson.Result) {
	draft := r.begin(index, item)
	if draft == nil {
		return
	}
	delete(r.items, index)
	whole := item.Get("arguments").String()
	var summaries []string
	for _, summary := range item.Get("summary").Array() {
		summaries = append(summaries, summary.Get("text").Str)
	}
	for _, content := range item.Get("content").Array() {
		whole += content.Get("text").Str + content.Get("refusal").Str
	}
	if rest, ok := strings.CutPrefix(strings.Join(summaries, "\n\n")+whole, draft.Text()); ok {
		r.Write(draft, rest)
	}
	if encrypted := item.Get("encrypted_content").Str; encrypted != "" {
		draft.Meta = wire.Marshal(itemMeta{ID: item.Get("id").Str, Encrypted: encrypted})
	} else if phase := item.Get("phase").Str; phase != "" {
		draft.Meta = wire.Marshal(itemMeta{Phase: phase})
	}
}

func usageOf(response gjson.Result) *chat.Usage {
	count := func(path string) int { return int(response.Get("usage." + path).Int()) }
	usage := chat.Usage{
		Input:      count("input_tokens"),
		CacheRead:  count("input_tokens_details.cached_tokens"),
		CacheWrite: count("input_tokens_details.cache_write_tokens"),
		Output:     count("output_tokens"),
		Reasoning:  count("output_tokens_details.reasoning_tokens"),
	}
	if usage == (chat.Usage{}) {
		return nil
	}
	return &usage
}
