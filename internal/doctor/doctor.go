// Package doctor detects the runtimes that services need.
//
// It looks where the launcher looks, so the two never disagree. The checks run in parallel, and a runtime
// that hangs costs only its own row.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tokeny/internal/config"
	"tokeny/internal/proc"
)

const checkLimit = 4 * time.Second

// Row is the state of one runtime.
type Row struct {
	Name     string   `json:"name"`
	Label    string   `json:"label"`
	Found    bool     `json:"found"`
	Version  string   `json:"version"`
	Path     string   `json:"path"`
	Install  string   `json:"install"`           // the recommended command on this system
	Problem  string   `json:"problem,omitempty"` // it hangs, is broken, is too old, or is a stub
	NeededBy []string `json:"neededBy"`
}

// Check looks afresh for every runtime, so it sees one that was installed a moment ago. It gives ready each
// row as it is known, from several goroutines.
func Check(ctx context.Context, launcher *proc.Launcher, servers []config.Server, ready func(Row)) []Row {
	launcher.Refresh()
	here := thisSystem()
	known := runtimes(here)
	rows := make([]Row, len(known))
	var checks sync.WaitGroup
	for i, each := range known {
		checks.Go(func() {
			rows[i] = each.check(ctx, launcher, here.os)
			rows[i].NeededBy = each.neededBy(servers)
			ready(rows[i])
		})
	}
	checks.Wait()
	return rows
}

// RuntimeFor returns the runtime that supplies a program, such as uv for uvx.
func RuntimeFor(program string) (Runtime, bool) {
	for _, each := range runtimes(thisSystem()) {
		if each.supplies(program) {
			return each, true
		}
	}
	return Runtime{}, false
}

func (r Runtime) supplies(program string) bool {
	name := strings.ToLower(program[strings.LastIndexAny(program, `\/`)+1:])
	name = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd"), "0123456789.")
	return slices.Contains(r.commands, name)
}

func (r Runtime) neededBy(servers []config.Server) []string {
	names := []string{}
	for _, server := range servers {
		program, args := proc.UnwrapCmd(server.Command, server.Args)
		line := strings.Join(append([]string{program}, args...), " ")
		if !server.Disabled && program != "" && (r.supplies(program) || slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(line, hint) })) {
			names = append(names, server.Name)
		}
	}
	return names
}

func (r Runtime) check(ctx context.Context, launcher *proc.Launcher, goos string) Row {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	row := Row{Name: r.Name, Label: r.Label, Install: r.Install}
	for _, program := range r.programs {
		path, err := launcher.Look(program)
		if err != nil {
			continue
		}
		if isAppleStub(goos, path, func() bool { return hasDeveloperTools(ctx, launcher) }) {
			row.Problem = path + " is only a stub that offers to install Apple's developer tools."
			continue
		}
		version, err := r.version(ctx, launcher, path)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			row.Found, row.Path, row.Problem = true, path, fmt.Sprintf("It did not give its version within %v.", checkLimit)
		case err != nil && isStoreAlias(path):
			row.Problem = path + " is only a stub that opens the Microsoft Store."
			continue
		case err != nil && r.Name != "shell": // a plain sh has no --version
			row.Problem = fmt.Sprintf("%s does not run: %v", path, err)
			continue
		default:
			row.Found, row.Path, row.Version, row.Problem = true, path, version, ""
			if version != "" && slices.Compare(numbers(version), numbers(r.minimum)) < 0 {
				row.Problem = fmt.Sprintf("Most servers need version %s or later.", r.minimum)
			}
		}
		break
	}
	return row
}

var versionNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(?:\.\d+)+`) })

func (r Runtime) version(ctx context.Context, launcher *proc.Launcher, path string) (string, error) {
	args := []string{"--version"}
	if runtime.GOOS == "windows" && r.Name == "chrome" { // it would open a window; a folder beside it bears the version
		folders, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.*.*.*"))
		return versionNumber().FindString(strings.Join(folders, " ")), nil
	}
	if strings.HasSuffix(strings.ToLower(path), "powershell.exe") {
		args = []string{"-NoProfile", "-Command", "$PSVersionTable.PSVersion.ToString()"}
	}
	var output firstBytes
	home, _ := os.UserHomeDir() // a project's folder may pin another version, or make a manager install one
	if _, err := os.Stat(home); err != nil {
		home = ""
	}
	code, err := launcher.Run(ctx, proc.Command{Name: path, Args: args, Dir: home, Stdout: &output, Stderr: &output})
	if err == nil && code != 0 {
		line, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		return "", fmt.Errorf("status %d. %s", code, strings.ToValidUTF8(line, ""))
	}
	return versionNumber().FindString(string(output)), err
}

// firstBytes keeps the start of what is written.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), 1024-len(*b))]...)
	return len(data), nil
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part)
		parts = append(parts, number)
	}
	return parts
}

// isAppleStub is decided without running the stub, which would open a dialog.
func isAppleStub(goos, path string, hasTools func() bool) bool {
	return goos == "darwin" && (path == "/usr/bin/git" || path == "/usr/bin/python3") && !hasTools()
}

func hasDeveloperTools(ctx context.Context, launcher *proc.Launcher) bool {
	var output firstBytes
	code, err := launcher.Run(ctx, proc.Command{Name: "/usr/bin/xcode-select", Args: []string{"-p"}, Stdout: &output})
	_, gone := os.Stat(strings.TrimSpace(string(output))) // an upgrade of macOS removes the folder
	return err == nil && code == 0 && gone == nil
}

// isStoreAlias spots the folder of the Store's aliases. A real install there runs; the stub fails.
func isStoreAlias(path string) bool {
	return strings.Contains(strings.ToLower(strings.ReplaceAll(path, `\`, "/")), "/microsoft/windowsapps/")
}
