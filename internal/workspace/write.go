package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// content is the state of a file at one moment.
type content struct {
	exists bool
	data   []byte
	mode   fs.FileMode
}

func (w *Workspace) load(resolved string) (content, error) {
	file, err := w.openResolved(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	} else if err != nil {
		return content{}, describe(resolved, err)
	}
	defer file.Close()
	data, err := file.Bytes()
	return content{exists: true, data: data, mode: file.Info.Mode()}, err
}

// store replaces a file in one step. It returns the folders that it made, and leaves none if it fails.
func (w *Workspace) store(resolved string, data []byte, old content) (created []string, err error) {
	defer func() {
		if err != nil {
			w.removeEmpty(created)
			created, err = nil, fmt.Errorf("cannot write %w; nothing was changed", describe(resolved, err))
		}
	}()
	folder, err := w.openFolder(path.Dir(resolved), &created)
	if err != nil {
		return created, err
	}
	defer folder.Close()
	temporary, permissions := ".tokeny-"+rand.Text(), fs.FileMode(0o666)
	if old.exists {
		permissions = 0o600
	}
	file, err := folder.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return created, err
	}
	if _, err = file.Write(data); err == nil && old.exists {
		if info, err := folder.Lstat(path.Base(resolved)); err == nil {
			keepOwner(file, info)
		}
		err = file.Chmod(old.mode)
	}
	if err == nil {
		err = file.Sync()
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = folder.Rename(temporary, path.Base(resolved))
	}
	if err != nil {
		_ = folder.Remove(temporary) // the first error is the one to report
	}
	return created, err
}

// removeEmpty removes folders, given outermost first, unless something lies in them.
func (w *Workspace) removeEmpty(folders []string) {
	for _, folder := range slices.Backward(folders) {
		_ = w.inParent(folder, func(parent *os.Root, name string) error {
			if info, err := parent.Lstat(name); err != nil || !info.IsDir() {
				return err
			}
			return parent.Remove(name)
		})
	}
}

func (w *Workspace) inParent(resolved string, act func(parent *os.Root, name string) error) error {
	parent, err := w.openFolder(path.Dir(resolved), nil)
	if err != nil {
		return describe(resolved, err)
	}
	defer parent.Close()
	return describe(resolved, act(parent, path.Base(resolved)))
}

// Write creates or replaces a file, with its folders, as PlanWrite describes. It cannot be undone.
func (w *Workspace) Write(name, text string) error {
	edit, err := w.PlanWrite(name, text)
	if err != nil {
		return err
	}
	return edit.Apply(nil, "")
}

// Move renames a file, link or folder, and makes the folders on the way. It never replaces anything.
func (w *Workspace) Move(from, to string) error {
	source, err := w.resolveEntry(from)
	if err != nil {
		return err
	}
	target, err := w.resolveEntry(to)
	if err != nil {
		return err
	}
	var moved fs.FileInfo
	if err := w.inParent(source, func(parent *os.Root, name string) (err error) {
		moved, err = parent.Lstat(name)
		return err
	}); err != nil {
		return err
	}
	var created []string
	if err = w.rename(source, target, moved, &created); err != nil {
		w.removeEmpty(created)
	}
	return describe(to, err)
}

func (w *Workspace) rename(source, target string, moved fs.FileInfo, created *[]string) error {
	parent, err := w.openFolder(path.Dir(target), created)
	if err != nil {
		return err
	}
	defer parent.Close()
	// Where names ignore case, a file that is only respelt finds itself at the target.
	if existing, err := parent.Lstat(path.Base(target)); err == nil && (!os.SameFile(existing, moved) || !within(source, target)) {
		return fs.ErrExist
	}
	root, err := os.OpenRoot(w.root)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Rename(source, target)
}

// Delete removes a file, a link (not its target) or a folder with all in it. Nothing there is no error.
func (w *Workspace) Delete(name string) error {
	entry, err := w.resolveEntry(name)
	if err != nil {
		return err
	}
	if err := w.inParent(entry, (*os.Root).RemoveAll); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
