package workspace

import (
	"fmt"
	"sort"
	"strings"
)

const (
	leastLikeness = 12   // bytes; a shorter match is chance
	longestQuote  = 1500 // bytes
)

// nearMiss says how text differs from old, which it does not hold, so that the next try needs no new read.
func nearMiss(text, old string) string {
	have, want := squeeze(text), squeeze(old)
	matched := sort.Search(len(want), func(n int) bool { return !strings.Contains(have, want[:n+1]) })
	start := strings.Index(have, want[:matched])
	switch {
	case matched > 0 && matched == len(want):
		line, quote := quoteLines(text, start, start+matched-1)
		return fmt.Sprintf("only its white space differs from the text at line %d: %q", line, quote)
	case matched >= leastLikeness && start+matched < len(have):
		line, quote := quoteLines(text, start+matched, start+matched)
		return fmt.Sprintf("its start matches, but then line %d reads %q", line, quote)
	}
	return "it must match exactly, white space included"
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }

func squeeze(text string) string {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if !isBlank(text[i]) {
			kept = append(kept, text[i])
		}
	}
	return string(kept)
}

// quoteLines returns the lines from one byte of the squeezed text to another, and the number of the first.
func quoteLines(text string, first, last int) (line int, quote string) {
	from, to := 0, 0
	for seen := 0; seen <= last; to++ {
		if !isBlank(text[to]) {
			if seen == first {
				from = to
			}
			seen++
		}
	}
	from = max(strings.LastIndexByte(text[:from], '\n')+1, from-longestQuote/2)
	rest, _, _ := strings.Cut(text[to:], "\n")
	if quote = text[from : to+len(rest)]; len(quote) > longestQuote {
		quote = quote[:longestQuote] + "…"
	}
	return 1 + strings.Count(text[:from], "\n"), quote
}
