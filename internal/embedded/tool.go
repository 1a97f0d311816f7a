package embedded

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/arguments"
)

// Handler runs a tool. An error becomes a result with isError and the error's text.
type Handler[Args any] func(ctx context.Context, request *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error)

// AddTool adds a tool whose arguments are checked against a literal schema and then decoded. Unlike the
// SDK's typed tools it compiles nothing before the first call.
func AddTool[Args any](server *mcp.Server, name, description, schema string, handle Handler[Args]) {
	checker := arguments.NewChecker(json.RawMessage(schema))
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(schema)}
	server.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (result *mcp.CallToolResult, _ error) {
		// The server shares a process with the window, which one bad page or file must not end.
		defer func() {
			if cause := recover(); cause != nil {
				result = Failure(fmt.Sprintf("%s failed unexpectedly: %v", name, cause))
			}
		}()
		var args Args
		raw, err := checker.Check(request.Params.Arguments)
		if err == nil {
			err = json.Unmarshal(raw, &args)
		}
		if err != nil {
			return Failure(fmt.Sprintf("MCP error -32602: invalid arguments for %s: %v", name, err)), nil
		}
		if result, err = handle(ctx, request, args); err != nil {
			return Failure(err.Error()), nil
		}
		return result, nil
	})
}

// Text is a result with a text block for each text.
func Text(texts ...string) *mcp.CallToolResult {
	result := &mcp.CallToolResult{}
	for _, text := range texts {
		result.Content = append(result.Content, &mcp.TextContent{Text: text})
	}
	return result
}

// Failure is a result that reports an error.
func Failure(message string) *mcp.CallToolResult {
	result := Text(message)
	result.IsError = true
	return result
}

// JSON is a result with one text block of compact JSON.
func JSON(value any) (*mcp.CallToolResult, error) {
	text, err := Encode(value)
	return Text(text), err
}

// Encode returns compact JSON without the HTML escapes, which cost tokens.
func Encode(value any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
