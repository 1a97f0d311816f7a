//go:build unix

package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tokeny/internal/config"
	"tokeny/internal/proc"
)

func install(t *testing.T, path, body string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestCheck(t *testing.T) {
	home := t.TempDir()
	store := home + "/Microsoft/WindowsApps"
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/bin:"+store)
	t.Setenv("SHELL", home+"/no-shell")
	install(t, home+"/bin/node", "echo v16.20.2")
	install(t, home+"/bin/docker", "exec /bin/sleep 600")
	install(t, home+"/bin/git", "echo missing library >&2; exit 127")
	install(t, store+"/python3", "exit 49")
	install(t, store+"/python", "exit 49")
	servers := []config.Server{
		{Name: "wrapped", Command: "cmd", Args: []string{"/c", "npx.cmd", "@playwright/mcp"}}, {Name: "script", Command: "/opt/python3.12"},
		{Name: "off", Command: "node", Disabled: true}, {Name: "remote", URL: "https://playwright.test"},
	}
	launcher, rows, finished := proc.NewLauncher(), map[string]Row{}, make(chan string, 8)
	for _, row := range Check(t.Context(), launcher, servers, func(row Row) { finished <- row.Name }) {
		if rows[row.Name] = row; row.Install == "" || row.NeededBy == nil {
			t.Errorf("%+v", row)
		}
	}
	for range 7 {
		if <-finished == "docker" {
			t.Error("a hung runtime held up another")
		}
	}
	if node := rows["node"]; !node.Found || node.Version != "16.20.2" || node.Path != home+"/bin/node" || !strings.Contains(node.Problem, "18 or later") {
		t.Errorf("%+v", node)
	}
	for name, problem := range map[string]string{"docker": "within 4s", "git": "missing library", "python": "Microsoft Store"} {
		if row := rows[name]; !strings.Contains(row.Problem, problem) || row.Found != (name == "docker") {
			t.Errorf("%+v", row)
		}
	}
	for name, want := range map[string][]string{"node": {"wrapped"}, "npx": {"wrapped"}, "chrome": {"wrapped"}, "python": {"script"}, "uv": {}} {
		if !slices.Equal(rows[name].NeededBy, want) {
			t.Errorf("%+v", rows[name])
		}
	}

	install(t, home+"/bin/docker", "echo Docker version 27.1.1, build 6312585")
	install(t, home+"/.local/bin/uv", "echo uv 0.9.1")
	again := Check(t.Context(), launcher, nil, func(Row) {})
	uv := again[slices.IndexFunc(again, func(row Row) bool { return row.Name == "uv" })]
	if path, _ := launcher.Look("uv"); uv.Version != "0.9.1" || uv.Path != path {
		t.Errorf("%+v", uv)
	}
}

func TestApplesStubCountsAsMissing(t *testing.T) {
	without, with := func() bool { return false }, func() bool { return true }
	if !isAppleStub("darwin", "/usr/bin/git", without) || isAppleStub("darwin", "/usr/bin/git", with) ||
		isAppleStub("darwin", "/opt/homebrew/bin/git", without) || isAppleStub("linux", "/usr/bin/git", without) {
		t.Error("wrong verdict")
	}
}

func TestAdviceFitsTheSystem(t *testing.T) {
	for on, want := range map[system]string{{"windows", "winget"}: "winget install -e --id Git.Git", {"darwin", "brew"}: "xcode-select --install", {"linux", "pacman"}: "sudo pacman -S git"} {
		if !slices.ContainsFunc(runtimes(on), func(r Runtime) bool { return r.Name == "git" && r.Install == want }) {
			t.Error(on)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for b.Loop() {
		Check(b.Context(), proc.NewLauncher(), nil, func(Row) {})
	}
}
