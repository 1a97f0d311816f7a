package schema

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// repair removes what only costs tokens, and mends what older drafts allow and strict validators refuse.
func repair(node *object) {
	if tuple := node.get("items"); tuple.IsArray() {
		node.set("prefixItems", node.take("items").Raw)
	}
	for _, bound := range [...][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if node.get(bound[0]).Type == gjson.True && node.has(bound[1]) {
			node.set(bound[0], node.take(bound[1]).Raw)
		}
	}
	node.keep(func(key string) bool { return wellFormed(key, node.get(key)) })
	if node.has("required") {
		node.set("required", array(elements(node.get("required"))))
	}
	if slices.Contains(types(node.get("type")), `"array"`) && !node.has("items") {
		node.set("items", either(elements(node.get("prefixItems"))))
	}
}

func wellFormed(key string, value gjson.Result) bool {
	switch key {
	case "$schema", "$id", "id", "$anchor", "$comment", "$defs", "definitions", "$dynamicRef", "additionalItems", "dependencies":
		return false
	case "type":
		names := types(value)
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			return !slices.Contains([]string{`"string"`, `"number"`, `"integer"`, `"boolean"`, `"array"`, `"object"`, `"null"`}, name)
		})
	case "required":
		return len(elements(value)) > 0 && !slices.ContainsFunc(value.Array(), notString)
	case "anyOf", "oneOf", "prefixItems", "enum", "examples":
		return len(elements(value)) > 0
	case "items", "properties":
		return value.IsObject()
	case "description", "title", "format", "pattern":
		return value.Type == gjson.String
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems":
		return value.Type == gjson.Number
	}
	return true
}

func notString(value gjson.Result) bool { return value.Type != gjson.String }

func types(value gjson.Result) []string {
	if value.Type == gjson.String {
		return []string{value.Raw}
	}
	return elements(value)
}

// narrow says in Gemini's keywords what can be said in them, and drops the rest.
func narrow(node *object) {
	if node.has("const") {
		node.set("enum", "["+node.take("const").Raw+"]")
	}
	if node.has("oneOf") {
		node.set("anyOf", node.take("oneOf").Raw)
	}
	if values := node.get("enum"); slices.ContainsFunc(values.Array(), notString) {
		hint(node, "One of "+node.take("enum").Raw+".")
	} else if values.Exists() && !node.has("type") {
		node.set("type", `"string"`)
	}
	if format := node.get("format").Str; format != "" && format != "date-time" {
		hint(node, "Format: "+node.take("format").Str+".")
	}
	if node.get("type").IsArray() {
		splitTypes(node)
	}
	if node.has("required") {
		properties := parse(node.values["properties"])
		declared := slices.DeleteFunc(elements(node.get("required")), func(name string) bool { return !properties.has(gjson.Parse(name).Str) })
		node.set("required", array(declared))
	}
	node.keep(func(key string) bool {
		switch key {
		case "type", "description", "title", "format", "nullable", "enum", "default", "anyOf", "items", "minItems", "maxItems",
			"properties", "minProperties", "maxProperties", "minimum", "maximum", "minLength", "maxLength", "pattern":
			return true
		}
		return key == "required" && node.values[key] != "[]"
	})
}

// splitTypes turns a list of types into alternatives, each with the keywords that belong to it.
func splitTypes(node *object) {
	own := map[string][]string{`"array"`: {"items"}, `"object"`: {"properties", "required"}, `"string"`: {"enum"}}
	var branches []string
	for _, name := range types(node.take("type")) {
		branch := parse(`{"type":` + name + "}")
		for _, key := range own[name] {
			if node.has(key) {
				branch.set(key, node.take(key).Raw)
			}
		}
		branches = append(branches, branch.String())
	}
	if !node.has("anyOf") {
		node.set("anyOf", array(branches))
	}
}

// simplify runs once the subschemas are adapted. Gemini writes "or null" as a flag, and wants items typed.
func simplify(node *object) {
	if node.values["items"] == "{}" {
		node.set("items", `{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"object"}]}`)
	}
	branches := elements(node.get("anyOf"))
	others := slices.DeleteFunc(slices.Clone(branches), func(branch string) bool { return gjson.Get(branch, "type").Str == "null" })
	if len(others) == 0 {
		return
	}
	if len(others) < len(branches) {
		node.set("nullable", "true")
	}
	node.set("anyOf", array(others))
	if len(others) == 1 && !node.has("properties") {
		node.take("anyOf")
		merge(node, parse(others[0]))
	}
}

func hint(node *object, sentence string) {
	node.set("description", quote(strings.TrimSpace(node.get("description").Str+" "+sentence)))
}
