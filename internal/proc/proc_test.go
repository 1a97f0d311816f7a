//go:build unix

package proc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary also plays a host, and a child that leaves its process group.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "host":
		p, _ := NewLauncher().Start(stubborn(os.Stdout))
		p.Wait()
	case "daemon":
		_, _ = syscall.Setsid()
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
	default:
		os.Exit(m.Run())
	}
}

// stubborn prints the pids of two descendants: one ignores SIGTERM, and one has a session of its own.
func stubborn(out io.Writer) Command {
	return Command{Name: "sh", Args: []string{"-c", `"$0" daemon & trap '' TERM; sleep 60 & echo $!; wait`, os.Args[0]}, Stdout: out}
}

func twoLines(r io.Reader) (lines []string) {
	for scanner := bufio.NewScanner(r); len(lines) < 2 && scanner.Scan(); {
		lines = append(lines, scanner.Text())
	}
	return lines
}

func awaitGone(t *testing.T, pids ...string) {
	t.Helper()
	if len(pids) == 0 {
		t.Fatal("nothing was started")
	}
	for _, pid := range pids {
		for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
			number, _ := strconv.Atoi(pid)
			stat, _ := os.ReadFile("/proc/" + pid + "/stat") // a container may have nothing that reaps an orphan
			if syscall.Kill(number, 0) != nil || bytes.Contains(stat, []byte(") Z ")) {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("process %s lives on", pid)
			}
		}
	}
}

func TestStopEndsEveryDescendant(t *testing.T) {
	t.Parallel()
	r, w := io.Pipe()
	p, err := NewLauncher().Start(stubborn(w))
	if err != nil {
		t.Fatal(err)
	}
	pids := twoLines(r)
	p.Stop()
	awaitGone(t, pids...)
}

func TestACrashOfTheHostEndsEveryDescendant(t *testing.T) {
	t.Parallel()
	host := exec.Command(os.Args[0], "host")
	out, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	pids := twoLines(out)
	time.Sleep(200 * time.Millisecond) // the watchdog starts in the background
	_ = host.Process.Kill()
	_ = host.Wait()
	awaitGone(t, pids...)
}

func TestRun(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the host's")
	var out bytes.Buffer
	code, err := NewLauncher().Run(t.Context(), Command{
		Name: "sh", Args: []string{"-c", `cat; echo "[$OPENAI_API_KEY] $OWN" >&2; sleep 60 & echo $!; exit 3`},
		Env: map[string]string{"OWN": "own"}, Stdin: strings.NewReader("in "), Stdout: &out, Stderr: &out,
	})
	text, pid, _ := strings.Cut(strings.TrimSpace(out.String()), "\n")
	if code != 3 || err != nil || text != "in [] own" {
		t.Fatal(code, err, out.String())
	}
	awaitGone(t, pid)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := NewLauncher().Run(ctx, Command{Name: "sleep", Args: []string{"60"}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	if _, err := NewLauncher().Run(t.Context(), Command{Name: "sh", Dir: "/no/such"}); err == nil || !strings.Contains(err.Error(), "/no/such") {
		t.Error(err)
	}
}

func script(t *testing.T, path, body string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func desktop(t *testing.T, profile string) (home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", "/usr/bin:/bin")
	t.Setenv("SHELL", script(t, home+"/shell", profile+"\neval \"$4\""))
	return home
}

func TestADesktopStartFindsTheTerminalsPrograms(t *testing.T) {
	home := desktop(t, `echo Welcome; echo >>"$HOME/asked"; PATH=$HOME/tools:$PATH`)
	fromShell := script(t, home+"/tools/some-tool", "")
	script(t, home+"/.nvm/versions/node/v9.1.0/bin/some-npx", "")
	newest := script(t, home+"/.nvm/versions/node/v22.0.0/bin/some-npx", "some-tool")
	launcher := NewLauncher()
	if _, err := launcher.Look("sh"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(home + "/asked"); err == nil {
		t.Error("the login shell was asked without need")
	}
	if p, err := launcher.Start(Command{Name: "some-npx"}); err != nil || p.Path != newest || p.Wait() != 0 {
		t.Fatal(p, err)
	}
	if path, _ := launcher.Look("some-tool"); path != fromShell {
		t.Error(path)
	}
	if _, err := launcher.Look("later"); !errors.Is(err, exec.ErrNotFound) {
		t.Error(err)
	}
	if asked, _ := os.ReadFile(home + "/asked"); len(asked) != 1 {
		t.Errorf("the login shell was asked %d times", len(asked))
	}
	script(t, home+"/.volta/bin/later", "")
	launcher.Refresh()
	if _, err := launcher.Look("later"); err != nil {
		t.Error(err)
	}
}

func TestOnlyResolveLetsTheLoginShellOverrule(t *testing.T) {
	own := script(t, desktop(t, `PATH=$HOME/tools:$PATH`)+"/tools/env", "")
	launcher := NewLauncher()
	launcher.Refresh()
	before, _ := launcher.Look("env")
	launcher.Resolve()
	if after, _ := launcher.Look("env"); before != "/usr/bin/env" || after != own {
		t.Error(before, after)
	}
}

func TestAHungLoginShellIsGivenUp(t *testing.T) {
	want := script(t, desktop(t, "sleep 600")+"/.local/bin/some-uvx", "")
	if path, err := NewLauncher().Look("some-uvx"); path != want {
		t.Error(path, err)
	}
}

func BenchmarkRun(b *testing.B) {
	launcher := NewLauncher()
	for b.Loop() {
		if _, err := launcher.Run(b.Context(), Command{Name: "true"}); err != nil {
			b.Fatal(err)
		}
	}
}
