package extract

import "golang.org/x/net/html"

// mainContent cuts a page down in steps. What surrounds any content goes first. A discussion is then read
// post by post. Of other pages, readability finds where the article starts and ends; if that would leave out
// much, the page is a listing, a product or a manual, and its whole main region is kept.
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
	dropTeasers(region, all, facts)
	dropTitle(region, facts.title)
	all = measure(region)
	article := readable(region, all, facts.title)
	dropLinkLists(region, all)
	if article != nil {
		all = measure(region)
		if outside := around(region, article); isEnough(all[region], all.sum(outside), facts) {
			detachAll(outside)
		}
	}
	return region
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
