package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/builtin"
	"tokeny/internal/chat"
	"tokeny/internal/embedded"
	"tokeny/internal/events"
	"tokeny/internal/workspace"
)

// job is a call on its way along the one path.
type job struct {
	id     string
	entry  *Entry
	args   json.RawMessage
	effect approval.Effect
	err    error // why it will not run
}

// Call runs one tool and returns its whole result. A failure of any kind is a result with IsError.
func (t *Toolbox) Call(ctx context.Context, scope *Scope, name string, args []byte) *mcp.CallToolResult {
	_, result := t.callOne(ctx, scope, name, args)
	return result
}

func (t *Toolbox) callOne(ctx context.Context, scope *Scope, name string, args []byte) (*job, *mcp.CallToolResult) {
	j := t.prepare(ctx, scope, &chat.Call{Name: name, Arguments: string(args)})
	t.vet(ctx, scope, j)
	return j, t.run(ctx, scope, j)
}

// Runner makes a model's calls in one scope.
type Runner struct {
	*Toolbox
	Scope *Scope
}

// Identify fills in the real tool behind a call, as far as it is known without waiting.
func (r Runner) Identify(call *chat.Call) {
	name, args, err := unwrap(call.Name, []byte(call.Arguments))
	if err != nil {
		return
	}
	if call.Tool = name; name != call.Name {
		call.Input = string(args)
	}
	if entry := r.Scope.lookup(r.Catalogue(), name); entry != nil {
		call.Service, call.Tool = entry.Service, entry.Name
	}
}

// RunAll vets calls one by one and runs the approved ones together. Only a call that changes the workspace
// waits for the file and shell calls before it, and holds up those after it, since models rely on their order.
func (r Runner) RunAll(ctx context.Context, calls []*chat.Call, done func(*chat.Result) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var all, local sync.WaitGroup
	var mu sync.Mutex
	var failure error
	changing := false
	for i, call := range calls {
		j := r.prepare(ctx, r.Scope, call)
		isLocal := j.entry != nil && j.entry.source.builtin && !isOwn(j.entry)
		if isLocal && changing {
			local.Wait()
		}
		r.vet(ctx, r.Scope, j)
		if isLocal {
			if changing = j.effect.Kind != approval.Free; changing {
				local.Wait()
			}
			local.Add(1)
		}
		work := func() {
			start := time.Now()
			raw := r.run(ctx, r.Scope, j)
			took := time.Since(start)
			if isLocal {
				local.Done()
			}
			result := r.bound(r.Scope, j, raw)
			result.CallID, result.Name, result.Millis = call.ID, call.Name, took.Milliseconds()
			mu.Lock()
			defer mu.Unlock()
			if failure == nil {
				if failure = done(result); failure != nil {
					cancel()
				}
			}
		}
		if i == len(calls)-1 {
			work()
		} else {
			all.Go(work)
		}
	}
	all.Wait()
	return failure
}

// prepare looks a call up and validates it.
func (t *Toolbox) prepare(ctx context.Context, scope *Scope, call *chat.Call) *job {
	j := &job{id: call.ID}
	name, args, err := unwrap(call.Name, []byte(call.Arguments))
	if err == nil {
		j.entry, err = t.resolve(ctx, scope, name)
	}
	if j.err = err; err != nil {
		return j
	}
	if j.args, err = j.entry.checker.Check(args); err != nil {
		j.err = fmt.Errorf("%s was not run: %w\nIts schema: %s", name, err, j.entry.InputSchema)
	}
	return j
}

// vet works out what a call would do and has it approved.
func (t *Toolbox) vet(ctx context.Context, scope *Scope, j *job) {
	if j.err == nil {
		j.effect, j.err = t.effect(scope, j)
	}
	if j.err == nil {
		j.err = t.approve(ctx, scope, j)
	}
	if j.err == nil && j.entry.source.origin != "" {
		j.err = t.unchanged(ctx, j.entry)
	}
}

func (t *Toolbox) effect(scope *Scope, j *job) (effect approval.Effect, err error) {
	switch from := j.entry.source; {
	case from.origin != "":
		return approval.Effect{Kind: approval.External}, nil
	case isOwn(j.entry):
		return approval.Effect{Kind: approval.Free}, nil
	case from.builtin:
		err = t.inWorkspace(scope, j, func(call builtin.Call) (err error) {
			effect, err = t.Builtin.Effect(call)
			return err
		})
		return effect, err
	}
	own, _ := t.EmbeddedService(j.entry.Service)
	env := t.Env
	env.Workspace = func(*mcp.CallToolRequest) string { return scope.Workspace }
	return own.Effect(env, j.entry.Name, j.args), nil
}

func (t *Toolbox) inWorkspace(scope *Scope, j *job, use func(builtin.Call) error) error {
	folder, err := workspace.Open(scope.Workspace, t.Env.Forbidden...)
	if err != nil {
		return err
	}
	return use(builtin.Call{Name: j.entry.Name, Args: j.args, Workspace: folder, Chat: scope.Chat, Journal: t.Journal, Turn: scope.Turn,
		Output: func(chunk string) { scope.emit(events.Event{Type: events.Output, CallID: j.id, Text: chunk}) }})
}

func (t *Toolbox) run(ctx context.Context, scope *Scope, j *job) *mcp.CallToolResult {
	switch {
	case ctx.Err() != nil:
		return embedded.Failure("Stopped before this call ran.")
	case j.err != nil:
		return embedded.Failure(j.err.Error())
	}
	scope.emit(events.Event{Type: events.Running, CallID: j.id})
	var result *mcp.CallToolResult
	var err error
	switch {
	case !j.entry.source.builtin:
		result, err = t.Services.Call(ctx, j.entry.Service, j.entry.Name, j.args, j.callOptions(scope))
	case j.entry.Name == findTools:
		result, err = t.findTools(ctx, scope, j.args)
	case j.entry.Name == readResult:
		result, err = t.readResult(scope, j.args)
	default:
		err = t.inWorkspace(scope, j, func(call builtin.Call) (err error) {
			result, err = t.Builtin.Run(ctx, call)
			return err
		})
	}
	switch {
	case errors.Is(err, context.Canceled):
		return embedded.Failure("Stopped while this call was running, so its outcome is unknown.")
	case err != nil:
		return embedded.Failure(err.Error())
	}
	return result
}
