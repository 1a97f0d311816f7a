package files

import (
	"bytes"
	"errors"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tokeny/internal/rank"
	"tokeny/internal/workspace"
	"tokeny/internal/workspace/pattern"
)

const (
	mostWords    = 8
	longestQuery = 2000
	// Beyond these counts, more lines say nothing new about a file.
	enoughWordLines, enoughPhraseLines = 6, 40
)

// query is what is sought: the whole text as a phrase, and its telling words. Case never matters.
type query struct {
	text            string
	words           []string
	phrase, anyWord *pattern.Pattern
	each            []*pattern.Pattern
}

func newQuery(text string) (q *query, err error) {
	if len(text) > longestQuery {
		return nil, errors.New("the query is too long for a file search; give a few words")
	}
	fields := strings.Fields(lower(text))
	q = &query{text: strings.Join(fields, " "), words: tellingWords(fields)}
	if q.text == "" {
		return q, nil
	}
	compile := func(joint string, literals ...string) *pattern.Pattern {
		quoted := make([]string, len(literals))
		for i, literal := range literals {
			quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(literal), "İ", "[İi]")
		}
		compiled, problem := pattern.Compile(strings.Join(quoted, joint), true)
		err = errors.Join(err, problem)
		return compiled
	}
	q.phrase, q.anyWord = compile(`[ \t]+`, fields...), compile("|", q.words...)
	for _, word := range q.words {
		q.each = append(q.each, compile("", word))
	}
	return q, err
}

// lower leaves alone the one letter whose lower case a search would not match with it.
func lower(text string) string {
	return strings.Map(func(r rune) rune {
		if r == 'İ' {
			return r
		}
		return unicode.ToLower(r)
	}, text)
}

// tellingWords drops stop words and endings. Every word that it gives is part of the phrase.
func tellingWords(fields []string) (words []string) {
	const shortestStem = 4
	for _, field := range fields {
		word := strings.TrimFunc(field, unicode.IsPunct)
		switch terms := rank.Terms(word); {
		case len(terms) > 2 && utf8.RuneCountInString(word)*3 <= len(word): // Chinese has no spaces to split at
			words = append(words, slices.DeleteFunc(terms, func(term string) bool { return !strings.Contains(word, term) })...)
		case len(fields) == 1:
			words = append(words, field)
		case len(terms) == 1 && len(terms[0]) >= shortestStem && strings.HasPrefix(word, terms[0]):
			words = append(words, terms[0])
		case len(terms) > 0 && !slices.Contains(words, word):
			words = append(words, word)
		}
	}
	if len(words) == 0 && len(fields) > 0 {
		return fields[:min(len(fields), mostWords)]
	}
	return words[:min(len(words), mostWords)]
}

// evidence is what one reading of a file showed.
type evidence struct {
	lines            [mostWords]uint8
	inName, inFolder [mostWords]bool
	phrases          int
	declares, named  bool
}

func (e *evidence) has(word int) bool { return e.lines[word] > 0 || e.inName[word] || e.inFolder[word] }

func (e *evidence) covered() (words int) {
	for i := range mostWords {
		if e.has(i) {
			words++
		}
	}
	return words
}

func (e *evidence) weight(word int) (weight float64) {
	if e.lines[word] > 0 {
		weight = 1 + 0.2*math.Log(float64(e.lines[word]))
	}
	if e.inName[word] {
		weight += 1.5
	} else if e.inFolder[word] {
		weight += 0.5
	}
	return weight
}

func (e *evidence) bonus() (bonus float64) {
	if e.phrases > 0 {
		bonus = 1 + 0.15*math.Log(float64(e.phrases))
	}
	if e.declares {
		bonus += 2
	}
	if e.named {
		bonus += 3
	}
	return bonus
}

func (q *query) admits(seen *evidence) bool { return 2*seen.covered() >= len(q.words) }

func (q *query) examine(piece workspace.Piece, seen *evidence) bool {
	if q.text == "" {
		return false
	}
	isOneWord := q.words[0] == q.text
	for i := 0; i < len(q.each) && !isOneWord; i++ {
		for range q.each[i].Lines(piece.Text) {
			if seen.lines[i] = min(seen.lines[i]+1, enoughWordLines); seen.lines[i] == enoughWordLines {
				break
			}
		}
	}
	if !isOneWord && slices.Contains(seen.lines[:len(q.words)], 0) {
		return true
	}
	for line := range q.phrase.Lines(piece.Text) {
		seen.declares = seen.declares || q.isDeclaredBy(line.Text)
		if seen.phrases++; seen.phrases >= enoughPhraseLines {
			break
		}
	}
	if isOneWord {
		seen.lines[0] = uint8(min(seen.phrases, enoughWordLines))
	}
	return seen.phrases < enoughPhraseLines
}

func (q *query) examineName(name string, seen *evidence) {
	name = lower(name)
	folder, base := path.Split(name)
	for i, word := range q.words {
		seen.inName[i] = strings.Contains(base, word) || strings.Contains(word, "/") && strings.Contains(name, word)
		seen.inFolder[i] = strings.Contains(folder, word)
	}
	seen.named = name == q.text || base == q.text || strings.TrimSuffix(base, path.Ext(base)) == q.text
}

// isDeclaredBy reports whether a line opens a declaration or a heading in which the phrase is a name of its own.
func (q *query) isDeclaredBy(line []byte) bool {
	keyword, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte{' '})
	switch string(keyword) {
	case "func", "type", "class", "def", "fn", "function", "interface", "struct", "enum", "trait", "const", "export", "pub", "async", "public", "##", "###":
	default:
		return false
	}
	before, after, found := strings.Cut(lower(string(line)), q.text)
	next, _ := utf8.DecodeRuneInString(after)
	// A name inside brackets is a parameter's type, and one after them a result's, unless it is a method's own.
	isUse := strings.Contains(before, "=") || strings.Contains(before, "(") && next != '('
	return found && !isUse && (before == "" || strings.HasSuffix(before, " ")) && next != '_' && !unicode.IsLetter(next) && !unicode.IsDigit(next)
}

// lineWorth is higher for a line that holds more of the query.
func (q *query) lineWorth(line string) int {
	worth, folded := 1, lower(line)
	for _, word := range q.words {
		if strings.Contains(folded, word) {
			worth += 2
		}
	}
	if q.isDeclaredBy([]byte(line)) {
		worth++
	}
	return worth
}
