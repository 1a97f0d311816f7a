package rank

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
)

// Terms splits text into the units that are matched: stemmed words, the words inside identifiers, and
// overlapping pairs of Chinese, Japanese and Korean characters. Stop words are dropped.
func Terms(text string) []string { return appendTerms(nil, text, map[string]string{}) }

// appendTerms remembers stems, since stemming is most of the cost of indexing.
func appendTerms(terms []string, text string, stems map[string]string) []string {
	runes := []rune(text)
	for start := 0; start < len(runes); {
		end := start + 1
		switch first := runes[start]; {
		case isIdeographic(first):
			for ; end < len(runes) && isIdeographic(runes[end]); end++ {
				terms = append(terms, string(runes[end-1:end+1]))
			}
			if end == start+1 {
				terms = append(terms, string(first))
			}
		case isWordRune(first):
			for end < len(runes) && isWordRune(runes[end]) && !isIdeographic(runes[end]) {
				end++
			}
			terms = appendWord(terms, runes[start:end], stems)
		}
		start = end
	}
	return terms
}

// appendWord adds a word, and its pieces when it is in camel case, so "GitHub" meets "github".
func appendWord(terms []string, word []rune, stems map[string]string) []string {
	start := 0
	for i := 1; i < len(word); i++ {
		opensWord := unicode.IsLower(word[i-1]) || i+2 < len(word) && unicode.IsLower(word[i+1])
		if unicode.IsUpper(word[i]) && opensWord {
			terms = appendStem(terms, word[start:i], stems)
			start = i
		}
	}
	if start > 0 {
		terms = appendStem(terms, word[start:], stems)
	}
	return appendStem(terms, word, stems)
}

func appendStem(terms []string, word []rune, stems map[string]string) []string {
	const longestWord = 40 // anything longer is an id or encoded data
	lower := strings.ToLower(string(word))
	stem, known := stems[lower]
	if !known {
		switch {
		case english.IsStopWord(lower):
		case len(word) > longestWord || strings.ContainsFunc(lower, unicode.IsDigit):
			stem = lower
		default:
			stem = english.Stem(lower, true)
		}
		stems[lower] = stem
	}
	if stem == "" {
		return terms
	}
	return append(terms, stem)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func isIdeographic(r rune) bool {
	return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
