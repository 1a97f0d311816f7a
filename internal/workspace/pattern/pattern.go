// Package pattern finds the lines of a text that match a regular expression, in time linear in the text.
//
// The syntax is Go's, with \w, \d, \s and \b covering all of Unicode as they do in ripgrep. A line ends at
// LF or CRLF. Text is first skimmed for literals that any match must hold; only their lines reach the automaton.
package pattern

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp/syntax"
	"strings"
	"sync"
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	needles  []needle // a matching line holds one of these; none means that any line may match
	automata sync.Pool
}

// Compile parses an expression.
func Compile(expression string, ignoreCase bool) (*Pattern, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	// The expression is parsed as it was typed first, so that an error quotes the caller's own words.
	tree, err := syntax.Parse(expression, flags)
	if wide := widenClasses(expression); err == nil && wide != expression {
		tree, err = syntax.Parse(wide, flags)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (the syntax is RE2: escape ( [ { with \\, and use no look-around)", err)
	}
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	if err != nil {
		return nil, err
	}
	pattern := &Pattern{needles: required(tree)}
	for _, needle := range pattern.needles {
		if bytes.IndexByte(needle.text, '\n') >= 0 {
			return nil, errors.New("a pattern matches within one line, so it cannot hold a line end")
		}
	}
	pattern.automata.New = func() any { return newAutomaton(program) }
	return pattern, nil
}

func widenClasses(expression string) string {
	var wide strings.Builder
	classStart := -1 // where the members of the open [class] begin
	for i := 0; i < len(expression); i++ {
		rest, length := expression[i:], 1
		switch {
		case strings.HasPrefix(rest, `\Q`):
			quoted, _, _ := strings.Cut(rest, `\E`)
			length = len(quoted)
		case rest[0] == '\\' && len(rest) > 1:
			wide.WriteString(widenEscape(rest[:2], classStart >= 0))
			i++
			continue
		case classStart >= 0 && strings.HasPrefix(rest, "[:") && strings.Contains(rest, ":]"):
			length = strings.Index(rest, ":]") + len(":]")
		case classStart < 0 && rest[0] == '[':
			classStart = i + 1
			if strings.HasPrefix(rest, "[^") {
				classStart++
			}
		case rest[0] == ']' && i > classStart:
			classStart = -1
		}
		wide.WriteString(rest[:length])
		i += length - 1
	}
	return wide.String()
}

func widenEscape(escape string, inClass bool) string {
	const word, space = `\pL\pM\p{Nd}\p{Pc}`, `\s\v\x{85}\pZ`
	switch {
	case escape == `\d`:
		return `\p{Nd}`
	case escape == `\D`:
		return `\P{Nd}`
	case escape == `\w` && inClass:
		return word
	case escape == `\s` && inClass:
		return space
	case inClass:
		return escape
	case escape == `\w`:
		return "[" + word + "]"
	case escape == `\W`:
		return "[^" + word + "]"
	case escape == `\s`:
		return "[" + space + "]"
	case escape == `\S`:
		return "[^" + space + "]"
	}
	return escape
}

// Line is a line that matches. Text is part of the text searched, without the line's end.
type Line struct {
	Number int // from 1
	Text   []byte
	// Near is an offset in Text at which a match is likely, for showing part of a long line.
	Near int
}

// Lines yields the matching lines in order.
func (p *Pattern) Lines(text []byte) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var machine *automaton
		var upcoming [maxNeedles]int
		for i := range p.needles {
			upcoming[i] = -1
		}
		number, counted := 1, 0
		for start := 0; start < len(text); {
			candidate := p.skim(text, start, &upcoming)
			if candidate == len(text) {
				break
			}
			start += bytes.LastIndexByte(text[start:candidate], '\n') + 1
			end := len(text)
			if length := bytes.IndexByte(text[candidate:], '\n'); length >= 0 {
				end = candidate + length
			}
			if machine == nil {
				machine = p.automata.Get().(*automaton)
			}
			line := bytes.TrimSuffix(text[start:end], []byte{'\r'})
			if near := machine.matchEnd(line); near >= 0 {
				number += bytes.Count(text[counted:start], []byte{'\n'})
				counted = start
				if !yield(Line{Number: number, Text: line, Near: near}) {
					break
				}
			}
			start = end + 1
		}
		if machine != nil {
			p.automata.Put(machine)
		}
	}
}

// skim returns the first place from start on where a needle lies, or the length of the text.
// Upcoming remembers each needle's next place, so that none is looked for twice.
func (p *Pattern) skim(text []byte, start int, upcoming *[maxNeedles]int) int {
	if len(p.needles) == 0 {
		return start
	}
	first := len(text)
	for i := range p.needles {
		if upcoming[i] < start {
			upcoming[i] = start + p.needles[i].find(text[start:])
		}
		first = min(first, upcoming[i])
	}
	return first
}
