package importer

import (
	"slices"
	"strings"
	"testing"
)

func TestSplitCommand(t *testing.T) {
	for line, want := range map[string]string{
		`npx -y "a b" 'c "d"' e\ f ""`:                        `npx|-y|a b|c "d"|e f|`,
		`node C:\Users\me\a.js "C:\My Vault\" \\host\c$ .\x\`: `node|C:\Users\me\a.js|C:\My Vault\|\\host\c$|.\x\`,
		`x C:\ --dir=D:\$Old\ C:\O'Neil`:                      `x|C:\|--dir=D:\$Old\|C:\O'Neil`,
		`C:\Program Files\nodejs\node.exe a.js`:               `C:\Program Files\nodejs\node.exe|a.js`,
		"docker run \\\r\n  -i ^\n --rm `\n image # a note":   `docker|run|-i|--rm|image`,
		`x $HOME/a "${B}" '$C' pa$$word $5 \$D`:               `x|${HOME}/a|${B}|$C|pa$$word|$5|$D`,
		"x\u00a0“a b” --k=‘c d’ https://h/?a=1&b=2#c <KEY>":   `x|a b|--k=c d|https://h/?a=1&b=2#c|<KEY>`,
		`x "{\"a\":\"b\\\\c\"}"`:                              `x|{"a":"b\\c"}`,
	} {
		if words, err := SplitCommand(line); err != nil || strings.Join(words, "|") != want {
			t.Errorf("%s: %q %v", line, words, err)
		}
	}
	for _, line := range []string{`x "open`, `cd a && x`, `x | y`} {
		if _, err := SplitCommand(line); err == nil {
			t.Error(line)
		}
	}
	if got := JoinCommand([]string{"npx", `C:\a\b`, "${KEY}", "a b", "$X"}); got != `npx C:\a\b ${KEY} 'a b' '$X'` {
		t.Error(got)
	}
}

func FuzzJoinCommand(f *testing.F) {
	f.Add(`C:\Program`, `a.exe`, "it's $A")
	f.Add("", "\\", "#\n")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		words := []string{a, b, c}
		if back, err := SplitCommand(JoinCommand(words)); err != nil || !slices.Equal(back, words) {
			t.Errorf("%q came back as %q, %v", words, back, err)
		}
	})
}
