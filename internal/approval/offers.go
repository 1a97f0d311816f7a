package approval

import (
	"fmt"
	"slices"
	"strings"
)

// Choices that an answer can name.
const (
	Once          = "once"
	ThisChat      = "chat"
	Always        = "always"
	AlwaysService = "service"
	Refuse        = "refuse"
)

// Offer is a way to allow a call.
type Offer struct {
	Choice string  `json:"choice"`
	Label  string  `json:"label"`
	Grants []Grant `json:"-"` // what choosing it saves
}

// Offers lists the ways in which a call that must be asked about can be allowed, narrowest first.
// definitions gives every tool of the call's service, for a grant that covers them all.
func Offers(call Call, policy Policy, decision Decision, definitions func() map[string]string) []Offer {
	once := Offer{Choice: Once, Label: "Allow once"}
	if decision.Final {
		return []Offer{once}
	}
	inChat := func(label string, grants []Grant) Offer {
		grants = slices.Clone(grants)
		for i := range grants {
			grants[i].Chat = policy.Chat
		}
		return Offer{Choice: ThisChat, Label: label, Grants: grants}
	}
	both := func(what string, grants []Grant) []Offer {
		return []Offer{inChat("Allow "+what+" in this chat", grants), {Choice: Always, Label: "Always allow " + what, Grants: grants}}
	}
	switch effect := call.Effect; effect.Kind {
	case Command:
		prefixes := parseScript(effect.Command, policy.PowerShell).prefixes(effect)
		if len(prefixes) == 0 {
			return []Offer{once, inChat("Allow this exact command in this chat", grantsOf(ExactCommand, []string{effect.Command}))}
		}
		return append([]Offer{once}, both(Expose(strings.Join(prefixes, ", ")), grantsOf(CommandPrefix, prefixes))...)
	case Fetch:
		hosts := unknownHosts(effect.URLs, policy, nil)
		if len(hosts) == 0 {
			return []Offer{once}
		}
		return both(Expose(strings.Join(hosts, ", ")), grantsOf(Host, hosts))
	}
	what := Expose(call.Tool)
	if call.Effect.Action != "" {
		what += fmt.Sprintf(" (%s)", Expose(call.Effect.Action))
	}
	tool := Grant{Scope: OneTool, Service: call.Service, Tool: call.Tool, Value: call.Effect.Action}
	offers := append([]Offer{once}, both(what, []Grant{tool.tiedTo(call.Origin, map[string]string{call.Tool: call.Definition})})...)
	if call.Origin != "" {
		service := Grant{Scope: WholeService, Service: call.Service}.tiedTo(call.Origin, definitions())
		offers = append(offers, Offer{Choice: AlwaysService, Label: "Always allow every tool of " + call.Service, Grants: []Grant{service}})
	}
	return offers
}

func grantsOf(scope Scope, values []string) []Grant {
	grants := make([]Grant, len(values))
	for i, value := range values {
		grants[i] = Grant{Scope: scope, Value: value}
	}
	return grants
}
