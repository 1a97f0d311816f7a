package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/ledongthuc/pdf"
)

const (
	pdfTimeLimit   = 15 * time.Second
	maxPDFText     = 8 << 20
	maxStreamBytes = 32 << 20 // of one page, once inflated
	maxPDFNodes    = 100_000
	maxPDFObjects  = 10_000_000
	maxPDFNesting  = 32
	maxCallDepth   = 4000
	headerWindow   = 1024 // readers accept a header anywhere in the first kilobyte
)

// IsPDF reports whether data starts as a PDF file does.
func IsPDF(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(data[:min(len(data), headerWindow)], "\ufeff \t\r\n"), []byte("%PDF-"))
}

// PDFText returns the text of a PDF, with a blank line between pages. Pages that cannot be read, and a
// stop at the limit of time or size, are noted in the text.
func PDFText(ctx context.Context, data []byte) (text string, err error) {
	limited, cancel := context.WithTimeout(ctx, pdfTimeLimit)
	defer cancel()
	document := &pdfDocument{ctx: limited, fonts: map[string]*pdfFont{}}
	err = attempt(func() error {
		reader, err := openPDF(limited, data)
		if err == nil {
			document.readTree(reader.Trailer().Key("Root").Key("Pages"), pdf.Value{}, 0)
		}
		return err
	})
	text = strings.TrimSpace(document.text.String())
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, pdf.ErrInvalidPassword):
		return "", errors.New("the PDF needs a password")
	case document.hasText && (err != nil || document.stopped()):
		return fmt.Sprintf("%s\n\n[Reading stopped at page %d: the rest is too large or damaged.]", text, document.pages), nil
	case document.hasText:
		return text, nil
	case limited.Err() != nil:
		return "", fmt.Errorf("the PDF gave no text within %v", pdfTimeLimit)
	case err != nil || document.failure != nil:
		return "", fmt.Errorf("the PDF is damaged: %.200w", errors.Join(err, document.failure))
	case document.pages == 0:
		return "", errors.New("the PDF is damaged: it has no pages")
	}
	return "", errors.New("the PDF has no text; it may be a scan")
}

// attempt turns the panics by which the PDF library reports damage into errors.
func attempt(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

func openPDF(ctx context.Context, data []byte) (*pdf.Reader, error) {
	const header, trailer = "%PDF-1.7\n", "%%EOF"
	start := bytes.Index(data[:min(len(data), headerWindow)], []byte("%PDF-"))
	end := bytes.LastIndex(data, []byte(trailer))
	if start < 0 || end < start+len(header) {
		return nil, errors.New("its start or its end is missing")
	}
	// The library wants nothing around the file and knows no version 2.0, whose text reads the same.
	data = bytes.Clone(data[start : end+len(trailer)])
	copy(data, header)
	if claimsTooMuch(data) {
		return nil, errors.New("it claims an impossible number of objects")
	}
	reader, err := pdf.NewReader(&watchedFile{ctx: ctx, data: bytes.NewReader(data)}, int64(len(data)))
	if err == nil && hasNestedObjectStreams(reader) {
		return nil, errors.New("an object stream lies inside another")
	}
	return reader, err
}

// claimsTooMuch finds the numbers for which the library would allocate until the process dies.
func claimsTooMuch(data []byte) bool {
	const huge = `\+?0*[1-9]\d{7,}`
	for _, claim := range []string{
		`/Size\s+` + huge + `\d`, // an attached file states its size too
		`/Index\s*\[[\s\d]*` + huge,
		`/W\s*\[[\s\d]*` + huge,
		`/Columns\s+` + huge,
		`xref[\s\dnf]*` + huge + `\s+\d+\s+\d+\s+\d+\s+[nf]`,
	} {
		if regexp.MustCompile(claim).Match(data) {
			return true
		}
	}
	return false
}

// hasNestedObjectStreams finds the one circle that the library would follow without reading the file, until
// the stack overflows and the process dies. Its table of objects is private, hence the reflection.
func hasNestedObjectStreams(reader *pdf.Reader) bool {
	table := reflect.ValueOf(reader).Elem().FieldByName("xref")
	if table.Len() > maxPDFObjects {
		panic("it claims an impossible number of objects")
	}
	packed := func(id int) bool { return id < table.Len() && table.Index(id).FieldByName("inStream").Bool() }
	for id := range table.Len() {
		if packed(id) && packed(int(table.Index(id).FieldByName("stream").FieldByName("id").Uint())) {
			return true
		}
	}
	return false
}

// watchedFile ends the library's loops and recursions, which take no context but keep reading.
type watchedFile struct {
	ctx   context.Context
	data  io.ReaderAt
	reads int
}

func (f *watchedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	if f.reads++; f.reads%64 == 0 && runtime.Callers(maxCallDepth, make([]uintptr, 1)) > 0 {
		return 0, errors.New("objects refer to each other in a circle")
	}
	return f.data.ReadAt(buffer, offset)
}

type pdfDocument struct {
	ctx          context.Context
	text         strings.Builder
	fonts        map[string]*pdfFont
	nodes, pages int
	hasText      bool
	failure      error
}

func (d *pdfDocument) stopped() bool {
	return d.ctx.Err() != nil || d.text.Len() > maxPDFText || d.nodes > maxPDFNodes
}

// readTree visits the pages once each, in order. The library's own look-up starts from the top for every page.
func (d *pdfDocument) readTree(node, resources pdf.Value, depth int) {
	if d.nodes++; depth > maxPDFNesting {
		panic("its pages refer to each other in a circle")
	}
	if own := node.Key("Resources"); !own.IsNull() {
		resources = own
	}
	if kids := node.Key("Kids"); !kids.IsNull() || node.IsNull() {
		for i := 0; i < kids.Len() && !d.stopped(); i++ {
			d.readTree(kids.Index(i), resources, depth+1)
		}
		return
	}
	d.pages++
	err := attempt(func() error {
		newPen(d, resources, 0).draw(node.Key("Contents"))
		return nil
	})
	if err != nil {
		d.failure = err
		fmt.Fprintf(&d.text, "\n[Page %d could not be read in full.]", d.pages)
	}
	d.text.WriteString("\n\n")
}

// checkSize refuses a compression bomb before the library holds any of it in memory.
func checkSize(streams pdf.Value) {
	left := int64(maxStreamBytes)
	measure := func(stream pdf.Value) {
		size, _ := io.CopyN(io.Discard, stream.Reader(), left) // damage shows when the stream is read for its text
		if left -= size; left == 0 {
			panic(fmt.Sprintf("a page inflates to more than %d MB", maxStreamBytes>>20))
		}
	}
	if streams.Kind() == pdf.Stream {
		measure(streams)
	}
	for i := range streams.Len() {
		measure(streams.Index(i))
	}
}
