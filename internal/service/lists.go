package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/service/wire"
)

const (
	maxPages = 2000
	maxItems = 50_000
)

var errEndless = errors.New("the server's list does not end")

// collect gathers a paged list. A server that lacks the method has an empty one.
func collect[T any](exchange *wire.Exchange, page func(cursor string) (items []T, next string, err error)) ([]T, error) {
	all, seen, size := []T{}, map[string]bool{}, 0
	for cursor := ""; ; {
		items, next, err := page(cursor)
		if missing, ok := errors.AsType[*jsonrpc.Error](exchange.Failure()); ok && missing.Code == jsonrpc.CodeMethodNotFound {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		all, size = append(all, items...), size+len(exchange.Result())
		if len(all) > maxItems || len(seen) >= maxPages || size > wire.MaxMessage || seen[next] {
			return nil, fmt.Errorf("%w: it repeats itself, or passes %d items, %d pages or 64 MiB", errEndless, maxItems, maxPages)
		}
		if next == "" {
			return all, nil
		}
		cursor, seen[next] = next, true
	}
}

func (l *link) listTools(ctx context.Context) (tools []Tool, err error) {
	if offers := l.capabilities(); offers.Tools == nil && (offers.Prompts != nil || offers.Resources != nil) {
		return []Tool{}, nil
	}
	ctx, exchange := l.line.Follow(ctx)
	defer exchange.End()
	named := map[string]bool{}
	err = protect(func() (err error) {
		tools, err = collect(exchange, func(cursor string) (tools []Tool, next string, err error) {
			page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			written := writtenSchemas(exchange.Result())
			for _, tool := range page.Tools {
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
	var schema any = written
	if written == nil { // the page came from the SDK's cache, or has no schema
		if schema = tool.InputSchema; reflect.ValueOf(schema).Kind() != reflect.Map {
			schema = json.RawMessage(`{"type":"object"}`)
		}
	}
	converted := Tool{Name: tool.Name, Title: tool.Title, Description: tool.Description}
	converted.InputSchema, _ = json.Marshal(schema) // the form that the store gives back, so that the two compare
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

// list fetches a paged list, unless the server has not declared what it belongs to.
func list[T any](ctx context.Context, m *Manager, name string, offered func(*mcp.ServerCapabilities) bool,
	page func(context.Context, *mcp.ClientSession, string) ([]*T, string, error)) ([]*T, error) {
	all := []*T{}
	err := m.do(ctx, name, request{repeatable: true, send: func(l *link, c *call) error {
		if !offered(l.capabilities()) {
			return nil
		}
		items, err := collect(c.exchange, func(cursor string) ([]*T, string, error) { return page(c.ctx, l.session, cursor) })
		for _, item := range items {
			if item != nil {
				all = append(all, item)
			}
		}
		return err
	}})
	return all, err
}

func hasResources(offers *mcp.ServerCapabilities) bool { return offers.Resources != nil }

// Resources lists a service's resources.
func (m *Manager) Resources(ctx context.Context, name string) ([]*mcp.Resource, error) {
	return list(ctx, m, name, hasResources, func(ctx context.Context, session *mcp.ClientSession, cursor string) ([]*mcp.Resource, string, error) {
		page, err := session.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Resources, page.NextCursor, nil
	})
}

// ResourceTemplates lists a service's resource templates.
func (m *Manager) ResourceTemplates(ctx context.Context, name string) ([]*mcp.ResourceTemplate, error) {
	return list(ctx, m, name, hasResources, func(ctx context.Context, session *mcp.ClientSession, cursor string) ([]*mcp.ResourceTemplate, string, error) {
		page, err := session.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.ResourceTemplates, page.NextCursor, nil
	})
}

// Prompts lists a service's prompts.
func (m *Manager) Prompts(ctx context.Context, name string) ([]*mcp.Prompt, error) {
	offered := func(offers *mcp.ServerCapabilities) bool { return offers.Prompts != nil }
	return list(ctx, m, name, offered, func(ctx context.Context, session *mcp.ClientSession, cursor string) ([]*mcp.Prompt, string, error) {
		page, err := session.ListPrompts(ctx, &mcp.ListPromptsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Prompts, page.NextCursor, nil
	})
}

// ReadResource reads a resource.
func (m *Manager) ReadResource(ctx context.Context, name, uri string) (result *mcp.ReadResourceResult, err error) {
	err = m.do(ctx, name, request{repeatable: true, send: func(l *link, c *call) (err error) {
		result, err = l.session.ReadResource(c.ctx, &mcp.ReadResourceParams{URI: uri})
		return err
	}})
	return result, err
}

// GetPrompt fills in a prompt.
func (m *Manager) GetPrompt(ctx context.Context, name, prompt string, args map[string]string) (result *mcp.GetPromptResult, err error) {
	err = m.do(ctx, name, request{repeatable: true, send: func(l *link, c *call) (err error) {
		result, err = l.session.GetPrompt(c.ctx, &mcp.GetPromptParams{Name: prompt, Arguments: args})
		return err
	}})
	return result, err
}
