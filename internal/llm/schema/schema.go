// Package schema rewrites a tool's JSON Schema into one that a model API accepts.
//
// It never renames or reorders a property and never fetches a reference. The result may allow more
// than the original, so calls are still validated against that. Any input gives an object schema.
package schema

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Dialect is a family of APIs with the same demands.
type Dialect int

// The dialects.
const (
	// Standard suits OpenAI, Anthropic and local servers: no references, no combinator at the root,
	// items on every array, and nothing that JSON Schema 2020-12 calls invalid.
	Standard Dialect = iota
	// Gemini is Standard, narrowed to the keywords of Google's Schema type.
	Gemini
)

const (
	maxDepth   = 24
	maxInlined = 64 << 10 // bytes; references to references can double a schema at each level
)

type adapter struct {
	dialect Dialect
	root    string
	inlined int
}

// Adapt returns the schema for a dialect.
func Adapt(original json.RawMessage, dialect Dialect) json.RawMessage {
	var compact bytes.Buffer
	_ = json.Compact(&compact, original) // invalid JSON leaves it empty: a tool without parameters
	a := &adapter{dialect: dialect, root: compact.String()}
	root, open := a.expand(a.root, nil, 0)
	open = a.flatten(root, open, 0)
	for _, key := range [...]string{"enum", "const", "not", "if", "then", "else", "nullable"} {
		root.take(key)
	}
	root.set("type", `"object"`)
	root.set("properties", parse(root.values["properties"]).String())
	return json.RawMessage(a.rewrite(root, open, 0))
}

// adapt rewrites a subschema. open lists the references that are being inlined around it.
func (a *adapter) adapt(raw string, open []string, depth int) string {
	if depth > maxDepth {
		return "{}"
	}
	node, open := a.expand(raw, open, depth)
	return a.rewrite(node, open, depth)
}

// expand merges into a schema what its $ref and allOf point at.
func (a *adapter) expand(raw string, open []string, depth int) (*object, []string) {
	node := parse(raw)
	parts := elements(node.take("allOf"))
	if ref := node.take("$ref"); ref.Type == gjson.String {
		target := a.resolve(ref.Str)
		if slices.Contains(open, ref.Str) || a.inlined+len(target) > maxInlined {
			stub := parse(target)
			stub.keep(func(key string) bool { return key == "type" })
			target = stub.String()
		}
		a.inlined += len(target)
		parts, open = append(parts, target), append(slices.Clip(open), ref.Str)
	}
	around := open
	for _, part := range parts {
		if depth < maxDepth {
			expanded, opened := a.expand(part, around, depth+1)
			merge(node, expanded)
			open = append(slices.Clip(open), opened[len(around):]...)
		}
	}
	return node, open
}

// resolve follows a JSON pointer within the schema. Anything else resolves to nothing.
func (a *adapter) resolve(ref string) string {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil || pointer != "" && pointer[0] != '/' {
		return ""
	}
	target := a.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		target = gjson.Get(target, gjson.Escape(step)).Raw
	}
	return target
}

// merge adds to node what part says and node does not.
func merge(node, part *object) {
	for _, key := range part.keys {
		switch {
		case !node.has(key):
			node.set(key, part.values[key])
		case key == "required":
			node.set(key, array(append(elements(node.get(key)), elements(part.get(key))...)))
		case key == "properties":
			properties, more := parse(node.values[key]), parse(part.values[key])
			for _, name := range more.keys {
				schema := more.values[name]
				if properties.has(name) {
					schema = `{"allOf":[` + properties.values[name] + "," + schema + "]}"
				}
				properties.set(name, schema)
			}
			node.set(key, properties.String())
		}
	}
}

// flatten turns alternatives into one object with all their properties. It requires what all of them require.
func (a *adapter) flatten(node *object, open []string, depth int) []string {
	branches := append(elements(node.take("anyOf")), elements(node.take("oneOf"))...)
	if len(branches) == 0 || depth > maxDepth {
		return open
	}
	union, variants := parse(""), map[string][]string{}
	var required []string
	for i, raw := range branches {
		branch, opened := a.expand(raw, open, depth+1)
		a.flatten(branch, opened, depth+1)
		properties := parse(branch.values["properties"])
		for _, name := range properties.keys {
			union.set(name, "{}")
			variants[name] = append(variants[name], properties.values[name])
		}
		own := elements(branch.get("required"))
		if i == 0 {
			required = own
		}
		required = slices.DeleteFunc(required, func(name string) bool { return i > 0 && !slices.Contains(own, name) })
	}
	for name, schemas := range variants {
		union.set(name, either(schemas))
	}
	merge(node, parse(`{"properties":`+union.String()+`,"required":`+array(required)+"}"))
	return open
}

// rewrite adapts an expanded schema and those inside it.
func (a *adapter) rewrite(node *object, open []string, depth int) string {
	repair(node)
	if node.has("prefixItems") && a.inlined > maxInlined {
		node.take("prefixItems")
	}
	a.inlined += len(node.values["prefixItems"]) // repair may have copied it into items
	if a.dialect == Gemini {
		narrow(node)
	}
	for _, key := range node.keys {
		switch key {
		case "properties", "patternProperties", "dependentSchemas":
			members := parse(node.values[key])
			for _, name := range members.keys {
				members.set(name, a.adapt(members.values[name], open, depth+1))
			}
			node.set(key, members.String())
		case "anyOf", "oneOf", "prefixItems":
			branches := elements(node.get(key))
			for i, branch := range branches {
				branches[i] = a.adapt(branch, open, depth+1)
			}
			node.set(key, "["+strings.Join(branches, ",")+"]")
		case "additionalProperties", "unevaluatedProperties", "unevaluatedItems", "items", "contains", "propertyNames", "not", "if", "then", "else":
			if !node.get(key).IsBool() {
				node.set(key, a.adapt(node.values[key], open, depth+1))
			}
		}
	}
	if a.dialect == Gemini {
		simplify(node)
	}
	return node.String()
}
