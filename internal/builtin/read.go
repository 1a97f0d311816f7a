package builtin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/media"
	"tokeny/internal/workspace"
)

// sniffLength is how much of a file tells text from binary.
const sniffLength = 8 << 10

func (t *Tools) read(ctx context.Context, call Call, args arguments) (*mcp.CallToolResult, error) {
	file, err := call.Workspace.OpenFile(args.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A file that is too large to hold is streamed. It cannot be changed either, so nothing is remembered.
	var source io.Reader = file
	data, tooLarge := file.Bytes()
	if tooLarge == nil {
		source = bytes.NewReader(data)
		t.remember(call, file.Path, data)
	}
	switch {
	case media.IsImage(data):
		mime, picture, err := media.Image(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", args.Path, err)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: mime, Data: picture}}}, nil
	case media.IsPDF(data):
		text, err := media.PDFText(ctx, data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", args.Path, err)
		}
		source = strings.NewReader(text)
	}
	lines := bufio.NewReaderSize(workspace.NewTextReader(source), int(min(file.Info.Size()+sniffLength, 64<<10)))
	start, _ := lines.Peek(sniffLength) // a failure shows again when the lines are read
	if tooLarge != nil && media.IsPDF(start) {
		return nil, tooLarge
	}
	if workspace.IsBinary(start) {
		return textResult(withNote("", "%s is a binary file: %d bytes, %s", file.Path, file.Info.Size(), http.DetectContentType(start))), nil
	}
	text, err := readLines(ctx, lines, count(args.Offset, 1, math.MaxInt32), count(args.Limit, math.MaxInt32, math.MaxInt32))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args.Path, err)
	}
	return textResult(text), nil
}

// readLines returns limit lines from the first on, and says where to go on if there are more.
func readLines(ctx context.Context, lines *bufio.Reader, first, limit int) (string, error) {
	var text []byte
	next, whole, last := 1, 0, 0 // the line being read, the length of the whole lines kept, the last line with text
	for next-first < limit && len(text) <= maxOutput {
		part, err := lines.ReadSlice('\n')
		if len(part) > 0 {
			last = next
		}
		if next >= first {
			text = append(text, part...)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && len(text) <= maxOutput {
			next, whole = next+1, len(text)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		if (err != nil || next%1024 == 0) && ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
	_, ended := lines.Peek(1)
	switch {
	case last == 0:
		return "[The file is empty.]", nil
	case last < first:
		return "", fmt.Errorf("offset %d is past the last line, %d", first, last)
	case len(text) > maxOutput && whole == 0:
		cut := strings.ToValidUTF8(string(text[:maxOutput]), "")
		return withNote(cut, "Line %d is cut at %d MB. Continue with offset %d.", next, maxOutput>>20, next+1), nil
	case len(text) > maxOutput || ended == nil:
		return withNote(presentable(text[:whole]), "More follows. Continue with offset %d.", next), nil
	}
	return presentable(text), nil
}

func presentable(data []byte) string {
	text := workspace.PlainLineEnds(string(data))
	if utf8.ValidString(text) {
		return text
	}
	return withNote(strings.ToValidUTF8(text, "\ufffd"), "The file is not UTF-8. \ufffd marks bytes that edit_file keeps but cannot match.")
}
