// Package extract turns what a server sent into its main content, as Markdown, text or cleaned HTML.
//
// It does no I/O. It judges a page by general structure, never by rules for particular sites. A page that
// has any text never comes back empty, links are absolute, and cleaned HTML holds nothing that runs.
package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"tokeny/internal/media"
)

// Accept is the header that asks for Markdown where a site offers it.
const Accept = "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8"

// Page is a fetched document.
type Page struct {
	Title, Byline, Published string
	// Content is the main content of an HTML page, cleaned, and nil for any other document.
	Content *html.Node
	// NeedsJavaScript is set when the page seems to be a shell that scripts would fill.
	NeedsJavaScript bool
	// Refresh is where a page that does nothing but forward its reader leads.
	Refresh string
	// Image is set for an image, scaled for a model.
	Image     []byte
	ImageMIME string

	plain   string // the text of a document that is not HTML
	source  []byte // of one that is
	address *url.URL
}

// Read reads a document by what it is, which is not always what its Content-Type says.
func Read(ctx context.Context, body []byte, contentType string, address *url.URL) (page *Page, err error) {
	page = &Page{}
	declared, _, _ := mime.ParseMediaType(contentType) // a broken header counts as none
	switch {
	case media.IsPDF(body):
		page.plain, err = media.PDFText(ctx, body)
		return page, err
	case media.IsImage(body):
		page.ImageMIME, page.Image, err = media.Image(body)
		return page, err
	}
	text := decode(body, contentType)
	sniffed, _, _ := strings.Cut(http.DetectContentType(text), ";")
	isHTML := declared == "text/html" || declared == "application/xhtml+xml"
	switch {
	case bytes.IndexByte(text[:min(len(text), 1024)], 0) >= 0 && (!isHTML || sniffed != "text/html"):
		kind, _, _ := strings.Cut(http.DetectContentType(body), ";")
		return nil, fmt.Errorf("this is a binary file (%s, %d bytes), which has no text to read", kind, len(body))
	case isJSON(text):
		var compact bytes.Buffer
		err = json.Compact(&compact, text)
		page.plain = compact.String()
	case isHTML, sniffed == "text/html" && (declared == "" || declared == "application/octet-stream"):
		return readHTML(ctx, text, address, false)
	default:
		page.plain = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return page, err
}

func isJSON(text []byte) bool {
	start := bytes.TrimSpace(text)
	return len(start) > 0 && (start[0] == '{' || start[0] == '[') && json.Valid(text)
}

func decode(body []byte, contentType string) []byte {
	if bytes.HasPrefix(body, []byte("<?xml")) && !strings.Contains(contentType, "charset") {
		if declared := regexp.MustCompile(`^[^>]*encoding=["']([\w-]+)`).FindSubmatch(body); declared != nil {
			contentType = "text/xml; charset=" + string(declared[1])
		}
	}
	// The library guesses from the first kilobyte, and would garble UTF-8 that comes after it.
	if encoding, name, certain := charset.DetermineEncoding(body, contentType); name != "utf-8" && certain || !utf8.Valid(body) {
		body, _ = encoding.NewDecoder().Bytes(body) // decoders replace what they cannot read
	}
	return bytes.TrimPrefix(body, []byte("\ufeff"))
}

// Text returns the content as plain text.
func (p *Page) Text() string {
	if p.Content == nil {
		return p.plain
	}
	return Text(p.Content)
}

// Markdown returns the content as Markdown. A document that is not HTML comes as it is.
func (p *Page) Markdown() string {
	if p.Content == nil {
		return p.plain
	}
	return markdown(p.Content)
}

// HTML returns the content as cleaned HTML. A document that is not HTML comes as it is.
func (p *Page) HTML() string {
	if p.Content == nil {
		return p.plain
	}
	var out strings.Builder
	for child := range p.Content.ChildNodes() {
		_ = html.Render(&out, child) // a builder never fails
	}
	return strings.TrimSpace(out.String())
}
