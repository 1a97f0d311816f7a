package proc

import (
	"bytes"
	"os"
	"strconv"
	"time"
)

const listMarked = `grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3`

// marked lists the live processes that bear the tree's mark.
func (t *tree) marked() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	lowest := t.lowestPid()
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && pid >= lowest {
			if env, _ := os.ReadFile("/proc/" + name + "/environ"); bytes.Contains(env, t.mark) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// lowestPid spares a short command the reading of every process: pids rise until they wrap, and cannot
// come full circle within seconds.
func (t *tree) lowestPid() int {
	load, _ := os.ReadFile("/proc/loadavg")
	newest, _ := strconv.Atoi(string(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:])))
	if newest < t.leader || time.Since(t.started) > 5*time.Second {
		return 0
	}
	return t.leader
}
