package extract

import (
	"bytes"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func markdown(content *html.Node) string {
	convert := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip), commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithSkipEmptyRows(true),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
	document := &html.Node{Type: html.DocumentNode}
	document.AppendChild(clone(content)) // the converter changes what it is given
	out, err := convert.ConvertNode(document)
	if err != nil {
		return Text(content)
	}
	return string(out)
}

// Text returns the text of a node, with a line for each block.
func Text(node *html.Node) string {
	var writer textWriter
	writer.node(node)
	return string(bytes.TrimRight(writer.out, " \t\r\n"))
}

// textWriter holds separators back until the next word, so that empty elements leave no trace.
type textWriter struct {
	out          []byte
	newlines     int
	separator    string
	marker       string
	preformatted bool
}

func (w *textWriter) node(node *html.Node) {
	if node.Type == html.TextNode {
		w.text(node.Data)
		return
	}
	newlines := 0
	switch tag := node.DataAtom; {
	case tag == atom.Br:
		w.newlines = min(w.newlines+1, 2)
	case tag == atom.Td || tag == atom.Th:
		w.separator = " | "
	case tag == atom.Li:
		newlines, w.marker = 1, "- "
		defer func() { w.marker = "" }()
	case tag == atom.Pre && !w.preformatted:
		newlines, w.preformatted = 2, true
		defer func() { w.preformatted = false }()
	case tag == atom.P, tag == atom.Table, tag == atom.Blockquote, isHeading(node):
		newlines = 2
	case isBlock(node):
		newlines = 1
	}
	w.newlines = max(w.newlines, newlines)
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		w.node(child)
	}
	w.newlines = max(w.newlines, newlines)
}

func (w *textWriter) text(text string) {
	if w.preformatted {
		w.word(text)
		return
	}
	for text != "" {
		end := 0
		for end < len(text) && text[end] > ' ' {
			end++
		}
		if end > 0 {
			w.word(text[:end])
		}
		if end < len(text) && w.separator == "" {
			w.separator = " "
		}
		text = text[min(end+1, len(text)):]
	}
}

func (w *textWriter) word(word string) {
	switch {
	case len(w.out) == 0:
	case w.newlines > 0:
		w.out = append(w.out, "\n\n"[:w.newlines]...)
	default:
		w.out = append(w.out, w.separator...)
	}
	w.out = append(append(w.out, w.marker...), word...)
	w.newlines, w.separator, w.marker = 0, "", ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
