// Package approval decides whether a tool call may run.
//
// Every call is described as an Effect and judged by the same pure rules, whatever name or wrapper it
// came by. A request that must be asked blocks until its first answer, and only that answer counts.
package approval

// Kind is what sort of thing a call does.
type Kind string

// The kinds of effect.
const (
	Free     Kind = "free"     // reads the workspace or stored results, searches the web, or only computes
	Write    Kind = "write"    // changes Paths in the workspace
	Command  Kind = "command"  // runs the shell command in Command
	Fetch    Kind = "fetch"    // reads the web pages at URLs
	Paid     Kind = "paid"     // costs money; Note gives the most
	External Kind = "external" // anything else, third-party tools included
)

// Effect is what a call would do, worked out before it runs.
type Effect struct {
	Kind    Kind     `json:"kind"`
	Paths   []string `json:"paths,omitempty"` // read or written; relative to the workspace, links resolved, with slashes
	Diff    string   `json:"diff,omitempty"`  // unified
	Command string   `json:"command,omitempty"`
	URLs    []string `json:"urls,omitempty"`
	Note    string   `json:"note,omitempty"` // one sentence for the approval card
	// Action tells apart the things that one tool can do, such as a workflow's name, so that a grant
	// for one does not cover another.
	Action string `json:"action,omitempty"`
	// Sensitive marks a write that makes something else run code. No grant or mode covers it.
	Sensitive bool `json:"sensitive,omitempty"`
	// Ordinary judges a Command's argument as a path: false if it leaves the workspace or is a sensitive file.
	// No prefix grant covers such a command. Without it, a path is judged by its spelling.
	Ordinary func(path string) bool `json:"-"`
}
