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
	// Readability measures each element's text again and again. Beyond this sum it takes seconds.
	maxReadabilityWork = 20 << 20
)

// mainContent cuts a page down in steps. What surrounds any content goes first. A discussion is then read
// post by post. Of other pages, readability finds the one run of prose that makes an article; where that
// leaves out much, the page is a listing, a product or a manual, and its whole main region is kept.
func mainContent(body *html.Node, facts *facts) *html.Node {
	prune(body, navigation|overlay|unseen)
	if posts := thread(body, facts); posts != nil {
		prune(posts, promotion)
		dropRepeats(posts, sentenceLength)
		return posts
	}
	unwanted := promotion | comments | metadata
	if facts.isProduct {
		unwanted |= reviews
	}
	prune(body, unwanted)
	all := measure(body)
	region := mainRegion(body, all)
	if all[region].code == 0 { // a manual repeats itself on purpose
		dropRepeats(region, littleText)
	}
	if facts.isArticle {
		dropTeasers(region, all)
	}
	dropTitle(region, facts.title)
	all = measure(region)
	article := readable(region, all[region], facts.title)
	dropLinkLists(region, all)
	if article == nil {
		return region
	}
	all = measure(region)
	outside := around(region, article)
	if isEnough(all[region], all.sum(outside), facts) {
		detachAll(outside)
	}
	return region
}

// isEnough says whether what is left of a region without its outside does it justice.
func isEnough(region, outside size, facts *facts) bool {
	switch {
	case outside.code > region.code/10:
		return false
	case facts.isArticle && region.prose-outside.prose >= articleLength:
		return outside.prose <= region.prose*6/10 && outside.text <= region.text*6/10
	}
	return outside.prose <= region.prose/5 && outside.text <= region.text/5
}

// around returns all that lies before the article's first words in the region, and after its last. What lies
// between is kept even if readability dropped it, as it does with tables and with lists of links.
func around(region, article *html.Node) (outside []*html.Node) {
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
		return nil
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
	for node := unsplittable(texts[first], region); node != region; node = node.Parent {
		for earlier := node.PrevSibling; earlier != nil; earlier = earlier.PrevSibling {
			outside = append(outside, earlier)
		}
	}
	for node := unsplittable(texts[last], region); node != region; node = node.Parent {
		for later := node.NextSibling; later != nil; later = later.NextSibling {
			outside = append(outside, later)
		}
	}
	return outside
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

// mainRegion returns the element that the page marks as main, if the content is really there.
func mainRegion(body *html.Node, all sizes) *html.Node {
	for node := range body.Descendants() {
		if node.Type == html.ElementNode && isMain(node) && all[node].substance >= all[body].substance*4/10 && all[node].text > littleText {
			return node
		}
	}
	return body
}

// readable returns readability's choice among a copy of the region, or nil.
func readable(region *html.Node, s size, title string) *html.Node {
	if s.prose == 0 || s.work > maxReadabilityWork {
		return nil
	}
	document, page, body, content := &html.Node{Type: html.DocumentNode}, element(atom.Html), element(atom.Body), clone(region)
	rename(content, atom.Div)
	content.Attr = nil
	document.AppendChild(page)
	page.AppendChild(textElement(atom.Title, title))
	page.AppendChild(body)
	body.AppendChild(content)
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of code
	article, err := parser.ParseAndMutate(document, nil)
	if err != nil {
		return nil
	}
	return article.Node
}

// dropTitle removes the heading that only repeats the page's title, which is reported apart.
func dropTitle(region *html.Node, title string) {
	if heading := find(region, atom.H1); heading != nil && strings.Contains(title, oneLine(Text(heading))) {
		detach(heading)
	}
}

// dropRepeats removes blocks whose whole text came before: copies for other screen sizes, the clones of a
// carousel, and quotations of earlier posts.
func dropRepeats(root *html.Node, longerThan int) {
	all, seen := measure(root), map[uint64]bool{}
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

// dropTeasers removes rows of cards that each lead to another page, if the page has text of its own besides.
func dropTeasers(region *html.Node, all sizes) {
	const cardLength = 600
	var teasers []*html.Node
	var visit func(parent *html.Node)
	visit = func(parent *html.Node) {
		var cards []*html.Node
		for node := range parent.ChildNodes() {
			if s := all[node]; s.linkedHeadings == 1 && s.text < cardLength && !isHeading(node) {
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
	if cards := all.sum(teasers); all[region].prose-cards.prose > max(articleLength, cards.prose) {
		detachAll(teasers)
	}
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
