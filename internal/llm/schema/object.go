package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// object is a JSON object that keeps its order, since models write arguments in the order of the schema.
type object struct {
	keys   []string
	values map[string]string // raw JSON
}

// parse reads an object; any other value gives an empty one.
func parse(raw string) *object {
	o := &object{values: map[string]string{}}
	if value := gjson.Parse(raw); value.IsObject() {
		for key, member := range value.ForEach {
			o.set(key.Str, member.Raw)
		}
	}
	return o
}

func (o *object) get(key string) gjson.Result { return gjson.Parse(o.values[key]) }

func (o *object) has(key string) bool { return o.values[key] != "" }

func (o *object) set(key, raw string) {
	if !o.has(key) {
		o.keys = append(o.keys, key)
	}
	o.values[key] = raw
}

// take removes a member and returns it.
func (o *object) take(key string) gjson.Result {
	value := o.get(key)
	if o.has(key) {
		o.keep(func(other string) bool { return other != key })
	}
	return value
}

func (o *object) keep(wanted func(key string) bool) {
	o.keys = slices.DeleteFunc(o.keys, func(key string) bool {
		if wanted(key) {
			return false
		}
		delete(o.values, key)
		return true
	})
}

func (o *object) String() string {
	members := make([]string, len(o.keys))
	for i, key := range o.keys {
		members[i] = quote(key) + ":" + o.values[key]
	}
	return "{" + strings.Join(members, ",") + "}"
}

func quote(text string) string {
	raw, _ := json.Marshal(text)
	return string(raw)
}

// elements returns the raw members of an array; any other value has none.
func elements(value gjson.Result) []string {
	var raws []string
	if value.IsArray() {
		for _, element := range value.Array() {
			raws = append(raws, element.Raw)
		}
	}
	return raws
}

// array writes raw values as an array, without repeats.
func array(raws []string) string { return "[" + strings.Join(distinct(raws), ",") + "]" }

func distinct(raws []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(raws), func(raw string) bool {
		repeated := seen[raw]
		seen[raw] = true
		return repeated
	})
}

// either returns a schema that allows any of the given ones.
func either(schemas []string) string {
	switch schemas = distinct(schemas); len(schemas) {
	case 0:
		return "{}"
	case 1:
		return schemas[0]
	}
	return `{"anyOf":` + array(schemas) + "}"
}
