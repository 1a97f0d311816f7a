package tokenometer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// arguments are a call's checked arguments. An absent one reads as zero.
type arguments map[string]gjson.Result

func (a arguments) format() string { return cmp.Or(a["format"].Str, "text") }

func (a arguments) formats() []string {
	if !a["formats"].Exists() {
		return []string{"text"}
	}
	var formats []string
	for _, format := range a["formats"].Array() {
		formats = append(formats, format.Str)
	}
	return formats
}

// issue is one fault in the arguments. Callers rely on its code and path, which a general validator does not give.
type issue struct {
	Code    string `json:"code"`
	Path    []any  `json:"path"`
	Message string `json:"message"`
}

const mostIssues = 20

type checker struct{ issues []issue }

// checkArguments decodes each value once, since a text may be megabytes long.
func checkArguments(schema string, raw json.RawMessage) (arguments, error) {
	value := gjson.ParseBytes(raw)
	if value.Type == gjson.Null {
		value = gjson.Parse("{}")
	}
	var c checker
	args := c.object(gjson.Parse(schema), value, []any{})
	if c.issues != nil {
		return nil, &failure{Code: "invalid_args", Issues: c.issues}
	}
	return args, nil
}

func (c *checker) fault(code string, path []any, format string, values ...any) {
	if len(c.issues) < mostIssues {
		c.issues = append(c.issues, issue{code, slices.Clone(path), fmt.Sprintf(format, values...)})
	}
}

func (c *checker) object(schema, value gjson.Result, path []any) arguments {
	if !value.IsObject() {
		c.fault("invalid_type", path, "Expected an object")
		return nil
	}
	members := value.Map()
	for _, name := range schema.Get("required").Array() {
		if !members[name.Str].Exists() {
			c.fault("invalid_type", append(path, name.Str), "Required")
		}
	}
	for name, property := range schema.Get("properties").ForEach {
		if member := members[name.Str]; member.Exists() {
			c.value(property, member, append(path, name.Str))
		}
	}
	if schema.Get("additionalProperties").Type == gjson.False && len(members) > 0 {
		c.fault("unrecognized_keys", path, "This tool takes no arguments, but got %.200s", fmt.Sprint(slices.Sorted(maps.Keys(members))))
	}
	return members
}

func (c *checker) value(schema, value gjson.Result, path []any) {
	switch kind := schema.Get("type").Str; {
	case kind == "object":
		c.object(schema, value, path)
	case kind == "array" && value.IsArray():
		elements := value.Array()
		if c.bounds(schema, "minItems", "maxItems", float64(len(elements)), " items", path) {
			for i, element := range elements {
				c.value(schema.Get("items"), element, append(path, i))
			}
		}
	case kind == "string" && value.Type == gjson.String:
		c.bounds(schema, "minLength", "maxLength", float64(utf16Length(value.Str)), " characters", path)
		options := schema.Get("enum")
		if options.Exists() && !slices.ContainsFunc(options.Array(), func(option gjson.Result) bool { return option.Str == value.Str }) {
			c.fault("invalid_enum_value", path, "Expected one of %s", options.Raw)
		}
	case value.Type == gjson.Number && !math.IsInf(value.Num, 0) && (kind == "number" || kind == "integer" && value.Num == math.Trunc(value.Num)):
		c.bounds(schema, "minimum", "maximum", value.Num, "", path)
		if floor := schema.Get("exclusiveMinimum"); floor.Exists() && value.Num <= floor.Num {
			c.fault("too_small", path, "Must be more than %s", floor.Raw)
		}
	default:
		c.fault("invalid_type", path, "Expected the type %s", kind)
	}
}

func (c *checker) bounds(schema gjson.Result, least, most string, size float64, unit string, path []any) (ok bool) {
	switch low, high := schema.Get(least), schema.Get(most); {
	case low.Exists() && size < low.Num:
		c.fault("too_small", path, "Must be at least %s%s", low.Raw, unit)
	case high.Exists() && size > high.Num:
		c.fault("too_big", path, "Must be at most %s%s", high.Raw, unit)
	default:
		return true
	}
	return false
}

func utf16Length(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}
