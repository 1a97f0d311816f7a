package builtin

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	keptAtEachEnd = maxOutput / 2
	// maxPrinted is where output counts as endless.
	maxPrinted = 256 << 20
	maxLive    = 1 << 20
)

var errEndless = errors.New("endless output")

// transcript keeps the start and the end of what a command prints, and passes the start on as it comes.
type transcript struct {
	live       func(string)
	stop       func(error)
	head, tail []byte
	printed    int
	sent       int // of head
}

func (t *transcript) Write(chunk []byte) (int, error) {
	fits := min(len(chunk), keptAtEachEnd-len(t.head))
	t.head, t.tail = append(t.head, chunk[:fits]...), append(t.tail, chunk[fits:]...)
	if len(t.tail) > 2*keptAtEachEnd {
		t.tail = t.tail[:copy(t.tail, t.tail[len(t.tail)-keptAtEachEnd:])]
	}
	if t.printed += len(chunk); t.printed > maxPrinted {
		t.stop(errEndless)
	}
	if t.live != nil && t.sent < maxLive {
		t.passOn()
	}
	return len(chunk), nil
}

// passOn holds back a character that is not yet complete.
func (t *transcript) passOn() {
	end := len(t.head)
	for start := end - 1; start >= max(t.sent, end-utf8.UTFMax); start-- {
		if utf8.RuneStart(t.head[start]) {
			if !utf8.FullRune(t.head[start:]) {
				end = start
			}
			break
		}
	}
	if end > t.sent {
		t.live(plain(t.head[t.sent:end]))
	}
	if t.sent = end; t.sent >= maxLive {
		t.live("\n[The rest is shown when the command ends.]\n")
	}
}

func (t *transcript) text() string {
	tail := t.tail[max(0, len(t.tail)-keptAtEachEnd):]
	if leftOut := t.printed - len(t.head) - len(tail); leftOut > 0 {
		return withNote(plain(t.head), "%d bytes are left out here.", leftOut) + "\n" + plain(tail)
	}
	return plain(append(t.head, tail...))
}

// plain drops the colour and cursor codes that some programs print even to a pipe.
func plain(output []byte) string {
	text := strings.ReplaceAll(strings.ToValidUTF8(string(output), "\ufffd"), "\r\n", "\n")
	if strings.Contains(text, "\x1b[") {
		text = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`).ReplaceAllString(text, "")
	}
	return text
}
