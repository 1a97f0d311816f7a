package builtin

import (
	"fmt"
	"hash/maphash"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/workspace"
)

// sighting is a file as one chat knows it.
type sighting struct{ chat, root, path string }

func (c Call) sighting(path string) sighting { return sighting{c.Chat, c.Workspace.Root(), path} }

// remember notes what a chat has seen of a file.
func (t *Tools) remember(call Call, path string, data []byte) {
	t.files.Lock()
	defer t.files.Unlock()
	t.seen[call.sighting(path)] = maphash.Bytes(t.seed, data)
}

// plan works out a write or an edit. The caller holds t.files.
func (t *Tools) plan(call Call, args arguments) (edit *workspace.Edit, err error) {
	if call.Name == "write_file" {
		edit, err = call.Workspace.PlanWrite(args.Path, args.Content)
	} else {
		edit, err = call.Workspace.PlanEdit(args.Path, args.Old, args.New, args.All)
	}
	if err != nil {
		return nil, err
	}
	// A file that was never read counts as seen now, so that a change made while the person is being
	// asked is not overwritten.
	data, exists := edit.Before()
	now := maphash.Bytes(t.seed, data)
	if seen, known := t.seen[call.sighting(edit.Path)]; known && exists && seen != now {
		return nil, fmt.Errorf("%s has changed since it was read; read it again first", args.Path)
	}
	t.seen[call.sighting(edit.Path)] = now
	return edit, nil
}

func (t *Tools) previewChange(call Call, args arguments) (approval.Effect, error) {
	t.files.Lock()
	edit, err := t.plan(call, args)
	t.files.Unlock()
	if err != nil {
		return approval.Effect{}, err
	}
	effect := approval.Effect{Kind: approval.Write, Paths: []string{edit.Path}, Diff: edit.Diff()}
	if effect.Sensitive = call.Workspace.Sensitive(args.Path); effect.Sensitive {
		effect.Note = "Other programs run or obey this file, so a change to it always asks."
	}
	return effect, nil
}

func (t *Tools) change(call Call, args arguments) (*mcp.CallToolResult, error) {
	t.files.Lock()
	defer t.files.Unlock()
	edit, err := t.plan(call, args)
	if err != nil {
		return nil, err
	}
	if err := edit.Apply(call.Journal, call.Turn); err != nil {
		return nil, err
	}
	t.seen[call.sighting(edit.Path)] = maphash.Bytes(t.seed, edit.After())
	switch _, existed := edit.Before(); {
	case edit.Replacements > 1:
		return textResult(fmt.Sprintf("Edited %s in %d places.", edit.Path, edit.Replacements)), nil
	case edit.Replacements == 1:
		return textResult("Edited " + edit.Path + "."), nil
	case existed:
		return textResult("Replaced " + edit.Path + "."), nil
	}
	return textResult("Created " + edit.Path + "."), nil
}
