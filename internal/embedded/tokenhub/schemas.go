package tokenhub

import "tokeny/internal/embedded/tokenhub/remote"

const (
	retrieveTool, workflowTool = "retrieve_context", "run_workflow"

	aText    = `{"type":"string"}`
	aSwitch  = `{"type":"boolean"}`
	texts    = `{"type":"array","items":{"type":"string"}}`
	fromZero = `{"type":"integer","minimum":0}`
	fromOne  = `{"type":"integer","minimum":1}`
	provider = `{"type":"string","enum":["brave","exa","tavily","serpapi","searxng","duckduckgo"]}`

	retrieveDescription = "Get context within budgetTokens; the rest is behind a handle. Sources: files (query, path), git, web or browser " +
		"(url, query; includeRaw: HTML or screenshot), search (query), github (owner, repo), sqlite (path) or postgres (query: read-only SQL), " +
		"docs (npm packageName), sentry (project, query). Omit credentials to use saved ones."
	retrieveSchema = `{"type":"object","properties":{"source":{"type":"string","enum":["files","git","web","github","search","sqlite","postgres",` +
		`"docs","sentry","browser","filesystem","web_fetch","web_search","npm"]},"query":` + aText + `,"path":` + aText + `,"url":` + aText +
		`,"owner":` + aText + `,"repo":` + aText + `,"provider":` + provider + `,"apiKey":` + aText + `,"packageName":` + aText +
		`,"databaseBase64":` + aText + `,"connectionString":` + aText + `,"organization":` + aText + `,"project":` + aText + `,"token":` + aText +
		`,"issues":{"type":"array","items":{"type":"object"}},"budgetTokens":` + fromOne + `,"limit":{"type":"integer","minimum":1,"maximum":50},` +
		`"includeRaw":` + aSwitch + `,"returnMode":{"type":"string","enum":["summary","compact"]}},"required":["source"]}`

	workflowDescription = "Run a workflow by name: resolve_request (request), answer_from_web (query), validate (command, args: npm, go, cargo or " +
		"pytest test, lint, build), filesystem_action (action: tree, write, move, delete), git_action (action: status, diff, show, stage, " +
		"commit, branch), project_scan (query)."
	workflowSchema = `{"type":"object","properties":{"name":` + aText + `,"request":` + aText + `,"query":` + aText + `,"command":` + aText +
		`,"args":` + texts + `,"action":` + aText + `,"path":` + aText + `,"destination":` + aText + `,"content":` + aText + `,"paths":` + texts +
		`,"message":` + aText + `,"ref":` + aText + `,"branch":` + aText + `,"provider":` + provider + `,"apiKey":` + aText +
		`,"budgetTokens":` + fromOne + `,"limit":{"type":"integer","minimum":1,"maximum":25},"sourceLimit":{"type":"integer","minimum":1,"maximum":10},` +
		`"includeRaw":` + aSwitch + `,"target":{"type":"string","enum":["ranked_list","summary"]},` +
		`"depth":{"type":"string","enum":["fast","standard","deep","exhaustive"]},` +
		`"outputShape":{"type":"string","enum":["paragraph","list","table","plan","patch_plan","citations","structured_data","agent_context"]},` +
		`"evidence":{"type":"string","enum":["none","sources","snippets","resource_links","raw_extracts"]},` +
		`"execution":{"type":"string","description":"answer_only or plan_only"}},"required":["name"]}`

	discoverSchema = `{"type":"object","properties":{"query":` + aText + `,"limit":{"type":"integer","minimum":1,"maximum":20}},"required":["query"]}`
	readSchema     = `{"type":"object","properties":{"uri":` + aText + `,"mode":{"type":"string","enum":["snippet","range","full"]},"query":` + aText +
		`,"offset":` + fromZero + `,"budgetTokens":` + fromOne + `,"startLine":` + fromOne + `,"endLine":` + fromOne + `},"required":["uri"]}`
	captureSchema  = `{"type":"object","properties":{"label":` + aText + `,"text":` + aText + `}}`
	estimateSchema = `{"type":"object","properties":{"operation":` + aText + `,"expectedInputTokens":` + fromZero +
		`,"expectedOutputTokens":` + fromZero + `},"required":["operation"]}`
)

type retrieveArguments struct {
	Source, Query, Path, URL, ReturnMode string
	Owner, Repo, Token                   string
	Provider, APIKey, PackageName        string
	DatabaseBase64, ConnectionString     string
	Organization, Project                string
	Issues                               []remote.SentryIssue
	BudgetTokens, Limit                  count
	IncludeRaw                           bool
}

// source gives an alias's real name.
func (a retrieveArguments) source() string {
	switch a.Source {
	case "filesystem":
		return "files"
	case "web_fetch":
		return "web"
	case "web_search":
		return "search"
	case "npm":
		return "docs"
	}
	return a.Source
}

func (a retrieveArguments) isCompact() bool { return a.ReturnMode == "compact" }

type workflowArguments struct {
	Name, Request, Query, Command           string
	Action, Path, Destination, Content      string
	Message, Ref, Branch                    string
	Provider, APIKey, Target                string
	Depth, OutputShape, Evidence, Execution string
	Args, Paths                             []string
	BudgetTokens, Limit, SourceLimit        count
}
