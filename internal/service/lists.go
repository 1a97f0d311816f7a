package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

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
