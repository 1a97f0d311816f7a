package toolbox

import (
	"fmt"
	"slices"
	"strings"

	"tokeny/internal/llm"
	"tokeny/internal/tokens"
)

// Limits of deferral, in tokens unless named otherwise.
const (
	wholeBudget     = 3000 // for the small services together, if they are sent whole
	mostWholeTools  = 48   // with built-in and pinned tools this stays under every API's limit of 128
	mostPinned      = 60
	indexBudget     = 1600
	longestBriefing = 2000 // bytes
)

// Plan is how a model is told of the tools.
type Plan struct {
	Tools    []llm.Tool
	Bound    map[string]Owner
	Services []Listing
}

// Listing is a service's line in the index.
type Listing struct {
	Name         string
	Line         string // the names of its tools
	Whole        bool   // its definitions are in Tools, so the line is needed only after a change
	Instructions string // the server's own, for one that is sent whole
}

// Plan chooses which definitions a model with a given window is sent, and indexes the rest.
func (t *Toolbox) Plan(catalogue *Catalogue, scope *Scope, window int) Plan {
	offered := t.offered(catalogue, scope)
	whole := smallServices(offered, window)
	plan, pinned, pins := Plan{Bound: map[string]Owner{}}, t.Env.Config().PinnedTools, 0
	var listed [][]string
	for _, from := range catalogue.sources {
		sent := whole[from] || from.builtin || from.origin == "" && (from.name == "webfetch" || from.name == "websearch")
		listing := Listing{Name: from.name, Whole: true}
		var names []string
		for _, entry := range offered[from] {
			isPinned := pins < mostPinned && slices.Contains(pinned, entry.Qualified())
			if isPinned {
				pins++
			}
			tool := entry.definition()
			if tool.Name = scope.nameOf(entry); isPinned || sent && entry.ShadowedBy == "" {
				plan.Tools = append(plan.Tools, tool)
			} else { // a duplicate is left out of the list, but the index must show it
				listing.Whole = false
			}
			names = append(names, tool.Name)
			plan.Bound[tool.Name] = Owner{entry.Service, entry.Name}
		}
		if whole[from] {
			listing.Instructions = from.briefing()
		}
		if len(names) > 0 && !from.builtin {
			plan.Services, listed = append(plan.Services, listing), append(listed, names)
		}
	}
	for i, line := range indexLines(listed, min(indexBudget, window/10)) {
		plan.Services[i].Line = plan.Services[i].Name + ": " + line
	}
	return plan
}

// Anticipate starts the services that would be sent whole. They are few and likely to be called, so they get
// ready while the message is saved and the model thinks.
func (t *Toolbox) Anticipate(scope *Scope, window int) {
	for from := range smallServices(t.offered(t.Catalogue(), scope), window) {
		t.Services.Start(from.name)
	}
}

func (t *Toolbox) offered(catalogue *Catalogue, scope *Scope) map[*source][]*Entry {
	offered, usable := map[*source][]*Entry{}, t.usable(scope)
	for _, entry := range catalogue.Entries {
		if usable(entry) {
			offered[entry.source] = append(offered[entry.source], entry)
		}
	}
	return offered
}

// usable returns a test for the tools that may be offered in a scope.
func (t *Toolbox) usable(scope *Scope) func(*Entry) bool {
	deny := t.Env.Config().Deny
	return func(entry *Entry) bool {
		return entry.SetAside == "" && scope.excludes(entry) == "" && entry.deniedBy(deny) == ""
	}
}

// smallServices returns the person's small services, if they are few enough to be sent whole.
func smallServices(offered map[*source][]*Entry, window int) map[*source]bool {
	budget := min(wholeBudget, window/8)
	small, total, count := map[*source]bool{}, 0, 0
	for from, entries := range offered {
		if from.origin == "" || len(entries) > mostWholeTools {
			continue
		}
		size := 0
		for _, entry := range entries {
			if size += entry.definition().Tokens(); size > budget {
				break
			}
		}
		if size <= budget {
			small[from], total, count = true, total+size, count+len(entries)
		}
	}
	if total > budget || count > mostWholeTools {
		return nil
	}
	return small
}

// indexLines names each service's tools, or as many of them as the budget allows.
func indexLines(services [][]string, budget int) []string {
	lines := make([]string, len(services))
	for _, most := range [...]int{200, 40, 20, 10, 5, 2, 0} {
		size := 0
		for i, names := range services {
			lines[i] = factor(names[:min(most, len(names))])
			if len(names) > most {
				lines[i] = strings.TrimSpace(fmt.Sprintf("%s +%d tools", lines[i], len(names)-most))
			}
			size += tokens.Estimate(lines[i])
		}
		if size <= budget {
			break
		}
	}
	return lines
}

// factor writes a first word that three or more names share only once: browser_{click close type}.
func factor(names []string) string {
	const worthIt = 3
	prefixOf := func(name string) string {
		if at := strings.Index(name, separator); at > 0 {
			return name[:at+len(separator)]
		}
		return name[:strings.IndexAny(name, "_-")+1]
	}
	groups := map[string][]string{}
	for _, name := range names {
		prefix := prefixOf(name)
		groups[prefix] = append(groups[prefix], name[len(prefix):])
	}
	var pieces []string
	for _, name := range names {
		prefix := prefixOf(name)
		switch group := groups[prefix]; {
		case prefix == "" || len(group) < worthIt || slices.Contains(group, ""):
			pieces = append(pieces, name)
		case prefix+group[0] == name:
			pieces = append(pieces, prefix+"{"+strings.Join(group, " ")+"}")
		}
	}
	return strings.Join(pieces, " ")
}

// briefing is the server's own instructions, cut to a length that is worth sending.
func (s *source) briefing() string {
	return strings.TrimSpace(strings.ToValidUTF8(s.instructions[:min(len(s.instructions), longestBriefing)], ""))
}
