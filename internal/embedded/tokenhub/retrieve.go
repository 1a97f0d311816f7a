package tokenhub

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"tokeny/internal/embedded/tokenhub/database"
	"tokeny/internal/embedded/tokenhub/files"
	"tokeny/internal/embedded/tokenhub/remote"
	"tokeny/internal/embedded/tokenhub/reply"
	"tokeny/internal/proc"
	"tokeny/internal/web"
)

// retrieval is a call of retrieve_context.
type retrieval struct {
	*call
	retrieveArguments
	envelope reply.Envelope
}

func (c *call) retrieve(args retrieveArguments) (string, error) {
	source, known := map[string]struct {
		read   func(*retrieval) (any, error)
		budget int
	}{
		"files": {(*retrieval).files, 1500}, "git": {(*retrieval).git, 500}, "web": {(*retrieval).page, 800},
		"search": {(*retrieval).webSearch, 1200}, "github": {(*retrieval).github, 700}, "sqlite": {(*retrieval).sqlite, 1000},
		"postgres": {(*retrieval).postgres, 1000}, "docs": {(*retrieval).docs, 300}, "sentry": {(*retrieval).sentry, 800},
		"browser": {(*retrieval).browse, 1200},
	}[args.source()]
	if !known {
		return "", fmt.Errorf("there is no source %q", args.Source)
	}
	args.Query = strings.TrimSpace(args.Query)
	r := &retrieval{c, args, reply.Envelope{Budget: args.BudgetTokens.or(source.budget)}}
	r.envelope.Stamp = func(sent int) any { return map[string]int{"tokenEstimate": sent} }
	value, err := source.read(r)
	if err != nil {
		return "", err
	}
	return r.envelope.Send(c.env.Results, args.source()+" result", value)
}

func (r *retrieval) missing(what string) error {
	return fmt.Errorf("the source %s needs %s", r.source(), what)
}

// compact returns a result in its short form, which states no size.
func (r *retrieval) compact(value map[string]any, warnings ...string) (any, error) {
	if r.envelope.Stamp = nil; len(warnings) > 0 {
		value["warnings"] = warnings
	}
	return value, nil
}

// tuples gives each item as a list of its fields.
func tuples[Item any](items []Item, fields func(Item) []any) [][]any {
	all := make([][]any, len(items))
	for i, item := range items {
		all[i] = fields(item)
	}
	return all
}

func (c *call) searchFiles(folder, query string, limit int) (files.Found, error) {
	w, err := c.workspace()
	if err != nil {
		return files.Found{}, err
	}
	return files.Search(c.ctx, w, c.env.Results, folder, query, limit)
}

func (r *retrieval) files() (any, error) {
	found, err := r.searchFiles(r.Path, r.Query, r.Limit.or(10))
	if err != nil {
		return nil, err
	}
	if r.isCompact() {
		return r.compact(map[string]any{"m": tuples(found.Matches, func(m files.Match) []any { return []any{m.Path, m.Line, m.Text, m.ResourceURI} })})
	}
	return map[string]any{"matches": found.Matches, "warnings": found.Warnings}, nil
}

func (r *retrieval) git() (any, error) {
	state, _, err := r.gitState()
	return state, err
}

func (r *retrieval) sqlite() (any, error) {
	request := database.Request{Query: r.Query, Limit: int(r.Limit)}
	switch {
	case r.Path != "" && r.DatabaseBase64 != "":
		return nil, r.missing("either path or databaseBase64, not both")
	case r.Path != "":
		w, err := r.workspace()
		if err != nil {
			return nil, err
		}
		return r.rows(database.SQLiteFile(r.ctx, w, r.Path, request))
	case r.DatabaseBase64 == "":
		return nil, r.missing("path or databaseBase64")
	}
	image, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(r.DatabaseBase64), "=\r\n"))
	if err != nil {
		return nil, fmt.Errorf("databaseBase64 is not base64: %w", err)
	}
	return r.rows(database.SQLiteImage(r.ctx, image, request))
}

func (r *retrieval) postgres() (any, error) {
	var guard *web.Client
	if strings.TrimSpace(r.ConnectionString) != "" {
		guard = r.guard()
	}
	connection, err := r.setting(r.ConnectionString, postgresKey, "")
	if err != nil || connection == "" {
		return nil, cmp.Or(err, r.missing("connectionString, or one saved in Settings or DATABASE_URL"))
	}
	return r.rows(database.Postgres(r.ctx, connection, guard, database.Request{Query: r.Query, Limit: int(r.Limit)}))
}

func (r *retrieval) rows(result *database.Result, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	schema, warnings := result.Relevant(r.Query), []string{}
	if result.More {
		warnings = append(warnings, fmt.Sprintf("There are more rows than these %d.", len(result.Rows)))
	}
	if result.Derived {
		warnings = append(warnings, "The query reads a secret column, so the text that it computes is masked.")
	}
	if r.isCompact() && r.source() == "sqlite" {
		return r.compact(map[string]any{"s": tuples(schema, func(t database.Table) []any { return []any{t.Name, t.Columns} }),
			"r": append([][]any{}, result.Rows...)}, warnings...)
	}
	return struct {
		Summary  string            `json:"summary"`
		Rows     []database.Record `json:"rows"`
		Schema   []database.Table  `json:"schema"`
		Warnings []string          `json:"warnings"`
	}{fmt.Sprintf("Tables: %d. Rows: %d.", len(result.Tables), len(result.Rows)), result.Records(), schema, warnings}, nil
}

// api has the saved address, whatever the caller gave, so a saved token can go nowhere else.
func (c *call) api(urlKey, usualURL, token, tokenKey string) (api remote.API, err error) {
	api.Client = c.trusted
	if api.Base, err = c.setting("", urlKey, usualURL); err == nil && tokenKey != "" {
		api.Token, err = c.setting(token, tokenKey, "")
	}
	return api, err
}

// repository also takes owner/repo in repo alone.
func (a retrieveArguments) repository() (owner, repo string) {
	if owner, repo, both := strings.Cut(a.Repo, "/"); both && (a.Owner == "" || a.Owner == owner) {
		return owner, repo
	}
	return strings.TrimSpace(a.Owner), strings.TrimSpace(a.Repo)
}

func (r *retrieval) github() (any, error) {
	owner, repo := r.repository()
	if owner == "" || repo == "" {
		return nil, r.missing("owner and repo")
	}
	api, err := r.api(githubURLKey, remote.GitHubBase, r.Token, githubTokenKey)
	if err != nil {
		return nil, err
	}
	return remote.GitHub(r.ctx, api, owner, repo, r.Limit.or(5))
}

func (c *call) lookUp(packageName string) (*remote.Package, error) {
	api, err := c.api(npmURLKey, "", "", "")
	if err == nil && api.Base == "" {
		api.Base, err = c.npmRegistry()
	}
	if err != nil {
		return nil, err
	}
	return remote.NPM(c.ctx, api, packageName)
}

// npmRegistry asks npm, which knows the person's mirror. --global leaves out the workspace's .npmrc, which could
// name any address.
func (c *call) npmRegistry() (string, error) {
	var address strings.Builder
	status, err := c.env.Launcher.Run(c.ctx, proc.Command{Name: "npm", Args: []string{"config", "get", "registry", "--global"}, Stdout: &address})
	if err != nil || status != 0 {
		return "", errors.New("npm could not say which registry it uses; install Node.js, or set the npm registry URL in TokenHub's settings")
	}
	return strings.TrimSpace(address.String()), nil
}

func (r *retrieval) docs() (any, error) {
	packageName := cmp.Or(strings.TrimSpace(r.PackageName), r.Query)
	if packageName == "" {
		return nil, r.missing("packageName or query")
	}
	found, err := r.lookUp(packageName)
	if err != nil || found.Readme == "" {
		return found, err
	}
	link, err := r.keep("text", "README of "+found.Name, "npm", found.Readme)
	return struct {
		*remote.Package
		ReadmeURI string `json:"readmeUri"`
	}{found, link.URI}, err
}

func (r *retrieval) sentry() (any, error) {
	issues, warnings := r.Issues, []string(nil)
	if issues == nil {
		api, err := r.api(sentryURLKey, remote.SentryBase, r.Token, sentryTokenKey)
		organization, problem := r.setting(r.Organization, sentryOrgKey, "")
		if err = errors.Join(err, problem); err != nil || organization == "" || api.Token == "" {
			return nil, cmp.Or(err, r.missing("issues, or organization and token, which can be saved in Settings or SENTRY_ORG and SENTRY_AUTH_TOKEN"))
		}
		if issues, warnings, err = remote.SentryIssues(r.ctx, api, organization, r.Project, r.Query); err != nil {
			return nil, err
		}
	}
	state := remote.Clusters(issues, r.Limit.or(10))
	if r.isCompact() {
		return r.compact(map[string]any{"c": tuples(state.Clusters, func(c remote.Cluster) []any { return []any{c.Culprit, c.Issues, c.Events, c.Users} })}, warnings...)
	}
	state.Warnings = append(state.Warnings, warnings...)
	return state, nil
}
