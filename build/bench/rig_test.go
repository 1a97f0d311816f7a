package bench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tokeny/internal/testkit"
)

type object = map[string]any

// figures are one run's measurements, by unit.
type figures map[string]float64

// report runs measure as often as -benchtime asks, and reports each figure's median.
func report(b *testing.B, measure func() figures) {
	runs := map[string][]float64{}
	for b.Loop() {
		for unit, value := range measure() {
			runs[unit] = append(runs[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range runs {
		slices.Sort(values)
		b.ReportMetric((values[len(values)/2]+values[(len(values)-1)/2])/2, unit)
	}
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func encode(b *testing.B, value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	check(b, encoder.Encode(value))
	return strings.TrimSpace(out.String())
}

func decode[T any](b *testing.B, text string) (value T) {
	b.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		b.Fatalf("%v in %.300s", err, text)
	}
	return value
}

func read(b *testing.B, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	check(b, err)
	return string(data)
}

func write(b *testing.B, dir, name, text string) string {
	path := filepath.Join(dir, name)
	check(b, os.MkdirAll(filepath.Dir(path), 0o700))
	check(b, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func glob(b *testing.B, pattern ...string) []string {
	paths, _ := filepath.Glob(filepath.Join(pattern...))
	if len(paths) == 0 {
		b.Fatalf("nothing matches %s", filepath.Join(pattern...))
	}
	return paths
}

func askGo(b *testing.B, args ...string) string {
	out, err := exec.Command("go", args...).Output()
	check(b, err)
	return strings.TrimSpace(string(out))
}

func goSource(b *testing.B) string { return filepath.Join(askGo(b, "env", "GOROOT"), "src") }

// program is a command line, with the folder and the whole environment that it runs in.
type program struct {
	args, env []string
	dir       string
}

func sandboxed(b *testing.B, home string, args ...string) program {
	dir := b.TempDir()
	return program{args, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "PWD=" + dir, "LANG=C.UTF-8", "DO_NOT_TRACK=1"}, dir}
}

// newTokeny returns the program under test, with its home and that config.json.
func newTokeny(b *testing.B, home string, config object) program {
	write(b, home, "config.json", encode(b, config))
	path := cmp.Or(os.Getenv("TOKENY"), filepath.Join(testkit.Root(b), "build", "bin", "tokeny"))
	return sandboxed(b, b.TempDir(), path).setting("TOKENY_HOME="+home, "TOKENY_KEYCHAIN=off")
}

// newPeer returns someone else's program, once sure that it can reach nothing beyond loopback.
func newPeer(b *testing.B, home string, args ...string) program {
	links, err := net.Interfaces()
	check(b, err)
	if slices.ContainsFunc(links, func(link net.Interface) bool { return link.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		b.Fatal("peers run only where the network is loopback alone: use `make bench`")
	}
	return sandboxed(b, home, args...)
}

// installed returns the one path in this folder's node_modules that a pattern matches.
func installed(b *testing.B, pattern string) string {
	return glob(b, testkit.Root(b), "build", "bench", "node_modules", pattern)[0]
}

// askLibrary runs a job of libraries.mjs on files.
func askLibrary[T any](b *testing.B, job string, files ...string) T {
	script := filepath.Join(testkit.Root(b), "build", "bench", "libraries.mjs")
	return decode[T](b, newPeer(b, b.TempDir(), "node", script, job).with(files...).run(b).output)
}

func (p program) with(args ...string) program {
	p.args = slices.Concat(p.args, args)
	return p
}

func (p program) setting(variables ...string) program {
	p.env = slices.Concat(p.env, variables)
	return p
}

// command gives a hung program five minutes.
func (p program) command(b *testing.B) *exec.Cmd {
	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Minute)
	b.Cleanup(cancel)
	command := exec.CommandContext(ctx, p.args[0], p.args[1:]...)
	command.Dir, command.Env, command.WaitDelay = p.dir, p.env, 5*time.Second
	return command
}

type outcome struct {
	output    string
	wall, cpu time.Duration
}

func (p program) run(b *testing.B) outcome {
	b.Helper()
	var stdout, stderr bytes.Buffer
	command := p.command(b)
	command.Stdout, command.Stderr = &stdout, &stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		b.Fatalf("%.200s: %v\n%.2000s", strings.Join(p.args, " "), err, &stderr)
	}
	wall := time.Since(start)
	return outcome{stdout.String(), wall, cpuTime(command)}
}

func cpuTime(ended *exec.Cmd) time.Duration {
	return ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()
}
