package toolbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tokeny/internal/service"
)

// ownerPatience is how long a call waits for its own service, which may be downloading itself.
const ownerPatience = 2 * time.Minute

// resolve finds the tool that a name means, waiting only for the services whose tools could change the answer.
// The entry is from the live list, so that what is approved is what runs.
func (t *Toolbox) resolve(ctx context.Context, scope *Scope, name string) (*Entry, error) {
	entry := t.builtins.byName[name]
	if entry == nil {
		if entry = t.resolveInServices(ctx, scope, name); entry == nil {
			return nil, t.unknown(ctx, scope, name)
		}
	}
	if why := scope.excludes(entry); why != "" {
		return nil, fmt.Errorf("%s cannot be called: %s", name, why)
	}
	return entry, nil
}

func (t *Toolbox) resolveInServices(ctx context.Context, scope *Scope, name string) *Entry {
	catalogue := t.Catalogue()
	entry := scope.lookup(catalogue, name)
	_, bound := scope.Bound[name]
	if !bound && (entry == nil || entry.Qualified() != name) {
		var unlisted []string
		for _, from := range catalogue.sources[1:] {
			if entry != nil && from == entry.source {
				break
			}
			if len(from.tools) == 0 && !slices.Contains(scope.Without, from.name) {
				unlisted = append(unlisted, from.name)
			}
		}
		// They start together, but a later one is not waited for once an earlier one has the name.
		for _, group := range splitEmbedded(catalogue, unlisted) {
			t.Services.Start(group...)
			for _, each := range group {
				if entry = scope.lookup(t.Settle(ctx, each), name); entry != nil && t.outranks(entry.Service, each) {
					return t.live(ctx, scope, name, entry)
				}
			}
		}
	}
	if entry == nil && scope.Caller == Person { // the saved lists may be out of date
		entry = scope.lookup(t.Connect(ctx), name)
	}
	return t.live(ctx, scope, name, entry)
}

// splitEmbedded puts the embedded services, which cost nothing to start, in a group before the others.
func splitEmbedded(catalogue *Catalogue, names []string) [][]string {
	var own, others []string
	for _, from := range catalogue.sources {
		if slices.Contains(names, from.name) && from.origin == "" {
			own = append(own, from.name)
		} else if slices.Contains(names, from.name) {
			others = append(others, from.name)
		}
	}
	return slices.DeleteFunc([][]string{own, others}, func(group []string) bool { return len(group) == 0 })
}

// outranks reports whether one service is another or comes before it.
func (t *Toolbox) outranks(one, another string) bool {
	specs := t.Sync()
	first := slices.IndexFunc(specs, func(spec service.Spec) bool { return spec.Name == one || spec.Name == another })
	return first >= 0 && specs[first].Name == one
}

// live looks a name up again once its service has connected.
func (t *Toolbox) live(ctx context.Context, scope *Scope, name string, entry *Entry) *Entry {
	if entry == nil || scope.excludes(entry) != "" {
		return entry
	}
	ctx, cancel := context.WithTimeout(ctx, ownerPatience)
	defer cancel()
	t.Services.Start(entry.Service)
	t.Services.Wait(ctx, entry.Service)
	return scope.lookup(t.Catalogue(), name)
}

// unknown words why a name means nothing, with the nearest tools and the services that are down.
func (t *Toolbox) unknown(ctx context.Context, scope *Scope, name string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	message := fmt.Sprintf("There is no tool named %q.", name)
	var nearest []string
	for _, entry := range t.Catalogue().search().find(name, 3, t.usable(scope)) {
		nearest = append(nearest, entry.CallAs)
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
	return fmt.Errorf("%s", message)
}
