//go:build unix

package proc

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// markName is a variable that a tree inherits. It finds the descendants that left the process group.
const markName = "TOKENY_TREE"

// watchdog reads "+ GROUP" and "- GROUP" lines. Its input ends when the host does, even by SIGKILL, and it
// then ends the groups still listed and whatever bears the host's mark, $1.
const watchdog = `trap '' HUP INT TERM
groups=' '
while read -r sign group; do
	if [ "$sign" = + ]; then groups="$groups$group "
	else case $groups in *" $group "*) groups="${groups%% $group *} ${groups#* $group }";; esac; fi
done
[ "$groups" = ' ' ] && exit
mark=$1
end() {
	for group in $groups; do kill -s "$1" -- "-$group"; done
	for pid in $(` + listMarked + `); do kill -s "$1" "$pid"; done
}
end TERM; sleep 1; end KILL`

// guard ends every tree when the host dies.
type guard struct {
	once    sync.Once
	mark    string
	reports *os.File
	err     error
	trees   atomic.Int64
}

type tree struct {
	guard   *guard
	leader  int
	mark    []byte
	started time.Time
}

// open returns before the watchdog runs. The pipe keeps what is reported meanwhile.
func (g *guard) open() {
	g.mark = markName + "=" + rand.Text()
	var input *os.File
	if input, g.reports, g.err = os.Pipe(); g.err != nil {
		return
	}
	go func() {
		cmd := exec.Command("/bin/sh", "-c", watchdog, "tokeny-watchdog", g.mark)
		cmd.Stdin, cmd.Dir, cmd.Env = input, "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		err := cmd.Start()
		_ = input.Close()
		if err == nil {
			_ = cmd.Wait()
		}
	}()
}

func (g *guard) report(sign string, group int) {
	_, _ = fmt.Fprintln(g.reports, sign, group) // without a watchdog, stops and quits still work
}

func (g *guard) start(cmd *exec.Cmd) (*tree, error) {
	if g.once.Do(g.open); g.err != nil {
		return nil, g.err
	}
	mark := fmt.Sprintf("%s-%d.", g.mark, g.trees.Add(1))
	cmd.Env = append(cmd.Env, mark)
	// A session, not just a group: with no terminal, a password prompt fails at once instead of hanging.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g.report("+", cmd.Process.Pid)
	return &tree{guard: g, leader: cmd.Process.Pid, mark: []byte(mark), started: time.Now()}, nil
}

func (t *tree) end(exited <-chan struct{}) {
	left := t.marked()
	t.signal(syscall.SIGTERM, left)
	deadline := time.Now().Add(termGrace)
	select {
	case <-exited:
	case <-time.After(termGrace):
	}
	for pause := time.Millisecond; len(left) > 0; pause *= 2 {
		if left = t.marked(); len(left) == 0 || time.Now().After(deadline) {
			break
		}
		time.Sleep(min(pause, time.Until(deadline)))
	}
	t.signal(syscall.SIGKILL, left)
	for tries := 0; len(left) > 0 && tries < 100; tries++ { // one may have forked meanwhile
		time.Sleep(time.Millisecond)
		left = t.marked()
		t.signal(syscall.SIGKILL, left)
	}
	t.guard.report("-", t.leader)
}

func (t *tree) signal(signal syscall.Signal, marked []int) {
	_ = syscall.Kill(-t.leader, signal)
	for _, pid := range marked {
		if group, err := syscall.Getpgid(pid); err == nil && group != t.leader {
			_ = syscall.Kill(pid, signal)
		}
	}
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
