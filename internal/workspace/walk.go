package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"tokeny/internal/workspace/ignore"
)

const maxIgnoreFile = 1 << 20

// Scope picks the files of a walk. Those that .gitignore, .ignore or .git/info/exclude name are left out,
// and so is .git, unless Path leads into them. Links are listed but not followed.
type Scope struct {
	Path string // a folder or one file; empty for the whole workspace
	// Glob matches a file's name or, if it has a slash, its path from Path or from the workspace. It knows
	// ** and {a,b}, and a leading ! turns it round.
	Glob    string
	Hidden  bool     // include names that start with a dot; a Glob that has such a name does so too
	Ignored bool     // include what the ignore files name
	Skip    []string // names of folders to leave out at any depth
	Depth   int      // how many levels to list; 0 for all
}

// Entry is a file, link or folder.
type Entry struct {
	Path string
	Type fs.FileMode // the type bits only
}

// Walk visits a scope depth first, by name. With a Glob it passes over the folders themselves. Visit may
// return fs.SkipDir for a folder, or fs.SkipAll. Unreadable lists the folders that could not be opened.
func (w *Workspace) Walk(ctx context.Context, scope Scope, visit func(Entry) error) (unreadable []string, err error) {
	return w.walk(ctx, scope, func(_ *sharedFolder, entry Entry) error { return visit(entry) })
}

// sharedFolder stays open until the walk and everyone who reads its files have released it.
type sharedFolder struct {
	handle
	users atomic.Int32
}

func share(h handle) *sharedFolder {
	folder := &sharedFolder{handle: h}
	folder.users.Store(1)
	return folder
}

func (f *sharedFolder) release() {
	if f.users.Add(-1) == 0 {
		f.close()
	}
}

type walker struct {
	Scope
	ctx        context.Context
	workspace  *Workspace
	visit      func(*sharedFolder, Entry) error
	inRepo     string // the way from the top of the repository down to the workspace, with a closing slash
	excluding  bool
	unreadable []string
}

func (w *Workspace) walk(ctx context.Context, scope Scope, visit func(*sharedFolder, Entry) error) ([]string, error) {
	k := &walker{Scope: scope, ctx: ctx, workspace: w, visit: visit}
	k.Glob, k.excluding = strings.CutPrefix(k.Glob, "!")
	if k.Glob = strings.TrimPrefix(k.Glob, "./"); !doublestar.ValidatePattern(k.Glob) {
		return nil, fmt.Errorf("the glob %q has a bracket that is not closed", scope.Glob)
	}
	k.Hidden = k.Hidden || !k.excluding && strings.Contains("/"+k.Glob, "/.")
	info, err := w.Stat(scope.Path)
	if err != nil {
		return nil, err
	}
	if k.Path, err = w.Resolve(scope.Path); err != nil {
		return nil, err
	}
	start := k.Path
	if !info.IsDir() {
		start = path.Dir(start)
	}
	root, err := w.openFolder(start, nil)
	if err != nil {
		return nil, describe(scope.Path, err)
	}
	defer root.Close()
	opened, err := newHandle(root)
	if err != nil {
		return nil, describe(scope.Path, err)
	}
	folder := share(opened)
	defer folder.release()
	if info.IsDir() {
		err = k.list(folder, start, k.rulesAbove(), 1)
	} else {
		err = visit(folder, Entry{Path: k.Path, Type: info.Mode().Type()})
	}
	if errors.Is(err, fs.SkipAll) {
		err = nil
	}
	return k.unreadable, err
}

// rulesAbove gathers the rules of the folders above the start, up to the top of its repository.
func (k *walker) rulesAbove() (rules ignore.Rules) {
	root := k.workspace.root
	top := root
	for folder := root; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			top = folder
			break
		}
	}
	if below, _ := relative(top, root); below != "." {
		k.inRepo = below + "/"
	}
	repository := &Workspace{root: top}
	reached := "."
	for name := range strings.SplitSeq(path.Clean(k.inRepo+k.Path), "/") {
		if name == "." {
			break
		}
		for _, file := range [...]string{".git/info/exclude", ".gitignore", ".ignore"} {
			if found, err := repository.load(path.Join(reached, file)); err == nil {
				rules = rules.With(reached, Decode(found.data))
			}
		}
		reached = path.Join(reached, name)
		// Someone who points at an ignored folder wants to see what is in it.
		if ignored, _ := rules.Match(reached, true); ignored {
			rules = nil
		}
	}
	return rules
}

// rulesIn adds the rules that a folder's own files hold.
func (k *walker) rulesIn(folder *sharedFolder, at string, entries []fs.DirEntry, rules ignore.Rules) ignore.Rules {
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == ".git" && entry.IsDir():
			if found, err := k.workspace.load(path.Join(at, ".git/info/exclude")); err == nil {
				rules = rules.With(k.inRepo+at, Decode(found.data))
			}
		case (name == ".gitignore" || name == ".ignore") && entry.Type().IsRegular():
			if file, err := folder.reader(name); err == nil {
				data, _ := io.ReadAll(io.LimitReader(file, maxIgnoreFile)) // the rules that were read still hold
				file.Close()
				rules = rules.With(k.inRepo+at, Decode(data))
			}
		}
	}
	return rules
}

func (k *walker) list(folder *sharedFolder, at string, rules ignore.Rules, depth int) error {
	if err := k.ctx.Err(); err != nil {
		return err
	}
	entries, err := folder.entries()
	if err != nil {
		k.unreadable = append(k.unreadable, at)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	rules = k.rulesIn(folder, at, entries, rules)
	prefix := strings.TrimPrefix(at+"/", "./")
	for _, found := range entries {
		name, entry := found.Name(), Entry{Path: prefix + found.Name(), Type: found.Type()}
		if k.leavesOut(name, entry, rules) {
			continue
		}
		var err error
		if k.Glob == "" || !found.IsDir() && k.matchesGlob(name, entry.Path) != k.excluding {
			err = k.visit(folder, entry)
		}
		if err == nil && found.IsDir() && depth != k.Depth {
			err = k.descend(folder, entry.Path, rules, depth+1)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (k *walker) descend(parent *sharedFolder, at string, rules ignore.Rules, depth int) error {
	opened, err := parent.folder(path.Base(at))
	if err != nil {
		k.unreadable = append(k.unreadable, at)
		return nil
	}
	folder := share(opened)
	defer folder.release()
	return k.list(folder, at, rules, depth)
}

func (k *walker) leavesOut(name string, entry Entry, rules ignore.Rules) bool {
	if name == ".git" || k.workspace.isForbidden(entry.Path) {
		return true
	}
	if entry.Type.IsDir() && (slices.Contains(k.Skip, name) || k.excluding && k.matchesGlob(name, entry.Path)) {
		return true
	}
	ignored, kept := rules.Match(k.inRepo+entry.Path, entry.Type.IsDir())
	return ignored && !k.Ignored || name[0] == '.' && !k.Hidden && !kept
}

func (k *walker) matchesGlob(name, file string) bool {
	if !strings.Contains(k.Glob, "/") {
		return doublestar.MatchUnvalidated(k.Glob, name)
	}
	return doublestar.MatchUnvalidated(k.Glob, file) || doublestar.MatchUnvalidated(k.Glob, strings.TrimPrefix(file, k.Path+"/"))
}
