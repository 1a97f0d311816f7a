// Package plan decides from a request's words alone where to look for its answer.
//
// It does no I/O, so the plan that is approved is the plan that runs, and no local content can get into a web
// query. A request about the workspace stays in the workspace unless it asks for the web.
package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tokeny/internal/rank"
	"tokeny/internal/secret"
)

// The sources of a plan.
const (
	LocalFiles      = "local_files"
	WebSearch       = "web_search"
	WebPages        = "web_pages"
	Docs            = "docs"
	PackageRegistry = "package_registry"
)

const (
	mostURLs     = 5
	longestQuery = 45 // words; search providers take about 50
	// Words that say what to do, not what to look for.
	instructions = "inspect summarize summarise summary explain describe find show tell give list look please need want implement implemented " +
		"implementation fix add compare debug plan repo repository project codebase workspace code file files defined used work works handled " +
		"main search web internet online quick brief local locally"
)

// Options are the caller's choices. One that is empty is worked out.
type Options struct{ OutputShape, Depth, Evidence, Execution string }

// Plan is how a request will be answered.
type Plan struct {
	Request       string   `json:"request"`
	Intent        string   `json:"intent"`
	Subject       string   `json:"subject"`
	OutputShape   string   `json:"outputShape"`
	Sources       []string `json:"sources"`
	Depth         string   `json:"depth"`
	Evidence      string   `json:"evidence"`
	Execution     string   `json:"execution"`
	SearchQueries []string `json:"searchQueries"`
	LocalQueries  []string `json:"localQueries"`
	Constraints   []string `json:"constraints"`
	Confidence    float64  `json:"confidence"` // the share of intent, subject and place that the words settled
	Rationale     []string `json:"rationale"`

	URLs    []string `json:"-"` // read in place of a search
	Package string   `json:"-"`
	Outline bool     `json:"-"` // the request is about the project as a whole
}

// Uses reports whether the plan has a source.
func (p Plan) Uses(source string) bool { return slices.Contains(p.Sources, source) }

// IsDeep reports whether more should be read than usual.
func (p Plan) IsDeep() bool { return p.Depth == "deep" || p.Depth == "exhaustive" }

// WantsRanking reports whether the answer is a list drawn from the pages' own.
func (p Plan) WantsRanking() bool {
	return (p.OutputShape == "list" || p.OutputShape == "table") && slices.Contains([]string{"answer", "research", "extract"}, p.Intent)
}

// text is a request in lower case.
type text string

func (t text) has(words string) bool {
	return regexp.MustCompile(`\b(?:` + words + `)\b`).MatchString(string(t))
}

// first returns the name of the first rule, written as name=words, whose words occur.
func (t text) first(rules ...string) string {
	for _, rule := range rules {
		if name, words, _ := strings.Cut(rule, "="); t.has(words) {
			return name
		}
	}
	return ""
}

// New plans a request.
func New(request string, options Options) Plan {
	request = strings.TrimSpace(request)
	links := regexp.MustCompile(`https?://[^\s<>"'` + "`" + `]*[^\s<>"'.,;:!?)` + "`]")
	words := links.ReplaceAllString(request, " ")
	t := text(strings.ToLower(words))
	p := Plan{Request: request, URLs: links.FindAllString(request, mostURLs), SearchQueries: []string{}, LocalQueries: []string{},
		Evidence: cmp.Or(options.Evidence, "resource_links"), Execution: cmp.Or(options.Execution, "answer_only"), Constraints: []string{"read-only"}}
	p.Intent = cmp.Or(t.first("implement=implement|fix|add|patch|close the gaps", "compare=compare|versus|vs|difference|gaps",
		"debug=debug|error|failing|stack trace|exception", "extract=extract|scrape|collect|dataset|table",
		"plan=plan|roadmap|steps|commands|deploy|deployment|migrate|migration", "research=research|latest|papers|sources|citations|deep"), "answer")
	p.Subject = cmp.Or(t.first("error=error|exception|timeout|failed|500", "paper=papers?|arxiv", "package=package|npm|version|changelog|release",
		"api=api|endpoint|openapi|sdk", "docs=docs|documentation|guide|spec|official", "data=data|csv|table|rows|pricing",
		"repo=repo|repository|pull request|issue", "code=code|codebase|implementation|feature|github|function|class", "fact=who|what|when|where"), "unknown")
	p.OutputShape, p.Depth = cmp.Or(options.OutputShape, p.shape(t)), cmp.Or(options.Depth, p.depth(t))
	p.chooseSources(t, words)
	return p
}

func (p *Plan) shape(t text) string {
	if p.Intent == "implement" {
		return "patch_plan"
	}
	shape := t.first("structured_data=json|records|structured data", "citations=cite|citations|sources", "table=table|spreadsheet|columns|rows")
	if shape == "" && p.Intent == "plan" {
		return "plan"
	}
	switch shape = cmp.Or(shape, t.first(`list=list|top \d+|ranked`, "paragraph=summary|summari[sz]e|one paragraph")); {
	case shape != "":
		return shape
	case p.Intent == "extract" || p.Subject == "data":
		return "structured_data"
	case p.Intent == "research" || p.Intent == "compare":
		return "agent_context"
	}
	return "paragraph"
}

func (p *Plan) depth(t text) string {
	depth := t.first("exhaustive=exhaustive", "deep=deep|professional|optimized|compare|gaps|research")
	if depth == "" && p.Intent == "implement" {
		return "deep"
	}
	return cmp.Or(depth, t.first("fast=quick|fast|brief"), "standard")
}

func (p *Plan) chooseSources(t text, words string) {
	const places = `repo|repository|project|codebase|code base|workspace|code|app|application|service|folder|directory|module|tests?|files?`
	isLocal := t.has(`(?:this|these|our|my|current|local)(?: \w+)? (?:`+places+`)|the (?:repo|repository|project|codebase|workspace)|locally|do we|`+
		`the (?:tests?|build|linter) (?:\w+ )?(?:fail\w*|pass\w*|broken)|(?:fail\w*|broken) (?:tests?|build|here)|uncommitted|`+
		`where (?:is|are) .* (?:defined|declared|implemented|called|used|handled|configured)|[\w-]+/[\w./-]+\.[a-z]{1,4}|\w+\.(?:go|rs|py|tsx?|java|rb|toml)`) ||
		regexp.MustCompile(`(这个|当前|本)(仓库|项目|代码)`).MatchString(words)
	wantsWeb := t.has(`(?:the|on|from) (?:web|internet)(?:$|[^ ]| (?:for|and|to|about))?|online|web search|latest|upstream|(?:official|public) doc\w+|arxiv`) &&
		!t.has(`web (?:server|app|client|ui|handler|package|folder|layer)s?|latest (?:commit|change)s?`)
	staysLocal := len(p.URLs) == 0 && (isLocal && !wantsWeb || t.has(`offline|(?:not|never|don't|without) (?:\w+ ){0,2}(?:web|internet)`))
	if isLocal || staysLocal || p.Intent == "implement" || p.Intent == "compare" || p.Subject == "code" {
		p.Sources = append(p.Sources, LocalFiles)
		p.Outline = t.has(`architecture|overview|structure|layout|(?:runtime|tech|technology) stack|entry ?points?`)
		if query := localQuery(words); query != "" {
			p.LocalQueries = []string{query}
		} else {
			p.Outline = true
		}
	}
	switch {
	case staysLocal:
		p.Constraints, p.Rationale = append(p.Constraints, "nothing is sent to the web"), []string{"It is about the workspace."}
	case len(p.URLs) > 0:
		p.Sources, p.Rationale = append(p.Sources, WebPages), []string{"It names the pages to read."}
	default:
		p.Sources, p.Rationale = append(p.Sources, WebSearch, WebPages), []string{"It needs outside knowledge; only its own words are searched for."}
		query := strings.Fields(strings.ReplaceAll(secret.Redact(words), secret.Mask, ""))
		p.SearchQueries = []string{strings.Join(query[:min(len(query), longestQuery)], " ")}
		if slices.Contains([]string{"package", "api", "docs"}, p.Subject) {
			p.Sources = append(p.Sources, Docs)
		}
		if p.Package = packageName(t); p.Package != "" {
			p.Sources = append(p.Sources, PackageRegistry)
		}
	}
	settled := 0
	for _, is := range []bool{p.Intent != "answer", p.Subject != "unknown", isLocal || wantsWeb || len(p.URLs) > 0} {
		if is {
			settled++
		}
	}
	p.Confidence = []float64{0, 0.33, 0.67, 1}[settled]
}

// localQuery prefers what is quoted or looks like a name in code, and else takes the telling words.
func localQuery(request string) string {
	if quoted := regexp.MustCompile("[`\"]([^`\"]{2,200})[`\"]").FindStringSubmatch(request); quoted != nil {
		return quoted[1]
	}
	var names, telling []string
	isName := regexp.MustCompile(`[a-z][A-Z]|\w[_./]\w`)
	for word := range strings.FieldsSeq(request) {
		if word = strings.TrimFunc(word, unicode.IsPunct); isName.MatchString(word) {
			names = append(names, word)
		} else if len(rank.Terms(word)) > 0 && !slices.Contains(strings.Fields(instructions), strings.ToLower(word)) {
			telling = append(telling, word)
		}
	}
	if len(names) > 0 {
		telling = names
	}
	return strings.Join(telling[:min(len(telling), 8)], " ")
}

// packageName finds the npm package that a request names, if it names one.
func packageName(t text) string {
	const name = "[`\"']?((?:@[\\w.-]+/)?[a-z0-9](?:[\\w.-]*\\w)?)[`\"']?"
	if !t.has(`npm|package|version|changelog|release`) || t.has(`pypi|pip|python|crates?|cargo|gem|maven|nuget|apt|debian|golang`) {
		return ""
	}
	for _, form := range []string{`(@[\w.-]+/[\w.-]*\w)`, `(?:npm package|npm install|package) ` + name, name + ` (?:npm package|package|on npm|from npm)`,
		`(?:version|changelog|release) (?:of|for) (?:the )?` + name, `npm ` + name, `latest ` + name + ` (?:version|release)`} {
		for _, found := range regexp.MustCompile(form).FindAllStringSubmatch(string(t), -1) {
			if len(rank.Terms(found[1])) > 0 && !slices.Contains(strings.Fields("npm package packages version versions latest manager registry best changelog release"), found[1]) {
				return found[1]
			}
		}
	}
	return ""
}
