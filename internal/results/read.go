package results

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tokeny/internal/rank"
	"tokeny/internal/tokens"
)

// Page returns the text from a byte offset, within a budget of tokens, and where the next page starts (0 at
// the end). A negative offset counts from the end.
func Page(text string, offset, budget int) (page string, next int) {
	if offset < 0 {
		offset = max(len(text)+offset, 0)
	}
	offset = runeStart(text, min(offset, len(text)))
	page, cut := tokens.Cut(text[offset:], budget)
	if !cut {
		return page, 0
	}
	if line := strings.LastIndexByte(page, '\n'); line > len(page)/2 {
		page = page[:line+1]
	}
	return page, offset + len(page)
}

type span struct{ start, end int }

// Search returns the passages that match a query, each under its offset, within a budget of tokens. It looks
// for the exact phrase first, ignoring case, then for the passages that best match its words.
func Search(text, query string, budget int) string {
	folded := foldCase(text)
	phrase := foldCase(strings.TrimSpace(query))
	total := strings.Count(folded, phrase)
	var spans []span
	heading := fmt.Sprintf("%d matches for %q", total, query)
	if total > 0 {
		const enough = 200
		spans = occurrences(text, folded, phrase, enough)
		// The last match is as often the wanted one as the first, so it must survive the budget.
		if last := strings.LastIndex(folded, phrase); last >= spans[0].end {
			spans = slices.Insert(spans, 1, passage(text, last, len(phrase)))
		}
	} else {
		spans = bestPassages(text, folded, phrase)
		heading = fmt.Sprintf("No exact match for %q; closest passages", query)
	}
	if len(spans) == 0 {
		return fmt.Sprintf("No match for %q.", query)
	}
	var chosen []span
	left := budget
	for _, s := range spans {
		if slices.ContainsFunc(chosen, func(c span) bool { return s.start >= c.start && s.end <= c.end }) {
			continue
		}
		const headingTokens = 8
		if left -= tokens.Count(text[s.start:s.end]) + headingTokens; left < 0 && len(chosen) > 0 {
			heading += fmt.Sprintf(" (%d passages shown; narrow the query for others)", len(chosen))
			break
		}
		chosen = append(chosen, s)
	}
	if total > 0 {
		slices.SortFunc(chosen, func(a, b span) int { return a.start - b.start })
	}
	var out strings.Builder
	out.WriteString(heading + ":")
	for _, s := range chosen {
		fmt.Fprintf(&out, "\n[offset %d] %s", s.start, strings.TrimSpace(text[s.start:s.end]))
	}
	return out.String()
}

// bestPassages ranks only the passages around the query's rarest words, so a huge text costs a few scans.
func bestPassages(text, folded, query string) []span {
	const mostWords, eachWord, shown = 12, 300, 10
	words := slices.DeleteFunc(strings.FieldsFunc(query, func(r rune) bool { return strings.ContainsRune(" \t\n,;:?\"'()=", r) }),
		func(word string) bool { return len(rank.Terms(word)) == 0 })
	words = append(words, rank.Terms(query)...)
	var spans []span
	seen, searched := map[span]bool{}, map[string]bool{}
	for _, word := range words {
		if searched[word] || len(searched) == mostWords {
			continue
		}
		searched[word] = true
		for _, s := range occurrences(text, folded, word, eachWord) {
			if !seen[s] {
				seen[s], spans = true, append(spans, s)
			}
		}
	}
	passages := make([]string, len(spans))
	for i, s := range spans {
		passages[i] = text[s.start:s.end]
	}
	var best []span
	for _, hit := range rank.Texts(passages).Search(query, shown) {
		best = append(best, spans[hit.Index])
	}
	return best
}

func occurrences(text, folded, word string, limit int) []span {
	var spans []span
	for from := 0; len(spans) < limit && from < len(folded); {
		at := strings.Index(folded[from:], word)
		if at < 0 {
			break
		}
		s := passage(text, from+at, len(word))
		spans, from = append(spans, s), max(s.end, from+at+1)
	}
	return spans
}

// passage widens a match to its JSON record if that is near, else to its line and the two beside it, else
// to a window of a huge line.
func passage(text string, at, length int) span {
	const reach, window = 1000, 300
	if s, ok := enclosingObject(text, at, at+length, reach); ok {
		return s
	}
	s := span{runeStart(text, max(at-window, 0)), runeStart(text, min(at+length+window, len(text)))}
	if lines := strings.Split(text[s.start:at], "\n"); len(lines) > 2 {
		s.start = at - len(lines[len(lines)-1]) - len(lines[len(lines)-2]) - 1
	}
	if lines := strings.SplitN(text[at+length:s.end], "\n", 3); len(lines) > 2 {
		s.end = at + length + len(lines[0]) + len(lines[1]) + 1
	}
	return s
}

// enclosingObject finds the outermost braces within reach that surround a match.
func enclosingObject(text string, from, to, reach int) (s span, found bool) {
	left, right := from-1, to
	for {
		for depth := 0; left >= max(from-reach, 0) && (text[left] != '{' || depth > 0); left-- {
			depth -= nesting(text[left])
		}
		for depth := 0; right < min(to+reach, len(text)) && (text[right] != '}' || depth > 0); right++ {
			depth += nesting(text[right])
		}
		if left < max(from-reach, 0) || right >= min(to+reach, len(text)) || !strings.HasPrefix(strings.TrimSpace(text[left+1:right]), `"`) {
			return s, found
		}
		s, found = span{left, right + 1}, true
		left, right = left-1, right+1
	}
}

func nesting(b byte) int {
	switch b {
	case '{':
		return 1
	case '}':
		return -1
	}
	return 0
}

// foldCase lower-cases the letters whose length stays the same, so that offsets hold for the original.
func foldCase(text string) string {
	folded := []byte(text)
	for i := 0; i < len(folded); {
		if b := folded[i]; b < utf8.RuneSelf {
			if 'A' <= b && b <= 'Z' {
				folded[i] += 'a' - 'A'
			}
			i++
			continue
		}
		_, size := utf8.DecodeRune(folded[i:])
		if lower := strings.ToLower(text[i : i+size]); len(lower) == size {
			copy(folded[i:], lower)
		}
		i += size
	}
	return string(folded)
}

func runeStart(text string, at int) int {
	for back := 0; back < utf8.UTFMax && at > 0 && at < len(text) && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return at
}
