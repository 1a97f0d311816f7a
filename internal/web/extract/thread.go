package extract

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// group is the elements that share a name, less those inside another of them.
type group struct {
	members []*html.Node
	size
}

// thread returns the posts of a discussion, each under its author's name, or nil if the page is none.
// An article with comments is none: there, the text that comes first is not one of the posts.
func thread(body *html.Node, all sizes, facts *facts) *html.Node {
	posts := postBodies(body, all)
	if posts == nil {
		return nil
	}
	opening, textBefore := proseBefore(body, posts.members[0], all)
	frames := postFrames(posts.members, body)
	headings := postHeadings(posts.members, frames, all)
	if !facts.isDiscussion {
		followsContent := all.sum(opening).prose > 2*littleText || textBefore > posts.text/2
		isOneArticle := facts.isArticle && all[posts.members[0]].text > posts.text*2/3
		if followsContent || isOneArticle || posts.prose < all[body].prose/2 || len(headings) <= len(frames)/2 || isListing(frames, all) {
			return nil
		}
	}
	content := element(atom.Div)
	for _, block := range opening {
		detach(block)
		content.AppendChild(block)
	}
	for i, member := range posts.members {
		if heading := headings[frames[i]]; heading != "" {
			content.AppendChild(textElement(atom.H3, heading))
		} else if i > 0 {
			content.AppendChild(element(atom.Hr))
		}
		detach(member)
		rename(member, atom.Div)
		member.Attr = nil
		content.AppendChild(member)
	}
	return content
}

// postBodies finds the group that holds nearly all the posts' prose with the least else.
func postBodies(body *html.Node, all sizes) *group {
	var groups []*group
	byName, open := map[string]*group{}, map[string]bool{}
	var visit func(node *html.Node, inPost bool)
	visit = func(node *html.Node, inPost bool) {
		var entered []string
		for name := range names(node) {
			isPost := roleOfName(name)&post != 0
			if inPost = inPost || isPost; open[name] || !isPost && (!inPost || !namesBody(name)) {
				continue
			}
			if byName[name] == nil {
				byName[name] = &group{}
				groups = append(groups, byName[name])
			}
			g := byName[name]
			g.members, g.text, g.prose = append(g.members, node), g.text+all[node].text, g.prose+all[node].prose
			open[name], entered = true, append(entered, name)
		}
		for child := range node.ChildNodes() {
			if all[child].text > 0 {
				visit(child, inPost)
			}
		}
		for _, name := range entered {
			delete(open, name)
		}
	}
	visit(body, false)
	groups = slices.DeleteFunc(groups, func(g *group) bool { return len(g.members) < 2 || g.prose == 0 })
	if len(groups) == 0 {
		return nil
	}
	most := slices.MaxFunc(groups, func(a, b *group) int { return a.prose - b.prose }).prose
	groups = slices.DeleteFunc(groups, func(g *group) bool { return g.prose < most*3/4 })
	return slices.MinFunc(groups, func(a, b *group) int { return cmp.Compare(a.text-2*a.prose, b.text-2*b.prose) })
}

func namesBody(name string) bool {
	for word := range words(name) {
		if word == "body" || word == "content" || word == "text" {
			return true
		}
	}
	return false
}

// proseBefore returns the blocks of prose that come before a node, and the length of all text there.
func proseBefore(root, node *html.Node, all sizes) (blocks []*html.Node, text int) {
	var gather func(node *html.Node)
	gather = func(node *html.Node) {
		if s := all[node]; s.prose > 0 && s.prose >= s.text*3/4 {
			blocks = append(blocks, node)
		} else if s.prose > 0 {
			for child := node.LastChild; child != nil; child = child.PrevSibling {
				gather(child)
			}
		}
	}
	for ; node != root && !isMain(node); node = node.Parent {
		for earlier := node.PrevSibling; earlier != nil; earlier = earlier.PrevSibling {
			gather(earlier)
			text += all[earlier].text
		}
	}
	slices.Reverse(blocks)
	return blocks, text
}

// postFrames returns, for each post, the largest element that holds no other.
func postFrames(posts []*html.Node, body *html.Node) []*html.Node {
	held := map[*html.Node]int{}
	for _, member := range posts {
		for node := member; node != body && node != nil && held[node] < 2; node = node.Parent {
			held[node]++
		}
	}
	frames := slices.Clone(posts)
	for i := range frames {
		for held[frames[i].Parent] == 1 {
			frames[i] = frames[i].Parent
		}
	}
	return frames
}

// isListing spots a blog's index, where each post has a headline of its own.
func isListing(frames []*html.Node, all sizes) bool {
	headlines := map[uint64]bool{}
	for _, frame := range frames {
		for node := range frame.Descendants() {
			if isHeading(node) && all[node].linkedHeadings > 0 && all[node].text > sentenceLength/2 {
				headlines[all[node].fingerprint] = true
			}
		}
	}
	return len(headlines) > max(2, len(frames)/2)
}

// postHeadings finds who wrote each post and when. A post that holds its author's name has an empty heading.
func postHeadings(posts, frames []*html.Node, all sizes) map[*html.Node]string {
	headings := map[*html.Node]string{}
	for i, frame := range frames {
		if name, date := signature(frame, posts[i], all); name != "" && date != "" {
			headings[frame] = oneLine(name + ", " + date)
		} else if name != "" {
			headings[frame] = oneLine(name)
		} else if name, _ = signature(posts[i], nil, all); name != "" {
			headings[frame] = ""
		}
	}
	return headings
}

// signature returns the first name and date below a node. It passes over the post's body, whose quotations
// name others, and prefers the author that microdata declares to, say, an editor named earlier.
func signature(frame, body *html.Node, all sizes) (name, date string) {
	declared := ""
	var visit func(node *html.Node, inAuthor bool)
	visit = func(node *html.Node, inAuthor bool) {
		s := all[node]
		if node == body || s.text < 2 || attribute(node, "itemprop") == "comment" {
			return
		}
		inAuthor = inAuthor || attribute(node, "itemprop") == "author"
		switch {
		case s.text > sentenceLength:
		case node.DataAtom == atom.Time:
			date = cmp.Or(date, Text(node))
		case inAuthor && declared == "" && node.DataAtom == atom.A:
			declared = Text(node)
		case name == "" && isAuthor(node) && find(node, atom.Time) == nil:
			name = Text(cmp.Or(findText(node, atom.A), node))
		}
		for child := range node.ChildNodes() {
			visit(child, inAuthor)
		}
	}
	visit(frame, false)
	return cmp.Or(declared, name), date
}

func isAuthor(node *html.Node) bool {
	for name := range names(node) {
		for word := range words(name) {
			if roleOfWord(word)&author != 0 || word == "user" && node.DataAtom == atom.A {
				return true
			}
		}
	}
	return false
}

func findText(node *html.Node, tag atom.Atom) *html.Node {
	for inner := range node.Descendants() {
		if inner.DataAtom == tag && len(Text(inner)) > 1 {
			return inner
		}
	}
	return nil
}
