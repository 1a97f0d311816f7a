package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// dropInert removes what no reader sees as text.
func dropInert(parent *html.Node) {
	eachChild(parent, func(node *html.Node) {
		switch tag := node.DataAtom; {
		case node.Type == html.TextNode:
		case node.Type != html.ElementNode, isInert(tag), tag == atom.Template && !hasAttribute(node, "shadowrootmode"):
			detach(node)
		default:
			dropInert(node)
		}
	})
}

func isInert(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Noscript, atom.Style, atom.Svg, atom.Iframe, atom.Object, atom.Embed, atom.Canvas, atom.Video, atom.Audio, atom.Select,
		atom.Input, atom.Textarea, atom.Datalist, atom.Link, atom.Meta, atom.Title, atom.Source, atom.Rp, atom.Noembed, atom.Annotation:
		return true
	}
	return false
}

// declaredRoles gathers what an element's tag and attributes say that it is.
func declaredRoles(node *html.Node) (roles role) {
	switch node.DataAtom {
	case atom.Nav, atom.Footer, atom.Aside:
		roles |= navigation
	case atom.Dialog:
		roles |= overlay
	case atom.Form:
		roles |= promotion
	}
	for _, each := range node.Attr {
		switch value := each.Val; each.Key {
		case "role":
			switch value {
			case "navigation", "banner", "contentinfo", "complementary", "menu", "menubar", "search", "toolbar":
				roles |= navigation
			case "dialog", "alertdialog", "tooltip":
				roles |= overlay
			}
		case "hidden":
			// Content that a server streams in late waits like this for a script to move it into place.
			if id := attribute(node, "id"); !strings.HasPrefix(id, "S:") {
				roles |= unseen
			}
		case "aria-hidden":
			// It hides from screen readers only, and is also put on a card's second link to the same page.
			if value == "true" && node.DataAtom != atom.A {
				roles |= unseen
			}
		case "style":
			if value = strings.ReplaceAll(value, " ", ""); strings.Contains(value, "display:none") || strings.Contains(value, "visibility:hidden") {
				roles |= unseen
			}
		}
	}
	return roles
}

func startsWithHeading(node *html.Node) bool {
	for child := range node.ChildNodes() {
		if child.Type == html.ElementNode && child.FirstChild != nil {
			return isHeading(child)
		}
	}
	return false
}

// pruner removes the parts of a page that surround its content.
type pruner struct {
	sizes      sizes
	whole      size
	unwanted   role
	heldByName map[string]int
}

// prune removes the elements that have an unwanted role, unless they seem to hold the page itself.
func prune(root *html.Node, all sizes, unwanted role) {
	p := pruner{sizes: all, unwanted: unwanted}
	p.whole, p.heldByName = p.sizes[root], map[string]int{}
	p.tally(root, map[string]bool{})
	p.below(root, false)
}

// tally adds up the substance that the elements of each unwanted name hold together.
func (p *pruner) tally(node *html.Node, open map[string]bool) {
	held := p.sizes[node].substance
	if held == 0 {
		return
	}
	for name := range names(node) {
		if !open[name] && roleOfName(name)&p.unwanted != 0 {
			p.heldByName[name] += held
			open[name] = true
			defer delete(open, name)
		}
	}
	for child := range node.ChildNodes() {
		p.tally(child, open)
	}
}

// namedRoles passes over a name whose elements hold much of the page: it cannot mean what it seems to.
func (p *pruner) namedRoles(node *html.Node) (roles role) {
	for name := range names(node) {
		named := roleOfName(name)
		if named&p.unwanted == 0 || isMisleading(node, name) {
			continue
		}
		if named&(navigation|promotion) == named && p.saysTooMuch(node) {
			continue
		}
		held := p.heldByName[name]
		if held <= p.whole.substance/3 || named&(overlay|comments|reviews) != 0 && p.whole.substance-held > littleText {
			roles |= named
		}
	}
	return roles
}

// saysTooMuch spots what no menu or advert is, whatever its name: a long text, a third of the page that is
// not all links, or a grid of pictures that fills much of the main region.
func (p *pruner) saysTooMuch(node *html.Node) bool {
	s := p.sizes[node]
	if s.prose > articleLength && s.linked < s.text/10 || s.text > p.whole.text/3 && s.linked < s.text*3/4 {
		return true
	}
	if s.images >= rowOfCards {
		for outer := range node.Ancestors() {
			if isMain(outer) {
				return s.text > p.sizes[outer].text/4
			}
		}
	}
	return false
}

func isMisleading(node *html.Node, name string) bool {
	if name == "hidden" || name == "d-none" {
		// Such a class often holds for small screens only.
		class := attribute(node, "class")
		return strings.Contains(class, ":") || strings.Contains(class, "-block") || strings.Contains(class, "-flex")
	}
	// An id that is made from a heading names a subject, not a part of the page.
	return name == attribute(node, "id") &&
		(isHeading(node) || node.DataAtom == atom.Dt || node.DataAtom == atom.Section && startsWithHeading(node))
}

func (p *pruner) below(parent *html.Node, inContent bool) {
	eachChild(parent, func(node *html.Node) {
		switch {
		case node.Type != html.ElementNode, node.DataAtom == atom.Pre, node.DataAtom == atom.Code:
		case p.drops(node, inContent):
			detach(node)
		default:
			p.below(node, inContent || isMain(node) || node.DataAtom == atom.Article || node.DataAtom == atom.Section)
		}
	})
}

func (p *pruner) drops(node *html.Node, inContent bool) bool {
	s, roles := p.sizes[node], declaredRoles(node)|p.namedRoles(node)
	switch node.DataAtom {
	case atom.Header:
		if !inContent && !s.hasTitle && s.links > 2 {
			roles |= navigation
		}
	case atom.Button:
		// The button of an accordion holds its heading or its question.
		opensSection := s.text >= 20 && (hasAttribute(node, "aria-expanded") || strings.Contains(Text(node), "?"))
		return !opensSection && s.prose == 0 && !isHeading(node.Parent) && !startsWithHeading(node)
	case atom.Td, atom.Th:
		if s.text < sentenceLength {
			return false
		}
	}
	if roles &= p.unwanted; roles == 0 || s.hasMain && s.substance > 0 {
		return false
	}
	if isLandmark := node.DataAtom == atom.Nav || node.DataAtom == atom.Footer; isLandmark && !s.hasTitle && p.whole.substance-s.substance > littleText {
		return true
	}
	share := float64(s.substance) / float64(max(p.whole.substance, 1))
	switch {
	case s.hasTitle && s.substance > 0 && share > 0.1:
		return false
	case roles&(overlay|comments|reviews) != 0 && p.whole.substance-s.substance > littleText:
		return true
	case share > 0.5, s.text > p.whole.text*9/10:
		return false
	case roles == unseen:
		return !isFolded(node)
	}
	return true
}

// isFolded spots content that a click would show: a tab or a section of an accordion.
func isFolded(node *html.Node) bool {
	if role := attribute(node, "role"); role == "tabpanel" || role == "region" || attribute(node, "hidden") == "until-found" {
		return true
	}
	folds := []string{"accordion", "faq", "tab", "tabs", "collapse", "collapsible", "answer", "toggle", "tabbed"}
	return node.FirstChild != nil && isBlock(node) && (isNamed(node, folds...) || isNamed(node.Parent, folds...))
}
