// Package reply turns a result into the JSON that is sent.
//
// Every text in it has its secrets masked. The whole reply fits its budget, in o200k tokens, and is valid JSON
// whatever the budget. What is left off is stored, and the reply gives the handle.
package reply

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"tokeny/internal/embedded"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/tokens"
)

// Mark ends a text that was cut.
const Mark = "\n[truncated]"

// CutWarning is the warning of a reply that does not hold everything.
const CutWarning = "Cut to the token budget."

// Envelope says how a result is sent.
type Envelope struct {
	Budget int
	// Stamp, if set, gives an object whose members end the reply, and may state the reply's own size. It is left
	// off when it would take most of the budget.
	Stamp func(sent int) any
}

// Cut returns the head of a text within a number of tokens, marked if it is not the whole.
func Cut(text string, room int) (head string, cut bool) {
	if head, cut = tokens.Cut(text, max(room, 0)); cut {
		head += Mark
	}
	return head, cut
}

// Fill returns the largest result that fits, for one whose main text can be made to any number of tokens.
func (e Envelope) Fill(build func(room int) any) any {
	room := e.Budget
	for attempt := 1; ; attempt++ {
		value := build(room)
		whole, err := parse(value)
		if err != nil {
			return value // Send reports it
		}
		_, size := e.render(whole)
		if size <= e.Budget || room == 0 {
			return value
		}
		// Escapes make a text dearer inside JSON, so the excess alone would take off too much of a dense one.
		room = max(0, min(room*e.Budget/size, room-attempt*attempt), room-(size-e.Budget)*attempt)
	}
}

// Send encodes a result, which must be an object with its most important members first.
func (e Envelope) Send(store *results.Store, label string, value any) (string, error) {
	whole, err := parse(value)
	if err != nil {
		return "", err
	}
	if text, size := e.render(whole); size <= e.Budget {
		return text, nil
	}
	link, err := store.Put(whole.item(label))
	if err != nil {
		return "", err
	}
	return e.cutDown(whole, link.URI), nil
}

// Item returns a value as a resource to store, with its secrets masked.
func Item(label string, value any) (results.Item, error) {
	whole, err := parse(value)
	if err != nil {
		return results.Item{}, err
	}
	return whole.item(label), nil
}

// item has a line for each member, so that it can be read by ranges of lines.
func (n *node) item(label string) results.Item {
	var lines bytes.Buffer
	_ = json.Indent(&lines, n.appendTo(nil), "", "") // a node is valid JSON
	return results.Item{Kind: "json", Label: secret.Redact(label), Source: "tokenhub", Data: lines.Bytes()}
}

func (e Envelope) cutDown(whole *node, uri string) string {
	const bytesPerToken = 16 // more than text has, on average
	truncated, handle := &node{key: `"truncated"`, text: "true"}, &node{key: `"fullResourceUri"`, text: quote(uri)}
	for i, member := range whole.children {
		if member.key == `"warnings"` && member.open == '[' {
			whole.children[i] = member.with(append(member.children, leaf("", CutWarning)))
		}
	}
	whole = whole.with(slices.DeleteFunc(whole.children, func(member *node) bool { return member.key == truncated.key }))
	best := ""
	for low, high := 0, min(whole.size, e.Budget*bytesPerToken); low <= high; {
		room := (low + high) / 2
		part := whole.shrinkMembers(room)
		if text, size := e.render(part.with(append(part.children, truncated, handle))); size <= e.Budget {
			best, low = text, room+1
		} else {
			high = room - 1
		}
	}
	for _, least := range [][]*node{{truncated, handle}, {handle}, {truncated}, {}} {
		if text := string(whole.with(least).appendTo(nil)); best == "" && tokens.Count(text) <= e.Budget {
			best = text
		}
	}
	return best
}

// render encodes a reply with its stamp. The size is exact up to the budget, and beyond it may be an estimate.
func (e Envelope) render(body *node) (text string, size int) {
	const rounds = 4 // stating a size can change it
	text = string(body.appendTo(nil))
	if head, cut := tokens.Cut(text, 2*e.Budget); cut {
		return text, 2 * e.Budget * len(text) / max(len(head), 1)
	}
	size = tokens.Count(text)
	for round := 0; e.Stamp != nil && round < rounds; round++ {
		stamp, err := parse(e.Stamp(size))
		if err != nil || round == 0 && tokens.Count(string(stamp.appendTo(nil))) > e.Budget*2/5 {
			break
		}
		stated := size
		text = string(body.with(slices.Concat(body.children, stamp.children)).appendTo(nil))
		if size = tokens.Count(text); size == stated {
			break
		}
	}
	return text, size
}

func parse(value any) (*node, error) {
	text, err := embedded.Encode(value)
	if err != nil {
		return nil, err
	}
	return build("", gjson.Parse(text)), nil
}
