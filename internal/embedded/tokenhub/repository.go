package tokenhub

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"tokeny/internal/embedded/tokenhub/git"
	"tokeny/internal/embedded/tokenhub/reply"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/workspace"
)

type gitState struct {
	IsRepo         bool         `json:"isRepo"`
	Summary        string       `json:"summary"`
	RawResourceURI string       `json:"rawResourceUri,omitempty"`
	ChangedFiles   []git.Change `json:"changedFiles"`
	Warnings       []string     `json:"warnings"`
}

func (c *call) gitState() (state gitState, raw results.Link, err error) {
	folder, err := c.workspace()
	if err != nil {
		return state, raw, err
	}
	repository, err := git.Open(c.ctx, c.env.Launcher, folder, c.env.Forbidden)
	if errors.Is(err, git.ErrNoRepository) {
		return gitState{Summary: "Not a git repository.", ChangedFiles: []git.Change{}, Warnings: []string{}}, raw, nil
	} else if err != nil {
		return state, raw, err
	}
	status, statusErr := repository.Status(c.ctx)
	log, logErr := repository.Log(c.ctx)
	diff, diffErr := repository.Diff(c.ctx, nil)
	if err = cmp.Or(statusErr, logErr, diffErr); err != nil {
		return state, raw, err
	}
	summary := fmt.Sprintf("Branch: %s. Changed files: %d.\n", status.Branch, len(status.Changes)) +
		section("Recent commits", log) + section("Status", status.Short) + section("Unstaged", diff.Stat)
	raw, err = c.keep("log", "git summary", "git", summary+diff.Patch)
	return gitState{true, strings.TrimSpace(summary), raw.URI, status.Changes, []string{}}, raw, err
}

func section(heading, text string) string {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return ""
	}
	return heading + ":\n" + text + "\n"
}

// gitChange returns git's arguments for an action that changes the repository, and none for one that reads it.
func gitChange(folder *workspace.Workspace, args workflowArguments) ([]string, error) {
	switch args.Action {
	case "stage":
		return git.Stage(folder, args.Paths)
	case "commit":
		return git.Commit(args.Message)
	case "branch":
		if args.Branch != "" {
			return git.Branch(args.Branch)
		}
	case "status", "diff", "show":
	default:
		return nil, fmt.Errorf("git_action needs an action: status, diff, show, stage, commit or branch, not %q", args.Action)
	}
	return nil, nil
}

func (w *workflow) gitAction() error {
	folder, err := w.workspace()
	if err != nil {
		return err
	}
	change, err := gitChange(folder, w.workflowArguments)
	if err != nil {
		return err
	}
	var brief, detail string
	repository, err := git.Open(w.ctx, w.env.Launcher, folder, w.env.Forbidden)
	if err == nil {
		brief, detail, err = w.runGit(repository, change)
	}
	if failure, refused := errors.AsType[*git.Failure](err); refused {
		brief = fmt.Sprintf("git %s failed:\n%s", w.Action, failure.Output)
		w.Warnings = []string{fmt.Sprintf("git exited with code %d.", failure.Code)}
	} else if errors.Is(err, git.ErrNoRepository) {
		brief, w.Warnings = fmt.Sprintf("git %s failed: %v", w.Action, err), []string{"Not a git repository."}
	} else if err != nil {
		return err
	}
	brief = secret.Redact(strings.TrimRight(brief, "\n"))
	if _, long := reply.Cut(brief, w.envelope.Budget/2); long || detail != "" {
		link, err := w.keep("log", "git "+w.Action, "git", brief+"\n"+detail)
		if w.link(link); err != nil {
			return err
		}
	}
	w.fillSummary(func(room int) string { return results.Preview(brief, room) })
	return nil
}

func (w *workflow) runGit(repository *git.Repository, change []string) (brief, detail string, err error) {
	switch {
	case change != nil:
		output, err := repository.Change(w.ctx, change)
		done := map[string]string{"stage": "staged " + strings.Join(w.Paths, ", "), "commit": "committed", "branch": "created branch " + w.Branch}
		return done[w.Action] + "\n" + output, "", err
	case w.Action == "status":
		status, err := repository.Status(w.ctx)
		return "## " + status.Branch + "\n" + cmp.Or(status.Short, "The work tree is clean."), "", err
	case w.Action == "diff":
		diff, err := repository.Diff(w.ctx, w.Paths)
		return cmp.Or(diff.Stat, "No unstaged changes."), diff.Patch, err
	case w.Action == "show":
		commit, err := repository.Show(w.ctx, cmp.Or(w.Ref, "HEAD"), w.Paths)
		return cmp.Or(commit.Stat, "The commit changes nothing here."), commit.Patch, err
	}
	branch, err := repository.CurrentBranch(w.ctx)
	return cmp.Or(branch, "No branch is checked out."), "", err
}
