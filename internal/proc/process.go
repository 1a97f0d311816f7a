package proc

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

const (
	termGrace  = time.Second // between asking a tree to end and killing it
	drainLimit = time.Second // for output that something outside the tree holds open
)

// Command is a program to run. A nil stream is the null device.
type Command struct {
	Name   string
	Args   []string
	Env    map[string]string // added to the basic environment; see Launcher.Environ
	Dir    string
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer // may be Stdout itself, which keeps the two in order
}

// Process is a running program and all that it starts.
type Process struct {
	Path string // the file that was run
	Pid  int

	tree   *tree
	ending sync.Once
	exited chan struct{} // the first process has gone
	done   chan struct{} // so has the rest, and the output is copied
	code   int
}

// Start starts a program.
func (l *Launcher) Start(command Command) (*Process, error) {
	if info, err := os.Stat(command.Dir); command.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("the folder %s does not exist", command.Dir)
	}
	path, args, err := l.locate(command)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, args...), Dir: command.Dir, Env: l.Environ(command.Env)}
	var streams streams
	err = streams.attach(cmd, command)
	var started *tree
	if err == nil {
		started, err = l.guard.start(cmd)
	}
	closeAll(streams.childEnds)
	if err != nil {
		closeAll(streams.hostEnds)
		return nil, fmt.Errorf("cannot start %s: %w", command.Name, err)
	}
	p := &Process{Path: path, Pid: cmd.Process.Pid, tree: started, exited: make(chan struct{}), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the state says all that the error does
		p.code = exitCode(cmd.ProcessState)
		close(p.exited)
		p.end()
		streams.finish()
		close(p.done)
	}()
	return p, nil
}

func (l *Launcher) locate(command Command) (path string, args []string, err error) {
	if runtime.GOOS == "windows" {
		if name, inner := UnwrapCmd(command.Name, command.Args); name != command.Name {
			if path, err := l.look(name, command.Dir); err == nil {
				return path, inner, nil
			}
		}
	}
	if path := search(command.Name, command.Env["PATH"]); path != "" {
		return path, command.Args, nil
	}
	path, err = l.look(command.Name, command.Dir)
	return path, command.Args, err
}

// Run runs a program to its end and returns its exit code. The error is for a program that could not
// start, or is ctx's, once the tree has been stopped.
func (l *Launcher) Run(ctx context.Context, command Command) (exitCode int, err error) {
	if err := ctx.Err(); err != nil {
		return -1, err
	}
	p, err := l.Start(command)
	if err != nil {
		return -1, err
	}
	select {
	case <-p.done:
		return p.code, nil
	case <-ctx.Done():
		p.Stop()
		return -1, ctx.Err()
	}
}

// Done is closed when Wait would return.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the exit code once the program has exited, what it left running has been ended and its
// output has been copied. Death by a signal gives 128 plus the signal, as in a shell.
func (p *Process) Wait() (exitCode int) {
	<-p.done
	return p.code
}

// Stop ends the tree: it asks first, and kills what is left a second later. It returns when all is gone.
func (p *Process) Stop() {
	p.end()
	<-p.done
}

// StopAfter is Stop for a program that has been told to leave, such as by the end of its input.
func (p *Process) StopAfter(grace time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(grace):
	}
	p.Stop()
}

func (p *Process) end() { p.ending.Do(func() { p.tree.end(p.exited) }) }

// streams stands in for the copying of os/exec, whose Wait would not tell of an exit while a descendant
// holds a pipe.
type streams struct {
	childEnds, hostEnds []*os.File
	copying             sync.WaitGroup
}

func (s *streams) attach(cmd *exec.Cmd, command Command) (err error) {
	cmd.Stdin = command.Stdin
	if _, isFile := command.Stdin.(*os.File); !isFile && command.Stdin != nil {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		cmd.Stdin, s.childEnds, s.hostEnds = r, append(s.childEnds, r), append(s.hostEnds, w)
		go func() {
			_, _ = io.Copy(w, command.Stdin) // a program need not read its input
			_ = w.Close()
		}()
	}
	if cmd.Stdout, err = s.output(command.Stdout); err != nil {
		return err
	}
	if cmd.Stderr = cmd.Stdout; !sameWriter(command.Stdout, command.Stderr) {
		cmd.Stderr, err = s.output(command.Stderr)
	}
	return err
}

func (s *streams) output(to io.Writer) (io.Writer, error) {
	if _, isFile := to.(*os.File); isFile || to == nil {
		return to, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.childEnds, s.hostEnds = append(s.childEnds, w), append(s.hostEnds, r)
	s.copying.Go(func() {
		_, _ = io.Copy(to, r) // a writer that fails wants no more, and the closed pipe says so
		_ = r.Close()
	})
	return w, nil
}

func (s *streams) finish() {
	cutOff := time.AfterFunc(drainLimit, func() { closeAll(s.hostEnds) })
	s.copying.Wait()
	cutOff.Stop()
	closeAll(s.hostEnds)
}

func sameWriter(a, b io.Writer) (same bool) {
	defer func() { _ = recover() }() // comparing writers of a function type panics
	return a == b
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
