package tokenhub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tokeny/internal/embedded/tokenhub/answer"
	"tokeny/internal/embedded/tokenhub/files"
	"tokeny/internal/embedded/tokenhub/plan"
	"tokeny/internal/embedded/tokenhub/remote"
	"tokeny/internal/results"
	"tokeny/internal/tokens"
	"tokeny/internal/web/extract"
	"tokeny/internal/web/search"
)

const (
	planOnly       = "plan_only"
	longestRequest = 20_000
)

// resolution is the data of resolve_request.
type resolution struct {
	RequestPlan     plan.Plan       `json:"requestPlan"`
	Local           []files.Match   `json:"local,omitempty"`
	Web             *webResolution  `json:"web,omitempty"`
	Docs            any             `json:"docs,omitempty"`
	PackageRegistry *remote.Package `json:"packageRegistry,omitempty"`
}

type webResolution struct {
	Summary string `json:"summary"`
	*webAnswer
}

func (a workflowArguments) plan() plan.Plan {
	return plan.New(a.Request[:min(len(a.Request), longestRequest)],
		plan.Options{OutputShape: a.OutputShape, Depth: a.Depth, Evidence: a.Evidence, Execution: a.Execution})
}

func (w *workflow) resolveRequest() error {
	if strings.TrimSpace(w.Request) == "" || len(w.Request) > longestRequest {
		return w.missing(fmt.Sprintf("request, of at most %d bytes", longestRequest))
	}
	p := w.plan()
	data := &resolution{RequestPlan: p}
	planned := section("Request plan", fmt.Sprintf("intent=%s\nsubject=%s\noutputShape=%s\ndepth=%s\nsources=%s",
		p.Intent, p.Subject, p.OutputShape, p.Depth, strings.Join(p.Sources, ",")))
	if w.Data = data; p.Execution == planOnly {
		w.Summary = strings.TrimSpace(planned)
		return nil
	}
	var failures []error
	for _, step := range []struct {
		source, heading string
		run             func(*resolution) (string, error)
	}{{plan.LocalFiles, "Local context", w.resolveLocally}, {plan.WebPages, "Web context", w.resolveOnWeb}, {plan.PackageRegistry, "Package registry", w.resolvePackage}} {
		if !p.Uses(step.source) {
			continue
		}
		if text, err := step.run(data); err != nil {
			failures, w.Warnings = append(failures, err), append(w.Warnings, fmt.Sprintf("%s is missing: %v", step.heading, err))
		} else {
			w.Summary += section(step.heading, text) + "\n"
		}
	}
	if w.Summary == "" {
		return errors.Join(failures...)
	}
	w.Summary += strings.TrimSpace(planned)
	link, err := w.keepJSON("resolve_request", data)
	if data.trimEvidence(); p.Evidence == "resource_links" || p.Evidence == "raw_extracts" {
		w.Resources = []results.Link{link}
	}
	return err
}

// amount picks how much to read by the plan's depth.
func amount(p plan.Plan, fast, standard, deep int) int {
	if p.IsDeep() {
		return deep
	} else if p.Depth == "fast" {
		return fast
	}
	return standard
}

func (w *workflow) resolveLocally(data *resolution) (text string, err error) {
	folder, err := w.workspace()
	if err != nil {
		return "", err
	}
	var found files.Found
	if p := data.RequestPlan; p.Outline {
		text, found, err = files.Outline(w.ctx, folder, w.env.Results)
	} else {
		found, err = files.Search(w.ctx, folder, w.env.Results, "", p.LocalQueries[0], w.Limit.or(amount(p, 4, 8, 20)))
		text = listMatches(found.Matches)
	}
	for _, link := range found.Links {
		w.raw += link.Tokens
	}
	data.Local, w.Warnings = found.Matches, append(w.Warnings, found.Warnings...)
	return text, err
}

func (w *workflow) resolveOnWeb(data *resolution) (text string, err error) {
	const extractTokens = 200
	p := data.RequestPlan
	var pages []answer.Page
	if len(p.URLs) > 0 {
		named := make([]search.Result, len(p.URLs))
		for i, address := range p.URLs {
			named[i].URL = address
		}
		pages, err = w.readPages(named, len(named))
	} else {
		pages, err = w.findPages(p.SearchQueries[0], w.SourceLimit.or(amount(p, 2, 3, 5)))
	}
	if err != nil {
		return "", err
	}
	found := w.conclude(pages, p.Request, p.WantsRanking())
	if p.Evidence == "raw_extracts" {
		found.ContextSnippets = found.ContextSnippets[:0]
		for _, page := range pages {
			head, _ := tokens.Cut(page.Markdown, extractTokens)
			passages := cmp.Or(extract.Passages(page.Markdown, p.Request, extractTokens), head)
			found.ContextSnippets = append(found.ContextSnippets, answer.Snippet{Title: page.Title, URL: page.URL, Snippet: passages, ResourceURI: page.ResourceURI})
		}
	}
	if data.Web = (&webResolution{found.Summary, found}); p.Uses(plan.Docs) {
		data.Docs = map[string]any{"sources": pages}
	}
	if p.Evidence == "none" {
		return found.Summary, nil
	}
	return found.Summary + listSources(pages), nil
}

func (w *workflow) resolvePackage(data *resolution) (text string, err error) {
	if data.PackageRegistry, err = w.lookUp(data.RequestPlan.Package); err != nil {
		return "", err
	}
	w.raw += tokens.Count(string(data.PackageRegistry.Document))
	return data.PackageRegistry.Summary, nil
}

// trimEvidence leaves out what lies beyond the level asked for: none, then sources, then snippets, then handles.
func (r *resolution) trimEvidence() {
	level := slices.Index([]string{"none", "sources", "snippets"}, r.RequestPlan.Evidence)
	switch level {
	case -1:
		return
	case 0:
		r.Local, r.Web, r.Docs = nil, nil, nil
	}
	for i := range r.Local {
		if r.Local[i].ResourceURI = ""; level == 1 {
			r.Local[i].Snippet = ""
		}
	}
	if r.Web == nil {
		return
	}
	for i := range r.Web.Sources {
		r.Web.Sources[i].ResourceURI = ""
	}
	for i := range r.Web.ContextSnippets {
		r.Web.ContextSnippets[i].ResourceURI = ""
	}
	if level == 1 {
		r.Web.ContextSnippets = r.Web.ContextSnippets[:0]
	}
}
