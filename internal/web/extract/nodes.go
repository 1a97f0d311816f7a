package extract

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func attribute(node *html.Node, name string) string {
	for i := range node.Attr {
		if node.Attr[i].Key == name {
			return node.Attr[i].Val
		}
	}
	return ""
}

func hasAttribute(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func element(tag atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
}

func textElement(tag atom.Atom, text string) *html.Node {
	node := element(tag)
	node.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	return node
}

func rename(node *html.Node, tag atom.Atom) { node.DataAtom, node.Data = tag, tag.String() }

func detach(node *html.Node) {
	if node.Parent != nil {
		node.Parent.RemoveChild(node)
	}
}

func detachAll(nodes []*html.Node) {
	for _, node := range nodes {
		detach(node)
	}
}

// before and after return all that lies on either side of a node, within a root.
func before(root, node *html.Node) (nodes []*html.Node) {
	for ; node != root; node = node.Parent {
		for earlier := node.PrevSibling; earlier != nil; earlier = earlier.PrevSibling {
			nodes = append(nodes, earlier)
		}
	}
	return nodes
}

func after(root, node *html.Node) (nodes []*html.Node) {
	for ; node != root; node = node.Parent {
		for later := node.NextSibling; later != nil; later = later.NextSibling {
			nodes = append(nodes, later)
		}
	}
	return nodes
}

// unwrap puts a node's children in its place.
func unwrap(node *html.Node) {
	for child := node.FirstChild; child != nil; child = node.FirstChild {
		node.RemoveChild(child)
		node.Parent.InsertBefore(child, node)
	}
	detach(node)
}

// eachChild lets visit remove or replace the child that it is given.
func eachChild(node *html.Node, visit func(*html.Node)) {
	for child := node.FirstChild; child != nil; {
		next := child.NextSibling
		visit(child)
		child = next
	}
}

func clone(node *html.Node) *html.Node {
	copied := &html.Node{Type: node.Type, DataAtom: node.DataAtom, Data: node.Data, Attr: slices.Clone(node.Attr)}
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		copied.AppendChild(clone(child))
	}
	return copied
}

func find(node *html.Node, tag atom.Atom) *html.Node {
	for inner := range node.Descendants() {
		if inner.DataAtom == tag {
			return inner
		}
	}
	return nil
}

func isHeading(node *html.Node) bool {
	switch node.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	}
	return false
}

func isBlock(node *html.Node) bool {
	switch node.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd, atom.Details,
		atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Hr,
		atom.Legend, atom.Li, atom.Main, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table,
		atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return isHeading(node)
}
