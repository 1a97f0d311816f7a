// Package workspace gives confined access to the files of one folder: reading, atomic writing, the one
// walk, the one content search, and undo.
//
// A path may be relative or absolute and may pass through links, but must end inside the folder and outside
// Tokeny's own folders. It is resolved first and then opened one name at a time without following any link,
// so a link that is swapped in later gets nowhere. Paths that come back are relative and have slashes.
// Only regular files are read, and no file is ever left half written.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// DefaultFolder is the one folder inside Tokeny's own that may be a workspace.
const DefaultFolder = "workspace"

const maxLinks = 40

// The reasons for which a path is refused.
var (
	ErrOutside   = errors.New("is outside the workspace")
	ErrForbidden = errors.New("belongs to Tokeny's own settings and data, which no workspace includes")
)

// Workspace is a folder. It holds nothing open and is safe for concurrent use.
type Workspace struct {
	root      string
	forbidden []string // relative to root
}

// Open returns the workspace at root, less the forbidden folders.
func Open(root string, forbidden ...string) (*Workspace, error) {
	resolved, err := realPath(root)
	if err != nil {
		return nil, describe(root, err)
	}
	if info, err := os.Stat(resolved); err != nil {
		return nil, fmt.Errorf("the workspace %w", describe(root, err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("the workspace %s is not a folder", root)
	}
	w := &Workspace{root: resolved}
	for _, folder := range forbidden {
		if folder == "" {
			continue
		}
		if folder, err = realPath(folder); err != nil {
			return nil, err
		}
		if below, inside := relative(folder, resolved); inside && !within(below, DefaultFolder) {
			return nil, fmt.Errorf("%s %w", root, ErrForbidden)
		}
		if below, inside := relative(resolved, folder); inside {
			w.forbidden = append(w.forbidden, below)
		}
	}
	return w, nil
}

// Root returns the folder's absolute path, with links resolved.
func (w *Workspace) Root() string { return w.root }

// Resolve returns where a path leads, which need not exist. The workspace itself is ".".
func (w *Workspace) Resolve(path string) (string, error) {
	return w.resolve(path, realPath)
}

// resolveEntry is Resolve for a path that means a link itself, if it names one. It refuses the workspace
// itself and any folder that holds a forbidden one.
func (w *Workspace) resolveEntry(path string) (string, error) {
	entry, err := w.resolve(path, func(absolute string) (string, error) {
		folder, err := realPath(filepath.Dir(absolute))
		return filepath.Join(folder, filepath.Base(absolute)), err
	})
	if entry == "." {
		return "", fmt.Errorf("%q is the workspace itself", path)
	}
	for _, folder := range w.forbidden {
		if err == nil && within(folder, entry) {
			return "", fmt.Errorf("%s holds a folder that %w", path, ErrForbidden)
		}
	}
	return entry, err
}

func (w *Workspace) resolve(path string, follow func(string) (string, error)) (string, error) {
	if strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("the path %q holds a NUL character", path)
	}
	absolute := filepath.Join(w.root, path)
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		absolute = filepath.Join(home, path[1:])
	} else if filepath.IsAbs(path) {
		absolute = filepath.Clean(path)
	}
	// Merely looking at a path on another volume could contact a file server.
	if volume := filepath.VolumeName(absolute); len(volume) > len("C:") && !strings.EqualFold(volume, filepath.VolumeName(w.root)) {
		return "", w.outside(path)
	}
	target, err := follow(absolute)
	if err != nil {
		if _, inside := relative(w.root, absolute); !inside {
			return "", w.outside(path)
		}
		return "", describe(path, err)
	}
	resolved, inside := relative(w.root, target)
	if !inside {
		return "", w.outside(path)
	}
	if w.isForbidden(resolved) {
		return "", fmt.Errorf("%s %w", path, ErrForbidden)
	}
	return resolved, nil
}

func (w *Workspace) outside(path string) error {
	return fmt.Errorf("%s %w, which is %s", path, ErrOutside, w.root)
}

func (w *Workspace) isForbidden(resolved string) bool {
	for _, folder := range w.forbidden {
		if within(resolved, folder) {
			return true
		}
	}
	return false
}

// realPath resolves the links of a path whose last names, or whose links' targets, may not exist.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	missing := ""
	for links := 0; err == nil; {
		var resolved string
		if resolved, err = filepath.EvalSymlinks(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return filepath.Join(resolved, missing), err
		}
		target, notLink := os.Readlink(path)
		switch {
		case notLink != nil:
			path, missing, err = filepath.Dir(path), filepath.Join(filepath.Base(path), missing), nil
		case links == maxLinks:
			err = errors.New("too many links")
		case filepath.IsAbs(target):
			path, links, err = filepath.Clean(target), links+1, nil
		default:
			resolved, err = filepath.EvalSymlinks(filepath.Dir(path))
			path, links = filepath.Join(resolved, target), links+1
		}
	}
	return "", err
}

// relative returns the way from folder down to path, if there is one.
func relative(folder, path string) (below string, inside bool) {
	if below, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(below) {
		return filepath.ToSlash(below), true
	}
	// Where names ignore case, one folder has many spellings.
	top, err := os.Stat(folder)
	for above := path; err == nil && len(above) >= len(folder) && above != filepath.Dir(above); above = filepath.Dir(above) {
		if info, err := os.Lstat(above); err == nil && os.SameFile(top, info) {
			below, err := filepath.Rel(above, path)
			return filepath.ToSlash(below), err == nil && filepath.IsLocal(below)
		}
	}
	return "", false
}

// within compares whole names, and ignores case because many file systems do.
func within(path, folder string) bool {
	return len(path) >= len(folder) && strings.EqualFold(path[:len(folder)], folder) &&
		(len(path) == len(folder) || path[len(folder)] == '/')
}

// describe words an error of the file system by the caller's path, without the system call's name.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
