package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"
)

// GitHubBase is the public API.
const GitHubBase = "https://api.github.com"

// GitHubState is a repository with its open issues and pull requests and its latest runs.
type GitHubState struct {
	Summary      string        `json:"summary"`
	Repo         repository    `json:"repo"`
	Issues       []githubIssue `json:"issues"`
	PullRequests []githubIssue `json:"pullRequests"`
	WorkflowRuns []workflowRun `json:"workflowRuns"`
	Warnings     []string      `json:"warnings"`
}

type repository struct {
	FullName      string `json:"fullName"`
	Description   string `json:"description"`
	Stars         int    `json:"stars"`
	OpenIssues    int    `json:"openIssues"`
	DefaultBranch string `json:"defaultBranch"`
}

type githubIssue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	State  string `json:"state"`
	Author string `json:"author,omitempty"`
}

type workflowRun struct {
	Name       string  `json:"name"`
	Status     string  `json:"status"`
	Conclusion *string `json:"conclusion"`
	Branch     string  `json:"branch"`
}

// GitHub reads a repository. Only a failure to read the repository itself is an error; that of a list is a warning.
func GitHub(ctx context.Context, api API, owner, name string, limit int) (*GitHubState, error) {
	if err := errors.Join(checkName("owner", owner), checkName("repo", name)); err != nil {
		return nil, err
	}
	s, path := service{api, "GitHub", "GITHUB_TOKEN", "application/vnd.github+json"}, "/repos/"+owner+"/"+name
	state := &GitHubState{Warnings: []string{}}
	var failure error
	var problems [3]error
	var more [2]bool
	var group sync.WaitGroup
	group.Go(func() { state.Repo, failure = s.repository(ctx, path) })
	group.Go(func() { state.Issues, more[0], problems[0] = s.openItems(ctx, path+"/issues", limit, false) })
	group.Go(func() { state.PullRequests, more[1], problems[1] = s.openItems(ctx, path+"/pulls", limit, true) })
	group.Go(func() { state.WorkflowRuns, problems[2] = s.runs(ctx, path, limit) })
	if group.Wait(); failure != nil {
		return nil, failure
	}
	repo := state.Repo
	state.Summary = fmt.Sprintf("%s: %d stars, %d open issues and pull requests, default branch %s.", repo.FullName, repo.Stars, repo.OpenIssues, repo.DefaultBranch)
	for i, list := range []string{"issues", "pull requests", "workflow runs"} {
		if problems[i] != nil {
			state.Warnings = append(state.Warnings, fmt.Sprintf("The %s are missing or incomplete: %v.", list, problems[i]))
		} else if i < len(more) && more[i] {
			state.Summary += fmt.Sprintf(" Only the newest %s are listed.", list)
		}
	}
	return state, nil
}

func (s service) repository(ctx context.Context, path string) (repository, error) {
	var reply struct {
		FullName      string `json:"full_name"`
		Description   string `json:"description"`
		Stars         int    `json:"stargazers_count"`
		OpenIssues    int    `json:"open_issues_count"`
		DefaultBranch string `json:"default_branch"`
	}
	_, err := s.get(ctx, path, nil, &reply)
	if err == nil && reply.FullName == "" {
		err = s.malformed()
	}
	return repository(reply), err
}

// openItems reads on through the pages, since the list of issues holds pull requests too.
func (s service) openItems(ctx context.Context, path string, limit int, pulls bool) (items []githubIssue, more bool, err error) {
	const mostPages, issuesOnPage = 5, 50
	items, size := []githubIssue{}, limit
	if !pulls {
		size = issuesOnPage
	}
	query := url.Values{"state": {"open"}, "per_page": {strconv.Itoa(size)}}
	for page := 0; query != nil && page < mostPages && len(items) < limit; page++ {
		var reply []struct {
			githubIssue
			User        struct{ Login string }
			PullRequest *struct{} `json:"pull_request"`
		}
		if query, err = s.get(ctx, path, query, &reply); err != nil {
			return items, false, err
		}
		for _, item := range reply {
			if item.Number == 0 {
				return items, false, s.malformed()
			} else if pulls {
				item.Author = cmp.Or(item.User.Login, "ghost") // GitHub's name for a deleted account
			} else if item.PullRequest != nil {
				continue
			}
			items = append(items, item.githubIssue)
		}
	}
	return items[:min(limit, len(items))], query != nil || len(items) > limit, nil
}

func (s service) runs(ctx context.Context, path string, limit int) ([]workflowRun, error) {
	var reply struct {
		Runs []struct {
			workflowRun
			HeadBranch string `json:"head_branch"`
		} `json:"workflow_runs"`
	}
	runs := []workflowRun{}
	_, err := s.get(ctx, path+"/actions/runs", url.Values{"per_page": {strconv.Itoa(limit)}}, &reply)
	if err != nil || reply.Runs == nil {
		return runs, cmp.Or(err, s.malformed())
	}
	for _, run := range reply.Runs[:min(limit, len(reply.Runs))] {
		run.Branch = run.HeadBranch
		runs = append(runs, run.workflowRun)
	}
	return runs, nil
}
