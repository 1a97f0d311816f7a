package testkit

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Tool is a tool of a Service. With no Run it answers with its service's label, its name and its arguments.
type Tool struct {
	Name, Description, Schema string
	Run                       func(context.Context) *mcp.CallToolResult
}

// Service is an MCP server on loopback whose tools a test chooses, valid or not.
type Service struct {
	URL string

	mu    sync.Mutex
	label string
	tools []Tool
	gate  func(http.ResponseWriter, *http.Request) bool
	calls int
}

// NewService starts a service that lives as long as the test.
func NewService(t testing.TB, label string, tools ...Tool) *Service {
	s := &Service{label: label, tools: tools}
	server := mcp.NewServer(&mcp.Implementation{Name: label, Version: "1"},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	server.AddReceivingMiddleware(s.answer)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		gate := s.gate
		s.mu.Unlock()
		if gate == nil || gate(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL = listener.URL
	return s
}

// SetTools replaces the tools, without telling the client.
func (s *Service) SetTools(tools ...Tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = tools
}

// SetGate lets a function delay each request, or answer it and return false. Nil lets all through.
func (s *Service) SetGate(gate func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gate = gate
}

// Down is a gate for a service that is out of order.
func Down(w http.ResponseWriter, _ *http.Request) bool {
	w.WriteHeader(http.StatusServiceUnavailable)
	return false
}

// Calls returns how many tool calls have arrived.
func (s *Service) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

func (s *Service) answer(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		s.mu.Lock()
		tools := s.tools
		if method == "tools/call" {
			s.calls++
		}
		s.mu.Unlock()
		switch request := request.(type) {
		case *mcp.ListToolsRequest:
			listed := &mcp.ListToolsResult{Tools: []*mcp.Tool{}}
			for _, tool := range tools {
				listed.Tools = append(listed.Tools, &mcp.Tool{Name: tool.Name, Description: tool.Description,
					InputSchema: json.RawMessage(cmp.Or(tool.Schema, `{"type":"object"}`))})
			}
			return listed, nil
		case *mcp.CallToolRequest:
			name := request.Params.Name
			if at := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name }); at >= 0 && tools[at].Run != nil {
				return tools[at].Run(ctx), nil
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s.label + " ran " + name + " " + string(request.Params.Arguments)}}}, nil
		}
		return next(ctx, method, request)
	}
}
