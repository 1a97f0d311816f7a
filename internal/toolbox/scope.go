package toolbox

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/events"
)

// DefaultBudget is the most tokens of one result that a model is sent.
const DefaultBudget = 6000

// Caller says whose job approval is.
type Caller int

// The callers. Deny rules hold for all of them.
const (
	Model   Caller = iota // a model in a chat: the rules decide
	Person                // typing the call was the approval
	Gateway               // another host, which approves for itself
)

// Scope is the setting in which calls are made.
type Scope struct {
	Caller    Caller
	Chat      string
	Turn      string // the key under which file changes can be undone; empty for none
	Workspace string
	Without   []string // services that are left out
	Budget    int
	// Bound holds the names that this chat's model was given, which keep their meaning through the chat.
	Bound map[string]Owner
	// AssumeYes answers every approval with "once".
	AssumeYes bool

	// The rest may be nil.
	Mode     func() chat.Mode // read for each call, as the person may change it during a turn
	KnownURL func(url string) bool
	Ask      func(context.Context, approval.Request) (approval.Answer, error)
	Sample   func(context.Context, *mcp.CreateMessageParams) (*mcp.CreateMessageResult, error)
	Emit     func(events.Event)
}

func (s *Scope) lookup(catalogue *Catalogue, name string) *Entry {
	if owner, bound := s.Bound[name]; bound {
		return catalogue.byOwner[owner]
	}
	return catalogue.byName[name]
}

// nameOf is the name to give a model for a tool. Its usual one is taken if this chat knew another tool by it.
func (s *Scope) nameOf(entry *Entry) string {
	if owner, bound := s.Bound[entry.CallAs]; bound && owner != (Owner{entry.Service, entry.Name}) {
		return entry.qualifiedAlias
	}
	return entry.CallAs
}

// excludes says why a tool cannot be called in this scope, or "" if it can.
func (s *Scope) excludes(entry *Entry) string {
	switch {
	case entry.Off:
		return "it is switched off in Settings > MCP Services"
	case entry.SetAside != "" && s.Caller != Person:
		return "it was set aside. " + entry.SetAside
	case slices.Contains(s.Without, entry.Service):
		return "its service, " + entry.Service + ", is left out of this chat"
	case s.Caller == Gateway && entry.source.builtin && !isOwn(entry):
		return "the gateway does not offer Tokeny's file and shell tools"
	}
	return ""
}

func (s *Scope) emit(event events.Event) {
	if s.Emit != nil {
		s.Emit(event)
	}
}

func (s *Scope) budget() int {
	if s.Budget == 0 {
		return DefaultBudget
	}
	return s.Budget
}
