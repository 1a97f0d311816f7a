package tokenhub

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tokeny/internal/embedded/tokenhub/files"
	"tokeny/internal/embedded/tokenhub/reply"
	"tokeny/internal/embedded/tokenhub/validate"
	"tokeny/internal/results"
	"tokeny/internal/tokens"
)

// roiThreshold is how many times its cost a call must save to be worth making.
const roiThreshold = 3

// outcome is the result of any workflow.
type outcome struct {
	Summary   string         `json:"summary"`
	Warnings  []string       `json:"warnings"`
	Resources []results.Link `json:"resources"`
	Data      any            `json:"data,omitempty"`
}

// workflow is a call of run_workflow, and its outcome so far.
type workflow struct {
	*call
	workflowArguments
	outcome
	envelope reply.Envelope
	raw      int // tokens of all that was read
}

func (c *call) runWorkflow(args workflowArguments) (string, error) {
	kind, known := map[string]struct {
		run    func(*workflow) error
		budget int
	}{
		"validate": {(*workflow).validate, 600}, "filesystem_action": {(*workflow).filesystemAction, 1000},
		"git_action": {(*workflow).gitAction, 800}, "project_scan": {(*workflow).projectScan, 1200},
		"answer_from_web": {(*workflow).answerFromWeb, 1800}, "resolve_request": {(*workflow).resolveRequest, 2000},
	}[args.Name]
	switch {
	case !known:
		return "", fmt.Errorf("there is no workflow %q; there are resolve_request, answer_from_web, validate, filesystem_action, git_action and project_scan", args.Name)
	case !slices.Contains([]string{"", "answer_only", planOnly}, args.Execution):
		return "", fmt.Errorf("execution %q is not supported: TokenHub does not implement changes. Use answer_only or plan_only", args.Execution)
	case args.Execution == planOnly && args.Name != "resolve_request":
		kind.run = (*workflow).describe
	}
	w := &workflow{call: c, workflowArguments: args, outcome: outcome{Warnings: []string{}, Resources: []results.Link{}}}
	w.envelope = reply.Envelope{Budget: args.BudgetTokens.or(kind.budget), Stamp: c.telemetry("workflow."+args.Name, &w.raw)}
	if err := kind.run(w); err != nil {
		return "", err
	}
	return w.envelope.Send(c.env.Results, args.Name+" result", w.outcome)
}

// telemetry measures a reply against the raw text that it stands for.
func (c *call) telemetry(capability string, raw *int) func(sent int) any {
	id, now := c.measurements.Add(1), time.Now().UTC().Format(time.RFC3339)
	return func(sent int) any {
		saved := max(0, *raw-sent)
		return map[string]any{"telemetry": map[string]any{
			"id": fmt.Sprintf("tel_%d", id), "createdAt": now, "capability": capability,
			"rawTokens": *raw, "outputTokens": sent, "estimatedToolCostTokens": sent, "estimatedSavedTokens": saved,
			"roi": math.Floor(100*float64(saved)/float64(max(sent, 1))) / 100, "graduated": saved >= roiThreshold*sent,
		}}
	}
}

// describe answers plan_only for a workflow that has no plan of its own.
func (w *workflow) describe() error {
	would := w.effect(w.workflowArguments)
	w.Summary = strings.Join(strings.Fields(fmt.Sprintf("Planned only, nothing was done: %s %s %s %s",
		w.Name, w.Action, strings.Join(would.Paths, " "), would.Command)), " ")
	return nil
}

// link adds resources to the outcome, and counts them as read.
func (w *workflow) link(links ...results.Link) {
	for _, link := range links {
		w.Resources, w.raw = append(w.Resources, link), w.raw+link.Tokens
	}
}

// fillSummary gives the summary all the room that the rest leaves. A budget too small for both keeps the summary.
func (w *workflow) fillSummary(build func(room int) string) {
	w.envelope.Fill(func(room int) any {
		w.Summary = build(max(room, w.envelope.Budget/3))
		return w.outcome
	})
}

func (w *workflow) validate() error {
	folder, err := w.workspace()
	if err != nil {
		return err
	}
	words, err := validate.Words(folder, w.Command, w.Args)
	if err != nil {
		return err
	}
	result, err := validate.Run(w.ctx, w.env.Launcher, folder, words)
	if err != nil {
		return err
	}
	line, verdict := strings.Join(words, " "), "passed"
	if result.Problem != "" {
		verdict, w.Warnings = "failed", []string{result.Problem}
	}
	link, err := w.keep("log", line, "validate", result.Log)
	w.link(link)
	digest := result.Digester()
	w.fillSummary(func(room int) string {
		return strings.TrimSpace(fmt.Sprintf("Validation %s: %s\n%s", verdict, line, digest(room)))
	})
	return err
}

func (w *workflow) projectScan() error {
	state, log, err := w.gitState()
	if err != nil { // the files can be searched without git
		w.Warnings = append(w.Warnings, fmt.Sprintf("The git state is missing: %v", err))
	} else if state.IsRepo {
		w.link(log)
	}
	found, err := w.searchFiles(w.Path, w.Query, w.Limit.or(5))
	w.link(found.Links...)
	w.Warnings = append(w.Warnings, found.Warnings...)
	w.fillSummary(func(room int) string {
		list := listMatches(found.Matches)
		summary, _ := reply.Cut(state.Summary, max(room/2, room-tokens.Count(list)))
		return strings.TrimSpace(summary + "\n" + list)
	})
	return err
}

func listMatches(matches []files.Match) string {
	if len(matches) == 0 {
		return "No file matches."
	}
	lines := []string{"Matching files:"}
	for _, match := range matches {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("- %s:%d %.120s", match.Path, match.Line, match.Text)))
	}
	return strings.Join(lines, "\n")
}

func (w *workflow) missing(what string) error {
	return errors.New(strings.TrimSpace(w.Name+" "+w.Action) + " needs " + what)
}
