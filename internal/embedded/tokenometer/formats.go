package tokenometer

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"tokeny/internal/embedded"
)

// output collects a conversion and stops growing once it is too large.
type output struct{ strings.Builder }

func (o *output) full() bool { return o.Len() > maxConverted }

func (o *output) add(texts ...string) {
	for _, text := range texts {
		if !o.full() {
			o.WriteString(text)
		}
	}
}

func (o *output) Write(data []byte) (int, error) {
	if o.full() {
		return 0, errTooLarge()
	}
	return o.Builder.Write(data)
}

// convert writes a tree, or the plain text when there is none, in a format other than text.
func convert(plain string, tree *node, format string) (string, error) {
	if tree == nil {
		tree = &node{text: plain}
	}
	var out output
	var err error
	switch format {
	case "json":
		out.json(tree)
	case "xml":
		out.xml("root", tree, strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;"))
	case "markdown":
		out.markdown(tree, 1)
	case "yaml":
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if err = encoder.Encode(toYAML(tree)); err == nil {
			err = encoder.Close()
		}
	}
	if out.full() {
		return "", errTooLarge()
	}
	return out.String(), err
}

func jsonString(text string) string {
	quoted, _ := embedded.Encode(text)
	return quoted
}

func (o *output) json(n *node) {
	if n.kind == stringNode {
		o.add(jsonString(n.text))
		return
	}
	opening, closing := "[", "]"
	if n.scalar() {
		opening, closing = n.text, ""
	} else if n.kind == objectNode {
		opening, closing = "{", "}"
	}
	o.add(opening)
	for i, child := range n.children {
		if i > 0 {
			o.add(",")
		}
		if n.kind == objectNode {
			o.add(jsonString(child.key), ":")
		}
		o.json(child)
	}
	o.add(closing)
}

func toYAML(n *node) *yaml.Node {
	result := &yaml.Node{Kind: yaml.ScalarNode, Value: n.text}
	switch n.kind {
	case stringNode:
		result.Tag = "!!str"
	case objectNode:
		result.Kind = yaml.MappingNode
	case arrayNode:
		result.Kind = yaml.SequenceNode
	}
	for _, child := range n.children {
		if n.kind == objectNode {
			result.Content = append(result.Content, toYAML(&node{text: child.key}))
		}
		result.Content = append(result.Content, toYAML(child))
	}
	return result
}

func (o *output) xml(name string, n *node, escape *strings.Replacer) {
	tag := strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	switch n.kind {
	case nullNode:
		o.add("<", tag, "/>")
	case arrayNode:
		for _, child := range n.children {
			o.xml("item", child, escape)
		}
	default:
		o.add("<", tag, ">", escape.Replace(n.text))
		for _, child := range n.children {
			o.xml(child.key, child, escape)
		}
		o.add("</", tag, ">")
	}
}

func (o *output) markdown(n *node, depth int) {
	const deepestHeading = 6
	switch {
	case n.kind == objectNode:
		for i, child := range n.children {
			if i > 0 {
				o.add("\n\n")
			}
			if child.scalar() {
				o.add("**", child.key, "**: ")
			} else {
				o.add(strings.Repeat("#", min(depth, deepestHeading)), " ", child.key, "\n\n")
			}
			o.markdown(child, depth+1)
		}
	case n.kind == arrayNode && allObjects(n):
		o.table(n.children)
	case n.kind == arrayNode:
		for i, child := range n.children {
			if i > 0 {
				o.add("\n")
			}
			o.add("- ")
			o.markdown(child, depth+1)
		}
	case n.kind == nullNode:
		o.add("_null_")
	default:
		o.add(n.text)
	}
}

func allObjects(array *node) bool {
	for _, child := range array.children {
		if child.kind != objectNode {
			return false
		}
	}
	return len(array.children) > 0
}

func (o *output) table(rows []*node) {
	columns := map[string]int{}
	o.add("|")
	for _, row := range rows {
		for _, member := range row.children {
			if _, ok := columns[member.key]; !ok {
				columns[member.key] = len(columns)
				o.add(" ", member.key, " |")
			}
		}
	}
	o.add("\n|", strings.Repeat(" --- |", len(columns)))
	for _, row := range rows {
		if o.full() {
			return
		}
		cells := make([]*node, len(columns))
		for _, member := range row.children {
			cells[columns[member.key]] = member
		}
		o.add("\n|")
		for _, cell := range cells {
			o.add(" ")
			if cell != nil && cell.scalar() {
				o.markdown(cell, 0)
			} else if cell != nil {
				o.json(cell)
			}
			o.add(" |")
		}
	}
}
