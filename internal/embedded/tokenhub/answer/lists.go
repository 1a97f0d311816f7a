// Package answer draws an answer from the Markdown of several pages: a ranked list, or the sentences that bear on
// a query. It does no I/O, and goes by a page's structure, never by words that suit particular questions.
package answer

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"tokeny/internal/rank"
)

const (
	fewestEntries, mostEntries = 3, 100
	longestName                = 70
	mostSources                = 4
)

// Page is a page that was read.
type Page struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	ResourceURI string `json:"resourceUri,omitempty"`
	Markdown    string `json:"-"`
}

// Item is a thing that pages list.
type Item struct {
	Rank    int       `json:"rank"`
	Name    string    `json:"name"`
	Score   float64   `json:"score"`
	Sources []mention `json:"sources"`
	Pages   int       `json:"-"`
}

type mention struct {
	Title    string `json:"title"`
	URL      string `json:"url"`
	Evidence string `json:"evidence"`
}

type patterns struct{ entry, number, link, emphasis, escape, nameEnd, sentenceEnd *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	return patterns{
		entry:       regexp.MustCompile(`^(#{2,5}|[-*+]|\d{1,3}[.)]) +(.+)`),
		number:      regexp.MustCompile(`^(?:#\d{1,3}[.):]? +|\d{1,3}(?:[.):、] +|、| [-–—] ))`),
		link:        regexp.MustCompile(`!\[[^\]]*\]\([^)]*\)|\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)`),
		emphasis:    regexp.MustCompile(`(^|[\s(])\*([^\s*][^*]*)\*`),
		escape:      regexp.MustCompile(`\\([[:punct:]])`),
		nameEnd:     regexp.MustCompile(` [-–—|] |[—:：] |：| \(|\. `),
		sentenceEnd: regexp.MustCompile(`[.!?]["”)]? +|[。！？]`),
	}
})

// plain takes Markdown's inline marks off a line.
func plain(line string) string {
	line = strings.NewReplacer("**", "", "`", "").Replace(compiled().link.ReplaceAllString(line, "$1"))
	line = compiled().emphasis.ReplaceAllString(line, "$1$2")
	return strings.Join(strings.Fields(compiled().escape.ReplaceAllString(line, "$1")), " ")
}

type entry struct{ name, evidence string }

// list is entries of one kind: a list's items, a table's rows, or the headings of one level.
type list struct {
	weight  float64 // how likely its kind is to be a ranking
	heading string
	entries []entry
}

func (l *list) add(marked string) {
	text := compiled().number.ReplaceAllString(plain(marked), "")
	name := compiled().nameEnd.Split(text, 2)[0]
	if bold, isBold := strings.CutPrefix(marked, "**"); isBold {
		bold, _, _ = strings.Cut(bold, "**")
		name = cmp.Or(compiled().nameEnd.Split(compiled().number.ReplaceAllString(plain(bold)+" ", ""), 2)[0], name)
	}
	name = strings.Trim(name, " .:*_")
	if len(name) <= longestName && strings.ContainsFunc(name, unicode.IsLetter) && !strings.HasSuffix(name, "?") && len(l.entries) < mostEntries {
		l.entries = append(l.entries, entry{name, fmt.Sprintf("%.100s", text)})
	}
}

// proseLines returns the lines outside code blocks.
func proseLines(markdown string) (lines []string) {
	inCode := false
	for line := range strings.Lines(markdown) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		} else if !inCode {
			lines = append(lines, strings.TrimRight(line, " \r\n"))
		}
	}
	return lines
}

func listsOf(markdown string) (lists []*list) {
	open, heading := map[string]*list{}, ""
	add := func(kind string, weight float64, text string) {
		if open[kind] == nil {
			open[kind] = &list{weight: weight, heading: heading}
			lists = append(lists, open[kind])
		}
		open[kind].add(text)
	}
	inTable := false
	for _, line := range proseLines(markdown) {
		parts := compiled().entry.FindStringSubmatch(line)
		inTable = strings.HasPrefix(line, "|") && (inTable || strings.Trim(line, "|-: ") == "")
		switch {
		case inTable:
			cells := strings.Split(line, "|")
			if first := slices.IndexFunc(cells, func(cell string) bool { return strings.ContainsFunc(plain(cell), unicode.IsLetter) }); first >= 0 {
				add("table", 2, strings.TrimSpace(cells[first]))
			}
		case parts == nil:
		case parts[1][0] == '#':
			if compiled().number.MatchString(plain(parts[2])) {
				add("numbered "+parts[1], 5, parts[2])
			} else {
				add(parts[1], 1, parts[2])
			}
			heading = parts[2]
			delete(open, "table")
			delete(open, "ordered")
			delete(open, "bullets")
		case unicode.IsDigit(rune(parts[1][0])):
			add("ordered", 3, parts[2])
		default:
			add("bullets", 1.2, parts[2])
		}
	}
	return slices.DeleteFunc(lists, func(l *list) bool { return len(l.entries) < fewestEntries })
}

// mainList picks the list that a page is about, by its kind, its length and the heading above it.
func mainList(markdown, query string) []entry {
	lists := listsOf(markdown)
	if len(lists) == 0 {
		return nil
	}
	sought := rank.Query(query)
	worth := func(l *list) float64 {
		shared := 0.0
		for term := range rank.Query(l.heading) {
			shared += sought[term]
		}
		return l.weight * math.Log(float64(min(len(l.entries), 15))) * (1 + 2*shared/float64(max(len(sought), 1)))
	}
	return slices.MaxFunc(lists, func(a, b *list) int { return cmp.Compare(worth(a), worth(b)) }).entries
}

// Ranked merges the pages' main lists. What more pages name comes first, then what better pages name earlier.
func Ranked(pages []Page, query string, limit int) []*Item {
	items, byName := []*Item{}, map[string]*Item{}
	for p, page := range pages {
		counted := map[*Item]bool{}
		for position, found := range mainList(page.Markdown, query) {
			key := strings.NewReplacer(" ", "", "-", "", ".", "").Replace(strings.ToLower(found.name))
			if byName[key] == nil {
				byName[key] = &Item{Name: found.name}
				items = append(items, byName[key])
			}
			if item := byName[key]; !counted[item] {
				counted[item] = true
				item.Score += max(0.3, 1-0.12*float64(p)) + 1/float64(position+1)
				if item.Pages++; item.Pages <= mostSources {
					item.Sources = append(item.Sources, mention{page.Title, page.URL, found.evidence})
				}
			}
		}
	}
	slices.SortStableFunc(items, func(a, b *Item) int { return cmp.Or(b.Pages-a.Pages, cmp.Compare(b.Score, a.Score)) })
	for i, item := range items {
		item.Rank, item.Score = i+1, math.Round(item.Score*100)/100
	}
	return items[:min(limit, len(items))]
}
