package tokens

import (
	"runtime"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

const (
	minShare  = 64 << 10 // the least text that is worth a core of its own
	maxMemory = 1 << 15  // how many merged pieces one count remembers
)

// encoding is a byte-pair tokenizer.
type encoding struct {
	vocabulary
	classes   *classTable
	pieceEnd  func(*classTable, string) int
	fromRunes bool // merging starts from characters, not from bytes
}

// count shares a large text among the cores.
func (e *encoding) count(text string) int {
	shares := min(runtime.GOMAXPROCS(0), len(text)/minShare)
	if shares < 2 {
		return e.newTally(text).count(text)
	}
	var total atomic.Int64
	var group sync.WaitGroup
	for ; text != ""; shares-- {
		end := e.classes.seam(text, len(text)/shares)
		share := text[:end]
		group.Go(func() { total.Add(int64(e.newTally(share).count(share))) })
		text = text[end:]
	}
	group.Wait()
	return int(total.Load())
}

// countSentencePiece counts as Mistral's older models do: with a start token and a space before the text.
func countSentencePiece(text string) int {
	if text == "" {
		return 0
	}
	text = " " + strings.ReplaceAll(text, "▁", " ") // the tokenizer's own sign for a space
	return 1 + mistral().newTally(text).count(text)
}

// tally is the working memory of one count.
type tally struct {
	*encoding
	valid  bool           // the text is known to be UTF-8
	merged map[string]int // the counts of pieces that needed merging: names and rare words recur
	merger merger
}

func (e *encoding) newTally(text string) *tally {
	return &tally{encoding: e, valid: utf8.ValidString(text)}
}

func (t *tally) count(text string) (n int) {
	for text != "" {
		end := t.pieceEnd(t.classes, text)
		n += t.countPiece(text[:end])
		text = text[end:]
	}
	return n
}

func (t *tally) countPiece(piece string) int {
	if !t.valid && !utf8.ValidString(piece) {
		piece = string([]rune(piece))
	}
	if len(piece) == 1 || !t.fromRunes && t.rank(piece) != noRank {
		return 1
	}
	n, ok := t.merged[piece]
	if !ok {
		n = t.merger.count(t.encoding, piece)
		if t.merged == nil || len(t.merged) == maxMemory {
			t.merged = map[string]int{}
		}
		t.merged[piece] = n
	}
	return n
}

// Cut returns the longest head of text that has at most budget o200k tokens, and whether anything
// was left off. The head ends on a character boundary. The time taken does not depend on the rest.
func Cut(text string, budget int) (head string, cut bool) {
	if budget <= 0 {
		return "", text != ""
	}
	if len(text) <= budget/3 || len(text) <= budget && utf8.ValidString(text) {
		return text, false // a token has at least one byte
	}
	window := text
	if budget < len(text)/maxTokenBytes-1 {
		window = text[:(budget+1)*maxTokenBytes]
	}
	t := &tally{encoding: o200k()}
	// The pieces before settled stay the same wherever the cut falls after it.
	var settled, settledCount int
	for at, used := 0, 0; at < len(window); {
		piece := window[at : at+t.pieceEnd(t.classes, window[at:])]
		at += len(piece)
		used += t.countPiece(piece)
		if last, _ := utf8.DecodeLastRuneInString(piece); last != '\n' && unicode.IsSpace(last) && at < len(window) {
			continue // a cut in the next piece can join its space to these
		}
		if used > budget {
			return text[:settled+t.fit(window[settled:at], budget-settledCount)], true
		}
		settled, settledCount = at, used
	}
	return text, false
}

// fit returns the length of a head of text that is within budget while one more character is not.
func (t *tally) fit(text string, budget int) int {
	boundary := func(i int) int {
		for back := i; back >= max(i-utf8.UTFMax+1, 0); back-- {
			if _, size := utf8.DecodeRuneInString(text[back:]); back+size > i && size > 1 {
				return back
			}
		}
		return i
	}
	over := sort.Search(len(text), func(i int) bool { return t.count(text[:boundary(i)]) > budget })
	return boundary(over - 1)
}
