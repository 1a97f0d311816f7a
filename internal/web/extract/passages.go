package extract

import (
	"slices"
	"strings"

	"github.com/tmc/langchaingo/textsplitter"

	"tokeny/internal/rank"
	"tokeny/internal/tokens"
)

const (
	passageLength = 900 // bytes
	// A passage that scores less than this part of the best one only shares a common word with the query.
	leastShare = 0.25
	// Gap stands between passages that are not neighbours.
	Gap = "\n\n[…]\n\n"
)

// Passages returns the parts of a text that bear on a query: the best that fit a budget of tokens, in the
// text's order. It is empty when none shares a word with the query.
func Passages(text, query string, budget int) string {
	passages := split(text)
	documents := make([][]string, len(passages))
	heading := ""
	for i, passage := range passages {
		if strings.HasPrefix(passage, "#") {
			heading, _, _ = strings.Cut(passage, "\n")
		}
		documents[i] = []string{passage, heading}
	}
	hits := rank.New(documents, []float64{1, 0.7}).Search(query, len(passages))
	var chosen []int
	for _, hit := range hits {
		cost := tokens.Count(passages[hit.Index] + Gap)
		if len(chosen) > 0 && (cost > budget || hit.Score < leastShare*hits[0].Score) {
			break
		}
		chosen, budget = append(chosen, hit.Index), budget-cost
	}
	slices.Sort(chosen)
	var out strings.Builder
	for i, index := range chosen {
		if i > 0 && index == chosen[i-1]+1 {
			out.WriteString("\n\n")
		} else if i > 0 {
			out.WriteString(Gap)
		}
		out.WriteString(passages[index])
	}
	return out.String()
}

// split starts a passage at each heading, which the splitter would join to the text before it.
func split(text string) (passages []string) {
	splitter := textsplitter.NewRecursiveCharacter(
		textsplitter.WithChunkSize(passageLength), textsplitter.WithChunkOverlap(0), textsplitter.WithKeepSeparator(true),
		textsplitter.WithLenFunc(func(part string) int { return len(part) }),
		textsplitter.WithSeparators([]string{"\n\n", "\n", "。", " ", ",", ""}))
	for text != "" {
		end := strings.Index(text, "\n\n#") + 2
		if end < 2 {
			end = len(text)
		}
		parts, _ := splitter.SplitText(text[:end]) // the recursive splitter never fails
		passages, text = append(passages, parts...), text[end:]
	}
	return passages
}
