package tokens

import "strings"

// A tokenizer first splits text into pieces by a regular expression. The functions here give the
// same pieces without one: each returns the length of the first piece of s, which is not empty.

// o200kPiece takes the first that matches of: a word, with one optional character before it and an
// optional contraction after it; up to three digits; symbols; white space.
func (t *classTable) o200kPiece(s string) int {
	first, size := t[s[0]], 1
	if s[0] >= 0x80 {
		first, size = t.at(s, 0)
	}
	end := 0
	switch {
	case first&letter != 0:
		end, _ = t.casedWord(s, 0)
	case first == number:
		return t.digits(s)
	case first == newline:
		return t.whiteSpace(s)
	default:
		var capitalsOnly bool
		end, capitalsOnly = t.casedWord(s, size)
		if first == mark && (end == 0 || capitalsOnly) {
			end = size // a mark is a word by itself, and that reading comes before a run of capitals
		}
	}
	if end > 0 {
		return end + contraction(s[end:])
	}
	if end = t.symbols(s, true); end > 0 {
		return end
	}
	return t.whiteSpace(s)
}

// casedWord returns the end of capitals followed by small letters at s[start], or 0 if there are
// neither. Caseless letters and marks belong to both kinds.
func (t *classTable) casedWord(s string, start int) (end int, capitalsOnly bool) {
	afterCaseless := 0
	for end = start; end < len(s); {
		c, size := t[s[end]], 1
		if s[end] >= 0x80 {
			c, size = t.at(s, end)
		}
		if c == lower {
			return t.skip(s, end+size, lower|caseless|mark), false
		}
		if c&(upper|caseless|mark) == 0 {
			break
		}
		if end += size; c != upper {
			afterCaseless = end
		}
	}
	if afterCaseless > 0 || end == start {
		return afterCaseless, false
	}
	return end, true
}

// cl100kPiece takes the first that matches of: a contraction; letters, with one optional character
// before them; up to three digits; symbols; white space.
func (t *classTable) cl100kPiece(s string) int {
	if end := contraction(s); end > 0 {
		return end
	}
	first, size := t.at(s, 0)
	if first == number {
		return t.digits(s)
	}
	if first != newline {
		if end := t.skip(s, size, letter); end > size || first&letter != 0 {
			return end
		}
	}
	if end := t.symbols(s, false); end > 0 {
		return end
	}
	if t.skip(s, 0, blank|newline) == len(s) {
		return len(s)
	}
	return t.whiteSpace(s)
}

// sentencePiece takes spaces and what follows them up to the next space, which no token reaches over.
func (*classTable) sentencePiece(s string) int {
	start := len(s) - len(strings.TrimLeft(s, " "))
	if length := strings.IndexByte(s[start:], ' '); length >= 0 {
		return start + length
	}
	return len(s)
}

// contraction returns the length of 's, 't, 'm, 'd, 're, 've or 'll, in either case, at the start of s.
func contraction(s string) int {
	if len(s) < 2 || s[0] != '\'' {
		return 0
	}
	for _, ending := range [...]string{"s", "t", "m", "d", "re", "ve", "ll", "ſ"} {
		if len(s) > len(ending) && strings.EqualFold(s[1:1+len(ending)], ending) {
			return 1 + len(ending)
		}
	}
	return 0
}

func (t *classTable) digits(s string) (end int) {
	for range 3 {
		c, size := t.at(s, end)
		if c != number {
			break
		}
		end += size
	}
	return end
}

// symbols matches an optional space, symbols, and the line ends after them. It returns 0 if there are none.
func (t *classTable) symbols(s string, trailingSlashes bool) int {
	start := 0
	if s[0] == ' ' {
		start = 1
	}
	end := t.skip(s, start, symbol|mark)
	if end == start {
		return 0
	}
	for end < len(s) && (s[end] == '\n' || s[end] == '\r' || trailingSlashes && s[end] == '/') {
		end++
	}
	return end
}

// whiteSpace matches up to the last line end of a run, or else leaves the run's last character to what follows.
func (t *classTable) whiteSpace(s string) int {
	var end, last, afterNewline int
	for end < len(s) {
		c, size := t[s[end]], 1
		if s[end] >= 0x80 {
			c, size = t.at(s, end)
		}
		if c&(blank|newline) == 0 {
			break
		}
		if last, end = end, end+size; c == newline {
			afterNewline = end
		}
	}
	switch {
	case afterNewline > 0:
		return afterNewline
	case end < len(s) && last > 0:
		return last
	}
	return end
}

// seam returns the first place from s[i] on where a word ends in every encoding, or len(s).
// The two sides of it can be counted apart.
func (t *classTable) seam(s string, i int) int {
	for previous := symbol; i < len(s); {
		c, size := t.at(s, i)
		if previous&letter != 0 && c&(blank|newline|symbol) != 0 && s[i] != '\'' {
			break
		}
		previous, i = c, i+size
	}
	return min(i, len(s))
}
