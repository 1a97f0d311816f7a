package approval

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"tokeny/internal/chat"
	"tokeny/internal/config"
)

// Call is a tool call as the rules see it.
type Call struct {
	Service string
	Tool    string
	Effect  Effect
	// Origin is a third-party service's command or URL, and Definition is its tool's definition. Both are
	// empty for Tokeny's own tools.
	Origin     string
	Definition string
}

// Policy is what the person has decided so far.
type Policy struct {
	Chat       string
	Mode       chat.Mode
	Deny       []config.DenyRule
	KnownURL   func(url string) bool // the person typed it, or a search result or a fetched page gave it
	PowerShell bool
}

// Verdict is the outcome of the rules.
type Verdict int

// The verdicts.
const (
	Ask Verdict = iota
	Allow
	Deny
)

// Decision is a verdict with what explains it.
type Decision struct {
	Verdict   Verdict
	Reason    string // for Deny
	Suspended *Grant // for Ask: a grant that would cover the call had nothing changed
	Final     bool   // for Ask: no grant can change this
}

// Decide applies the rules. With no grants it gives the answer that holds before any are read.
func Decide(call Call, policy Policy, grants []Grant) Decision {
	effect := call.Effect
	var parsed script
	if effect.Kind == Command {
		parsed = parseScript(effect.Command, policy.PowerShell)
	}
	guarded := false
	for _, rule := range policy.Deny {
		if rule.Tool != "" && DeniesTool(rule, call.Service, call.Tool) {
			return Decision{Verdict: Deny, Reason: fmt.Sprintf("A deny rule (%s) forbids this tool.", rule.Tool)}
		}
		if effect.Command != "" && denies(rule.Command, effect.Command, parsed) {
			return Decision{Verdict: Deny, Reason: fmt.Sprintf("A deny rule (%s) forbids this command.", rule.Command)}
		}
		guarded = guarded || rule.Command != ""
	}
	switch {
	case effect.Sensitive, guarded && parsed.hidesProgram():
		return Decision{Final: true}
	case effect.Kind == Free, policy.Mode == chat.ModeFull, policy.Mode == chat.ModeEdits && effect.Kind == Write:
		return Decision{Verdict: Allow}
	}
	grants = slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return g.Chat != "" && g.Chat != policy.Chat })
	switch effect.Kind {
	case Command:
		return allowIf(len(grants) > 0 && coversCommand(grants, effect, parsed))
	case Fetch:
		return allowIf(len(effect.URLs) > 0 && len(unknownHosts(effect.URLs, policy, grants)) == 0)
	}
	return decideTool(call, grants)
}

// DeniesTool reports whether a rule's pattern matches a tool's name or its service__tool.
func DeniesTool(rule config.DenyRule, service, tool string) bool {
	// Only * is special, and it matches slashes too, which tool names may hold.
	plain := strings.NewReplacer("/", "\x00", "[", "\x01", `\`, "\x02", "?", "\x03")
	return slices.ContainsFunc([]string{tool, service + "__" + tool}, func(name string) bool {
		matched, _ := path.Match(plain.Replace(strings.TrimSpace(rule.Tool)), plain.Replace(name))
		return matched
	})
}

func allowIf(covered bool) Decision {
	if covered {
		return Decision{Verdict: Allow}
	}
	return Decision{}
}

func coversCommand(grants []Grant, effect Effect, parsed script) bool {
	has := func(scope Scope, value string) bool {
		return slices.ContainsFunc(grants, func(g Grant) bool { return g.Scope == scope && g.Value == value })
	}
	prefixes := parsed.prefixes(effect)
	return has(ExactCommand, effect.Command) ||
		len(prefixes) > 0 && !slices.ContainsFunc(prefixes, func(prefix string) bool { return !has(CommandPrefix, prefix) })
}

func unknownHosts(urls []string, policy Policy, grants []Grant) []string {
	var hosts []string
	for _, address := range urls {
		host := address
		if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
			host = strings.ToLower(parsed.Host)
		}
		granted := slices.ContainsFunc(grants, func(g Grant) bool { return g.Scope == Host && g.Value == host })
		if !granted && (policy.KnownURL == nil || !policy.KnownURL(address)) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func decideTool(call Call, grants []Grant) Decision {
	var decision Decision
	for _, grant := range grants {
		sameTool := grant.Scope == OneTool && grant.Tool == call.Tool && grant.Value == call.Effect.Action
		if grant.Service != call.Service || !sameTool && grant.Scope != WholeService {
			continue
		}
		if grant.Origin == Fingerprint(call.Origin) && grant.Definitions[call.Tool] == Fingerprint(call.Definition) {
			return Decision{Verdict: Allow}
		}
		decision.Suspended = &grant
	}
	return decision
}
