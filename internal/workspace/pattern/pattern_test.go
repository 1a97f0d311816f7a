package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func numbers(p *Pattern, text string) (found []int) {
	for line := range p.Lines([]byte(text)) {
		found = append(found, line.Number)
	}
	return found
}

// agree compares with the regexp package, whose \b knows only ASCII.
func agree(t *testing.T, expression, text string) {
	pattern, err := Compile(expression, false)
	if err != nil || strings.Contains(strings.ToLower(expression), `\b`) && strings.ContainsFunc(text, func(r rune) bool { return r > 127 }) {
		return
	}
	reference, err := regexp.Compile(widenClasses(expression))
	if err != nil {
		return
	}
	var want []int
	for i, line := range slices.Collect(strings.Lines(text)) {
		if reference.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, i+1)
		}
	}
	if got := numbers(pattern, text); !slices.Equal(got, want) {
		t.Fatalf("%q in %q: got lines %v, want %v", expression, text, got, want)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(parts []string, most int) (text string) {
		for range random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	atoms := strings.Fields(`a b ab Z k s É é 中 ж . \w \s \d \b \B ^ $ | * + ? (?i) (ab|Z) (k|é)+ [^a] [\w-] a{2} \.`)
	letters := []string{"a", "b", "A", "ab", "Z", "z", "k", "K", "s", " ", "1", ".", "\n", "\r\n", "                    ", "\u212a", "\u017f", "é", "É", "中", "Ж", "\xff"}
	for range 6000 {
		agree(t, join(atoms, 6), join(letters[:15+7*random.IntN(2)], 60))
	}
}

func TestMoreStatesThanAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := make([]byte, 60_000)
	for i := range text {
		text[i] = "abababababababababababab\n"[random.IntN(25)]
	}
	agree(t, `a[ab]{13}$`, string(text))
}

func TestClassesCoverUnicode(t *testing.T) {
	for expression, text := range map[string]string{`^\w+$`: "größe", `\bgrö\b`: "a grö b", `^[\w]+\s\d$`: "名前\u00a0٣", `^\Q\w\E$`: `\w`, `^[]\d]+$`: "]٣"} {
		if pattern, err := Compile(expression, false); err != nil || len(numbers(pattern, text)) != 1 {
			t.Errorf("%q does not match %q: %v", expression, text, err)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for expression, want := range map[string]string{`f(\w`: "f(\\w`", `a\nb`: "one line", `(?=a)`: "look-around"} {
		if _, err := Compile(expression, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", expression, err)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add(`(?i)task|\w+Reader\(`, "one TASK\r\nnewReader(\n")
	f.Add(`^[[:alpha:]\d]+$`, "ab1\n\né")
	f.Add(`(?i)İstanbul`, "to İSTANBUL\n")
	f.Fuzz(agree)
}
