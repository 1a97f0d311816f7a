// Package toolbox is the one catalogue of tools and the one way to call them.
//
// A name belongs to a built-in tool first, then to the embedded services, then to the person's services in the
// order of registration. Which service is up, or connected first, never matters. Every call, from any front
// end and by any name, is looked up, validated, approved, run and bounded here.
package toolbox

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/builtin"
	"tokeny/internal/config"
	"tokeny/internal/embedded"
	"tokeny/internal/events"
	"tokeny/internal/service"
	"tokeny/internal/skills"
	"tokeny/internal/workspace"
)

const workspaceKey = "tokeny/workspace"

// Options are the parts that a toolbox calls.
type Options struct {
	Services *service.Manager
	Builtin  *builtin.Tools
	Embedded []embedded.Service
	Env      embedded.Env
	Grants   approval.Grants
	Journal  *workspace.Journal
	Skills   skills.Library
	// ChildEnv is added to the environment of every stdio service.
	ChildEnv map[string]string
	// Patience is how long, in all, a service that has never listed its tools is waited for.
	Patience time.Duration
}

// Toolbox is safe for concurrent use.
type Toolbox struct {
	Options
	builtins *Catalogue

	mu        sync.Mutex
	config    *config.Config // as last applied to the manager
	specs     []service.Spec
	revision  uint64
	catalogue *Catalogue
	deadlines map[string]time.Time
}

// New returns a toolbox. It starts no service.
func New(options Options) *Toolbox {
	own := &source{name: Builtin, builtin: true}
	for _, tool := range builtin.Definitions() {
		own.tools = append(own.tools, service.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema})
	}
	own.tools = append(own.tools, ownTools()...)
	// Only the host can reach an in-memory server, so the folder that comes with a call can be believed.
	options.Env.Workspace = func(request *mcp.CallToolRequest) string {
		dir, _ := request.Params.Meta[workspaceKey].(string)
		return dir
	}
	return &Toolbox{Options: options, builtins: newCatalogue([]*source{own}), deadlines: map[string]time.Time{}}
}

// Sync brings the services in line with config.json, and returns them in order of priority.
func (t *Toolbox) Sync() []service.Spec {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	return t.specs
}

func (t *Toolbox) sync() {
	current, previous := t.Env.Config(), t.config
	if current == previous {
		return
	}
	t.config, t.catalogue, t.specs = current, nil, nil
	clear(t.deadlines) // a service that was edited deserves a new wait
	for _, each := range t.Embedded {
		entry := current.Embedded[each.Name]
		spec := service.Spec{
			Server:   config.Server{Name: each.Name, Disabled: entry.Disabled(), DisabledTools: entry.DisabledTools()},
			Embedded: func() (*mcp.Server, error) { return each.New(t.Env) },
		}
		if replacement, ok := current.Server(each.Name); ok {
			spec = service.Spec{Server: replacement}
		}
		t.specs = append(t.specs, spec)
	}
	for _, server := range current.Servers {
		if _, replaces := t.EmbeddedService(server.Name); !replaces {
			t.specs = append(t.specs, service.Spec{Server: server})
		}
	}
	launched := slices.Clone(t.specs)
	for i, spec := range launched {
		if spec.Name == Builtin {
			launched[i].Problem = `The name "builtin" belongs to Tokeny's own tools. Rename this service.`
		}
		if spec.Command != "" {
			launched[i].Env = map[string]string{}
			maps.Copy(launched[i].Env, spec.Env)
			maps.Copy(launched[i].Env, t.ChildEnv)
		}
	}
	t.Services.Apply(launched)
	for _, spec := range t.specs {
		// A service that needs setting up decides so when it is built.
		if each, _ := t.EmbeddedService(spec.Name); spec.Embedded != nil && len(each.Reserved) > 0 && previous != nil &&
			!reflect.DeepEqual(previous.Embedded[spec.Name], current.Embedded[spec.Name]) {
			t.Services.Restart(spec.Name)
		}
	}
}

// EmbeddedService returns the embedded service with a name, whether or not an entry has taken its place.
func (t *Toolbox) EmbeddedService(name string) (embedded.Service, bool) {
	at := slices.IndexFunc(t.Embedded, func(each embedded.Service) bool { return each.Name == name })
	if at < 0 {
		return embedded.Service{}, false
	}
	return t.Embedded[at], true
}

// Catalogue returns the tools as last known, at once. The pointer changes only when they may have.
func (t *Toolbox) Catalogue() *Catalogue {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sync()
	revision := t.Services.Revision()
	if t.catalogue != nil && revision == t.revision {
		return t.catalogue
	}
	statuses := map[string]service.Status{}
	for _, status := range t.Services.Statuses() {
		statuses[status.Name] = status
	}
	sources := slices.Clone(t.builtins.sources)
	for _, spec := range t.specs {
		if spec.Disabled || spec.Name == Builtin {
			continue
		}
		from := &source{name: spec.Name, tools: t.Services.Tools(spec.Name), off: spec.DisabledTools, instructions: statuses[spec.Name].Instructions}
		if each, _ := t.EmbeddedService(spec.Name); spec.Embedded != nil {
			from.description, from.reserved = each.Description, each.Reserved
		} else {
			from.origin = Origin(spec.Server)
		}
		sources = append(sources, from)
	}
	t.catalogue, t.revision = newCatalogue(sources), revision
	return t.catalogue
}

// Origin is what a service's grants are tied to: its command and folder, or its URL.
func Origin(server config.Server) string {
	return strings.TrimSpace(strings.Join(slices.Concat([]string{"service:", server.URL + server.Command}, server.Args, []string{server.Cwd}), "\n"))
}

// Ready returns the catalogue once the services in scope that have never listed their tools have had their chance to.
func (t *Toolbox) Ready(ctx context.Context, scope *Scope) *Catalogue {
	var unknown []string
	for _, spec := range t.Sync() {
		// An embedded service starts at once, and its saved list may be an older Tokeny's.
		if !spec.Disabled && !slices.Contains(scope.Without, spec.Name) && (spec.Embedded != nil || len(t.Services.Tools(spec.Name)) == 0) {
			unknown = append(unknown, spec.Name)
		}
	}
	defer time.AfterFunc(time.Second, func() { t.sayWhatIsStarting(scope, unknown) }).Stop()
	return t.Settle(ctx, unknown...)
}

func (t *Toolbox) sayWhatIsStarting(scope *Scope, names []string) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		status, _ := t.Services.Status(name)
		return status.State != service.Connecting
	})
	if len(names) > 0 {
		scope.emit(events.Event{Type: events.Status, Text: "Waiting a little for " + strings.Join(names, ", ") + " to start."})
	}
}

// Connect starts every service and returns the catalogue once they have connected or failed.
func (t *Toolbox) Connect(ctx context.Context) *Catalogue {
	var names []string
	for _, spec := range t.Sync() {
		names = append(names, spec.Name)
	}
	return t.Settle(ctx, names...)
}

// Settle starts services and waits for their first connection. One that hangs costs Patience once, not on every call.
func (t *Toolbox) Settle(ctx context.Context, names ...string) *Catalogue {
	if len(names) == 0 {
		return t.Catalogue()
	}
	t.Services.Start(names...)
	var latest time.Time
	t.mu.Lock()
	for _, name := range names {
		if t.deadlines[name].IsZero() {
			t.deadlines[name] = time.Now().Add(t.Patience)
		}
		if t.deadlines[name].After(latest) {
			latest = t.deadlines[name]
		}
	}
	t.mu.Unlock()
	ctx, cancel := context.WithDeadline(ctx, latest)
	defer cancel()
	t.Services.Wait(ctx, names...)
	return t.Catalogue()
}
