package toolbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/arguments"
	"tokeny/internal/embedded"
	"tokeny/internal/llm"
	"tokeny/internal/results"
	"tokeny/internal/service"
	"tokeny/internal/skills"
)

// The toolbox's own tools, which reach all the others.
const (
	findTools  = "find_tools"
	callTool   = "call_tool"
	readResult = "read_result"
)

// ownBudgets is how many budgets their results may take: they bound themselves, and a part of a definition is of no use.
const ownBudgets = 3

func ownTools() []service.Tool {
	return []service.Tool{
		{Name: findTools, Description: "Get the schemas of more tools, by task or by name.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer"}},"required":["query"]}`)},
		{Name: callTool, Description: "Run a tool from find_tools.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}`)},
		{Name: readResult, Description: "Search a stored result, or page it from a byte offset.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string"},"query":{"type":"string"},"offset":{"type":"integer"}},"required":["uri"]}`)},
	}
}

// GatewayTools are the three tools through which another host reaches all the others.
func (t *Toolbox) GatewayTools() []llm.Tool {
	var tools []llm.Tool
	for _, entry := range t.builtins.Entries {
		if isOwn(entry) {
			tools = append(tools, entry.definition())
		}
	}
	return tools
}

func isOwn(entry *Entry) bool {
	return entry.source.builtin && (entry.Name == findTools || entry.Name == callTool || entry.Name == readResult)
}

// unwrap returns the call inside any number of call_tool wrappers.
func unwrap(name string, args []byte) (string, []byte, error) {
	const deepest = 4
	for depth := 0; name == callTool || name == Builtin+separator+callTool; depth++ {
		object, members, err := arguments.Object(args)
		if err != nil {
			return name, args, err
		}
		var inner struct {
			Name      string
			Arguments json.RawMessage
		}
		// Arguments under another key would be dropped, and the tool would run without them.
		_, hasArguments := members["arguments"]
		if json.Unmarshal(object, &inner) != nil || inner.Name == "" || depth == deepest || len(members) > 1 && !hasArguments {
			return name, args, errors.New(`call_tool takes {"name": "the tool", "arguments": {…}}`)
		}
		name, args = inner.Name, inner.Arguments
		// Models often send a free-form object as a string of JSON.
		var text string
		if json.Unmarshal(args, &text) == nil {
			args = []byte(text)
		}
	}
	return name, args, nil
}

func (t *Toolbox) findTools(ctx context.Context, scope *Scope, raw json.RawMessage) (*mcp.CallToolResult, error) {
	const usualLimit, highestLimit = 5, 50
	var args struct {
		Query string
		Limit float64
	}
	if err := json.Unmarshal(raw, &args); err != nil {
		return nil, err
	}
	reply := struct {
		Tools        []llm.Tool        `json:"tools"`
		Instructions map[string]string `json:"instructions,omitempty"`
	}{Tools: []llm.Tool{}, Instructions: map[string]string{}}
	usable := t.usable(scope)
	limit := cmp.Or(int(min(max(args.Limit, 0), highestLimit)), usualLimit)
	room := scope.budget() * ownBudgets * 3 / 4
	for i, entry := range t.Ready(ctx, scope).search().find(args.Query, limit, func(e *Entry) bool { return !isOwn(e) && usable(e) }) {
		tool := entry.definition()
		tool.Name = scope.nameOf(entry)
		if i > 0 && tool.Tokens() > room { // fewer definitions are of more use than an outline of many
			continue
		}
		room -= tool.Tokens()
		reply.Tools = append(reply.Tools, tool)
		if briefing := entry.source.briefing(); i == 0 && briefing != "" {
			reply.Instructions[entry.Service] = briefing
		}
	}
	return embedded.JSON(reply)
}

func (t *Toolbox) readResult(scope *Scope, raw json.RawMessage) (*mcp.CallToolResult, error) {
	var args struct {
		URI, Query string
		Offset     float64
	}
	if err := json.Unmarshal(raw, &args); err != nil {
		return nil, err
	}
	var text string
	if strings.HasPrefix(args.URI, skills.Scheme) && scope.Caller != Gateway {
		var err error
		if text, err = t.Skills.Read(scope.Workspace, args.URI); err != nil {
			return nil, err
		}
	} else {
		link, data, err := t.Env.Results.Get(args.URI)
		switch {
		case err != nil:
			return nil, err
		case link.Kind == results.ImageKind:
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: http.DetectContentType(data), Data: data}}}, nil
		case link.Kind == results.BinaryKind:
			return nil, fmt.Errorf("%s is %d bytes of binary data, not text", args.URI, link.Bytes)
		}
		text = string(data)
	}
	if strings.TrimSpace(args.Query) != "" {
		return embedded.Text(results.Search(text, args.Query, scope.budget()/3)), nil
	}
	if args.Offset > float64(len(text)) {
		return nil, fmt.Errorf("offset %.0f is past the end, at %d", args.Offset, len(text))
	}
	page, next := results.Page(text, int(max(args.Offset, -float64(len(text)))), scope.budget())
	if next > 0 {
		page += fmt.Sprintf("\n[Continues at offset %d of %d.]", next, len(text))
	}
	return embedded.Text(page), nil
}
