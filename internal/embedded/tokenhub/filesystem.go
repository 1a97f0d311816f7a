package tokenhub

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"tokeny/internal/embedded/tokenhub/files"
	"tokeny/internal/secret"
	"tokeny/internal/workspace"
)

func isTree(action string) bool { return action == "" || action == "tree" }

func (w *workflow) filesystemAction() error {
	folder, err := w.workspace()
	switch {
	case err != nil:
		return err
	case isTree(w.Action):
		return w.tree(folder)
	case w.Action != "write" && w.Action != "move" && w.Action != "delete":
		return fmt.Errorf("filesystem_action has no action %q; it has tree, write, move and delete", w.Action)
	case !w.isOn(mutationsKey):
		return errors.New("File mutations are off. The person can switch them on in TokenHub's settings, or with TOKENHUB_ENABLE_FS_MUTATIONS=true.")
	case strings.TrimSpace(w.Path) == "":
		return w.missing("path")
	case w.Action == "write":
		w.Summary = "wrote " + entryPath(folder, w.Path)
		return write(folder, w.Path, w.Content)
	case w.Action == "delete":
		w.Summary = "deleted " + entryPath(folder, w.Path)
		return folder.Delete(w.Path)
	case strings.TrimSpace(w.Destination) == "":
		return w.missing("destination")
	}
	w.Summary = "moved " + entryPath(folder, w.Path) + " to " + entryPath(folder, w.Destination)
	return folder.Move(w.Path, w.Destination)
}

// write refuses a file's masked copy, which is all that a caller has been shown of it.
func write(folder *workspace.Workspace, name, content string) error {
	edit, err := folder.PlanWrite(name, content)
	if err != nil {
		return err
	}
	data, _ := edit.Before()
	if before := workspace.Decode(data); strings.Count(content, secret.Mask) > strings.Count(before, secret.Mask) && secret.Redact(before) != before {
		return fmt.Errorf("the content would put %s in place of secrets in %s, so nothing was written", secret.Mask, edit.Path)
	}
	return edit.Apply(nil, "")
}

// entryPath resolves the folders of a path but not its last name, since a link is moved or deleted itself.
func entryPath(folder *workspace.Workspace, name string) string {
	parent, err := folder.Resolve(filepath.Dir(filepath.Clean(name)))
	if err != nil {
		return name
	}
	return path.Join(parent, filepath.Base(filepath.Clean(name)))
}

func (w *workflow) tree(folder *workspace.Workspace) error {
	entries, err := files.Tree(w.ctx, folder, w.Path)
	if err != nil {
		return err
	}
	shown := entries[:min(len(entries), w.Limit.or(100))]
	w.Summary, w.Data = fmt.Sprintf("listed %d entries", len(shown)), map[string]any{"entries": shown}
	if len(entries) == files.MostEntries {
		w.Warnings = append(w.Warnings, fmt.Sprintf("The walk stopped at %d entries; give a path.", files.MostEntries))
	}
	if len(shown) == len(entries) {
		return nil
	}
	w.Warnings = append(w.Warnings, fmt.Sprintf("The resource has all %d entries.", len(entries)))
	link, err := w.keep("text", "tree", w.Path, strings.Join(entries, "\n"))
	w.link(link)
	return err
}
