package pattern

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNeedles = 12
	// byFrequency lists the bytes that are common in code and prose, the commonest first.
	byFrequency = " e\tt0ra,nsio.cldu()px/fm1\"_=g:h2bvy{}ATSERCI-k3w468NOPDLM5F*[]"
	// Below this, the places where a byte occurs are too many to visit one by one.
	rareEnough = 38
)

// needle is a literal, looked for by way of its two rarest bytes.
type needle struct {
	text         []byte
	folded       bool // text is in lower case, and ASCII letters match in either case
	rare, second int  // offsets in text
	// standIn marks a needle that only covers an odd spelling of another, and so is almost never found.
	standIn bool
}

func rarity(b byte) int {
	if b >= 0xc0 {
		return 0 // every letter of a script starts with the same few bytes
	}
	if rank := strings.IndexByte(byFrequency, b); rank >= 0 {
		return rank
	}
	return len(byFrequency)
}

func newNeedle(text string, folded bool) needle {
	n := needle{text: []byte(text), folded: folded}
	for i, b := range n.text {
		if rarity(b) > rarity(n.text[n.rare]) {
			n.second, n.rare = n.rare, i
		} else if n.second == n.rare || rarity(b) > rarity(n.text[n.second]) {
			n.second = i
		}
	}
	return n
}

// required returns literals of which every match holds at least one, or nil if it finds none.
func required(tree *syntax.Regexp) []needle {
	switch tree.Op {
	case syntax.OpLiteral:
		return spellings(tree.Rune, tree.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(tree.Sub[0])
	case syntax.OpConcat:
		var best []needle
		for _, part := range tree.Sub {
			if needles := required(part); selectivity(needles) > selectivity(best) {
				best = needles
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, branch := range tree.Sub {
			needles := required(branch)
			for _, n := range needles {
				if !slices.ContainsFunc(all, func(o needle) bool { return o.folded == n.folded && bytes.Equal(o.text, n.text) }) {
					all = append(all, n)
				}
			}
			if needles == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	}
	return nil
}

// selectivity is higher for needles that fewer lines hold.
func selectivity(needles []needle) int {
	weakest := 0
	for _, n := range needles {
		score := 1
		for _, b := range n.text {
			score += 10 + rarity(b)
		}
		if !n.standIn && (weakest == 0 || score < weakest) {
			weakest = score
		}
	}
	return weakest
}

func spellings(letters []rune, folded bool) []needle {
	if slices.ContainsFunc(letters, func(r rune) bool { return r == utf8.RuneError || !utf8.ValidRune(r) }) {
		return nil // it stands for any invalid byte
	}
	if !folded {
		return []needle{newNeedle(string(letters), false)}
	}
	var longest string
	casedBeyondASCII := func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r }
	for run := range strings.FieldsFuncSeq(string(letters), casedBeyondASCII) {
		if len(run) > len(longest) {
			longest = strings.Map(lowerASCII, run) // İ has a lower case that it does not match
		}
	}
	if len(longest) < 2 && casedBeyondASCII(letters[0]) {
		needles := []needle{newNeedle(string(letters[0]), false)}
		for r := unicode.SimpleFold(letters[0]); r != letters[0]; r = unicode.SimpleFold(r) {
			needles = append(needles, newNeedle(string(r), false))
		}
		return needles
	}
	needles := []needle{newNeedle(longest, true)}
	// Two ASCII letters have a third form: the Kelvin sign and the long s.
	for _, forms := range [...][2]string{{"k", "\u212a"}, {"s", "\u017f"}} {
		if strings.Contains(longest, forms[0]) {
			odd := newNeedle(forms[1], false)
			odd.standIn = true
			needles = append(needles, odd)
		}
	}
	return needles
}

func lowerASCII(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	return r
}

// caseBit is the bit in which the two cases of the byte at an offset differ, if both match.
func (n *needle) caseBit(offset int) byte {
	if b := n.text[offset]; n.folded && 'a' <= b && b <= 'z' {
		return 0x20
	}
	return 0
}

func (n *needle) startsAt(text []byte, start int) bool {
	for i, b := range text[start : start+len(n.text)] {
		if b != n.text[i] && b|n.caseBit(i) != n.text[i] {
			return false
		}
	}
	return true
}

// find returns the offset of the needle in text, or the length of the text.
func (n *needle) find(text []byte) int {
	starts := len(text) - len(n.text) + 1
	if starts <= 0 {
		return len(text)
	}
	rare := text[n.rare:][:starts]
	if n.caseBit(n.rare) == 0 && rarity(n.text[n.rare]) >= rareEnough {
		for start := 0; ; start++ {
			skipped := bytes.IndexByte(rare[start:], n.text[n.rare])
			if start += skipped; skipped < 0 {
				return len(text)
			}
			if n.startsAt(text, start) {
				return start
			}
		}
	}
	second := text[n.second:][:starts]
	for start := 0; start < starts; {
		start += n.skipBlocks(rare[start:], second[start:])
		for end := min(start+blockSize, starts); start < end; start++ {
			if rare[start]|0x20 == n.text[n.rare]|0x20 && n.startsAt(text, start) {
				return start
			}
		}
	}
	return len(text)
}

const blockSize = 16

// skipBlocks counts the leading bytes in which the two rare bytes never occur together, eight at a time.
func (n *needle) skipBlocks(rare, second []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	wantRare, wantSecond := ones*uint64(n.text[n.rare]), ones*uint64(n.text[n.second])
	caseRare, caseSecond := ones*uint64(n.caseBit(n.rare)), ones*uint64(n.caseBit(n.second))
	word := binary.LittleEndian.Uint64
	second = second[:len(rare)]
	i := 0
	for ; i < len(rare)-blockSize; i += blockSize {
		a, b := (*[blockSize]byte)(rare[i:i+blockSize]), (*[blockSize]byte)(second[i:i+blockSize])
		// A byte of these is zero where both bytes match.
		low := ((word(a[:8]) | caseRare) ^ wantRare) | ((word(b[:8]) | caseSecond) ^ wantSecond)
		high := ((word(a[8:]) | caseRare) ^ wantRare) | ((word(b[8:]) | caseSecond) ^ wantSecond)
		if ((low-ones)&^low|(high-ones)&^high)&highs != 0 {
			break
		}
	}
	return i
}
