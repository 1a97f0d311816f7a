package extract

import (
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	articleLength = 1000 // the least prose that makes an article
	// Readability measures each element's text again and again. Beyond this sum it takes most of the time,
	// and finds next to nothing to trim from so large a region.
	maxReadabilityWork = 1 << 20
)

// readable returns readability's choice among a copy of the region, or nil.
func readable(region *html.Node, all sizes, title string) *html.Node {
	if s := all[region]; s.prose < littleText || s.work > maxReadabilityWork {
		return nil
	}
	document, page, body, content := &html.Node{Type: html.DocumentNode}, element(atom.Html), element(atom.Body), outline(region, all)
	rename(content, atom.Div)
	content.Attr = nil
	document.AppendChild(page)
	page.AppendChild(textElement(atom.Title, title))
	page.AppendChild(body)
	body.AppendChild(content)
	parser := readability.NewParser()
	parser.KeepClasses, parser.CharThresholds = true, littleText
	article, err := parser.ParseAndMutate(document, nil)
	if err != nil {
		return nil
	}
	return article.Node
}

// outline copies only what readability judges by, which saves it time.
func outline(node *html.Node, all sizes) *html.Node {
	copied := &html.Node{Type: node.Type, DataAtom: node.DataAtom, Data: node.Data}
	for _, each := range node.Attr {
		if each.Key == "class" || each.Key == "id" {
			copied.Attr = append(copied.Attr, each)
		}
	}
	for child := range node.ChildNodes() {
		if child.Type == html.TextNode {
			if text := strings.TrimSpace(child.Data); text != "" {
				copied.AppendChild(&html.Node{Type: html.TextNode, Data: text})
			}
		} else if all[child].text > 0 || child.DataAtom == atom.Br {
			inner := outline(child, all)
			if copied.AppendChild(inner); !isBlock(child) && child.DataAtom != atom.A && child.DataAtom != atom.Br {
				unwrap(inner)
			}
		}
	}
	return copied
}

// isEnough says whether what is left of a region without its outside does it justice.
func isEnough(region, outside size, facts *facts) bool {
	switch {
	case outside.code > region.code/10:
		return false
	case facts.isArticle && region.prose-outside.prose >= articleLength:
		return outside.prose <= region.prose*6/10 && outside.text <= region.text*6/10
	}
	return outside.prose <= region.prose/10 && outside.text <= region.text/3
}

// around returns all that lies before the article's first words in the region, and after its last. What lies
// between is kept even if readability dropped it, as it does with tables and with lists of links.
func around(region, article *html.Node) (head, tail []*html.Node) {
	inArticle := map[string]bool{}
	for _, text := range textNodes(article) {
		inArticle[strings.TrimSpace(text.Data)] = true
	}
	texts := textNodes(region)
	isKept := func(text *html.Node) bool { return inArticle[strings.TrimSpace(text.Data)] }
	// A few words may also occur elsewhere by chance, so the ends are found from whole sentences.
	isSentence := func(text *html.Node) bool { return len(text.Data) >= sentenceLength && isKept(text) }
	first, last := slices.IndexFunc(texts, isSentence), len(texts)-1
	if first < 0 {
		return nil, nil
	}
	for !isSentence(texts[last]) {
		last--
	}
	for first > 0 && isKept(texts[first-1]) {
		first--
	}
	for last < len(texts)-1 && isKept(texts[last+1]) {
		last++
	}
	return before(region, unsplittable(texts[first], region)), after(region, unsplittable(texts[last], region))
}

// unsplittable returns the paragraph, list or block of code that a text belongs to, or else the text.
func unsplittable(text, region *html.Node) *html.Node {
	for node := text; node != region; node = node.Parent {
		if tag := node.DataAtom; tag == atom.P || tag == atom.Ul || tag == atom.Ol || tag == atom.Pre {
			return node
		}
	}
	return text
}

func textNodes(root *html.Node) (texts []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.TextNode && strings.TrimSpace(node.Data) != "" {
			texts = append(texts, node)
		}
	}
	return texts
}
