package proc

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

const listMarked = `ps -xEww -o pid= -o command= | grep -e "$mark-[0-9]" | awk '{print $1}'`

// marked lists the live processes that bear the tree's mark.
func (t *tree) marked() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var pids []int
	for _, process := range processes {
		if process.Proc.P_starttime.Sec < t.started.Unix()-1 {
			continue
		}
		pid := int(process.Proc.P_pid)
		if argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid); bytes.Contains(argsAndEnv, t.mark) {
			pids = append(pids, pid)
		}
	}
	return pids
}
