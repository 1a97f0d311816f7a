package toolbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"strings"

	"tokeny/internal/approval"
	"tokeny/internal/events"
)

// refusal is a call that the person or a rule did not allow.
type refusal struct{ message string }

func (r refusal) Error() string { return r.message }

// ApprovalCall describes a tool as the approval rules see it.
func (e *Entry) ApprovalCall() approval.Call {
	return approval.Call{Service: e.Service, Tool: e.Name, Origin: e.source.origin, Definition: e.trusted()}
}

// approve is the one place where a call is allowed or refused.
func (t *Toolbox) approve(ctx context.Context, scope *Scope, j *job) error {
	settings := t.Env.Config()
	if rule := j.entry.deniedBy(settings.Deny); rule != "" {
		return refusal{"A deny rule (" + rule + ") forbids this tool."}
	}
	call := approval.Call{Service: j.entry.Service, Tool: j.entry.Name, Effect: j.effect}
	policy := approval.Policy{Chat: scope.Chat, Deny: settings.Deny, KnownURL: scope.KnownURL, PowerShell: runtime.GOOS == "windows"}
	if scope.Mode != nil {
		policy.Mode = scope.Mode()
	}
	decision := approval.Decide(call, policy, nil)
	acts := j.effect.Kind == approval.Write || j.effect.Kind == approval.Command || j.effect.Kind == approval.Paid
	switch {
	case decision.Verdict == approval.Deny:
		return refusal{decision.Reason}
	case scope.Caller == Gateway && acts && !settings.Gateway.AllowActions:
		return refusal{`Actions that write, run or cost money are off in the gateway. To allow them, set "gateway": {"allowActions": true} in Tokeny's config.json.`}
	case decision.Verdict == approval.Allow, scope.Caller != Model, scope.AssumeYes:
		return nil
	}
	grants, err := t.Grants.List()
	if err != nil {
		return err
	}
	call = j.entry.ApprovalCall()
	call.Effect = j.effect
	if decision = approval.Decide(call, policy, grants); decision.Verdict == approval.Allow {
		return nil
	}
	request := j.request(approval.ToolRequest)
	request.Offers = approval.Offers(call, policy, decision, func() map[string]string {
		definitions := map[string]string{}
		for _, entry := range t.Catalogue().Of(call.Service) {
			definitions[entry.Name] = entry.trusted()
		}
		return definitions
	})
	if decision.Suspended != nil {
		if request.Change, err = t.Grants.Difference(*decision.Suspended, call); err != nil {
			return err
		}
	}
	offer, _, err := ask(ctx, scope, request)
	if err != nil || len(offer.Grants) == 0 {
		return err
	}
	defer scope.emit(events.Event{Type: events.GrantsChanged})
	return t.Grants.Save(offer.Grants)
}

// ask puts a request to the person. Anything but one of its offers is a refusal.
func ask(ctx context.Context, scope *Scope, request approval.Request) (approval.Offer, approval.Answer, error) {
	if scope.Ask == nil {
		return approval.Offer{}, approval.Answer{}, refusal{"There is nobody to ask."}
	}
	answer, err := scope.Ask(ctx, request)
	if err != nil {
		return approval.Offer{}, answer, errors.Join(err, ctx.Err())
	}
	offer, allowed := request.Offer(answer)
	if !allowed {
		return offer, answer, refusal{strings.TrimSpace("The user refused this call. " + answer.Reason)}
	}
	return offer, answer, nil
}

// request describes the job for a card, with nothing in it hidden from the eye.
func (j *job) request(kind approval.RequestKind) approval.Request {
	request := approval.Request{Kind: kind, CallID: j.id, Service: j.entry.Service, Tool: approval.Expose(j.entry.Name)}
	if kind != approval.ToolRequest {
		return request
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, j.args, "", "  ") // they have been validated
	effect := j.effect
	effect.Diff, effect.Command, effect.Note = approval.Expose(effect.Diff), approval.Expose(effect.Command), approval.Expose(effect.Note)
	effect.Paths, effect.URLs = exposeAll(effect.Paths), exposeAll(effect.URLs)
	request.Arguments, request.Effect, request.ReadOnlyHint = approval.Expose(indented.String()), effect, j.entry.ReadOnlyHint
	return request
}

func exposeAll(texts []string) []string {
	exposed := make([]string, len(texts))
	for i, text := range texts {
		exposed[i] = approval.Expose(text)
	}
	return exposed
}
