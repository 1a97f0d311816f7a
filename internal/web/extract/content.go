package extract

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// mainContent cuts a page down in steps. What surrounds any content goes first. A discussion is then read
// post by post. Of other pages, readability finds where the article starts and ends; if that would leave out
// much, the page is a listing, a product or a manual, and its whole main region is kept.
func mainContent(body *html.Node, facts *facts) *html.Node {
	all := sizesFor(body)
	prune(body, all.of(body), navigation|overlay|unseen)
	dropPreamble(body, all.of(body))
	if posts := thread(body, all.of(body), facts); posts != nil {
		prune(posts, all.of(posts), promotion)
		dropRepeats(posts, all.of(posts), sentenceLength)
		return posts
	}
	unwanted, repeatLength := promotion|comments|metadata, littleText
	if facts.isProduct && !facts.isArticle { // an article about a product is itself a review
		unwanted |= reviews
		repeatLength = sentenceLength / 2 // a shop repeats its offer in bars and panels
	}
	prune(body, all, unwanted)
	region := mainRegion(body, all.of(body))
	hasHeadline := all[region].hasTitle
	if all[region].code == 0 { // a manual repeats itself on purpose
		dropRepeats(region, all, repeatLength)
	}
	dropTeasers(region, all, facts)
	dropTitle(region, facts.title)
	article := readable(region, all.of(region), facts.title)
	dropLinkLists(region, all)
	if article != nil {
		head, outside := around(region, article)
		// Under the headline of any other page stand its price and its summary, which readability leaves out.
		if facts.isArticle || !hasHeadline {
			outside = append(outside, head...)
		}
		if isEnough(all.of(region)[region], all.sum(outside), facts) {
			detachAll(outside)
		}
	}
	dropLabels(region, all)
	return region
}

// mainRegion returns the element that the page marks as main, if the content is really there, and within it
// the article that has most of its prose.
func mainRegion(body *html.Node, all sizes) *html.Node {
	main := body
	for node := range body.Descendants() {
		if node.Type == html.ElementNode && isMain(node) && all[node].substance >= all[body].substance*4/10 && all[node].text > littleText {
			main = node
			break
		}
	}
	region := main
	for node := range main.Descendants() {
		if node.DataAtom == atom.Article && all[node].prose > max(all[main].prose*6/10, 2*littleText) {
			region = node
		}
	}
	return region
}
