package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"tokeny/internal/secret"
)

const programVariable = "TOKENY_TEST_PROGRAM"

// Main runs a package's tests away from the keychain and from the keys of whoever runs them.
func Main(m *testing.M) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if secret.NamesSecret(name) || strings.HasPrefix(name, "HOWTO_") || name == "SEARXNG_URL" || name == "TOKENY_HOME" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("TOKENY_KEYCHAIN", "off")
	m.Run()
}

// MainWithProgram is Main for tests that run the command-line program, which it builds.
func MainWithProgram(m *testing.M) {
	dir, err := os.MkdirTemp("", "tokeny-program")
	defer os.RemoveAll(dir)
	var output []byte
	if err == nil {
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+string(filepath.Separator), "tokeny/app/tokeny")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		output, err = build.CombinedOutput()
	}
	if err != nil {
		panic(fmt.Sprintf("cannot build the program: %v\n%s", err, output))
	}
	_ = os.Chmod(dir, 0o755) // a test runs it as another user
	_ = os.Setenv(programVariable, filepath.Join(dir, "tokeny"))
	Main(m)
}

// Program is the path of what MainWithProgram built.
func Program() string {
	if runtime.GOOS == "windows" {
		return os.Getenv(programVariable) + ".exe"
	}
	return os.Getenv(programVariable)
}

// Command prepares the program to run on the rig's home, in its workspace.
func (r *Rig) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	r.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, Program(), args...)
	command.Dir, command.Env = r.Root, append(os.Environ(), "TOKENY_HOME="+r.Home.ConfigDir)
	return command
}

// Outcome is how a command ended.
type Outcome struct {
	Status   int
	Out, Err string
}

// Finish runs a command to its end.
func Finish(command *exec.Cmd) Outcome {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		return Outcome{Status: -1, Err: err.Error()}
	}
	return Outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Run runs the program, which must exit with a status.
func (r *Rig) Run(status int, args ...string) Outcome {
	r.t.Helper()
	outcome := Finish(r.Command(args...))
	if outcome.Status != status {
		r.t.Fatalf("tokeny %q exited with %d, not %d:\n%.2000s\n%s", args, outcome.Status, status, outcome.Out, outcome.Err)
	}
	return outcome
}
