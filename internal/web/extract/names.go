package extract

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// names yields the classes and the id by which a page's author says what an element is.
func names(node *html.Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, attribute := range node.Attr {
			if attribute.Key != "class" && attribute.Key != "id" && attribute.Key != "data-testid" && attribute.Key != "itemprop" {
				continue
			}
			for name := range strings.FieldsSeq(attribute.Val) {
				if !isStyleOrState(name) && !yield(name) {
					return
				}
			}
		}
	}
}

// isNamed says whether any of an element's names holds one of the words.
func isNamed(node *html.Node, wanted ...string) bool {
	for name := range names(node) {
		for word := range words(name) {
			if slices.Contains(wanted, word) {
				return true
			}
		}
	}
	return false
}

// isStyleOrState spots names such as has-sidebar, tag-social and md:top-header, which speak of other things.
func isStyleOrState(name string) bool {
	switch first, _, _ := strings.Cut(name, "-"); first {
	case "has", "no", "with", "without", "is", "tag", "category", "bg", "scroll", "text", "pt", "mt", "h", "w":
		return first != name
	}
	return strings.ContainsAny(name, ":[")
}

// words yields the words of a name in lower case: post, meta and data for postMeta__data2.
func words(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		isLower := func(i int) bool { return 'a' <= name[i] && name[i] <= 'z' }
		isUpper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
		for start, end := 0, 0; start < len(name); start = max(end, start+1) {
			for end = start; end < len(name) && isUpper(end); end++ {
			}
			for ; end < len(name) && isLower(end); end++ {
			}
			// Generated names such as tyJCtd hold short words by chance.
			if end > start && (end-start > 2 || name[start] >= 'a') && !yield(strings.ToLower(name[start:end])) {
				return
			}
		}
	}
}

// role is a set of things that an element may be, by its tag, its ARIA role or its names.
type role uint16

const (
	navigation role = 1 << iota // menus, footers and side bars
	overlay                     // consent notices, dialogs and pop-ups
	promotion                   // adverts, sharing, forms, carousels and related pages
	comments
	reviews
	metadata // bylines, dates, tags and picture credits
	unseen
	post // a contribution to a discussion
	author
)

func roleOfWord(word string) role {
	switch word {
	case "nav", "navbar", "navigation", "menu", "submenu", "megamenu", "footer", "sidebar", "breadcrumb", "breadcrumbs",
		"pagination", "pager", "toolbar", "topbar", "masthead", "toc", "skip", "dropdown", "facet", "facets", "filters", "copyright", "signature", "tooltip":
		return navigation
	case "cookie", "cookies", "consent", "gdpr", "onetrust", "modal", "popup", "dialog", "lightbox", "offcanvas", "minicart":
		return overlay
	case "ad", "ads", "advert", "advertisement", "sponsored", "share", "sharing", "social", "newsletter", "subscribe", "signup", "login",
		"related", "recommended", "recommendations", "upsell", "upsells", "promo", "trending", "popular", "feedback",
		"banner", "carousel", "form":
		return promotion
	case "comments", "respond", "disqus", "commentlist":
		return comments
	case "review", "reviews", "testimonial", "testimonials", "rev":
		return reviews
	case "comment":
		return comments | post
	case "post", "message", "reply", "answer", "msg", "postbody", "commtext":
		return post
	case "byline", "meta", "tags", "bio", "caption", "credit":
		return metadata
	case "author":
		return metadata | author
	case "username", "poster", "creator", "nickname":
		return author
	}
	return 0
}

func roleOfName(name string) (roles role) {
	switch name {
	case "hidden", "hide", "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "d-none", "headerlink":
		return unseen
	}
	for word := range words(name) {
		roles |= roleOfWord(word)
	}
	return roles
}
