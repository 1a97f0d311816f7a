package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/config"
	"tokeny/internal/proc"
	"tokeny/internal/service/wire"
)

const (
	exitGrace = 250 * time.Millisecond // for a server to leave by itself once its input has ended
	tailSize  = 8 << 10
)

// child is a stdio server's process.
type child struct {
	process *proc.Process
	pipe    *wire.Pipe
	stderr  *stderrLog
}

// exitError reports a server's exit, with its last words.
type exitError struct {
	code   int
	stderr string
}

func (e *exitError) Error() string {
	text := fmt.Sprintf("the server exited with status %d", e.code)
	if e.code > 128 && e.code < 160 {
		return fmt.Sprintf("the server was ended by signal %d", e.code-128)
	}
	if line := tellingLine(e.stderr); line != "" {
		text += ": " + line
	}
	return text
}

func program(server config.Server) string {
	name, _ := proc.UnwrapCmd(server.Command, server.Args)
	name = strings.ToLower(name[strings.LastIndexAny(name, `\/`)+1:])
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// downloads reports whether a command fetches its server at the first start.
func downloads(server config.Server) bool {
	return slices.Contains([]string{"npx", "npm", "pnpm", "pnpx", "yarn", "bunx", "deno", "uvx", "uv", "pipx", "docker", "podman", "go", "dnx", "jbang"}, program(server))
}

func (l *link) spawn(server config.Server) (mcp.Transport, error) {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	env := map[string]string{}
	if program(server) == "npx" {
		env["npm_config_loglevel"] = "http" // without a terminal, npm otherwise downloads in silence
	}
	maps.Copy(env, server.Env)
	stderr := &stderrLog{log: l.owner.log, heard: l.showProgress}
	process, err := l.owner.manager.options.Launcher.Start(proc.Command{
		Name: server.Command, Args: server.Args, Env: env, Dir: server.Cwd, Stdin: childIn, Stdout: childOut, Stderr: stderr,
	})
	if err != nil {
		_, _ = stdin.Close(), stdout.Close()
		return nil, entryError{err}
	}
	l.child = &child{process: process, pipe: wire.NewPipe(l.line, stdin, stdout), stderr: stderr}
	l.owner.log.note("Started %s as process %d", strings.Join(append([]string{process.Path}, server.Args...), " "), process.Pid)
	l.owner.update(func(s *service) {
		if s.binary = process.Path; downloads(server) && s.progress == "" {
			s.progress = "Starting. A first start downloads the server, which can take a few minutes."
			s.announce()
		}
	})
	go func() {
		<-process.Done()
		select { // the end of the output says so too, unless something outside the tree holds the pipe
		case <-l.line.Context().Done():
		case <-time.After(time.Second):
			l.line.Fail(wire.ErrPipeClosed)
		}
	}()
	return l.child.pipe, nil
}

// showProgress passes on what a starting server says, a few times a second at most.
func (l *link) showProgress(line string) {
	starting := l.starting.Load()
	if starting == nil {
		return
	}
	starting.feed()
	l.owner.update(func(s *service) {
		if s.link != nil || s.resting {
			return
		}
		if s.progress = line; time.Since(l.progressShown) > 200*time.Millisecond {
			l.progressShown = time.Now()
			s.announce()
		}
	})
}

// stop ends the process tree, and returns the better of the line's cause and the exit's.
func (c *child) stop(ctx context.Context) error {
	cause := context.Cause(ctx)
	broke := errors.Is(cause, wire.ErrPipeClosed)
	if !broke {
		c.pipe.EndInput()
	}
	c.process.StopAfter(exitGrace)
	c.pipe.Release()
	c.stderr.flush()
	if broke {
		return &exitError{code: c.process.Wait(), stderr: c.stderr.tail()}
	}
	return cause
}

// stderrLog turns a server's stderr into log entries, and keeps its end for the diagnosis.
type stderrLog struct {
	log   *journal
	heard func(line string)

	mu      sync.Mutex
	partial []byte
	last    []byte
}

func (w *stderrLog) Write(data []byte) (int, error) {
	w.mu.Lock()
	w.last = append(w.last, data[max(0, len(data)-tailSize):]...)
	w.last = w.last[max(0, len(w.last)-tailSize):]
	var newest string
	lines := 0
	for rest := data; len(rest) > 0; lines++ {
		end := bytes.IndexAny(rest, "\r\n") // a progress bar ends its lines with \r
		if end < 0 {
			end = len(rest)
		}
		w.partial = append(w.partial, rest[:min(end, maxEntry+1-len(w.partial))]...)
		if end == len(rest) {
			break
		}
		if line := w.endLine(); line != "" {
			newest = line
		}
		rest = rest[end+1:]
	}
	w.mu.Unlock()
	if newest != "" {
		w.heard(newest)
	}
	if lines > 100 {
		time.Sleep(time.Duration(lines) * 5 * time.Microsecond) // a flood slows its server, not the host
	}
	return len(data), nil
}

func (w *stderrLog) endLine() (line string) {
	if len(bytes.TrimSpace(w.partial)) > 0 {
		line = w.log.add(KindStderr, "", w.partial)
	}
	w.partial = w.partial[:0]
	return line
}

func (w *stderrLog) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endLine()
}

func (w *stderrLog) tail() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.mask(string(w.last))
}
