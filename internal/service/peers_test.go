//go:build unix

package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/config"
	"tokeny/internal/proc"
	"tokeny/internal/testkit"
)

func (r *rig) pid() (pid string) {
	r.each([]string{"s"}, func(s *service) { pid = fmt.Sprint(s.link.child.process.Pid) })
	return pid
}

func everythingOnStdio(t testing.TB) Spec {
	return Spec{Server: config.Server{Name: "s", Command: "node", Args: []string{testkit.Peer(t, "mcp-server-everything"), "stdio"}}}
}

// everything runs the reference server, and returns a function that kills it and has it started again.
func everything(t *testing.T, transport string) (r *rig, kill func()) {
	if transport == Stdio {
		r = newRig(t, everythingOnStdio(t))
		return r, func() { _ = signalPid(r.pid(), 9) }
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	mode, path := "sse", "/sse"
	if transport == HTTP {
		mode, path = "streamableHttp", "/mcp"
	}
	var process *proc.Process
	start := func() {
		process, err = sharedLauncher().Start(proc.Command{Name: "node", Env: map[string]string{"PORT": fmt.Sprint(address.Port)},
			Args: []string{"--require", "./testdata/loopback.cjs", testkit.Peer(t, "mcp-server-everything"), mode}})
		if err != nil {
			t.Fatal(err)
		}
	}
	start()
	t.Cleanup(func() { process.Stop() })
	r = newRig(t, Spec{Server: config.Server{Name: "s", URL: "http://" + address.String() + path}})
	r.Start()
	r.await("connection", func() bool { return r.status().State == Connected })
	return r, func() {
		_ = signalPid(fmt.Sprint(process.Pid), 9)
		process.Wait()
		start()
	}
}

func TestServerEverything(t *testing.T) {
	for _, transport := range []string{Stdio, SSE, HTTP} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			r, kill := everything(t, transport)
			exercise(t, r)
			running, outcome := make(chan struct{}, 1), make(chan error, 1)
			go func() {
				_, err := r.Call(t.Context(), "s", "trigger-long-running-operation", []byte(`{"duration":20,"steps":200}`), CallOptions{Progress: func(Progress) { signal(running) }})
				signal(running)
				outcome <- err
			}()
			<-running
			kill()
			if err := <-outcome; !errors.Is(err, ErrOutcomeUnknown) {
				t.Fatal(err, r.logText())
			}
			r.await("reconnection", func() bool { return r.connections() == 2 })
			exercise(t, r)
			if status := r.status(); status.Transport != transport || status.Instructions == "" {
				t.Errorf("%+v", status)
			}
		})
	}
}

func exercise(t *testing.T, r *rig) {
	ctx, reports := t.Context(), 0
	options := CallOptions{
		Progress: func(Progress) { reports++ },
		Elicit: func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Elicited"}}, nil
		},
		Sample: func(context.Context, *mcp.CreateMessageParams) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "Sampled"}}, nil
		},
	}
	for _, c := range [][3]string{
		{"echo", `{"message":"你好"}`, "你好"},
		{"get-tiny-image", "", `"type":"image"`},
		{"get-structured-content", `{"location":"Chicago"}`, `"structuredContent":{"temperature"`},
		{"trigger-long-running-operation", `{"duration":0.03,"steps":3}`, "completed"},
		{"trigger-elicitation-request", "", "Elicited"},
		{"trigger-sampling-request", `{"prompt":"p"}`, "Sampled"},
	} {
		result, err := r.Call(ctx, "s", c[0], []byte(c[1]), options)
		if got, _ := json.Marshal(result); err != nil || !strings.Contains(string(got), c[2]) {
			t.Fatalf("%s: %v %s", c[0], err, got)
		}
	}
	resources, err1 := r.Resources(ctx, "s")
	templates, err2 := r.ResourceTemplates(ctx, "s")
	prompts, err3 := r.Prompts(ctx, "s")
	if err := errors.Join(err1, err2, err3); err != nil || len(resources) == 0 || len(templates) == 0 || len(prompts) == 0 || reports != 3 {
		t.Fatal(err, reports)
	}
	read, err1 := r.ReadResource(ctx, "s", resources[0].URI)
	prompt, err2 := r.GetPrompt(ctx, "s", "args-prompt", map[string]string{"city": "Oslo"})
	if got, _ := json.Marshal(prompt); errors.Join(err1, err2) != nil || len(read.Contents) == 0 || !strings.Contains(string(got), "Oslo") {
		t.Fatal(err1, err2, string(got))
	}
}

func TestRootsAreOfferedOnlyWhereSwitchedOn(t *testing.T) {
	t.Parallel()
	base, _ := filepath.EvalSymlinks(t.TempDir())
	for _, dir := range []string{"configured", "first one", "second"} {
		_ = os.Mkdir(filepath.Join(base, dir), 0o700)
	}
	for _, roots := range []bool{false, true} {
		r := newRig(t, Spec{Server: config.Server{Name: "s", Command: "node", Args: []string{testkit.Peer(t, "mcp-server-filesystem"), base + "/configured"}, Roots: roots}})
		for _, workspace := range []string{base + "/first one", base + "/second"} {
			want := map[bool]string{false: base + "/configured", true: workspace}[roots]
			r.await(want, func() bool {
				result, err := r.Call(t.Context(), "s", "list_allowed_directories", nil, CallOptions{Workspace: workspace})
				return err == nil && testkit.TextOf(result) == "Allowed directories:\n"+want
			})
		}
	}
}
