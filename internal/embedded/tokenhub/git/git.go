// Package git reads and changes the repository of a workspace with the installed git.
//
// No argument can pass for an option, and no path leaves the workspace. A call that only reads runs nothing that
// the repository's own configuration names: no monitor, hook, filter, diff program, pager or transport.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"tokeny/internal/proc"
	"tokeny/internal/workspace"
)

const (
	readPatience  = 10 * time.Second
	writePatience = 2 * time.Minute // hooks may run tests
)

// ErrNoRepository reports a workspace outside any repository.
var ErrNoRepository = errors.New("the workspace is not a git repository")

// Failure is git's own refusal.
type Failure struct {
	Code   int
	Output string
}

func (f *Failure) Error() string { return fmt.Sprintf("git exited with code %d: %s", f.Code, f.Output) }

// Repository is the repository that a workspace is in.
type Repository struct {
	launcher  *proc.Launcher
	workspace *workspace.Workspace
	prefix    string   // the workspace's path inside the repository
	harmless  []string // settings under which reading runs no code
	excluded  []string // pathspecs for Tokeny's own folders
}

// Open finds a workspace's repository. The forbidden folders are left out of all that it shows and stages.
func Open(ctx context.Context, launcher *proc.Launcher, w *workspace.Workspace, forbidden []string) (*Repository, error) {
	r := &Repository{launcher: launcher, workspace: w, excluded: exclusions(w.Root(), forbidden), harmless: []string{
		"core.hooksPath=" + os.DevNull, "log.showSignature=false", "status.submoduleSummary=false", "diff.submodule=short", "submodule.recurse=false"}}
	where, err := r.read(ctx, "rev-parse", "--is-inside-work-tree", "--show-prefix")
	inside, prefix, _ := strings.Cut(strings.TrimSuffix(where, "\n"), "\n")
	if failure, ok := errors.AsType[*Failure](err); ok && strings.Contains(failure.Output, "not a git repository") || err == nil && inside != "true" {
		return nil, ErrNoRepository
	} else if err != nil {
		return nil, err
	}
	r.prefix = prefix
	keys, err := r.read(ctx, "config", "--list", "--name-only", "-z")
	if err != nil {
		return nil, err
	}
	for key := range strings.SplitSeq(keys, "\x00") {
		section := key[:strings.LastIndexByte(key, '.')+1]
		switch isFilter, isHook := strings.HasPrefix(key, "filter."), strings.HasPrefix(key, "hook."); {
		case (isFilter || isHook) && strings.Contains(key, "="):
			return nil, fmt.Errorf("the repository's setting %q names a program that cannot be switched off, so git was not run", key)
		case isFilter:
			r.harmless = append(r.harmless, section+"clean=", section+"smudge=", section+"process=", section+"required=false")
		case isHook:
			r.harmless = append(r.harmless, section+"enabled=false")
		}
	}
	return r, nil
}

func (r *Repository) read(ctx context.Context, args ...string) (string, error) {
	// A partial clone fetches what it lacks, through a command of the repository's choosing.
	env := map[string]string{"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C"}
	return r.run(ctx, readPatience, r.harmless, env, args)
}

func (r *Repository) run(ctx context.Context, patience time.Duration, settings []string, env map[string]string, args []string) (string, error) {
	options := []string{"--no-pager"}
	for _, setting := range slices.Concat([]string{"core.fsmonitor=", "core.quotePath=false", "color.ui=false"}, settings) {
		options = append(options, "-c", setting)
	}
	env["GIT_TERMINAL_PROMPT"] = "0"
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var output, complaints proc.Transcript
	code, err := r.launcher.Run(ctx, proc.Command{Name: "git", Args: append(options, args...), Dir: r.workspace.Root(), Env: env, Stdout: &output, Stderr: &complaints})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("git %s took more than %v", args[0], patience)
	case err == nil && code != 0:
		return "", &Failure{code, strings.TrimSpace(complaints.String() + output.String())}
	}
	return output.String(), err
}

// Change is a file that differs from the last commit.
type Change struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

// Status is the state of the work tree.
type Status struct {
	Branch  string
	Changes []Change
	Short   string // as git status --short shows it
}

// Status reads the state of the work tree.
func (r *Repository) Status(ctx context.Context) (Status, error) {
	// Looking inside a submodule would run git under that one's own configuration.
	text, err := r.read(ctx, slices.Concat([]string{"status", "--porcelain", "--branch", "-z", "--ignore-submodules=dirty", "--", "."}, r.excluded)...)
	return parseStatus(text, r.prefix), err
}

func parseStatus(text, prefix string) Status {
	status := Status{Changes: []Change{}}
	var short strings.Builder
	records := strings.Split(text, "\x00")
	for i := 0; i < len(records); i++ {
		if len(records[i]) <= len("XY ") {
			continue
		}
		code, name := records[i][:2], records[i][3:]
		if code == "##" {
			status.Branch = name
			continue
		}
		if name = strings.TrimPrefix(name, prefix); name == "" {
			name = "./"
		}
		status.Changes = append(status.Changes, Change{name, statusWord(code)})
		if strings.ContainsAny(code, "RC") && i+1 < len(records) {
			i++
			name = strings.TrimPrefix(records[i], prefix) + " -> " + name
		}
		short.WriteString(code + " " + name + "\n")
	}
	status.Short = short.String()
	return status
}

func statusWord(code string) string {
	for _, kind := range [][2]string{{"R", "renamed"}, {"?", "untracked"}, {"U", "other"}, {"M", "modified"}, {"A", "added"}, {"D", "deleted"}} {
		if strings.Contains(code, kind[0]) {
			return kind[1]
		}
	}
	return "other"
}

// Log returns the last commits, one a line. A new repository has none.
func (r *Repository) Log(ctx context.Context) (string, error) {
	return r.read(ctx, "log", "-5", "--format=%h %s", "--ignore-missing", "HEAD", "--")
}

// Difference is a change, in brief and in full.
type Difference struct{ Stat, Patch string }

// Diff returns the changes that are not staged.
func (r *Repository) Diff(ctx context.Context, paths []string) (Difference, error) {
	return r.difference(ctx, []string{"diff"}, paths)
}

// Show returns a commit.
func (r *Repository) Show(ctx context.Context, ref string, paths []string) (Difference, error) {
	if err := CheckName("ref", ref); err != nil {
		return Difference{}, err
	}
	// Only a commit will do: a blob's name could lead out of the workspace.
	id, err := r.read(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if _, refused := errors.AsType[*Failure](err); refused {
		return Difference{}, &Failure{1, fmt.Sprintf("%q names no commit", ref)}
	} else if err != nil {
		return Difference{}, err
	}
	return r.difference(ctx, []string{"show", "--format=medium", "--sparse", "--full-history", strings.TrimSpace(id)}, paths)
}

func (r *Repository) difference(ctx context.Context, command, paths []string) (d Difference, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	if paths, err = Paths(r.workspace, paths); err != nil {
		return d, err
	}
	common := slices.Concat([]string{"--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--relative", "--"}, paths, r.excluded)
	if d.Stat, err = r.read(ctx, slices.Concat(command, []string{"--stat=160", "--stat-graph-width=8"}, common)...); err != nil {
		return d, err
	}
	d.Patch, err = r.read(ctx, slices.Concat(command, []string{"--patch"}, common)...)
	return d, err
}

// CurrentBranch is empty when no branch is checked out.
func (r *Repository) CurrentBranch(ctx context.Context) (string, error) {
	name, err := r.read(ctx, "branch", "--show-current")
	return strings.TrimSpace(name), err
}

// Change runs what Stage, Commit or Branch gave. The repository's hooks and filters run, as in a terminal.
func (r *Repository) Change(ctx context.Context, args []string) (string, error) {
	if args[0] == "add" {
		args = slices.Concat(args, r.excluded)
	}
	return r.run(ctx, writePatience, nil, map[string]string{}, args)
}
