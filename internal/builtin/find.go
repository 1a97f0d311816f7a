package builtin

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/workspace"
	"tokeny/internal/workspace/pattern"
)

const (
	usualHits  = 100
	maxHits    = 50_000
	maxEntries = 20_000
)

func list(ctx context.Context, folder *workspace.Workspace, args arguments) (*mcp.CallToolResult, error) {
	scope := workspace.Scope{Path: args.Path, Glob: args.Glob, Hidden: true}
	if _, err := folder.Stat(args.Path); err != nil && args.Glob == "" && strings.ContainsAny(args.Path, "*?[{") {
		scope.Path, scope.Glob = "", args.Path
	}
	if scope.Glob == "" {
		scope.Depth, scope.Ignored = 1, true
	}
	var listing strings.Builder
	entries := 0
	unreadable, err := folder.Walk(ctx, scope, func(entry workspace.Entry) error {
		if entries++; entries > maxEntries {
			return fs.SkipAll
		}
		listing.WriteString(oneLine(entry.Path))
		if entry.Type.IsDir() {
			listing.WriteByte('/')
		}
		return listing.WriteByte('\n')
	})
	if err != nil {
		return nil, err
	}
	text := listing.String()
	if entries == 0 {
		text = "No files."
	} else if entries > maxEntries {
		text = withNote(text, "Only the first %d are listed. Narrow the path or the glob.", maxEntries)
	}
	return textResult(withUnreadable(text, unreadable)), nil
}

func search(ctx context.Context, folder *workspace.Workspace, args arguments) (*mcp.CallToolResult, error) {
	wanted, err := pattern.Compile(args.Pattern, args.IgnoreCase)
	if err != nil {
		return nil, err
	}
	scope := workspace.Scope{Path: args.Path, Glob: args.Glob, Hidden: args.Hidden}
	found, err := folder.Search(ctx, scope, wanted, count(args.Limit, usualHits, maxHits))
	if err != nil {
		return nil, err
	}
	var listing strings.Builder
	shown := 0
	for ; shown < len(found.Hits) && listing.Len() < maxOutput; shown++ {
		hit := found.Hits[shown]
		fmt.Fprintf(&listing, "%s:%d:%s\n", oneLine(hit.Path), hit.Line, hit.Text)
	}
	text := listing.String()
	if shown == 0 {
		text = "No matches."
	} else if found.More || shown < len(found.Hits) {
		text = withNote(text, "Only the first %d matches are shown. Narrow the search or raise limit.", shown)
	}
	return textResult(withUnreadable(text, found.Unreadable)), nil
}

// oneLine quotes a name that could pass for several lines of output.
func oneLine(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

func withUnreadable(text string, paths []string) string {
	if len(paths) == 0 {
		return text
	}
	return withNote(text, "%d could not be read, such as %s.", len(paths), oneLine(paths[0]))
}
