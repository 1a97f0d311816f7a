package extract

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// rowOfCards is the most cards that only decorate a page. More make a listing.
const rowOfCards = 12

// dropPreamble removes the notices and leftover menus above a page's headline.
func dropPreamble(body *html.Node, all sizes) {
	for node := range body.Descendants() {
		if node.DataAtom == atom.H1 && all[node].text > 0 {
			above := before(body, node)
			if s := all.sum(above); s.substance <= all[body].substance/5 && s.text < all[body].text/2 && s.code == 0 {
				detachAll(above)
			}
			return
		}
	}
}

// dropLabels removes the captions of pictures and links that are dressed as buttons, unless the page is made of them.
func dropLabels(region *html.Node, all sizes) {
	const buttonLength = 35
	var labels []*html.Node
	var visit func(parent *html.Node)
	visit = func(parent *html.Node) {
		for node := range parent.ChildNodes() {
			s, tag := all[node], node.DataAtom
			inSentence := parent.DataAtom == atom.P && all[parent].text > s.text
			switch {
			case s.text == 0, tag == atom.Pre, tag == atom.Code, isHeading(node), inSentence:
			case tag == atom.Figcaption && all[parent].images > 0 && s.linked < s.text/2, s.text < buttonLength && isNamed(node, "btn", "button"):
				labels = append(labels, node)
			default:
				visit(node)
			}
		}
	}
	visit(region)
	if all.sum(labels).text < all[region].text/3 {
		detachAll(labels)
	}
}

// dropTitle removes the heading that only repeats the page's title, which is reported apart.
func dropTitle(region *html.Node, title string) {
	if heading := find(region, atom.H1); heading != nil && strings.Contains(title, oneLine(Text(heading))) {
		detach(heading)
	}
}

// dropRepeats removes blocks whose whole text came before: copies for other screen sizes, the clones of a
// carousel, and quotations of earlier posts.
func dropRepeats(root *html.Node, all sizes, longerThan int) {
	seen := map[uint64]bool{}
	var visit func(parent *html.Node)
	visit = func(parent *html.Node) {
		eachChild(parent, func(node *html.Node) {
			switch s := all[node]; {
			case s.text <= longerThan || node.DataAtom == atom.Pre:
			case isBlock(node) && seen[s.fingerprint] && s.code == 0:
				detach(node)
			default:
				if node.DataAtom != atom.Table && node.DataAtom != atom.Dl {
					visit(node)
				}
				seen[s.fingerprint] = true
			}
		})
	}
	visit(root)
}

// dropTeasers removes rows of cards that each lead to another page of the site, if the page has text of its own besides.
func dropTeasers(region *html.Node, all sizes, facts *facts) {
	const cardLength = 600
	var teasers []*html.Node
	var visit func(parent *html.Node)
	visit = func(parent *html.Node) {
		var cards []*html.Node
		for node := range parent.ChildNodes() {
			if s := all[node]; s.linkedHeadings == 1 && s.text < cardLength && !isHeading(node) && staysOnSite(node, facts.site) {
				cards = append(cards, node)
			} else if s.linkedHeadings > 1 {
				visit(node)
			}
		}
		if len(cards) > 1 {
			teasers = append(teasers, cards...)
		}
	}
	visit(region)
	if len(teasers) > rowOfCards && !facts.isArticle {
		return // a listing with an introduction
	}
	if cards := all.sum(teasers); all[region].prose-cards.prose > max(articleLength, cards.prose) {
		detachAll(teasers)
	}
}

func staysOnSite(card *html.Node, site string) bool {
	for node := range card.Descendants() {
		if link, err := url.Parse(attribute(node, "href")); err == nil && link.Host != "" && link.Host != site {
			return false
		}
	}
	return true
}

// dropLinkLists removes groups of short links, unless such links are what the page is made of.
func dropLinkLists(region *html.Node, all sizes) {
	const labelLength = 25
	var lists []*html.Node
	var visit func(parent *html.Node)
	visit = func(parent *html.Node) {
		for node := range parent.ChildNodes() {
			switch s, tag := all[node], node.DataAtom; {
			case !isBlock(node), isHeading(node), tag == atom.Table, tag == atom.P, tag == atom.Li, tag == atom.Dt, tag == atom.Pre:
			case s.prose == 0 && s.code == 0 && s.linked > s.text*6/10 && s.linked < labelLength*s.links:
				lists = append(lists, node)
			default:
				visit(node)
			}
		}
	}
	visit(region)
	if all.sum(lists).text < all[region].text/2 {
		detachAll(lists)
	}
}
