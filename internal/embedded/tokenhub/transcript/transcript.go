// Package transcript keeps what a program prints, in bounded memory. Of very much it keeps the start and the end.
package transcript

import (
	"bytes"
	"fmt"
)

const headSize, tailSize = 1 << 20, 3 << 20

// Transcript is a writer. The zero value is ready to use.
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

// String cuts only between lines, since part of a line may not show that it holds a secret.
func (t *Transcript) String() string {
	if t.printed <= headSize+tailSize {
		return string(t.head) + string(t.tail)
	}
	head := t.head[:bytes.LastIndexAny(t.head, "\n\x00")+1]
	tail := t.tail[len(t.tail)-tailSize:]
	tail = tail[bytes.IndexAny(tail, "\n\x00")+1:]
	return fmt.Sprintf("%s[%d bytes are left out here.]\n%s", head, t.printed-len(head)-len(tail), tail)
}
