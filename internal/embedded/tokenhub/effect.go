package tokenhub

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"tokeny/internal/approval"
	"tokeny/internal/embedded"
	"tokeny/internal/embedded/tokenhub/plan"
	"tokeny/internal/embedded/tokenhub/validate"
	"tokeny/internal/web"
	"tokeny/internal/workspace"
)

// effect judges a call by the same decoded arguments, and the same code, that it will run with.
func effect(env embedded.Env, tool string, raw json.RawMessage) approval.Effect {
	var retrieving retrieveArguments
	var running workflowArguments
	switch {
	case tool != retrieveTool && tool != workflowTool:
		return free()
	case tool == retrieveTool && json.Unmarshal(raw, &retrieving) == nil:
		return retrieving.effect()
	case tool == workflowTool && json.Unmarshal(raw, &running) == nil:
		if running.Execution == planOnly {
			return free()
		}
		return (&call{hub: &hub{env: env}, root: env.Workspace(nil)}).effect(running)
	}
	return approval.Effect{Kind: approval.External}
}

func free() approval.Effect { return approval.Effect{Kind: approval.Free} }

func external(action, note string) approval.Effect {
	return approval.Effect{Kind: approval.External, Action: action, Note: note}
}

func fetching(addresses ...string) approval.Effect {
	for i, address := range addresses {
		if parsed, err := web.ParseURL(address); err == nil {
			addresses[i] = parsed.String()
		}
	}
	return approval.Effect{Kind: approval.Fetch, URLs: addresses}
}

func running(words []string) approval.Effect {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			quoted[i] = strconv.Quote(word) // it holds a NUL, so it will not run
		}
	}
	return approval.Effect{Kind: approval.Command, Command: strings.Join(quoted, " ")}
}

func (a retrieveArguments) effect() approval.Effect {
	switch source := a.source(); source {
	case "files", "git", "sqlite", "search":
		return free()
	case "web", "browser":
		return fetching(a.URL)
	case "github":
		owner, repo := a.repository()
		return external(source, "Reads "+owner+"/"+repo+" from GitHub.")
	case "docs":
		return external(source, "Looks up "+cmp.Or(a.PackageName, a.Query)+" in the npm registry.")
	case "sentry":
		return external(source, "Reads and groups Sentry issues.")
	case "postgres":
		if strings.TrimSpace(a.ConnectionString) != "" { // a grant for the saved database must not cover any other
			return external(source+" at a given address", "Reads a PostgreSQL database at the address in the arguments.")
		}
		return external(source, "Reads the PostgreSQL database saved in Settings.")
	}
	return external(a.Source, "")
}

func (c *call) effect(args workflowArguments) approval.Effect {
	switch args.Name {
	case "project_scan", "answer_from_web": // the pages come from a search, which the web tools may follow
		return free()
	case "resolve_request":
		p := args.plan()
		if len(p.URLs) > 0 {
			return fetching(p.URLs...)
		} else if p.Uses(plan.PackageRegistry) {
			return external(args.Name, "Searches the web, and looks up "+p.Package+" in the npm registry.")
		}
		return free()
	}
	folder, err := c.workspace()
	switch {
	case err != nil:
	case args.Name == "validate":
		words, _ := validate.Words(folder, args.Command, args.Args) // a refused command is still shown as one
		return running(words)
	case args.Name == "git_action":
		if change, _ := gitChange(folder, args); change != nil || args.Action == "stage" || args.Action == "commit" {
			return running(append([]string{"git"}, change...))
		}
		return free()
	case args.Name == "filesystem_action" && isTree(args.Action):
		return free()
	case args.Name == "filesystem_action":
		return mutation(folder, args)
	}
	// It cannot be worked out, so it is held to the strictest rules.
	return approval.Effect{Kind: approval.Write, Action: args.Name, Sensitive: true}
}

func mutation(folder *workspace.Workspace, args workflowArguments) approval.Effect {
	effect := approval.Effect{Kind: approval.Write, Action: args.Name + " " + args.Action, Paths: []string{entryPath(folder, args.Path)}}
	ends := []string{args.Path}
	switch args.Action {
	case "write":
		if edit, err := folder.PlanWrite(args.Path, args.Content); err == nil {
			effect.Paths, effect.Diff = []string{edit.Path}, edit.Diff()
		}
		effect.Sensitive = folder.Sensitive(args.Path)
		return effect
	case "move":
		ends, effect.Paths = append(ends, args.Destination), append(effect.Paths, entryPath(folder, args.Destination))
		effect.Note = "Moves " + effect.Paths[0] + " to " + effect.Paths[1] + "."
	case "delete":
		effect.Note = "Deletes " + effect.Paths[0] + " and anything in it. This cannot be undone."
	}
	effect.Sensitive = slices.ContainsFunc(ends, folder.Sensitive) || holdsSensitive(folder, effect.Paths)
	return effect
}

// holdsSensitive judges what is below the first of the places, as if it were below each of them. The workspace's own
// walk would pass over .git. A folder too large to look through counts as sensitive.
func holdsSensitive(folder *workspace.Workspace, places []string) bool {
	left := 1000
	top := filepath.Join(folder.Root(), places[0])
	err := filepath.WalkDir(top, func(name string, _ fs.DirEntry, err error) error {
		below := filepath.ToSlash(strings.TrimPrefix(name, top))
		if left--; left == 0 || slices.ContainsFunc(places, func(place string) bool { return folder.Sensitive(path.Join(place, below)) }) {
			return fs.ErrPermission
		}
		return err
	})
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}
