//go:build unix

package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tokeny/internal/config"
	"tokeny/internal/service/wire"
)

func signalPid(pid string, signal syscall.Signal) error {
	number, _ := strconv.Atoi(pid)
	if number <= 1 {
		panic("not a pid: " + pid)
	}
	return syscall.Kill(number, signal)
}

func alive(pid string) bool { return signalPid(pid, 0) == nil }

func TestABannerGoesToTheLog(t *testing.T) {
	t.Parallel()
	r := newRig(t, fake(t, "banner"))
	r.call("pid", "")
	if log := r.logText(); !strings.Contains(log, "stdout Server ready\n") || !strings.Contains(log, `stdout {"status":200}`) {
		t.Error(log)
	}
	tools := r.Tools("s")
	if string(tools[0].InputSchema) != `{"type":"object","properties":{"z":{},"a":{}}}` || string(tools[1].InputSchema) != `{"type":"object"}` {
		t.Errorf("%s", tools[0].InputSchema)
	}
	if status := r.status(); status.Binary != os.Args[0] || status.Protocol != "2024-11-05" || status.Tools != 2 || status.Transport != Stdio {
		t.Errorf("%+v", status)
	}
}

func TestTheFallbackToAnOlderProtocolIsPaidOnce(t *testing.T) {
	t.Parallel()
	for fault, starts := range map[string]int{"polite": 1, "ignore-probe": 1, "die-on-probe": 2, "hang-on-probe": 2} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			spec := fake(t, fault)
			r := newRig(t, spec)
			if status := r.settle(); status.State != Connected || seen(spec, "start") != starts || seen(spec, "cancelled") != 0 {
				t.Fatalf("%+v\n%s", status, r.logText())
			}
			r.Close()
			later := rigAt(t, r.home, spec)
			if len(later.Tools("s")) != 2 || later.status().Started {
				t.Error("the catalogue should be there without a start")
			}
			later.call("pid", "")
			later.Close()
			if seen(spec, "server/discover") != 1 || len(later.unsaved) != 0 || later.Revision() != 2 {
				t.Error(later.Revision(), later.logText())
			}
		})
	}
}

func TestAFirstDownloadShowsProgressAndIsNotCutShort(t *testing.T) {
	t.Parallel()
	spec := fake(t, "download")
	r := newRig(t, spec)
	r.limits.probe, r.limits.silence = 100*time.Millisecond, time.Second
	r.Start()
	r.await("progress", func() bool { return strings.HasPrefix(r.status().Progress, "fetching") })
	if status := r.settle(); status.State != Connected || status.Progress != "" || seen(spec, "start") != 1 {
		t.Errorf("%+v\n%s", status, r.logText())
	}
}

func TestAStartCanBeCancelledAndAMuteServerTimesOut(t *testing.T) {
	t.Parallel()
	spec := fake(t, "mute")
	r := newRig(t, spec)
	r.limits.probe, r.limits.silence = 50*time.Millisecond, time.Second
	r.Start()
	r.await("start", func() bool { return seen(spec, "start") == 1 })
	if r.Cancel("s"); r.status().State != Failed {
		t.Error(r.status())
	}
	_, err := r.try("pid", "")
	wantError(t, err, "does not speak MCP")
}

func TestAKilledServerComesBackAndItsCallIsNotRepeated(t *testing.T) {
	t.Parallel()
	spec := fake(t)
	r := newRig(t, spec)
	first := r.call("pid", "")
	if _, err := r.try("die", ""); !errors.Is(err, ErrOutcomeUnknown) || !strings.Contains(err.Error(), "status 3") {
		t.Error(err)
	}
	r.await("reconnection", func() bool { return r.connections() == 2 })
	if second := r.call("pid", ""); second == first || alive(first) || seen(spec, "tools/call die") != 1 {
		t.Error(r.logText())
	}
	if runtime.GOOS == "linux" { // a call that the server never read is safe to send again
		pid := r.call("pid", "")
		_ = signalPid(pid, syscall.SIGSTOP)
		time.Sleep(50 * time.Millisecond)
		time.AfterFunc(100*time.Millisecond, func() { _ = signalPid(pid, syscall.SIGKILL) })
		r.call("pid", "")
	}
	for range 5 {
		before := r.connections()
		r.call("last words", "")
		r.await("reconnection", func() bool { return r.connections() > before })
	}
	last := r.call("pid", "")
	if r.Close(); alive(last) {
		t.Error("the server outlived the manager")
	}
}

func TestABusyServerIsNotADeadOne(t *testing.T) {
	t.Parallel()
	spec := fake(t, "slow-ping")
	r := newRig(t, spec)
	r.limits.health, r.limits.ping = 20*time.Millisecond, 250*time.Millisecond
	pid := r.call("pid", "")
	r.await("three pings", func() bool { return seen(spec, "ping") >= 3 })
	r.call("sleep", `{"ms":1200}`)
	if r.call("pid", "") != pid || seen(spec, "start") != 1 {
		t.Error(r.logText())
	}
}

func TestAHungServerIsReplacedWithoutALeak(t *testing.T) {
	t.Parallel()
	spec := fake(t)
	spec.IdleSeconds = 1
	r := newRig(t, spec)
	r.limits.ping = 50 * time.Millisecond
	for cycle := 1; cycle <= 3; cycle++ {
		pid := r.call("pid", "")
		_, err := r.try("hang", "")
		wantError(t, err, "neither a reply nor progress")
		// On a busy machine the server may be replaced before this is sent, and then its successor answers.
		if answered, err := r.try("pid", `{"more than a pipe holds":"`+strings.Repeat("x", 1<<20)+`"}`); err != nil || answered == pid {
			wantError(t, err, "did not answer")
		}
		if r.await("reconnection", func() bool { return r.connections() > cycle }); alive(pid) {
			t.Error("the hung server was left behind")
		}
	}
}

func TestProgressKeepsACallAliveUpToTheCap(t *testing.T) {
	t.Parallel()
	spec := fake(t)
	r := newRig(t, spec)
	r.limits.idle, r.limits.call = time.Second, 3*time.Second
	r.settle()
	reports := 0
	if _, err := r.Call(t.Context(), "s", "progress", []byte(`{"steps":24}`), CallOptions{Progress: func(Progress) { reports++ }}); err != nil || reports != 24 {
		t.Fatal(reports, err)
	}
	_, err := r.try("progress", `{"steps":64}`)
	wantError(t, err, "had not finished after 3s")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := r.Call(ctx, "s", "unanswered", nil, CallOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	r.await("two cancellations", func() bool { return seen(spec, "notifications/cancelled") == 2 })
}

func TestBadRepliesCostOnlyTheirCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, fake(t))
	pid := r.call("pid", "")
	raw := func(result string) string { return fmt.Sprintf(`{"result":%q}`, result) }
	for _, result := range []string{`{"content":[}`, `null`, `7`, `{"content":[null]}`, `{"content":7}`, strings.Repeat("[", 5000),
		`{"inputRequests":{"a":{"method":"sampling/createMessage","params":{"messages":[null]}}}}`, `{"inputRequests":{"a":null}}`} {
		_, err := r.try("raw", raw(result))
		wantError(t, err, "answered, but")
	}
	if _, err := r.try("size", fmt.Sprintf(`{"bytes":%d}`, wire.MaxMessage+1000)); !errors.Is(err, wire.ErrTooLarge) {
		t.Error(err)
	}
	if got := r.call("size", `{"bytes":17000000}`); len(got) != 17_000_000 {
		t.Error(len(got))
	}
	r.call("flood", "")
	if log := r.logText(); len(log) > 3*maxShelf || !strings.Contains(log, "host Connected") {
		t.Error("the log holds", len(log))
	}
	const exact = `{"z":12345678901234567891,"a":1}`
	result, _ := r.Call(t.Context(), "s", "raw", []byte(raw(`{"content":[],"structuredContent":`+exact+`}`)), CallOptions{})
	if got, _ := json.Marshal(result.StructuredContent); string(got) != exact {
		t.Errorf("%s", got)
	}
	if r.call("pid", "") != pid {
		t.Error("the server was restarted")
	}
}

func TestAnEndlessListFailsItsServiceOnly(t *testing.T) {
	t.Parallel()
	good := fake(t)
	good.Name = "good"
	r := newRig(t, fake(t, "endless"), good)
	if status := r.settle(); status.State != Failed || !strings.Contains(status.Error, "does not end") || r.Statuses()[1].State != Connected {
		t.Errorf("%+v", r.Statuses())
	}
}

func TestAChildGetsItsOwnSecretsAndTheLogNone(t *testing.T) {
	t.Setenv("HOST_API_KEY", "the host's")
	spec := fake(t, "~/${UNSET:-x}")
	spec.Env["OWN"] = "${secret:own}"
	r := newRig(t, spec)
	if status := r.settle(); status.State != Failed || status.Error != "In the variable OWN, the secret own is not set." {
		t.Errorf("%+v", status)
	}
	_ = r.options.Secrets.Set("own", "plainlooking")
	if got := r.call("leak", ""); got != "plainlooking||"+os.Getenv("HOME")+"/x" {
		t.Error(got)
	}
	if r.await("stderr", func() bool { return strings.Contains(r.logText(), "using") }); strings.Contains(r.logText(), "plainl") {
		t.Error(r.logText())
	}
}

func TestApplyRestartsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	s, other := fake(t), fake(t)
	other.Name = "other"
	r := newRig(t, s, other)
	pid, revision := r.call("pid", ""), r.Revision()
	s.DisabledTools, other.Args = []string{"bare"}, []string{"fake-server", "changed"}
	if r.Apply([]Spec{other, s}); r.call("pid", "") != pid || seen(other, "start") != 0 || r.Revision() == revision || r.Statuses()[0].Name != "other" {
		t.Error(r.Statuses())
	}
	s.Args = other.Args
	r.Apply([]Spec{s})
	next := r.call("pid", "")
	if next == pid || alive(pid) {
		t.Error("the old process must go before the new one comes")
	}
	s.Disabled = true
	r.Apply([]Spec{s})
	_, err := r.try("pid", "")
	wantError(t, err, "is disabled")
	r.await("stop", func() bool { return !alive(next) })
}

func TestFiftyServicesAtOnce(t *testing.T) {
	var specs []Spec
	for i := range 50 {
		specs = append(specs, Spec{Server: config.Server{Name: fmt.Sprint("s", i), Command: os.Args[0], Args: []string{"sdk-server"}}})
	}
	r := newRig(t, specs...)
	r.settle()
	for _, status := range r.Statuses() {
		if status.State != Connected || status.Tools != 3 {
			t.Errorf("%+v", status)
		}
	}
}

func TestDiagnosesOfLocalFailures(t *testing.T) {
	t.Parallel()
	dying := func(words string) config.Server {
		return config.Server{Command: "sh", Args: []string{"-c", `echo "$0" >&2; exit 1`, words}}
	}
	for want, server := range map[string]config.Server{
		"install uv":                        {Command: "/no/such/uvx"},
		"move them to":                      {Command: "npx -y thing"},
		"holds its arguments":               {Command: "/bin/sh /x/server.sh"},
		"is not executable":                 {Command: "./testdata/loopback.cjs"},
		"folder /no/such does not exist":    {Command: "sh", Cwd: "/no/such"},
		"variable NO_SUCH has no value":     {Command: "sh", Args: []string{"${NO_SUCH}"}},
		"broken entry":                      {Problem: "broken entry"},
		"npm package @a/b does not exist":   dying("npm error code E404\nnpm error 404  '@a/b@*' is not in this registry."),
		"Python package nope does not":      dying("╰─▶ Because nope was not found in the package registry and you require nope"),
		"needs the variable BRAVE_API_KEY":  dying("Error: BRAVE_API_KEY environment variable is required"),
		"needs the variable SLACK_TOKEN":    dying("Please set SLACK_TOKEN and SLACK_TEAM_ID environment variables"),
		"needs the variable DB_URL":         dying("KeyError: 'DB_URL'"),
		"Node.js is too old":                dying("ReferenceError: ReadableStream is not defined"),
		"needs node, which was not found":   dying("/usr/bin/env: 'node': No such file or directory"),
		"Docker is not running":             dying("docker: Cannot connect to the Docker daemon at unix:///var/run/docker.sock."),
		"/x/index.js was not found":         dying("Error: Cannot find module '/x/index.js'"),
		"Python module mcp is not install":  dying("ModuleNotFoundError: No module named 'mcp'"),
		"stopped by itself; its log may sa": dying("boom"),
	} {
		server.Name = "s"
		r := newRig(t, Spec{Server: server})
		if status := r.settle(); status.State != Failed || status.Diagnosis == nil || !strings.Contains(status.Diagnosis.Summary, want) ||
			status.Diagnosis.Action == ActionEnvironment && status.Diagnosis.Command == "" {
			t.Errorf("want %q, got %+v %+v", want, status, status.Diagnosis)
		}
		r.Close()
	}
}
