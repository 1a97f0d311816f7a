package reply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/embedded"
	"tokeny/internal/results"
	"tokeny/internal/secret"
)

const (
	shortText = 40  // bytes; a text this short is not worth cutting
	fairItem  = 450 // bytes that an item of a list may keep, even if later items then have to go
)

// node is a JSON value that keeps the order of its members and knows its size in bytes.
type node struct {
	key      string // encoded; empty outside an object
	text     string // a scalar, encoded
	plain    string // a string that may be cut
	open     byte   // { or [
	children []*node
	size     int
	least    int // the size below which it cannot be cut
}

func quote(text string) string {
	encoded, _ := embedded.Encode(text) // a string always encodes
	return encoded
}

func scalar(key, text string) *node {
	size := len(key) + len(text) + len(":,")
	return &node{key: key, text: text, size: size, least: size}
}

func leaf(key, text string) *node {
	n := scalar(key, quote(text))
	// Half an address leads nowhere.
	isAddress := slices.Contains([]string{`"path"`, `"url"`, `"href"`, `"sha256"`}, key) && len(text) < fairItem ||
		strings.HasPrefix(text, results.Scheme) && len(text) < 2*shortText
	if len(n.text) > shortText && !isAddress {
		n.plain, n.least = text, len(key)+shortText
	}
	return n
}

func build(key string, value gjson.Result) *node {
	switch value.Type {
	case gjson.String:
		return leaf(key, secret.Redact(value.Str))
	case gjson.JSON:
		var children []*node
		value.ForEach(func(name, child gjson.Result) bool {
			childKey := ""
			if value.IsObject() {
				childKey = quote(secret.Redact(name.Str))
			}
			children = append(children, build(childKey, child))
			return true
		})
		return (&node{key: key, open: value.Raw[0]}).with(children)
	}
	return scalar(key, value.Raw)
}

// with returns a list or an object with other children.
func (n *node) with(children []*node) *node {
	other := &node{key: n.key, open: n.open, children: children, size: len(n.key) + len(":[],")}
	other.least = other.size
	for _, child := range children {
		if other.size += child.size; n.open == '{' {
			other.least += child.least
		}
	}
	return other
}

func (n *node) appendTo(out []byte) []byte {
	if n.key != "" {
		out = append(append(out, n.key...), ':')
	}
	if n.open == 0 {
		return append(out, n.text...)
	}
	out = append(out, n.open)
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		out = child.appendTo(out)
	}
	return append(out, n.open+2) // each closing bracket comes two after its opening one
}

// shrink returns the node in about so many bytes, or at its least.
func (n *node) shrink(room int) *node {
	switch room = max(room, n.least); {
	case n.size <= room:
		return n
	case n.open == '{':
		return n.shrinkMembers(room)
	case n.open == '[':
		return n.shrinkItems(room)
	}
	keep := max(0, (room-len(n.key)-len(Mark))*len(n.plain)/len(n.text))
	return scalar(n.key, quote(strings.ToValidUTF8(n.plain[:keep], "")+Mark))
}

// shrinkMembers gives each member its least and shares the rest evenly. If even that is too much, the last go.
func (n *node) shrinkMembers(room int) *node {
	members, spare := slices.Clone(n.children), room-n.least
	for ; spare < 0 && len(members) > 0; members = members[:len(members)-1] {
		spare += members[len(members)-1].least
	}
	order := make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(members[a].size-members[a].least, members[b].size-members[b].least)
	})
	for done, i := range order {
		least := members[i].least
		members[i] = members[i].shrink(least + spare/(len(order)-done))
		spare -= members[i].size - least
	}
	return n.with(members)
}

// shrinkItems keeps the first items, since lists come best first. A list inside a list is a record, which is
// told by its positions and so must keep them all.
func (n *node) shrinkItems(room int) *node {
	room -= n.least
	share := max(room/len(n.children), min(room, fairItem))
	var kept []*node
	for _, item := range n.children {
		if item.open == '[' && item.size > share {
			fields := slices.Clone(item.children)
			for i, field := range fields {
				fields[i] = field.shrink(share / 2)
			}
			item = item.with(fields)
		} else {
			item = item.shrink(share)
		}
		if room -= item.size; room < 0 {
			break
		}
		kept = append(kept, item)
	}
	return n.with(kept)
}
