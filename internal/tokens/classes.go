package tokens

import (
	"sync"
	"unicode"
	"unicode/utf8"
)

// class is a set of the kinds of character that the tokenizers' patterns tell apart.
type class uint8

const (
	upper    class = 1 << iota // Lu, Lt
	lower                      // Ll
	caseless                   // Lm, Lo
	mark                       // M
	number                     // N
	blank                      // white space other than CR and LF
	newline
	symbol // everything else

	letter = upper | lower | caseless
)

// classTable holds the class of each character of the Basic Multilingual Plane.
type classTable [1 << 16]class

type category struct {
	runes *unicode.RangeTable
	class class
}

func categories() [8]category {
	return [...]category{
		{unicode.Lo, caseless}, {unicode.Ll, lower}, {unicode.Lu, upper}, {unicode.Lt, upper},
		{unicode.Lm, caseless}, {unicode.M, mark}, {unicode.N, number}, {unicode.White_Space, blank},
	}
}

var runeClasses = sync.OnceValue(func() *classTable {
	table := new(classTable)
	for r := range table {
		table[r] = symbol
	}
	for _, category := range categories() {
		for _, span := range category.runes.R16 {
			for r := int(span.Lo); r <= int(span.Hi); r += int(span.Stride) {
				table[r] = category.class
			}
		}
	}
	table['\r'], table['\n'] = newline, newline
	return table
})

// at returns the class and size of the character at s[i]; both are zero at the end of s.
func (t *classTable) at(s string, i int) (class, int) {
	if i >= len(s) {
		return 0, 0
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	if int(r) < len(t) {
		return t[r], size
	}
	for _, category := range categories() {
		if unicode.Is(category.runes, r) {
			return category.class, size
		}
	}
	return symbol, size
}

// skip returns the end of the run of characters in set that starts at s[i].
func (t *classTable) skip(s string, i int, set class) int {
	for i < len(s) {
		c, size := t[s[i]], 1
		if s[i] >= utf8.RuneSelf {
			c, size = t.at(s, i)
		}
		if c&set == 0 {
			break
		}
		i += size
	}
	return i
}
