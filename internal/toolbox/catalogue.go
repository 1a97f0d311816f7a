package toolbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/arguments"
	"tokeny/internal/config"
	"tokeny/internal/llm"
	"tokeny/internal/service"
	"tokeny/internal/tokens"
)

// Builtin is the service name of the built-in tools.
const Builtin = "builtin"

const (
	longestDescription = 6000     // bytes; the rest is cut
	largestSchema      = 96 << 10 // bytes; a tool with a larger one is set aside
)

// source is a service as the catalogue sees it, whether or not it is up.
type source struct {
	name         string
	origin       string // the command or URL; empty for Tokeny's own
	builtin      bool
	description  string
	instructions string
	tools        []service.Tool
	off          []string
	reserved     []string // names that it will take once it is set up
}

// Entry is a tool in the catalogue.
type Entry struct {
	Service      string          `json:"service"`
	Name         string          `json:"name"`   // as its service gives it
	CallAs       string          `json:"callAs"` // the name that a model uses
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	ReadOnlyHint bool            `json:"readOnlyHint,omitempty"`
	ShadowedBy   string          `json:"shadowedBy,omitempty"`
	Off          bool            `json:"off,omitempty"`
	Repaired     string          `json:"repaired,omitempty"` // what was wrong with its definition
	SetAside     string          `json:"setAside,omitempty"` // why no model is offered it

	source         *source
	qualifiedAlias string
	checker        *arguments.Checker
	tokens         func() int
}

// Qualified is the name that reaches the tool whatever shadows it.
func (e *Entry) Qualified() string { return e.Service + separator + e.Name }

// Tokens counts the definition exactly.
func (e *Entry) Tokens() int { return e.tokens() }

func (e *Entry) definition() llm.Tool {
	return llm.Tool{Name: e.CallAs, Description: e.Description, InputSchema: e.InputSchema}
}

// deniedBy returns the rule that forbids the tool, by its own name or by an alias that a listing shows.
func (e *Entry) deniedBy(rules []config.DenyRule) string {
	for _, rule := range rules {
		if rule.Tool != "" && (rule.Tool == e.CallAs || rule.Tool == e.qualifiedAlias || approval.DeniesTool(rule, e.Service, e.Name)) {
			return rule.Tool
		}
	}
	return ""
}

// trusted is the text that a grant for the tool is tied to. Tokeny's own tools have none.
func (e *Entry) trusted() string {
	if e.source.origin == "" {
		return ""
	}
	var schema bytes.Buffer
	_ = json.Indent(&schema, e.InputSchema, "", "  ") // newEntry has made it valid
	return e.Description + "\n" + schema.String()
}

// Catalogue is every tool at one moment, in order of priority. It never changes.
type Catalogue struct {
	Entries []*Entry

	sources []*source
	byName  map[string]*Entry
	byOwner map[Owner]*Entry
	search  func() *finder
}

// Owner identifies a tool whatever it is called.
type Owner struct {
	Service string `json:"service"`
	Tool    string `json:"tool"`
}

// newCatalogue gives out names in order. No claim depends on a later source, so adding a service never
// changes what an existing name does.
func newCatalogue(sources []*source) *Catalogue {
	c := &Catalogue{sources: sources, byName: map[string]*Entry{}, byOwner: map[Owner]*Entry{}}
	c.search = sync.OnceValue(func() *finder { return newFinder(c) })
	owners := map[string]string{}
	claim := func(name string, entry *Entry) bool {
		if owners[name] == "" {
			owners[name], c.byName[name] = entry.Service, entry
		}
		return c.byName[name] == entry
	}
	for _, from := range sources {
		for _, tool := range from.tools {
			if c.byOwner[Owner{from.name, tool.Name}] != nil {
				continue
			}
			entry := newEntry(from, tool)
			c.Entries, c.byOwner[Owner{from.name, tool.Name}] = append(c.Entries, entry), entry
			qualified := qualifiedAlias(from.name, tool.Name)
			claim(entry.Qualified(), entry)
			for salt := 0; !claim(qualified, entry); salt++ { // "a__b" + "c" meets "a" + "b__c"
				qualified = withHash(qualified, fmt.Sprint(from.name, "\x00", tool.Name, salt), longestName)
			}
			entry.CallAs, entry.qualifiedAlias = qualified, qualified
			switch short := alias(tool.Name, longestName); {
			case entry.Off:
			case !claim(tool.Name, entry):
				entry.ShadowedBy = owners[tool.Name]
			case claim(short, entry):
				entry.CallAs = short
			}
		}
		for _, name := range from.reserved {
			if owners[name] == "" {
				owners[name] = from.name
			}
		}
	}
	return c
}

func newEntry(from *source, tool service.Tool) *Entry {
	entry := &Entry{Service: from.name, Name: tool.Name, Description: strings.TrimSpace(tool.Description), InputSchema: tool.InputSchema,
		ReadOnlyHint: tool.ReadOnlyHint, Off: slices.Contains(from.off, tool.Name), source: from}
	if entry.Description == "" {
		entry.Description = tool.Title
	}
	if len(entry.Description) > longestDescription {
		entry.Repaired = fmt.Sprintf("Its description of %d bytes was cut short.", len(entry.Description))
		entry.Description = strings.ToValidUTF8(entry.Description[:longestDescription], "") + "…"
	}
	schema := gjson.ParseBytes(entry.InputSchema)
	switch kind := schema.Get("type"); {
	case len(entry.InputSchema) > largestSchema:
		entry.SetAside = fmt.Sprintf("Its schema of %d KB is past the limit of %d KB.", len(entry.InputSchema)>>10, largestSchema>>10)
	case !schema.IsObject() || !json.Valid(entry.InputSchema) || kind.Exists() && !strings.Contains(kind.Raw, `"object"`):
		entry.Repaired, entry.InputSchema = "Its schema does not describe an object, so any arguments are passed on.", json.RawMessage(`{"type":"object"}`)
	}
	entry.checker = arguments.NewChecker(entry.InputSchema)
	entry.tokens = sync.OnceValue(func() int {
		text, _ := json.Marshal(entry.definition())
		return tokens.Count(string(text))
	})
	return entry
}

// Of lists a service's tools.
func (c *Catalogue) Of(name string) []*Entry {
	return slices.DeleteFunc(slices.Clone(c.Entries), func(e *Entry) bool { return e.Service != name })
}
