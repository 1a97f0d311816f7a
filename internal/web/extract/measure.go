package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// sentenceLength is how much text makes a block more than a label. Lengths are in bytes without white space,
// which makes a Chinese character count about as much as it says.
const sentenceLength = 50

// size is what an element holds.
type size struct {
	text, linked, code int
	prose              int // text outside links, in blocks that have a sentence of it
	substance          int // prose, and sentences that are one link, as headlines are

	links, linkedHeadings, images int
	hasTitle, hasMain             bool
	fingerprint                   uint64 // of the text
	work                          int    // the sum of all elements' sizes

	loose, looseLinked int // text that lies in no block below this element
}

func (s *size) add(other size) {
	s.text, s.linked, s.code = s.text+other.text, s.linked+other.linked, s.code+other.code
	s.prose, s.substance, s.work = s.prose+other.prose, s.substance+other.substance, s.work+other.work
	s.links, s.linkedHeadings, s.images = s.links+other.links, s.linkedHeadings+other.linkedHeadings, s.images+other.images
	s.loose, s.looseLinked = s.loose+other.loose, s.looseLinked+other.looseLinked
	s.hasTitle, s.hasMain = s.hasTitle || other.hasTitle, s.hasMain || other.hasMain
	if other.text > 0 {
		s.fingerprint = s.fingerprint*0x9e3779b97f4a7c15 + other.fingerprint
	}
}

// sizes has the size of each element that has text, as it was when it was measured.
type sizes map[*html.Node]size

// sizesFor has room for a tree, as growing costs as much as measuring.
func sizesFor(root *html.Node) sizes {
	filled := 0
	for node := range root.Descendants() {
		if node.FirstChild != nil {
			filled++
		}
	}
	return make(sizes, filled)
}

// of measures a tree anew, in place, which is much cheaper than filling another map.
func (all sizes) of(root *html.Node) sizes {
	all.measure(root, false)
	return all
}

func (all sizes) sum(nodes []*html.Node) (total size) {
	for _, node := range nodes {
		s := all[node]
		if node.Type == html.TextNode {
			if s = measureText(node.Data, false); s.text >= sentenceLength {
				s.prose, s.substance = s.text, s.text
			}
		}
		total.add(s)
	}
	return total
}

func (all sizes) measure(node *html.Node, inLink bool) (s size) {
	// A heading's link to itself reads as plain text.
	if node.DataAtom == atom.A && hasAttribute(node, "href") && (!isHeading(node.Parent) || !strings.HasPrefix(attribute(node, "href"), "#")) {
		inLink, s.links = true, 1
	}
	s.hasTitle, s.hasMain = node.DataAtom == atom.H1, isMain(node)
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == html.ElementNode {
			s.add(all.measure(child, inLink))
		} else {
			s.add(measureText(child.Data, inLink))
		}
	}
	switch node.DataAtom {
	case atom.Pre:
		s.code = s.text
	case atom.Img:
		s.images = 1
	}
	if isHeading(node) && s.linked > s.text*9/10 {
		s.linkedHeadings = 1
	}
	if isBlock(node) {
		if s.loose >= sentenceLength {
			s.prose, s.substance = s.prose+s.loose, s.substance+s.loose
		} else if s.looseLinked >= sentenceLength && s.links <= 1 {
			s.substance += s.looseLinked
		}
		s.loose, s.looseLinked = 0, 0
	}
	const elementWork = 400 // an element costs readability about as much as so many bytes of text
	if s.work += s.text + elementWork; s.text > 0 {
		all[node] = s
	} else {
		delete(all, node)
	}
	return s
}

func measureText(text string, inLink bool) (s size) {
	for i := range len(text) {
		if text[i] > ' ' {
			s.text, s.fingerprint = s.text+1, (s.fingerprint^uint64(text[i]))*0x100000001b3
		}
	}
	if inLink {
		s.linked, s.looseLinked = s.text, s.text
	} else {
		s.loose = s.text
	}
	return s
}

func isMain(node *html.Node) bool {
	return node.DataAtom == atom.Main || attribute(node, "role") == "main"
}
