package providers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// rules collects what a vendor's documentation says that its API refuses.
type rules struct{ broken []string }

func (r *rules) must(ok bool, format string, values ...any) {
	if !ok {
		r.broken = append(r.broken, fmt.Sprintf(format, values...))
	}
}

func (r *rules) only(object gjson.Result, keys string) {
	for key := range object.Map() {
		r.must(slices.Contains(strings.Fields(keys), key), "unknown field %s in %.80s", key, object.Raw)
	}
}

var (
	plainID     = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	mistralID   = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
	schemaTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}
)

func (r *rules) parameters(schema gjson.Result, gemini bool) {
	r.must(schema.Get("type").Str == "object" && schema.Get("properties").IsObject(), "the root must be an object with properties: %.80s", schema.Raw)
	for _, key := range []string{"anyOf", "oneOf", "allOf", "enum", "not"} {
		r.must(!schema.Get(key).Exists(), "%s at the root", key)
	}
	r.schema(schema, gemini)
}

func (r *rules) schema(schema gjson.Result, gemini bool) {
	r.must(schema.IsObject() && !schema.Get("$ref").Exists(), "not a self-contained schema: %.80s", schema.Raw)
	for _, kind := range schema.Get("type").Array() {
		r.must(slices.Contains(schemaTypes, kind.Str), "unknown type %s", kind.Raw)
		r.must(kind.Str != "array" || schema.Get("items").IsObject(), "array schema missing items")
	}
	r.must(!schema.Get("required").IsBool() && !schema.Get("exclusiveMinimum").IsBool(), "not JSON Schema 2020-12: %.80s", schema.Raw)
	if gemini {
		r.only(schema, "anyOf default description enum example format items maxItems maxLength maxProperties maximum minItems minLength "+
			"minProperties minimum nullable pattern properties propertyOrdering required title type")
		r.must(!schema.Get("type").IsArray() && schema.Get("items").Raw != "{}", "a list of types, or untyped items: %.80s", schema.Raw)
		for _, value := range schema.Get("enum").Array() {
			r.must(value.Type == gjson.String, "enum value %s", value.Raw)
		}
		for _, name := range schema.Get("required").Array() {
			r.must(schema.Get("properties").Map()[name.Str].Exists(), "required property %s is not defined", name.Str)
		}
	}
	for _, key := range []string{"properties", "anyOf", "oneOf", "allOf", "prefixItems"} {
		for _, inner := range schema.Get(key).ForEach {
			r.schema(inner, gemini)
		}
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if inner := schema.Get(key); inner.IsObject() {
			r.schema(inner, gemini)
		}
	}
}

func (r *rules) chatCompletions(body gjson.Result) {
	model := body.Get("model").Str
	r.only(body, "model messages tools stream stream_options max_tokens max_completion_tokens")
	r.must(body.Get("stream").Bool() || !body.Get("stream_options").Exists(), "stream_options without stream")
	r.must(!strings.HasPrefix(model, "o3") || !body.Get("max_tokens").Exists(), "max_tokens on a reasoning model")
	r.must(body.Get("tools").Raw != "[]", "empty tools")
	for _, tool := range body.Get("tools.#.function").Array() {
		r.parameters(tool.Get("parameters"), strings.Contains(model, "gemini"))
	}
	var open []string
	previous := ""
	for _, message := range body.Get("messages").Array() {
		role := message.Get("role").Str
		r.must(role == "tool" || role != previous, "roles must alternate")
		r.must(!strings.Contains(model, "mistral") || previous != "tool" || role != "user", "unexpected role user after role tool")
		if previous = role; role == "tool" {
			r.must(len(open) > 0 && open[0] == message.Get("tool_call_id").Str && message.Get("content").Str != "", "bad result %s", message.Raw)
			open = open[min(1, len(open)):]
			continue
		}
		r.must(len(open) == 0, "calls without results")
		r.must(!strings.HasPrefix(model, "deepseek") || role != "assistant" || message.Get("reasoning_content").Str != "", "reasoning_content must be passed back")
		for _, call := range message.Get("tool_calls").Array() {
			id := call.Get("id").Str
			open = append(open, id)
			r.must(gjson.Valid(call.Get("function.arguments").Str), "arguments are not JSON")
			r.must(!strings.Contains(model, "mistral") || mistralID.MatchString(id), "call id %s", id)
			r.must(!strings.HasPrefix(model, "o3") || len(id) <= 40, "call id %s", id)
		}
	}
	r.must(len(open) == 0, "calls without results")
}

func (r *rules) responses(body gjson.Result) {
	r.only(body, "model input instructions tools stream store include reasoning max_output_tokens prompt_cache_key")
	r.must(!body.Get("max_output_tokens").Exists() || body.Get("max_output_tokens").Int() >= 16, "max_output_tokens is under 16")
	r.must(!strings.HasPrefix(body.Get("model").Str, "gpt-4") || !body.Get("reasoning").Exists() && !body.Get("include").Exists(), "this model does not reason")
	for _, tool := range body.Get("tools").Array() {
		r.must(tool.Get("type").Str == "function" && tool.Get("strict").Type == gjson.False, "a strict tool needs every property required")
		r.parameters(tool.Get("parameters"), false)
	}
	open := map[string]int{}
	items := body.Get("input").Array()
	for i, item := range items {
		switch id := item.Get("call_id").Str; item.Get("type").Str {
		case "function_call":
			r.must(len(id) <= 64 && open[id] == 0, "call id %s", id)
			open[id]++
		case "function_call_output":
			open[id]++
		case "reasoning":
			r.must(item.Get("encrypted_content").Str != "" && item.Get("summary").IsArray(), "reasoning is not stored when store is false")
			r.must(i+1 < len(items) && items[i+1].Get("role").Str != "user", "reasoning without its following item")
		}
	}
	for id, n := range open {
		r.must(n == 2, "call %s and its output do not pair", id)
	}
}

func (r *rules) messages(body gjson.Result) {
	r.only(body, "model messages system tools stream max_tokens thinking")
	r.must(body.Get("max_tokens").Int() > 0 && strings.Count(body.Raw, `"cache_control"`) <= 4, "max_tokens is missing, or over four cache marks")
	r.must(!strings.Contains(body.Get("model").Str, "4-5") || body.Get("thinking.type").Str != "adaptive", "this model has no adaptive thinking")
	for _, tool := range body.Get("tools").Array() {
		r.parameters(tool.Get("input_schema"), false)
	}
	var open []string
	seen := map[string]bool{}
	for _, message := range body.Get("messages").Array() {
		blocks := message.Get("content").Array()
		r.must(len(blocks) > 0 && blocks[len(blocks)-1].Get("type").Str != "thinking", "content is empty or ends in thinking")
		for i, id := range open {
			r.must(i < len(blocks) && blocks[i].Get("tool_use_id").Str == id, "tool_use %s has no tool_result right after", id)
		}
		open = nil
		for _, block := range blocks {
			switch id := block.Get("id").Str; block.Get("type").Str {
			case "text":
				r.must(strings.TrimSpace(block.Get("text").Str) != "", "text must not be blank")
			case "thinking":
				r.must(block.Get("signature").Str != "" && !block.Get("cache_control").Exists(), "bad thinking block")
			case "tool_use":
				r.must(plainID.MatchString(id) && !seen[id] && block.Get("input").IsObject(), "bad tool_use %s", block.Raw)
				open, seen[id] = append(open, id), true
			}
		}
	}
}

func (r *rules) gemini(body gjson.Result) {
	r.only(body, "contents systemInstruction tools generationConfig")
	for _, function := range body.Get("tools.0.functionDeclarations").Array() {
		r.parameters(function.Get("parametersJsonSchema"), true)
	}
	calls := "[]"
	for _, content := range body.Get("contents").Array() {
		parts := content.Get("parts")
		r.must(parts.Get("#.functionResponse.name").Raw == calls, "the responses must match the calls %s", calls)
		r.must(calls == "[]" || len(parts.Array()) == len(gjson.Parse(calls).Array()), "a turn of responses holds something else")
		if calls = parts.Get("#.functionCall.name").Raw; calls != "[]" {
			r.must(parts.Get("#(functionCall).thoughtSignature").Str != "", "the function call is missing a thought_signature")
		}
		for _, part := range parts.Array() {
			r.must(len(part.Get("[text,inlineData,functionCall,functionResponse]").Array()) == 1, "a part needs one kind of data: %s", part.Raw)
		}
	}
}
