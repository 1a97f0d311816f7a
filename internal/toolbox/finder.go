package toolbox

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/rank"
)

// finder ranks tools by their own text, helped by how well their service as a whole fits the query.
type finder struct {
	catalogue *Catalogue
	tools     *rank.Index
	services  *rank.Index
	serviceOf []int
}

func newFinder(catalogue *Catalogue) *finder {
	f := &finder{catalogue: catalogue}
	tools := make([][]string, len(catalogue.Entries))
	texts := make([]strings.Builder, len(catalogue.sources))
	for i, entry := range catalogue.Entries {
		summary, detail := splitDescription(entry.Description)
		tools[i] = []string{entry.Name, summary, detail, parameterText(entry), entry.Service + " " + entry.source.description}
		at := slices.Index(catalogue.sources, entry.source)
		f.serviceOf = append(f.serviceOf, at)
		texts[at].WriteString(entry.Name + " " + summary + "\n")
	}
	services := make([][]string, len(catalogue.sources))
	for i, from := range catalogue.sources {
		services[i] = []string{from.name + " " + from.description, texts[i].String()}
	}
	f.tools = rank.New(tools, []float64{2, 1, 0.3, 0.3, 1})
	f.services = rank.New(services, []float64{2, 1})
	return f
}

// splitDescription parts what a tool does, which comes first, from the advice and examples that follow.
func splitDescription(description string) (summary, detail string) {
	const longestSummary = 300
	end := min(len(description), longestSummary)
	if paragraph := strings.Index(description[:end], "\n\n"); paragraph > 0 {
		end = paragraph
	}
	return description[:end], description[end:]
}

func parameterText(entry *Entry) string {
	var text strings.Builder
	gjson.GetBytes(entry.InputSchema, "properties").ForEach(func(name, property gjson.Result) bool {
		summary, _ := splitDescription(property.Get("description").Str)
		text.WriteString(name.Str + " " + summary + " " + property.Get("enum").Raw + "\n")
		return true
	})
	return text.String()
}

// find returns the best tools that pass a test. Those that the query names come first.
func (f *finder) find(query string, limit int, usable func(*Entry) bool) []*Entry {
	const serviceWeight = 0.3
	var found []*Entry
	add := func(entry *Entry) {
		if entry != nil && len(found) < limit && !slices.Contains(found, entry) && usable(entry) {
			found = append(found, entry)
		}
	}
	words := strings.FieldsFunc(query, func(r rune) bool { return strings.ContainsRune(" ,\n\"'`", r) })
	for _, word := range words {
		// In a sentence, "search" is a word before it is a tool's name.
		if len(words) == 1 || strings.ContainsAny(word, "_-") {
			add(f.catalogue.byName[word])
		}
	}
	terms := rank.Query(query)
	scores, services := f.tools.Scores(terms), f.services.Scores(terms)
	for i := range scores {
		scores[i] += serviceWeight * services[f.serviceOf[i]]
	}
	for _, hit := range rank.Top(scores, len(scores)) {
		if add(f.catalogue.Entries[hit.Index]); len(found) == limit {
			break
		}
	}
	return found
}
