package answer

import (
	"fmt"
	"slices"
	"strings"

	"tokeny/internal/rank"
)

const (
	shortestSentence, longestSentence = 30, 500
	// A sentence that scores less than this part of the best one only shares a common word with the query.
	leastShare      = 0.35
	summarizedPages = 3
)

// Snippet is a sentence of a page.
type Snippet struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Snippet     string `json:"snippet"`
	ResourceURI string `json:"resourceUri,omitempty"`
}

// paragraphsOf joins lines that were only wrapped. A list's item or a table's row stands alone, and headings go.
func paragraphsOf(markdown string) (paragraphs []string) {
	var open []string
	for _, line := range append(proseLines(markdown), "") {
		line = strings.TrimLeft(line, " \t>")
		item := compiled().entry.FindStringSubmatch(line)
		if line == "" || item != nil || strings.ContainsAny(line[:1], "#|") {
			paragraphs, open = append(paragraphs, strings.Join(open, " ")), nil
		}
		switch {
		case line == "" || line[0] == '#':
		case item != nil:
			open = []string{item[2]}
		default:
			open = append(open, line)
		}
	}
	return paragraphs
}

func sentencesOf(markdown string) (sentences []string) {
	for _, line := range paragraphsOf(markdown) {
		line = plain(line)
		start := 0
		for _, end := range append(compiled().sentenceEnd.FindAllStringIndex(line, -1), []int{0, len(line)}) {
			// A shorter one may have ended at an abbreviation, so it joins the next.
			if sentence := strings.TrimSpace(line[start:end[1]]); len(sentence) >= shortestSentence {
				if start = end[1]; len(sentence) <= longestSentence && !strings.HasSuffix(sentence, "?") {
					sentences = append(sentences, sentence)
				}
			}
		}
	}
	return sentences
}

// rankSentences also reads a question as the statement that answers it: "who was X" is answered by "X was".
func rankSentences(sentences []string, query string) []rank.Hit {
	scores := rank.Texts(sentences).Scores(rank.Query(query))
	if words := strings.Fields(strings.ToLower(strings.TrimRight(query, "? "))); len(words) > 2 && slices.Contains([]string{"is", "are", "was", "were"}, words[1]) {
		statement := strings.Join(words[2:], " ") + " " + words[1] + " "
		for i, sentence := range sentences {
			if strings.HasPrefix(strings.ToLower(sentence), statement) {
				scores[i] *= 2
			}
		}
	}
	return rank.Top(scores, len(scores))
}

// Summary joins the best sentence of each of the best pages, each with its page's number, and returns the best
// sentences of all. It is empty when no sentence shares a word with the query.
func Summary(pages []Page, query string) (summary string, snippets []Snippet) {
	var sentences []string
	var owners []int
	for p, page := range pages {
		for _, sentence := range sentencesOf(page.Markdown) {
			sentences, owners = append(sentences, sentence), append(owners, p)
		}
	}
	snippets = []Snippet{}
	var quoted []string
	told, seen := []int{}, map[string]bool{}
	hits := rankSentences(sentences, query)
	for _, hit := range hits {
		sentence, p := sentences[hit.Index], owners[hit.Index]
		if seen[sentence] || hit.Score < leastShare*hits[0].Score {
			continue
		}
		seen[sentence] = true
		if len(told) < summarizedPages && !slices.Contains(told, p) {
			told, quoted = append(told, p), append(quoted, fmt.Sprintf("%s [%d]", sentence, p+1))
		}
		if len(snippets) < min(max(2*len(pages), 3), 8) {
			snippets = append(snippets, Snippet{pages[p].Title, pages[p].URL, fmt.Sprintf("%.260s", sentence), pages[p].ResourceURI})
		}
	}
	return strings.Join(quoted, " "), snippets
}
