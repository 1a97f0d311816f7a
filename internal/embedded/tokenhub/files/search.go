// Package files finds the files of a workspace that bear on a query, lists them, and outlines a project.
//
// It reads through the workspace's own walk, so ignore files hold, links are not followed and binary content is
// not searched. Every text that it returns has its secrets masked.
package files

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"tokeny/internal/rank"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/workspace"
	"tokeny/internal/workspace/pattern"
)

const (
	largestStored = 4 << 20
	contextLines  = 2
	longestLine   = 200 // bytes shown of each line of a snippet
	// A file that scores less than this part of the best one only shares a common word with the query.
	leastShare = 0.2
)

// Match is a file and its most telling line.
type Match struct {
	Path        string `json:"path"`
	Snippet     string `json:"snippet"`
	Line        int    `json:"line"`
	ResourceURI string `json:"resourceUri,omitempty"`
	Text        string `json:"-"` // the line itself
}

// Found is the outcome of a search.
type Found struct {
	Matches  []Match
	Links    []results.Link // the files, whole
	Warnings []string
}

func scope(folder string) workspace.Scope {
	return workspace.Scope{Path: folder, Hidden: true, Skip: []string{".git", "node_modules", "dist", "artifacts", ".tokenhub"}}
}

type candidate struct {
	evidence
	path  string
	score float64
	line  pattern.Line // the best one; its text is an excerpt
	lines string       // the first that match
}

// Search returns the files below a folder that best match a text, by name and by content, and stores them.
func Search(ctx context.Context, w *workspace.Workspace, store *results.Store, folder, text string, limit int) (Found, error) {
	q, err := newQuery(text)
	if err != nil {
		return Found{}, err
	}
	var candidates []*candidate
	searched := 0
	unreadable, err := workspace.Scan(ctx, w, scope(folder), q.examine, func(name string, seen evidence) bool {
		searched++
		if q.examineName(name, &seen); q.admits(&seen) {
			candidates = append(candidates, &candidate{evidence: seen, path: name, line: pattern.Line{Number: 1}})
		}
		return q.text != "" || len(candidates) <= limit
	})
	if err != nil {
		return Found{}, err
	}
	found := Found{Warnings: []string{}}
	if len(unreadable) > 0 {
		found.Warnings = append(found.Warnings, fmt.Sprintf("%d files or folders could not be read, such as %s.", len(unreadable), unreadable[0]))
	}
	matching := len(candidates)
	if q.text != "" {
		if candidates, err = q.order(ctx, w, q.shortlist(candidates, searched, limit)); err != nil {
			return Found{}, err
		}
	}
	if candidates = candidates[:min(limit, len(candidates))]; matching > len(candidates) {
		found.Warnings = append(found.Warnings, "More files match; these are the best.")
	}
	return found, found.present(w, store, candidates)
}

func bestFirst(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
}

// shortlist keeps the files that are worth a second reading, by what the scan saw.
func (q *query) shortlist(candidates []*candidate, searched, limit int) []*candidate {
	var rarity [mostWords]float64
	total := 0.0
	for i := range q.words {
		holders := 0
		for _, c := range candidates {
			if c.has(i) {
				holders++
			}
		}
		rarity[i] = math.Log(2 + float64(searched)/float64(holders+1))
		total += rarity[i]
	}
	if slices.ContainsFunc(candidates, func(c *candidate) bool { return c.phrases > 0 }) {
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return c.phrases == 0 && c.covered() < len(q.words) })
	}
	for _, c := range candidates {
		for i := range q.words {
			c.score += rarity[i] / total * c.weight(i)
		}
		c.score += c.bonus()
		if isSecondary(c.path) && !strings.Contains(q.text, "test") {
			c.score *= 0.7
		}
	}
	bestFirst(candidates)
	return candidates[:min(len(candidates), limit+max(limit, 15))]
}

// isSecondary tells tests and borrowed code, which mention a thing more often than they explain it.
func isSecondary(name string) bool {
	return slices.ContainsFunc([]string{"_test.", ".test.", ".spec.", "/test_", "/tests/", "/testdata/", "/vendor/", ".min.", "lock.", ".lock"},
		func(mark string) bool { return strings.Contains("/"+name, mark) })
}

// order finds each file's best line, and settles the order by the matching lines and the names.
func (q *query) order(ctx context.Context, w *workspace.Workspace, candidates []*candidate) ([]*candidate, error) {
	const rankedLines, weighedLines = 12, 400
	var group errgroup.Group
	group.SetLimit(4)
	for _, c := range candidates {
		best, count := 0, 0
		examine := func(piece workspace.Piece, _ *struct{}) bool {
			finder := q.anyWord
			if c.phrases > 0 {
				finder = q.phrase
			}
			for line := range finder.Lines(piece.Text) {
				excerpt := workspace.Excerpt(line)
				if worth := q.lineWorth(excerpt); worth > best {
					best, c.line = worth, pattern.Line{Number: piece.FirstLine + line.Number - 1, Text: []byte(excerpt)}
				}
				if count++; count <= rankedLines {
					c.lines += excerpt + "\n"
				} else if count > weighedLines {
					return false
				}
			}
			return true
		}
		group.Go(func() error {
			// A file that has gone since the first reading keeps the place that it had.
			_, _ = workspace.Scan(ctx, w, scope(c.path), examine, func(string, struct{}) bool { return true })
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil || len(candidates) == 0 {
		return nil, err
	}
	documents := make([][]string, len(candidates))
	for i, c := range candidates {
		documents[i] = []string{path.Base(c.path), path.Dir(c.path), string(c.line.Text), c.lines}
	}
	hits := rank.New(documents, []float64{3, 1, 2, 1}).Search(q.text, len(documents))
	for _, hit := range hits {
		candidates[hit.Index].score *= 1 + 0.5*hit.Score/hits[0].Score
	}
	bestFirst(candidates)
	least := leastShare * candidates[0].score
	return slices.DeleteFunc(candidates, func(c *candidate) bool { return c.score < least && c.covered() < len(q.words) }), nil
}

// present takes each snippet from the masked file, since a few lines alone may not look like a secret.
func (f *Found) present(w *workspace.Workspace, store *results.Store, candidates []*candidate) (err error) {
	f.Matches = make([]Match, len(candidates))
	items := make([]results.Item, len(candidates))
	var group errgroup.Group
	group.SetLimit(4)
	for i, c := range candidates {
		group.Go(func() error {
			match := Match{Path: c.path, Line: c.line.Number, Text: secret.Redact(string(c.line.Text))}
			if text, ok := readText(w, c.path); ok {
				items[i] = results.Item{Kind: "text", Label: "file:" + c.path, Source: c.path, Data: []byte(text)}
				match.Snippet, match.Text = snippet(text, c.line.Number, match.Text)
			} else if match.Text != "" {
				match.Snippet = fmt.Sprintf("%d: %s", match.Line, match.Text)
			}
			f.Matches[i] = match
			return nil
		})
	}
	_ = group.Wait() // none fails
	stored := slices.DeleteFunc(slices.Clone(items), func(item results.Item) bool { return item.Kind == "" })
	if len(stored) == 0 {
		return nil
	}
	if f.Links, err = store.PutAll(stored); err != nil {
		return err
	}
	next := 0
	for i, item := range items {
		if item.Kind != "" {
			f.Matches[i].ResourceURI = f.Links[next].URI
			next++
		}
	}
	return nil
}

// readText returns a text file with its secrets masked, unless it is too large to store.
func readText(w *workspace.Workspace, name string) (string, bool) {
	if info, err := w.Stat(name); err != nil || info.Size() > largestStored {
		return "", false
	}
	data, err := w.Read(name)
	text := workspace.Decode(data)
	if err != nil || workspace.IsBinary([]byte(text)) {
		return "", false
	}
	return secret.Redact(text), true
}

// snippet numbers the lines around one. Excerpt stands in for that line if it is too long to show.
func snippet(text string, at int, excerpt string) (numbered, hit string) {
	var lines []string
	number := 0
	for line := range strings.Lines(text) {
		if number++; number > at+contextLines {
			break
		} else if number < at-contextLines {
			continue
		}
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case len(line) <= longestLine:
		case number == at && excerpt != "" && !strings.Contains(line, secret.Mask):
			line = excerpt
		default:
			line = strings.ToValidUTF8(line[:longestLine], "") + "…"
		}
		if number == at {
			hit = strings.TrimSpace(line)
		}
		lines = append(lines, fmt.Sprintf("%d: %s", number, line))
	}
	return strings.Join(lines, "\n"), hit
}
