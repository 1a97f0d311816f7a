package arguments

import (
	"net/url"
	"strconv"
	"strings"
)

// refersInCircles reports whether a reference can lead back to itself without descending into the value.
// Validating against such a schema overflows the stack, which no Go program survives.
func refersInCircles(root any) bool {
	const open, closed = 1, 2
	state := map[string]int{}
	var loops func(node any) bool
	loops = func(node any) bool {
		schema, _ := node.(map[string]any)
		if schema["$dynamicRef"] != nil {
			return true
		}
		if reference, ok := schema["$ref"].(string); ok && state[reference] != closed {
			target, local := follow(root, reference)
			if !local || state[reference] == open {
				return true
			}
			state[reference] = open
			if loops(target) {
				return true
			}
			state[reference] = closed
		}
		for _, keyword := range [...]string{"not", "if", "then", "else"} {
			if schema[keyword] != nil && loops(schema[keyword]) {
				return true
			}
		}
		for _, keyword := range [...]string{"allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"} {
			if anyChild(schema[keyword], loops) {
				return true
			}
		}
		return false
	}
	var anywhere func(node any) bool
	anywhere = func(node any) bool { return loops(node) || anyChild(node, anywhere) }
	return anywhere(root)
}

func anyChild(node any, holds func(any) bool) bool {
	switch node := node.(type) {
	case map[string]any:
		for _, child := range node {
			if holds(child) {
				return true
			}
		}
	case []any:
		for _, child := range node {
			if holds(child) {
				return true
			}
		}
	}
	return false
}

// follow resolves a JSON pointer into the same document.
func follow(root any, reference string) (target any, local bool) {
	pointer, err := url.PathUnescape(reference)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil, false
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch node := root.(type) {
		case map[string]any:
			root = node[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			at, err := strconv.Atoi(step)
			if err != nil || at < 0 || at >= len(node) {
				return nil, false
			}
			root = node[at]
		}
	}
	return root, true
}
