package results

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/tokens"
)

// Preview shows a large text within a budget of tokens: for JSON its shape with the first and last items,
// and for anything else its head and tail.
func Preview(text string, budget int) string {
	if trimmed := strings.TrimSpace(text); isJSON(trimmed) {
		for _, level := range []outliner{{depth: 6, items: 3, members: 40, text: 200}, {depth: 4, items: 1, members: 20, text: 80}, {depth: 1, items: 1, members: 20, text: 40}} {
			var out strings.Builder
			level.write(&out, gjson.Parse(trimmed), level.depth)
			if outline, cut := tokens.Cut(out.String(), budget); !cut {
				return outline
			}
		}
	}
	head, next := Page(text, 0, budget/2)
	if next == 0 {
		return head
	}
	// Failures are at the end of a log, so the tail gets as much room as the head.
	start := max(len(text)-len(head), next)
	for tokens.Count(text[start:]) > budget/2 {
		start += (len(text)-start)/4 + 1
	}
	start = runeStart(text, start)
	if line := strings.IndexByte(text[start:], '\n'); line >= 0 && line < (len(text)-start)/2 {
		start += line + 1
	}
	return fmt.Sprintf("%s\n[… %d bytes left out, from offset %d …]\n%s", strings.TrimRight(head, "\n"), start-next, next, text[start:])
}

func isJSON(text string) bool {
	const deepest = 1000 // the validator recurses
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{', '[':
			if depth++; depth > deepest {
				return false
			}
		case '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return gjson.Valid(text)
}

// outliner writes JSON with long arrays, objects and strings cut short.
type outliner struct{ depth, items, members, text int }

func (o outliner) write(out *strings.Builder, value gjson.Result, depth int) {
	if value.Type == gjson.String && len(value.Str) > o.text {
		fmt.Fprintf(out, "%s…(%d bytes)", strconv.Quote(value.Str[:runeStart(value.Str, o.text)]), len(value.Str))
		return
	}
	if value.Type != gjson.JSON {
		out.WriteString(value.Raw)
		return
	}
	brackets, shown, noun := "{}", o.members, "members"
	if value.IsArray() {
		brackets, shown, noun = "[]", o.items, "items"
	}
	if depth == 0 {
		shown = 0
	}
	count := 0
	var lastKey, last gjson.Result
	entry := func(key, child gjson.Result) {
		if !value.IsArray() {
			o.write(out, key, 0)
			out.WriteByte(':')
		}
		o.write(out, child, depth-1)
	}
	out.WriteByte(brackets[0])
	value.ForEach(func(key, child gjson.Result) bool {
		if count++; count <= shown {
			if count > 1 {
				out.WriteByte(',')
			}
			entry(key, child)
		}
		lastKey, last = key, child
		return true
	})
	switch {
	case depth == 0 && count > 0:
		fmt.Fprintf(out, "…%d %s", count, noun)
	case count > shown:
		if count > shown+1 {
			fmt.Fprintf(out, ", …%d %s in all; the last:", count, noun)
		} else {
			out.WriteByte(',')
		}
		entry(lastKey, last)
	}
	out.WriteByte(brackets[1])
}
