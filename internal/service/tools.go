package service

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

type pageKey struct{}

// watchToolPages keeps the SDK from answering tools/list out of its cache, which would let a dead server
// pass a health check, and shows each page to the function under pageKey before the SDK checks it.
func watchToolPages(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if page, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			page.TTLMs = 0
			if watch, ok := ctx.Value(pageKey{}).(func(*mcp.ListToolsResult)); ok {
				watch(page)
			}
		}
		return result, err
	}
}

func (l *link) listTools(ctx context.Context) (tools []Tool, err error) {
	if offers := l.capabilities(); offers.Tools == nil && (offers.Prompts != nil || offers.Resources != nil) {
		return []Tool{}, nil
	}
	ctx, exchange := l.line.Follow(ctx)
	defer exchange.End()
	named := map[string]bool{}
	var unchecked []*mcp.Tool
	ctx = context.WithValue(ctx, pageKey{}, func(page *mcp.ListToolsResult) {
		// The SDK's check for header annotations takes longer than all the rest.
		if unchecked = nil; !bytes.Contains(exchange.Result(), []byte("x-mcp-header")) {
			unchecked, page.Tools = page.Tools, nil
		}
	})
	err = protect(func() (err error) {
		tools, err = collect(exchange, func(cursor string) (tools []Tool, next string, err error) {
			page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			written := writtenSchemas(exchange.Result())
			for _, tool := range append(unchecked, page.Tools...) {
				if tool != nil && tool.Name != "" && !named[tool.Name] {
					named[tool.Name], tools = true, append(tools, newTool(tool, written[tool.Name]))
				}
			}
			return tools, page.NextCursor, nil
		})
		return err
	})
	if failure := exchange.Failure(); err != nil && failure != nil {
		err = failure
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the tools: %w", err)
	}
	return tools, nil
}

// writtenSchemas finds each schema as the server wrote it, since the SDK's maps lose the order of properties.
func writtenSchemas(result json.RawMessage) map[string]json.RawMessage {
	schemas := map[string]json.RawMessage{}
	for _, tool := range gjson.GetBytes(result, "tools").Array() {
		if name, schema := tool.Get("name").Str, tool.Get("inputSchema"); schema.IsObject() && schemas[name] == nil {
			schemas[name] = json.RawMessage(schema.Raw)
		}
	}
	return schemas
}

func newTool(tool *mcp.Tool, written json.RawMessage) Tool {
	if written == nil {
		written = json.RawMessage(`{"type":"object"}`)
	}
	converted := Tool{Name: tool.Name, Title: tool.Title, Description: tool.Description}
	converted.InputSchema, _ = json.Marshal(written) // the form that the store gives back, so that the two compare
	if hints := tool.Annotations; hints != nil {
		if converted.ReadOnlyHint = hints.ReadOnlyHint; converted.Title == "" {
			converted.Title = hints.Title
		}
	}
	return converted
}

// refreshTools keeps the old list if the new one cannot be had.
func (l *link) refreshTools(ctx context.Context) {
	l.listing.Lock()
	defer l.listing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, l.owner.manager.limits.idle)
	defer cancel()
	tools, err := l.listTools(ctx)
	if err != nil {
		if l.usable() {
			l.owner.log.note("%s", sentence(err.Error()))
		}
		return
	}
	l.owner.update(func(s *service) {
		if learnt := s.memory; s.link == l && !reflect.DeepEqual(learnt.Tools, tools) {
			learnt.Tools = tools
			s.remember(learnt)
			s.announce()
		}
	})
}
