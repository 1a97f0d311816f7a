package tokenometer

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"tokeny/internal/embedded"
	"tokeny/internal/tokens"
)

// Nesting, aliases and sparse tables can make a small text convert to a huge one.
const (
	maxNesting   = 100
	maxConverted = 16 << 20
)

func errTooLarge() error {
	return userError("The text cannot be converted: it nests over %d levels, or would grow past %d MB. Use the format text.", maxNesting, maxConverted>>20)
}

// document is a text that is parsed once, converted once for each format, and counted once for each tokenizer.
type document struct {
	text      string
	parsed    bool
	tree      *node // nil for plain text
	err       error
	converted map[string]string
	counts    map[countKey]int
}

type countKey struct {
	format  string
	counter tokens.Counter
}

func newDocument(text string) *document {
	return &document{text: text, converted: map[string]string{"text": text}, counts: map[countKey]int{}}
}

func (d *document) count(format string, counter tokens.Counter) (int, error) {
	text, err := d.as(format)
	key := countKey{format, counter}
	if _, ok := d.counts[key]; !ok && err == nil {
		d.counts[key] = counter.Count(text)
	}
	return d.counts[key], err
}

func (d *document) as(format string) (string, error) {
	if text, ok := d.converted[format]; ok {
		return text, nil
	}
	if !d.parsed {
		d.parsed = true
		d.tree, d.err = parse(d.text)
	}
	if d.err != nil {
		return "", d.err
	}
	text, err := convert(d.text, d.tree, format)
	if err == nil {
		d.converted[format] = text
	}
	return text, err
}

type nodeKind int

const (
	stringNode  nodeKind = iota
	literalNode          // a number or a boolean
	nullNode
	objectNode
	arrayNode
)

// node is structured data in its written order.
type node struct {
	kind     nodeKind
	key      string // within an object
	text     string
	children []*node
}

func (n *node) scalar() bool { return n.kind < objectNode }

func scalarNode(value any) *node {
	if text, ok := value.(string); ok {
		return &node{text: text}
	}
	text, err := embedded.Encode(value)
	if value == nil || err != nil { // JSON has no infinity
		return &node{kind: nullNode, text: "null"}
	}
	return &node{kind: literalNode, text: text}
}

// parse returns nil for a text that is not a JSON or YAML collection.
func parse(text string) (*node, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	if trimmed := strings.TrimSpace(text); strings.IndexAny(trimmed, "{[") == 0 && json.Valid([]byte(trimmed)) {
		decoder := json.NewDecoder(strings.NewReader(trimmed))
		return fromJSON(decoder, 0)
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&first) != nil || !errors.Is(decoder.Decode(&second), io.EOF) || len(first.Content) == 0 || first.Content[0].Kind == yaml.ScalarNode {
		return nil, nil
	}
	room := maxConverted
	return fromYAML(first.Content[0], 0, &room)
}

func fromJSON(decoder *json.Decoder, depth int) (*node, error) {
	token, _ := decoder.Token() // the text is valid; a number too large for a float reads as null, as in JavaScript
	opening, nested := token.(json.Delim)
	if !nested {
		return scalarNode(token), nil
	}
	if depth == maxNesting {
		return nil, errTooLarge()
	}
	parent := &node{kind: arrayNode}
	if opening == '{' {
		parent.kind = objectNode
	}
	for decoder.More() {
		var key json.Token
		if parent.kind == objectNode {
			key, _ = decoder.Token()
		}
		child, err := fromJSON(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		child.key, _ = key.(string)
		parent.children = append(parent.children, child)
	}
	_, err := decoder.Token()
	return parent, err
}

// fromYAML expands aliases until room, in bytes, runs out.
func fromYAML(source *yaml.Node, depth int, room *int) (*node, error) {
	const perNode = 16
	if *room -= perNode + len(source.Value); *room < 0 || depth > maxNesting {
		return nil, errTooLarge()
	}
	parent, step := &node{kind: arrayNode}, 1
	switch source.Kind {
	case yaml.AliasNode:
		return fromYAML(source.Alias, depth+1, room)
	case yaml.ScalarNode:
		var value any
		if tag := source.ShortTag(); tag == "!!str" || tag == "!!timestamp" || source.Decode(&value) != nil {
			value = source.Value
		}
		return scalarNode(value), nil
	case yaml.MappingNode:
		parent.kind, step = objectNode, 2
	}
	for i := step - 1; i < len(source.Content); i += step {
		child, err := fromYAML(source.Content[i], depth+1, room)
		if err != nil {
			return nil, err
		}
		if parent.kind == objectNode {
			key, err := fromYAML(source.Content[i-1], depth+1, room)
			if err != nil {
				return nil, err
			}
			if child.key = key.text; !key.scalar() { // as in a template's {{name}}
				child.key, _ = convert("", key, "json")
			}
		}
		parent.children = append(parent.children, child)
	}
	return parent, nil
}
