package workspace

import (
	"context"
	"strings"

	"tokeny/internal/workspace/pattern"
)

const maxShownLine = 400

// Hit is a line that matches. Of a very long line, Text is the part around the match.
type Hit struct {
	Path string
	Line int
	Text string
}

// Found is the outcome of a search.
type Found struct {
	Hits       []Hit
	More       bool // there are hits beyond the limit
	Unreadable []string
}

// Search returns the first matching lines of a scope's text files, in the order of the walk.
func (w *Workspace) Search(ctx context.Context, scope Scope, wanted *pattern.Pattern, limit int) (found Found, err error) {
	examine := func(piece Piece, hits *[]Hit) bool {
		for line := range wanted.Lines(piece.Text) {
			*hits = append(*hits, Hit{Path: piece.Path, Line: piece.FirstLine + line.Number - 1, Text: Excerpt(line)})
			if len(*hits) > limit {
				return false
			}
		}
		return true
	}
	found.Unreadable, err = Scan(ctx, w, scope, examine, func(_ string, hits []Hit) bool {
		if found.Hits = append(found.Hits, hits...); len(found.Hits) > limit {
			found.Hits, found.More = found.Hits[:limit], true
		}
		return !found.More
	})
	return found, err
}

// Excerpt returns a matching line as valid UTF-8, or the part of a very long one around its match.
func Excerpt(line pattern.Line) string {
	if len(line.Text) <= maxShownLine {
		return strings.ToValidUTF8(string(line.Text), "\ufffd")
	}
	start := min(max(0, line.Near-maxShownLine/2), len(line.Text)-maxShownLine)
	text := strings.ToValidUTF8(string(line.Text[start:start+maxShownLine]), "")
	if start > 0 {
		text = "…" + text
	}
	if start+maxShownLine < len(line.Text) {
		text += "…"
	}
	return text
}
