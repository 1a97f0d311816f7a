// Package tokenometer is the MCP server that counts tokens and prices prompts. It keeps the tools,
// results and error codes of the npm server of that name.
//
// Only the empirical counts and measure_latency reach a provider, and only the latter costs money.
// A price that is not known is null, never zero.
package tokenometer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/embedded"
)

// contractVersion is the version of the npm server that this one stands in for.
const contractVersion = "1.0.1"

// Service describes Tokenometer.
func Service() embedded.Service {
	return embedded.Service{
		Name:        "tokenometer",
		Description: "Counts tokens, prices prompts and measures latency across models.",
		New:         newServer,
		Effect:      effect,
	}
}

// meter runs the tools.
type meter struct{ embedded.Env }

func newServer(env embedded.Env) (*mcp.Server, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "tokenometer", Version: contractVersion},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	all := tools()
	for _, tool := range all {
		definition := &mcp.Tool{Name: tool.name, Description: tool.description, InputSchema: json.RawMessage(tool.schema)}
		server.AddTool(definition, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return answer(tool.call(ctx, meter{env}, request.Params.Arguments))
		})
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			call, ok := request.(*mcp.CallToolRequest)
			if ok && call.Params != nil && !slices.ContainsFunc(all, func(t tool) bool { return t.name == call.Params.Name }) {
				return answer(nil, &failure{Code: "unknown_tool", Name: call.Params.Name})
			}
			return next(ctx, method, request)
		}
	})
	return server, nil
}

func (t tool) call(ctx context.Context, m meter, raw json.RawMessage) (result any, err error) {
	// The server shares a process with the window, which one odd text must not end.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s failed unexpectedly: %v", t.name, cause)
		}
	}()
	args, err := checkArguments(t.schema, raw)
	if err != nil {
		return nil, err
	}
	return t.run(m, ctx, args)
}

// failure is an error in the form that callers parse.
type failure struct {
	Code     string  `json:"code"`
	Message  string  `json:"message,omitempty"`
	Issues   []issue `json:"issues,omitempty"`
	Name     string  `json:"name,omitempty"`
	Required string  `json:"required,omitempty"`
	Docs     string  `json:"docs,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func userError(format string, values ...any) error {
	return &failure{Code: "user_error", Message: fmt.Sprintf(format, values...)}
}

func providerError(err error) error { return &failure{Code: "provider_error", Message: err.Error()} }

func answer(value any, err error) (*mcp.CallToolResult, error) {
	if err == nil {
		return embedded.JSON(value)
	}
	known := &failure{Code: "internal", Message: err.Error()}
	errors.As(err, &known)
	text, err := embedded.Encode(known)
	return embedded.Failure(text), err
}

func effect(env embedded.Env, tool string, raw json.RawMessage) approval.Effect {
	m := meter{env}
	switch tool {
	case "measure_latency":
		return approval.Effect{Kind: approval.Paid, Note: m.latencyNote(gjson.ParseBytes(raw).Map())}
	case "count_tokens_empirical", "count_tokens_empirical_matrix":
		args := gjson.ParseBytes(raw).Map()
		var vendors []string
		for _, id := range append(args["models"].Array(), args["model"]) {
			if info, err := m.model(id.Str); err == nil && countsRemotely(info.Provider) {
				vendors = append(vendors, info.Provider)
			}
		}
		if slices.Sort(vendors); len(vendors) > 0 {
			names := strings.Join(slices.Compact(vendors), ", ")
			return approval.Effect{Kind: approval.External, Action: names, Note: "Sends the text to " + names + " to be counted."}
		}
	}
	return approval.Effect{Kind: approval.Free}
}
