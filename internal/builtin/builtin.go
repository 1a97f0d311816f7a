// Package builtin holds the file, search and shell tools, which work with no MCP service at all.
//
// Effect says what a call would do and changes nothing; Run does it without asking, so approval comes between
// the two. Output is bounded by memory, not by tokens. A file that changed since a chat last saw it is not
// overwritten. Calls may run in parallel.
package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/proc"
	"tokeny/internal/workspace"
)

// maxOutput is the most text that a tool returns.
const maxOutput = 4 << 20

// Definition is a tool as a model sees it.
type Definition struct {
	Name, Description string
	InputSchema       json.RawMessage
}

// Definitions lists the tools. They go with every request, so each word must earn its place.
func Definitions() []Definition {
	define := func(name, description, properties, required string) Definition {
		if required != "" {
			required = `,"required":[` + required + `]`
		}
		return Definition{name, description, json.RawMessage(`{"type":"object","properties":{` + properties + `}` + required + `}`)}
	}
	const text, number, flag = `{"type":"string"}`, `{"type":"integer"}`, `{"type":"boolean"}`
	return []Definition{
		define("read_file", "Read a text, image or PDF file. offset is the first line, from 1; limit counts lines.",
			`"path":`+text+`,"offset":`+number+`,"limit":`+number, `"path"`),
		define("write_file", "Create or replace a file.",
			`"path":`+text+`,"content":`+text, `"path","content"`),
		define("edit_file", "Replace exact text in a file. old must occur once, unless all.",
			`"path":`+text+`,"old":`+text+`,"new":`+text+`,"all":`+flag, `"path","old","new"`),
		define("list_files", "List a folder, or find files below it by glob.",
			`"path":`+text+`,"glob":`+text, ``),
		define("search_files", "Search file contents by regex. Skips gitignored, binary and, unless hidden, dot files.",
			`"pattern":`+text+`,"path":`+text+`,"glob":`+text+`,"ignoreCase":`+flag+`,"hidden":`+flag+`,"limit":`+number, `"pattern"`),
		define("shell", "Run a "+shellName+" command in the workspace, with no input. Background jobs end with it. timeout in seconds, default 120.",
			`"command":`+text+`,"timeout":`+number, `"command"`),
	}
}

// Call is one use of a tool.
type Call struct {
	Name      string
	Args      json.RawMessage // valid by the tool's schema
	Workspace *workspace.Workspace
	Chat      string // keys "changed since it was read"
	Journal   *workspace.Journal
	Turn      string             // the journal's key; without one there is no undo
	Output    func(chunk string) // live shell output, in order; may be nil
}

// arguments are those of all six tools. Numbers are floats because JSON Schema takes 5.0 for an integer.
type arguments struct {
	Path, Content, Old, New, Glob, Pattern, Command string
	Offset, Limit, Timeout                          float64
	All, IgnoreCase, Hidden                         bool
}

func (c Call) arguments() (args arguments, err error) {
	if c.Workspace == nil {
		return args, errors.New("this chat has no workspace; choose a folder first")
	}
	if len(c.Args) > 0 {
		err = json.Unmarshal(c.Args, &args)
	}
	if err == nil && min(args.Offset, args.Limit, args.Timeout) < 0 {
		err = errors.New("offset, limit and timeout cannot be negative")
	}
	return args, err
}

// count turns an argument into a number of at most most, where 0 stands for the usual one.
func count(argument float64, usual, most int) int {
	if argument < 1 {
		return usual
	}
	return int(min(argument, float64(most)))
}

// Tools runs the built-in tools.
type Tools struct {
	launcher *proc.Launcher
	seed     maphash.Seed

	files sync.Mutex // held over a whole change, so that parallel edits of a file take turns
	seen  map[sighting]uint64
}

// New returns the tools.
func New(launcher *proc.Launcher) *Tools {
	return &Tools{launcher: launcher, seed: maphash.MakeSeed(), seen: map[sighting]uint64{}}
}

// Effect says what a call would do. An error means that it would fail, so there is nothing to approve.
func (t *Tools) Effect(call Call) (approval.Effect, error) {
	args, err := call.arguments()
	if err != nil {
		return approval.Effect{}, err
	}
	switch call.Name {
	case "read_file", "list_files", "search_files":
		path, err := call.Workspace.Resolve(args.Path)
		return approval.Effect{Kind: approval.Free, Paths: []string{path}}, err
	case "write_file", "edit_file":
		return t.previewChange(call, args)
	case "shell":
		return approval.Effect{Kind: approval.Command, Command: args.Command, Ordinary: call.Workspace.Ordinary}, nil
	}
	return approval.Effect{}, unknown(call.Name)
}

// Run runs a call. An error is a message for the model. A command that fails or times out gives a result
// marked as an error instead, with its output.
func (t *Tools) Run(ctx context.Context, call Call) (*mcp.CallToolResult, error) {
	args, err := call.arguments()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	switch call.Name {
	case "read_file":
		return t.read(ctx, call, args)
	case "write_file", "edit_file":
		return t.change(call, args)
	case "list_files":
		return list(ctx, call.Workspace, args)
	case "search_files":
		return search(ctx, call.Workspace, args)
	case "shell":
		return t.shell(ctx, call, args)
	}
	return nil, unknown(call.Name)
}

func unknown(name string) error { return fmt.Errorf("there is no built-in tool %q", name) }

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// withNote puts a remark of the tool's own on a line after its output.
func withNote(text, format string, values ...any) string {
	if text != "" && text[len(text)-1] != '\n' {
		text += "\n"
	}
	return text + "[" + fmt.Sprintf(format, values...) + "]"
}
