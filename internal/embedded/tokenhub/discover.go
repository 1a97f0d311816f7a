package tokenhub

import (
	"cmp"
	"slices"
	"strings"

	"tokeny/internal/embedded"
)

type capability struct {
	ID              string   `json:"id"`
	Module          string   `json:"module"`
	Title           string   `json:"title"`
	Summary         string   `json:"summary"`
	CostHintTokens  int      `json:"costHintTokens"`
	Score           int      `json:"score"`
	MatchedKeywords []string `json:"matchedKeywords"`
	keywords        string
}

func capabilities() []capability {
	entry := func(id, module string, cost int, keywords, title, summary string) capability {
		return capability{ID: id, Module: module, Title: title, Summary: summary, CostHintTokens: cost, keywords: keywords, MatchedKeywords: []string{}}
	}
	const source, workflow = "retrieve_context source=", "run_workflow name="
	return []capability{
		entry("filesystem.search", "filesystem", 45, "files repo search grep filesystem", "File search", source+"files: ranked snippets, by name or content"),
		entry("git.summary", "git", 65, "git diff repo commit status", "Git state", source+"git: branch, changes, recent commits"),
		entry("web.scrape", "web", 85, "web fetch scrape docs http", "Web page", source+"web: main text, given url"),
		entry("workflow.validate", "testing", 120, "test lint build validate logs", "Validation", workflow+"validate: runs npm, go, cargo or pytest, keeps failures"),
		entry("github.summary", "github", 95, "github repo issues pull actions", "GitHub repository", source+"github: open issues, pull requests, runs"),
		entry("browser.capture", "browser", 130, "browser playwright screenshot dom console", "Browser capture", source+"browser: rendered page, errors, screenshot"),
		entry("web.search", "search", 90, "search web brave exa tavily serpapi", "Web search", source+"search: titles, links, snippets"),
		entry("web.answer", "web", 220, "answer web search scrape ranked summary citations", "Web answer", workflow+"answer_from_web: cited ranking or summary"),
		entry("workflow.resolve_request", "workflow", 260, "dynamic resolve request router auto intent research compare implement", "Request router",
			workflow+"resolve_request: picks sources, gathers context"),
		entry("database.sqlite", "database", 85, "sqlite database sql schema rows", "SQLite", source+"sqlite: schema, read-only query"),
		entry("database.postgres", "database", 105, "postgres postgresql database sql schema", "PostgreSQL", source+"postgres: schema, read-only query"),
		entry("docs.npm", "docs", 70, "docs package npm version changelog", "npm package", source+"docs: versions, links, README"),
		entry("observability.sentry", "observability", 100, "sentry observability errors traces logs", "Sentry issues", source+"sentry: errors grouped by culprit"),
	}
}

func terms(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_.-", r) })
	slices.Sort(all)
	return slices.Compact(all)
}

type discoverArguments struct {
	Query string
	Limit count
}

// discover scores as the npm server does, since the scores are part of the result.
func (c *call) discover(args discoverArguments) (string, error) {
	const keywordScore = 5
	sought, found := terms(args.Query), []capability{}
	for _, each := range capabilities() {
		for keyword := range strings.FieldsSeq(each.keywords) {
			if slices.Contains(sought, keyword) {
				each.Score, each.MatchedKeywords = each.Score+keywordScore, append(each.MatchedKeywords, keyword)
			}
		}
		for _, term := range terms(strings.Join([]string{each.ID, each.Module, each.Title, each.Summary}, " ")) {
			if slices.Contains(sought, term) {
				each.Score++
			}
		}
		if each.Score > 0 {
			found = append(found, each)
		}
	}
	slices.SortStableFunc(found, func(a, b capability) int { return cmp.Or(b.Score-a.Score, a.CostHintTokens-b.CostHintTokens) })
	return embedded.Encode(found[:min(len(found), args.Limit.or(5))])
}
