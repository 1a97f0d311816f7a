package tokens

// The kinds of byte that Estimate tells apart. A character beyond ASCII is judged by its first byte.
const (
	kindLower = iota
	kindUpper
	kindDigit
	kindSpace
	kindLine
	kindSymbol
	kindAlphabet // two bytes: accented Latin, Greek, Cyrillic, Hebrew, Arabic
	kindIndic    // three bytes, before the CJK blocks: the scripts of India and South-East Asia
	kindCJK      // other three-byte characters
	kindEmoji    // four bytes
	kinds
)

// pairCost is the hundredths of a token that a character adds, by the kind before it and its own.
// Tokens mostly start where the kind changes, which is why this holds for prose, code and data alike.
var pairCost = [kinds][kinds]uint8{
	kindLower:    {4, 110, 125, 85, 100, 60, 80, 100, 100, 200},
	kindUpper:    {10, 30, 125, 85, 100, 70, 80, 100, 100, 200},
	kindDigit:    {110, 120, 27, 100, 100, 100, 100, 100, 100, 200},
	kindSpace:    {8, 15, 100, 5, 10, 25, 15, 20, 60, 100},
	kindLine:     {100, 100, 100, 110, 5, 90, 100, 100, 100, 200},
	kindSymbol:   {55, 60, 115, 95, 5, 18, 70, 70, 90, 200},
	kindAlphabet: {30, 80, 100, 85, 100, 90, 17, 100, 100, 200},
	kindIndic:    {50, 80, 100, 70, 100, 90, 100, 28, 100, 200},
	kindCJK:      {90, 90, 110, 70, 30, 80, 100, 100, 78, 200},
	kindEmoji:    {100, 100, 100, 90, 100, 90, 100, 100, 100, 200},
}

// Estimate guesses the number of o200k tokens in one cheap pass, with no vocabulary.
// It is usually within a fifth of the true count.
func Estimate(text string) int {
	cost, previous := 0, kindLine
	for i := range len(text) {
		var kind int
		switch b := text[i]; {
		case b-'a' < 26:
			kind = kindLower
		case b == ' ' || b == '\t':
			kind = kindSpace
		case b-'A' < 26:
			kind = kindUpper
		case b-'0' < 10:
			kind = kindDigit
		case b == '\n' || b == '\r':
			kind = kindLine
		case b < 0x80:
			kind = kindSymbol
		case b < 0xC0:
			continue
		case b < 0xE0:
			kind = kindAlphabet
		case b < 0xE2:
			kind = kindIndic
		case b < 0xF0:
			kind = kindCJK
		default:
			kind = kindEmoji
		}
		cost += int(pairCost[previous][kind])
		previous = kind
	}
	// Long words are rare words, so no text of letters is as cheap as its pairs suggest.
	return max((cost+99)/100, (len(text)+9)/10)
}
