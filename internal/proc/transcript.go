package proc

import (
	"bytes"
	"fmt"
)

const headSize, tailSize = 1 << 20, 3 << 20

// Transcript keeps what a program prints: of more than 4 MiB, the start and the end. The zero value is ready to use.
type Transcript struct {
	head, tail []byte
	printed    int
}

func (t *Transcript) Write(chunk []byte) (int, error) {
	fits := min(len(chunk), headSize-len(t.head))
	t.head, t.tail = append(t.head, chunk[:fits]...), append(t.tail, chunk[fits:]...)
	if len(t.tail) > 2*tailSize {
		t.tail = t.tail[:copy(t.tail, t.tail[len(t.tail)-tailSize:])]
	}
	t.printed += len(chunk)
	return len(chunk), nil
}

// Ends returns the start and the end of the output, and how many bytes were printed in all.
func (t *Transcript) Ends() (head, tail []byte, printed int) {
	return t.head, t.tail[max(len(t.tail)-tailSize, 0):], t.printed
}

// String cuts only between lines, since part of a line may not show that it holds a secret.
func (t *Transcript) String() string {
	head, tail, printed := t.Ends()
	if printed == len(head)+len(tail) {
		return string(head) + string(tail)
	}
	head, tail = head[:bytes.LastIndexAny(head, "\n\x00")+1], tail[bytes.IndexAny(tail, "\n\x00")+1:]
	return fmt.Sprintf("%s[%d bytes are left out here.]\n%s", head, printed-len(head)-len(tail), tail)
}
