package compat

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

// reader assembles a reply from chunks. Servers disagree on the type of many fields, so it reads them loosely.
type reader struct {
	wire.Reply
	api      *wire.API
	streamed bool // an event has been read
	answered bool // a chunk had a choice

	text, reasoning *wire.Draft
	reasoningField  string
	details         reasoningDetails
	tags            thinkTags
	calls           map[int64]*wire.Draft // the latest call at each index
	callsByID       map[string]*wire.Draft
}

func (r *reader) chunk(data []byte) error {
	if !json.Valid(data) {
		return wire.ErrUnfinished
	}
	chunk := gjson.ParseBytes(data)
	if chunk.Get("error").Type != gjson.Null || chunk.Get("object").Str == "error" {
		return &wire.Refusal{Body: chunk.Raw}
	}
	if usage := chunk.Get("usage"); usage.Get("prompt_tokens").Int()+usage.Get("completion_tokens").Int() > 0 {
		r.Usage = usageOf(usage)
	}
	choice := chunk.Get("choices.0")
	r.answered = r.answered || choice.Exists()
	delta := choice.Get("delta")
	if !delta.IsObject() {
		delta = choice.Get("message")
	}
	r.delta(delta)
	switch reason := choice.Get("finish_reason").Str; reason {
	case "":
	case "length", "model_length", "max_tokens":
		r.Stop = chat.StopLength
	case "content_filter":
		return r.api.Declined("its content filter")
	case "error", "insufficient_system_resource":
		return &wire.Refusal{Body: cmp.Or(choice.Get("error").Raw, reason)}
	default:
		r.Stop = chat.StopDone // calls count whatever the reason says
	}
	return nil
}

func usageOf(usage gjson.Result) *chat.Usage {
	count := func(path string) int { return int(usage.Get(path).Int()) }
	result := &chat.Usage{
		Input:      count("prompt_tokens"),
		CacheRead:  cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens")),
		CacheWrite: count("prompt_tokens_details.cache_write_tokens"),
		Reasoning:  count("completion_tokens_details.reasoning_tokens"),
	}
	// Some servers count reasoning only in the total.
	result.Output = max(count("completion_tokens"), count("total_tokens")-result.Input)
	if cost := usage.Get("cost"); cost.Type == gjson.Number {
		result.Cost = &cost.Num
	}
	return result
}

func (r *reader) delta(delta gjson.Result) {
	for _, field := range [...]string{"reasoning_content", "reasoning"} {
		if text := delta.Get(field).Str; text != "" {
			r.reasoningField = field
			r.write(chat.ReasoningPart, text)
			break // some servers send the same text in both
		}
	}
	r.details.add(delta.Get("reasoning_details"))
	content := delta.Get("content")
	r.tags.split(content.Str+delta.Get("refusal").Str, r.write)
	if content.IsArray() { // Mistral's reasoning models
		for _, block := range content.Array() {
			for _, thought := range block.Get("thinking").Array() {
				r.write(chat.ReasoningPart, thought.Get("text").Str)
			}
			r.write(chat.TextPart, block.Get("text").Str)
		}
	}
	for position, call := range delta.Get("tool_calls").Array() {
		r.call(int64(position), call)
	}
}

func (r *reader) write(kind chat.PartKind, text string) {
	if text != "" {
		r.Write(r.draft(kind), text)
	}
}

func (r *reader) draft(kind chat.PartKind) *wire.Draft {
	draft := &r.text
	if kind == chat.ReasoningPart {
		draft = &r.reasoning
	}
	if *draft == nil {
		*draft = r.Begin(kind)
	}
	return *draft
}

func (r *reader) call(index int64, fragment gjson.Result) {
	if given := fragment.Get("index"); given.Type == gjson.Number {
		index = given.Int()
	}
	// String gives the JSON of arguments that came as an object.
	id, name, arguments := fragment.Get("id").Str, fragment.Get("function.name").Str, fragment.Get("function.arguments").String()
	if r.calls == nil {
		r.calls, r.callsByID = map[int64]*wire.Draft{}, map[string]*wire.Draft{}
	}
	draft := r.calls[index]
	if known := r.callsByID[id]; known != nil && name == "" && (draft == nil || draft.ID != id) {
		draft = known
	}
	if draft == nil || startsCall(draft, id, name, arguments) {
		draft = r.BeginCall(id, name)
		if r.calls[index] = draft; id != "" {
			r.callsByID[id] = draft
		}
	}
	draft.ID, draft.Name = cmp.Or(draft.ID, id), cmp.Or(draft.Name, name)
	if extra := fragment.Get("extra_content"); extra.IsObject() {
		draft.Meta = json.RawMessage(extra.Raw)
	}
	r.Write(draft, arguments)
}

// startsCall reports whether a fragment begins another call at the index of the current one. Ollama
// gives every call index 0, while some proxies repeat the name or make a new id on every fragment.
func startsCall(current *wire.Draft, id, name, arguments string) bool {
	if name == "" || current.Name == "" {
		return false
	}
	sofar := strings.TrimSpace(current.Text())
	complete := strings.HasSuffix(sofar, "}") && json.Valid([]byte(sofar))
	opens := strings.HasPrefix(arguments, "{")
	newID := id != "" && id != current.ID
	return name != current.Name || complete && opens || newID && (complete || sofar == "" || strings.HasPrefix(arguments, `{"`))
}

// end completes the parts once the body has been read, or has failed with err.
func (r *reader) end(request *llm.Request, err error) error {
	r.tags.flush(r.write)
	if meta := (reasoningMeta{r.reasoningField, r.details.encode()}); meta.Field != "" || meta.Details != nil {
		r.draft(chat.ReasoningPart).Meta = wire.Marshal(meta)
	}
	if err == nil && r.calls == nil && r.text != nil && holdsCall(r.text.Text(), request.Tools) {
		return &llm.Error{Class: llm.GarbledUse, Message: r.api.Name + " sent a tool call as text, so it was not run. " +
			"Try again without streaming, or check the server's tool-call parser."}
	}
	return err
}
