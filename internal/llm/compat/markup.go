package compat

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

// holdsCall reports whether text has a model's own markup for calling one of the tools, outside code.
func holdsCall(text string, tools []llm.Tool) bool {
	const nameWithin = 200
	for i, prose := range strings.Split(text, "`") {
		if i%2 == 1 {
			continue // odd pieces are inside inline code or a fence
		}
		for _, tag := range [...]string{"<tool_call>", "<function=", "[TOOL_CALLS]", "<|tool_call", "<|python_tag|>", "<｜tool▁call"} {
			_, after, found := strings.Cut(prose, tag)
			for _, tool := range tools {
				if found && strings.Contains(after[:min(len(after), nameWithin)], tool.Name) {
					return true
				}
			}
		}
	}
	return false
}

// thinkTags takes reasoning out of content that opens with <think>, as servers without a reasoning parser send it.
type thinkTags struct {
	state int
	held  string // may yet turn out to be a tag
}

const (
	beforeContent = iota
	thinking
	afterThinking
	answering
)

func (t *thinkTags) split(text string, write func(chat.PartKind, string)) {
	const opening, closing = "<think>", "</think>"
	text, t.held = t.held+text, ""
	if t.state == beforeContent {
		trimmed := strings.TrimLeft(text, " \n")
		if rest, opens := strings.CutPrefix(trimmed, opening); opens {
			t.state, text = thinking, rest
		} else if strings.HasPrefix(opening, trimmed) && len(text) < 2*len(opening) {
			t.held = text
			return
		} else {
			t.state = answering
		}
	}
	if t.state == thinking {
		thought, rest, closed := strings.Cut(text, closing)
		if at := strings.LastIndexByte(thought, '<'); !closed && at >= 0 && strings.HasPrefix(closing, thought[at:]) {
			thought, t.held = thought[:at], thought[at:]
		}
		if write(chat.ReasoningPart, thought); !closed {
			return
		}
		t.state, text = afterThinking, rest
	}
	if t.state == afterThinking {
		if text = strings.TrimLeft(text, "\n"); text != "" {
			t.state = answering
		}
	}
	write(chat.TextPart, text)
}

func (t *thinkTags) flush(write func(chat.PartKind, string)) {
	if t.state == thinking {
		write(chat.ReasoningPart, t.held)
	} else {
		write(chat.TextPart, t.held)
	}
}

// reasoningDetails joins the fragments of OpenRouter's reasoning blocks, whose signatures cover the whole text.
type reasoningDetails []*reasoningBlock

type reasoningBlock struct {
	kind   string
	index  int64
	fields map[string]any
	texts  map[string][]string
}

func (d *reasoningDetails) add(fragments gjson.Result) {
	for _, fragment := range fragments.Array() {
		kind, index, last := fragment.Get("type").Str, fragment.Get("index").Int(), len(*d)-1
		if last < 0 || (*d)[last].kind != kind || (*d)[last].index != index || kind == "reasoning.encrypted" {
			*d = append(*d, &reasoningBlock{kind, index, map[string]any{}, map[string][]string{}})
		}
		block := (*d)[len(*d)-1]
		for key, value := range fragment.Map() {
			if key == "text" || key == "summary" {
				block.texts[key] = append(block.texts[key], value.Str)
			} else if value.String() != "" {
				block.fields[key] = json.RawMessage(value.Raw)
			}
		}
	}
}

func (d reasoningDetails) encode() json.RawMessage {
	if len(d) == 0 {
		return nil
	}
	var blocks []map[string]any
	for _, block := range d {
		for key, pieces := range block.texts {
			block.fields[key] = strings.Join(pieces, "")
		}
		blocks = append(blocks, block.fields)
	}
	return wire.Marshal(blocks)
}
