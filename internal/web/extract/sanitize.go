package extract

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// Markdown indents once for each level and pads every span, so unbounded ones would multiply a page's size.
	maxNesting = 8
	maxSpan    = 20
)

// sanitize leaves only the elements and attributes that carry meaning below a node, and makes links absolute.
func sanitize(parent *html.Node, base *url.URL, nesting int) {
	for node, next := parent.FirstChild, (*html.Node)(nil); node != nil; node = next {
		if next = node.NextSibling; node.Type != html.ElementNode {
			continue
		}
		depth, kept := nesting, keptAttributes(node, base)
		switch tag := node.DataAtom; {
		case tag == atom.Table && isLayoutTable(node):
			dissolveTable(node)
		case tag == atom.Ul, tag == atom.Ol, tag == atom.Blockquote:
			if depth++; depth > maxNesting {
				rename(node, atom.Div)
			}
		case (tag == atom.A || tag == atom.Img) && kept == nil, !isMeaningful(node) && !isBlock(node):
			next = cmp.Or(node.FirstChild, next)
			unwrap(node)
			continue
		}
		sanitize(node, base, depth)
		switch node.Attr = kept; {
		case isMeaningful(node):
		case node.FirstChild == nil:
			rename(node, atom.Br)
		case node.FirstChild == node.LastChild && isBlock(node.FirstChild):
			unwrap(node)
		default:
			rename(node, atom.Div)
		}
	}
}

func isMeaningful(node *html.Node) bool {
	switch node.DataAtom {
	case atom.A, atom.B, atom.Blockquote, atom.Br, atom.Caption, atom.Code, atom.Dd, atom.Del, atom.Dl, atom.Dt, atom.Em,
		atom.Hr, atom.I, atom.Img, atom.Kbd, atom.Li, atom.Ol, atom.P, atom.Pre, atom.S, atom.Strong, atom.Sub, atom.Sup,
		atom.Table, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return isHeading(node)
}

func keptAttributes(node *html.Node, base *url.URL) (kept []html.Attribute) {
	keep := func(name, value string) {
		if value != "" {
			kept = append(kept, html.Attribute{Key: name, Val: value})
		}
	}
	keepNumber := func(name string, most int) {
		if number, err := strconv.Atoi(attribute(node, name)); err == nil && number > 1 {
			keep(name, strconv.Itoa(min(number, most)))
		}
	}
	switch node.DataAtom {
	case atom.A:
		if target := attribute(node, "href"); !strings.HasPrefix(target, "#") {
			keep("href", absolute(base, target))
		}
	case atom.Img:
		// An image that is not described tells a reader of text nothing.
		source := cmp.Or(absolute(base, attribute(node, "data-src")), absolute(base, attribute(node, "src")))
		if description := oneLine(attribute(node, "alt")); source != "" && description != "" {
			keep("src", source)
			keep("alt", description)
		}
	case atom.Td, atom.Th:
		keepNumber("colspan", maxSpan)
		keepNumber("rowspan", maxSpan)
	case atom.Ol:
		keepNumber("start", 1<<20)
	case atom.Pre, atom.Code:
		keep("class", cmp.Or(language(node), language(node.Parent)))
	}
	return kept
}

func language(node *html.Node) string {
	for class := range strings.FieldsSeq(attribute(node, "class")) {
		for _, prefix := range [...]string{"language-", "lang-", "highlight-source-"} {
			if name, found := strings.CutPrefix(class, prefix); found {
				return "language-" + name
			}
		}
	}
	return ""
}

// absolute returns "" for a link that leads to no page or mail address.
func absolute(base *url.URL, link string) string {
	if link = strings.TrimSpace(link); link == "" || strings.HasPrefix(link, "data:") {
		return ""
	}
	target, err := base.Parse(link)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" && target.Scheme != "mailto" {
		return ""
	}
	return target.String()
}

// isLayoutTable tells a table that arranges a page from one of data, which Markdown can show.
func isLayoutTable(table *html.Node) bool {
	cells, rows, width, widest := 0, 0, 0, 0
	for node := range table.Descendants() {
		switch node.DataAtom {
		case atom.Table, atom.Pre, atom.Blockquote, atom.H1, atom.H2:
			return true
		case atom.Tr:
			rows, width = rows+1, 0
		case atom.Td, atom.Th:
			span, _ := strconv.Atoi(attribute(node, "colspan")) // none is one
			cells, width = cells+1, width+min(max(span, 1), maxSpan)
			widest = max(widest, width)
		}
	}
	isRagged := rows*widest > maxSpan*cells
	return cells < 2 || isRagged || attribute(table, "role") == "presentation"
}

func dissolveTable(node *html.Node) {
	rename(node, atom.Div)
	for child := range node.ChildNodes() {
		switch child.DataAtom {
		case atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th, atom.Caption:
			dissolveTable(child)
		}
	}
}
