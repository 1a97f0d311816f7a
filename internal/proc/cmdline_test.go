package proc

import (
	"slices"
	"strings"
	"testing"
)

func TestAShimIsFoundByPathext(t *testing.T) {
	if got := withExtensions(`C:\node\npx`, ".EXE;.CMD;"); !slices.Equal(got, []string{`C:\node\npx.exe`, `C:\node\npx.cmd`}) {
		t.Error(got)
	}
	if got := withExtensions(`npx.CMD`, ""); !slices.Equal(got, []string{"npx.CMD"}) || !isBatch(got[0]) {
		t.Error(got)
	}
}

func TestCmdWrappers(t *testing.T) {
	if name, args := UnwrapCmd(`C:\Windows\System32\CMD.exe`, []string{"/C", "npx", "-y", "a b"}); name != "npx" || !slices.Equal(args, []string{"-y", "a b"}) {
		t.Error(name, args)
	}
	if name, _ := UnwrapCmd("cmd", []string{"/c", "a", "&&", "b"}); name != "cmd" {
		t.Error("a script lost its cmd")
	}
	if line, _ := scriptLine("cmd", []string{"/d", "/c", `echo "a b" & dir`}); line != `cmd.exe /s /d /c "echo "a b" & dir"` {
		t.Error(line)
	}
}

func TestBatchLine(t *testing.T) {
	line, _ := batchLine(`C:\Program Files\nodejs\npx.cmd`, []string{"-y", `C:\My Vault\`, "a&b", ""})
	if want := `cmd.exe /e:on /v:off /d /s /c ""C:\Program Files\nodejs\npx.cmd" -y "C:\My Vault\\" "a&b" """`; line != want {
		t.Errorf("got  %s\nwant %s", line, want)
	}
	if _, err := batchLine("a.cmd", []string{"a\nb"}); err == nil {
		t.Error("a line break would end the command")
	}
}

// argvOf reads a line by the C runtime's documented rules, and fails on an operator that cmd would obey.
func argvOf(t *testing.T, line string) (argv []string) {
	line = strings.ReplaceAll(line, "%cd:~,%", "")
	word, quoted, slashes := "", false, 0
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case strings.IndexByte("&|<>^", c) >= 0 && strings.Count(line[:i], `"`)%2 == 0:
			t.Fatalf("cmd would obey the %c in %s", c, line)
		case c == '"' && slashes%2 == 1:
			word = word[:len(word)-slashes/2-1] + `"`
		case c == '"' && quoted && strings.HasPrefix(line[i:], `""`):
			word, i = word[:len(word)-slashes/2]+`"`, i+1
		case c == '"':
			word, quoted = word[:len(word)-slashes/2], !quoted
		case c == ' ' && !quoted:
			argv, word = append(argv, word), ""
		default:
			word += line[i : i+1]
		}
		if slashes++; c != '\\' {
			slashes = 0
		}
	}
	return append(argv, word)
}

func FuzzBatchWord(f *testing.F) {
	f.Add(`C:\My Vault`, "a&b")
	f.Add(`{"a":"b\"&c"}`, `%PATH%\`)
	f.Add("", `"`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if got := argvOf(t, batchWord(a)+" "+batchWord(b)); !slices.Equal(got, []string{a, b}) {
			t.Errorf("%q and %q arrived as %q", a, b, got)
		}
	})
}
