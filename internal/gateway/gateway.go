// Package gateway puts Tokeny on stdio for another MCP host: one embedded server, or every service behind three tools.
//
// Approval is the connecting host's job. Deny rules still hold in the gateway.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/events"
	"tokeny/internal/host"
	"tokeny/internal/toolbox"
)

// ErrUnknownService is returned for a name that is not an embedded service's.
var ErrUnknownService = errors.New("there is no such embedded service")

// Serve runs a server until its input ends. With no name it is the gateway.
func Serve(ctx context.Context, h *host.Host, name string, input io.Reader, output, log io.Writer) error {
	if err := h.Settings.Usable(); err != nil {
		return err
	}
	build := all
	if name != "" {
		build = func(h *host.Host) (*mcp.Server, error) { return one(h, name) }
	}
	server, err := build(h)
	if err != nil {
		return err
	}
	if name != "" {
		_, _ = fmt.Fprintf(log, "%s-mcp ready\n", name) // scripts written for Tokenometer's own server wait for this
	}
	err = server.Run(ctx, newStdio(input, output))
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func one(h *host.Host, name string) (*mcp.Server, error) {
	own, ok := h.Toolbox.EmbeddedService(name)
	if !ok {
		var names []string
		for _, each := range h.Toolbox.Embedded {
			names = append(names, each.Name)
		}
		return nil, fmt.Errorf("%w: %q; there are %s", ErrUnknownService, name, strings.Join(names, ", "))
	}
	env := h.Toolbox.Env
	// On stdio the caller does not get to name the folder.
	env.Workspace = func(*mcp.CallToolRequest) string { return h.Root }
	return own.New(env)
}

func all(h *host.Host) (*mcp.Server, error) {
	if strings.Contains(os.Getenv(host.ParentsVariable), h.Mark()) {
		return nil, errors.New("This service is Tokeny's own gateway, which would serve Tokeny to itself without end. Remove it from Tokeny's services; it is meant for other apps.")
	}
	root, err := h.Workspace()
	if err != nil {
		return nil, err
	}
	scope := toolbox.Scope{Caller: toolbox.Gateway, Workspace: root}
	var names []string
	for _, spec := range h.Toolbox.Sync() {
		if !spec.Disabled {
			names = append(names, spec.Name)
		}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "tokeny", Version: host.Version}, nil)
	for _, tool := range h.Toolbox.GatewayTools() {
		definition := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}
		if tool.Name == "find_tools" {
			definition.Description += " Services: " + strings.Join(names, ", ") + "."
		}
		server.AddTool(definition, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			scope := scope
			if token := request.Params.GetProgressToken(); token != nil {
				scope.Emit = forwardProgress(ctx, request.Session, token)
			}
			return h.Toolbox.CallBounded(ctx, &scope, tool.Name, request.Params.Arguments), nil
		})
	}
	return server, nil
}

// forwardProgress keeps the connecting host's own timeout from ending a long call.
func forwardProgress(ctx context.Context, session *mcp.ServerSession, token any) func(events.Event) {
	steps := make(chan string, 1)
	go func() {
		for step := 1.0; ; step++ {
			select {
			case <-ctx.Done():
				return
			case text := <-steps:
				_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: step, Message: text})
			}
		}
	}()
	return func(event events.Event) {
		select {
		case steps <- event.Text:
		default: // a service must not wait for a slow reader
		}
	}
}
