package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// SentryBase is the hosted service.
const SentryBase = "https://sentry.io"

// SentryIssue is an issue as Sentry sends it, whose count is a string.
type SentryIssue struct {
	Title, Culprit, Level, Status string
	Count, UserCount              json.Number
}

// SentryIssues reads an organization's issues, through a few pages. The warnings say if there are more.
func SentryIssues(ctx context.Context, api API, organization, project, search string) (issues []SentryIssue, warnings []string, err error) {
	const mostPages = 5
	if err := checkName("organization", organization); err != nil {
		return nil, nil, err
	}
	s := service{api, "Sentry", "SENTRY_AUTH_TOKEN", "application/json"}
	s.Base = strings.TrimSuffix(strings.TrimRight(s.Base, "/"), "/api/0")
	query := url.Values{"query": {cmp.Or(search, "is:unresolved")}, "sort": {"freq"}}
	if project != "" {
		query.Set("project", project)
	}
	for page := range mostPages {
		var reply []SentryIssue
		next, err := s.get(ctx, "/api/0/organizations/"+organization+"/issues/", query, &reply)
		if err == nil && slices.ContainsFunc(reply, func(issue SentryIssue) bool { return issue.Title == "" && issue.Count == "" }) {
			err = s.malformed()
		}
		if err != nil && page == 0 {
			return nil, nil, err
		} else if err != nil {
			return issues, []string{fmt.Sprintf("Only the first %d issues are counted: %v.", len(issues), err)}, nil
		}
		if issues = append(issues, reply...); next.Get("cursor") == "" {
			return issues, nil, nil
		}
		query.Set("cursor", next.Get("cursor"))
	}
	return issues, []string{fmt.Sprintf("Only the %d most frequent issues are counted; narrow the query for others.", len(issues))}, nil
}

// SentryState is issues grouped by their culprit.
type SentryState struct {
	Summary      string        `json:"summary"`
	Clusters     []Cluster     `json:"clusters"`
	IssueDetails []issueDetail `json:"issueDetails"`
	Warnings     []string      `json:"warnings"`
}

// Cluster is the issues of one culprit.
type Cluster struct {
	Culprit string `json:"culprit"`
	Issues  int    `json:"issues"`
	Events  int64  `json:"events"`
	Users   int64  `json:"users"`
}

type issueDetail struct {
	Title   string `json:"title"`
	Culprit string `json:"culprit"`
	Events  int64  `json:"events"`
	Users   int64  `json:"users"`
	Level   string `json:"level,omitempty"`
	Status  string `json:"status,omitempty"`
}

// Clusters groups issues, those with the most events first, and details the first of them.
func Clusters(issues []SentryIssue, detailed int) *SentryState {
	state := &SentryState{Summary: "No issues match.", Clusters: []Cluster{}, IssueDetails: []issueDetail{}, Warnings: []string{}}
	places, total := map[string]int{}, int64(0)
	for i, issue := range issues {
		events, _ := issue.Count.Float64() // one that is left out is none
		users, _ := issue.UserCount.Float64()
		detail := issueDetail{issue.Title, cmp.Or(issue.Culprit, "unknown"), int64(events), int64(users), issue.Level, issue.Status}
		if i < detailed {
			state.IssueDetails = append(state.IssueDetails, detail)
		}
		if _, known := places[detail.Culprit]; !known {
			places[detail.Culprit] = len(state.Clusters)
			state.Clusters = append(state.Clusters, Cluster{Culprit: detail.Culprit})
		}
		cluster := &state.Clusters[places[detail.Culprit]]
		cluster.Issues++
		cluster.Events += detail.Events
		cluster.Users += detail.Users
		total += detail.Events
	}
	slices.SortStableFunc(state.Clusters, func(a, b Cluster) int { return cmp.Compare(b.Events, a.Events) })
	if len(issues) > 0 {
		state.Summary = fmt.Sprintf("Issues: %d. Clusters: %d. Events: %d, most in %s (%d).", len(issues), len(state.Clusters), total, state.Clusters[0].Culprit, state.Clusters[0].Events)
	}
	return state
}
