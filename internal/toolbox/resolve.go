package toolbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tokeny/internal/service"
)

// ownerPatience is how long a call waits for its own service, which may be downloading itself.
const ownerPatience = 2 * time.Minute

// resolve finds the tool that a name means. The entry is from its service's live list, not the remembered one.
func (t *Toolbox) resolve(ctx context.Context, scope *Scope, name string) (*Entry, error) {
	entry := t.builtins.byName[name]
	if entry == nil {
		entry = t.lookUp(ctx, scope, name)
	}
	if entry != nil && !entry.source.builtin && scope.excludes(entry) == "" {
		if err := t.awaitConnection(ctx, entry.Service); err != nil {
			return nil, err
		}
		entry = scope.lookup(t.Catalogue(), name)
	}
	if entry == nil {
		return nil, t.unknown(ctx, scope, name)
	}
	if why := scope.excludes(entry); why != "" {
		return nil, fmt.Errorf("%s cannot be called: %s", name, why)
	}
	return entry, nil
}

// lookUp waits only for the services that have never listed their tools and could change the answer.
func (t *Toolbox) lookUp(ctx context.Context, scope *Scope, name string) *Entry {
	catalogue := t.Catalogue()
	entry := scope.lookup(catalogue, name)
	candidates := scope.candidates(catalogue, name)
	for i, from := range candidates {
		owner := slices.IndexFunc(candidates, func(each *source) bool { return entry != nil && each.name == entry.Service })
		if owner < 0 {
			owner = len(candidates)
		}
		if owner <= i {
			break
		}
		if len(from.tools) > 0 {
			continue
		}
		// The person's services start together, but only once the embedded ones, which are free, lack the name.
		for _, later := range candidates[i:owner] {
			if from.origin != "" && len(later.tools) == 0 {
				t.Services.Start(later.name)
			}
		}
		entry = scope.lookup(t.Settle(ctx, from.name), name)
	}
	if entry == nil && scope.Caller == Person { // the remembered lists may be out of date
		entry = scope.lookup(t.Connect(ctx), name)
	}
	return entry
}

// candidates are the services that may own a name, in order: only one, if the name or the chat says which.
func (s *Scope) candidates(catalogue *Catalogue, name string) []*source {
	var all []*source
	for _, from := range catalogue.sources[1:] {
		switch bound := s.Bound[name].Service; {
		case slices.Contains(s.Without, from.name):
		case bound == from.name, bound == "" && strings.HasPrefix(name, from.name+separator):
			return []*source{from}
		case bound == "":
			all = append(all, from)
		}
	}
	return all
}

// awaitConnection returns once a service's tools are those of a live connection, or says why there is none.
func (t *Toolbox) awaitConnection(ctx context.Context, name string) error {
	connected := func() bool {
		status, _ := t.Services.Status(name)
		return status.State == service.Connected
	}
	if connected() {
		return nil
	}
	t.Services.Start(name)
	if status, _ := t.Services.Status(name); status.State == service.Connecting {
		ctx, cancel := context.WithTimeout(ctx, ownerPatience)
		defer cancel()
		if t.Services.Wait(ctx, name); connected() {
			return nil
		}
	}
	// A request that changes nothing wakes a failed service and waits for it, just as the call would.
	if _, err := t.Services.Prompts(ctx, name); !connected() {
		return errors.Join(err, ctx.Err())
	}
	return nil
}

// unchanged fails if a tool is no longer the one that was approved: the person may have taken minutes to answer.
func (t *Toolbox) unchanged(ctx context.Context, approved *Entry) error {
	if err := t.awaitConnection(ctx, approved.Service); err != nil {
		return err
	}
	now := t.Catalogue().byOwner[Owner{approved.Service, approved.Name}]
	if now == approved || now != nil && !now.Off && now.source.origin == approved.source.origin && now.trusted() == approved.trusted() {
		return nil
	}
	return fmt.Errorf("%s was not run: it changed or went away after it was approved. Call it again.", approved.Name)
}

// unknown words why a name means nothing, with the nearest tools and the services that are down.
func (t *Toolbox) unknown(ctx context.Context, scope *Scope, name string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	message := fmt.Sprintf("There is no tool named %q.", name)
	var nearest []string
	for _, entry := range t.Catalogue().search().find(name, 3, t.usable(scope)) {
		nearest = append(nearest, scope.nameOf(entry))
	}
	if len(nearest) > 0 {
		message += " Nearest: " + strings.Join(nearest, ", ") + "."
	}
	for _, status := range t.Services.Statuses() {
		own, _ := t.EmbeddedService(status.Name)
		concerned := slices.Contains(own.Reserved, name) || strings.HasPrefix(name, status.Name+separator)
		switch {
		case status.State == service.Disabled && concerned:
			message += fmt.Sprintf(" The service %s is disabled.", status.Name)
		case status.Error != "" && (concerned || !status.Embedded):
			message += fmt.Sprintf(" The service %s is not connected: %s", status.Name, status.Error)
		}
	}
	return errors.New(message)
}
