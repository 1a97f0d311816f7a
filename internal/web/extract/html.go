package extract

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// littleText is less than any page has that is worth reading for itself.
	littleText = 250
	// maxTags bounds the time and memory of a page's tree. The largest real pages have a fraction of it.
	maxTags = 600_000
)

// readHTML returns the main content or, with whole set, all that a reader could see.
func readHTML(ctx context.Context, source []byte, address *url.URL, whole bool) (*Page, error) {
	document, err := parse(source)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	asksForScripts := openNoscripts(document)
	facts := readFacts(document, address)
	page := &Page{Title: facts.title, Byline: facts.byline, Published: facts.published, Content: element(atom.Div), source: source, address: address}
	visible := 0
	if content := find(document, atom.Body); content != nil {
		dropInert(content)
		visible = textLength(content)
		if !whole {
			content = mainContent(content, facts)
		}
		detach(content)
		page.Content.AppendChild(content)
		sanitize(page.Content, facts.base, 0)
	}
	length := textLength(page.Content)
	if length == 0 && visible > 0 && !whole {
		// Only menus and notices are there, as on a page that scripts fill.
		if page, err = page.Whole(ctx); err == nil {
			page.NeedsJavaScript = facts.hasScripts
		}
		return page, err
	}
	if length < littleText {
		text := page.Text()
		page.Refresh = facts.refresh
		page.NeedsJavaScript = facts.hasScripts && (length < sentenceLength || asksForScripts || strings.Contains(text, "JavaScript"))
		if summary := facts.summary(); len(summary) > len(text) {
			for line := range strings.Lines(summary) {
				page.Content.AppendChild(textElement(atom.P, line))
			}
		}
	}
	return page, nil
}

// Whole reads the document again, and keeps the menus, comments and all else around its main content.
func (p *Page) Whole(ctx context.Context) (*Page, error) {
	if p.Content == nil {
		return p, nil
	}
	return readHTML(ctx, p.source, p.address, true)
}

func textLength(root *html.Node) (length int) {
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			length += len(strings.TrimSpace(node.Data))
		}
	}
	return length
}

func parse(source []byte) (*html.Node, error) {
	if bytes.Count(source, []byte{'<'}) <= maxTags {
		// The parser refuses very deep nesting, which old pages reach by never closing a tag.
		if document, err := html.Parse(bytes.NewReader(source)); err == nil {
			return document, nil
		}
	}
	return html.Parse(bytes.NewReader(flatten(source)))
}

// openNoscripts turns each <noscript> that holds the page's own version without scripts into part of the
// page. It reports whether any other only asks for them. Each is parsed by itself, because the tags that
// trackers leave open in there would swallow the rest of the page.
func openNoscripts(document *html.Node) (asksForScripts bool) {
	var noscripts []*html.Node
	for node := range document.Descendants() {
		if node.DataAtom == atom.Noscript && node.FirstChild != nil {
			noscripts = append(noscripts, node)
		}
	}
	for _, noscript := range noscripts {
		source := noscript.FirstChild.Data
		asksForScripts = asksForScripts || strings.Contains(source, "JavaScript") || strings.Contains(source, "javascript ")
		if len(source) < 2*littleText {
			continue
		}
		if inner, err := parse([]byte("<body>" + source)); err == nil {
			content := find(inner, atom.Body)
			if dropInert(content); textLength(content) >= 2*littleText {
				detach(content)
				rename(content, atom.Div)
				noscript.Parent.InsertBefore(content, noscript)
			}
		}
	}
	return asksForScripts
}

// flatten keeps a page's title, text and line breaks.
func flatten(source []byte) []byte {
	var flat []byte
	breaks := 0
	tokens, afterBreak := html.NewTokenizer(bytes.NewReader(source)), true
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := tokens.Raw()
		if kind == html.TextToken {
			flat, afterBreak = append(flat, raw...), false
			continue
		}
		name, _ := tokens.TagName()
		switch tag := atom.Lookup(name); {
		case tag == atom.Script || tag == atom.Style || tag == atom.Title:
			flat = append(flat, raw...)
		case !afterBreak && breaks < maxTags/2 && (tag == atom.Br || isBlock(&html.Node{DataAtom: tag})):
			flat, afterBreak = append(flat, "<br>"...), true
			breaks++
		case !afterBreak && isBlock(&html.Node{DataAtom: tag}):
			flat = append(flat, ' ')
		}
	}
	return flat
}
