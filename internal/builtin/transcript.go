package builtin

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tokeny/internal/proc"
)

const (
	// maxPrinted is where output counts as endless.
	maxPrinted = 256 << 20
	maxLive    = 512 << 10
)

var errEndless = errors.New("endless output")

// transcript passes the start of a command's output on as it comes, and stops a command that prints without end.
type transcript struct {
	kept proc.Transcript
	live func(string)
	stop func(error)
	sent int
}

func (t *transcript) Write(chunk []byte) (int, error) {
	_, _ = t.kept.Write(chunk) // it cannot fail
	head, _, printed := t.kept.Ends()
	if printed > maxPrinted {
		t.stop(errEndless)
	}
	if t.live != nil && t.sent < maxLive {
		t.passOn(head)
	}
	return len(chunk), nil
}

// passOn holds back a character that is not yet complete.
func (t *transcript) passOn(head []byte) {
	end := len(head)
	for start := end - 1; start >= max(t.sent, end-utf8.UTFMax); start-- {
		if utf8.RuneStart(head[start]) {
			if !utf8.FullRune(head[start:]) {
				end = start
			}
			break
		}
	}
	if end > t.sent {
		t.live(plain(head[t.sent:end]))
	}
	if t.sent = end; t.sent >= maxLive {
		t.live("\n[The rest is shown when the command ends.]\n")
	}
}

func (t *transcript) text() string {
	head, tail, printed := t.kept.Ends()
	if leftOut := printed - len(head) - len(tail); leftOut > 0 {
		return withNote(plain(head), "%d bytes are left out here.", leftOut) + "\n" + plain(tail)
	}
	return plain(slices.Concat(head, tail))
}

// plain drops the colour and cursor codes that some programs print even to a pipe.
func plain(output []byte) string {
	text := strings.ReplaceAll(strings.ToValidUTF8(string(output), "\ufffd"), "\r\n", "\n")
	if strings.Contains(text, "\x1b[") {
		text = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`).ReplaceAllString(text, "")
	}
	return text
}
