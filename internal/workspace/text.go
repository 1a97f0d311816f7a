package workspace

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	markUTF8    = "\xef\xbb\xbf"
	markUTF16LE = "\xff\xfe"
	markUTF16BE = "\xfe\xff"
)

func hasMark(data []byte, mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }

// Decode returns a file's text without its byte order mark. Bytes that are not UTF-8 stay as they are.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders never fail
	return string(text)
}

// NewTextReader is Decode for a stream.
func NewTextReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// IsBinary reports whether decoded text is no text at all.
func IsBinary(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 }

// PlainLineEnds turns CRLF into LF.
func PlainLineEnds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// encodeLike encodes text as the model file is encoded.
func encodeLike(model []byte, text string) ([]byte, error) {
	unmarked := strings.TrimPrefix(text, markUTF8)
	switch {
	case hasMark(model, markUTF8):
		return []byte(markUTF8 + unmarked), nil
	case hasMark(model, markUTF16LE):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(unmarked))
	case hasMark(model, markUTF16BE):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(unmarked))
	}
	return []byte(text), nil
}

// lineEnd returns the line end that most lines of a text have, or "" if it has none.
func lineEnd(text string) string {
	switch lines := strings.Count(text, "\n"); {
	case lines == 0 && strings.Contains(text, "\r"):
		return "\r"
	case lines == 0:
		return ""
	case 2*strings.Count(text, "\r\n") > lines:
		return "\r\n"
	}
	return "\n"
}

// plainLike is PlainLineEnds for a file whose lines end in end. Only there is a lone CR a line end.
func plainLike(text, end string) string {
	if text = PlainLineEnds(text); end == "\r" {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}

func withLineEnds(text, end string) string {
	if end == "" {
		return text
	}
	return strings.ReplaceAll(plainLike(text, end), "\n", end)
}
