package agent

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/tokens"
)

// Section is one thing that the model should know, such as the folder or a service's tools.
type Section struct {
	Key     string
	Opening string // its wording in a new chat's system prompt
	Update  string // its wording when it has changed
}

// Prompt is the start of every request of a chat. It is fixed when the chat begins, so that providers' prompt
// caches keep hitting; whatever changes afterwards is told in a note.
type Prompt struct {
	System string     `json:"system"`
	Tools  []llm.Tool `json:"tools"`
	// Told holds a fingerprint of each section as it was at the start.
	Told map[string]string `json:"told"`

	tokens int
}

// NewPrompt fixes a chat's prompt.
func NewPrompt(sections []Section, tools []llm.Tool) *Prompt {
	prompt := &Prompt{Tools: tools, Told: map[string]string{}}
	var lines []string
	for _, section := range sections {
		prompt.Told[section.Key] = approval.Fingerprint(section.Update)
		if section.Opening != "" {
			lines = append(lines, section.Opening)
		}
	}
	prompt.System = strings.Join(lines, "\n")
	return prompt
}

// Tokens estimates the system prompt and the tools.
func (p *Prompt) Tokens() int {
	if p.tokens == 0 {
		p.tokens = tokens.Estimate(p.System)
		for _, tool := range p.Tools {
			p.tokens += tool.Tokens()
		}
	}
	return p.tokens
}

// tellNews saves a note with the sections that differ from what this branch has told the model.
func (r *run) tellNews() error {
	if current := r.Sections(); current != nil {
		r.sections = current
	} else if r.toldAt == r.outgoing {
		return nil
	}
	r.toldAt = r.outgoing
	told := maps.Clone(r.Prompt.Told)
	for _, message := range r.History {
		if message.ID > r.outgoing.checkpoint.Summarised && len(message.Parts) > 0 && message.Parts[0].Kind == chat.NotePart {
			_ = json.Unmarshal(message.Parts[0].Meta, &told) // other notes have no Meta
		}
	}
	var lines []string
	changed := map[string]string{}
	for _, section := range r.sections {
		if fingerprint := approval.Fingerprint(section.Update); told[section.Key] != fingerprint {
			lines, changed[section.Key] = append(lines, section.Update), fingerprint
		}
		delete(told, section.Key)
	}
	for _, key := range slices.Sorted(maps.Keys(told)) {
		if told[key] != "" {
			lines, changed[key] = append(lines, "No longer applies or available: "+key+"."), ""
		}
	}
	if len(lines) == 0 {
		return nil
	}
	meta, err := json.Marshal(changed)
	if err != nil {
		return err
	}
	return r.save(&chat.Message{Role: chat.User, Parts: []chat.Part{{Kind: chat.NotePart, Text: strings.Join(lines, "\n"), Meta: meta}}})
}
