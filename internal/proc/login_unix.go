//go:build unix

package proc

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const loginLimit = 3 * time.Second

// loginPath asks the user's shell for its PATH. The shell is interactive because nvm lives in .bashrc and
// .zshrc. It runs outside any tree: an agent that a profile starts is the user's, not ours to end.
func (l *Launcher) loginPath() string {
	fallback := "/bin/sh"
	if runtime.GOOS == "darwin" {
		fallback = "/bin/zsh"
	}
	ctx, cancel := context.WithTimeout(context.Background(), loginLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), fallback), "-l", "-i", "-c", `/bin/sh -c 'echo "<tokeny-path>$PATH</tokeny-path>"'`)
	cmd.Env = l.Environ(map[string]string{"PATH": os.Getenv("PATH"), "DISABLE_AUTO_UPDATE": "true"})
	if dir := os.Getenv("ZDOTDIR"); dir != "" {
		cmd.Env = append(cmd.Env, "ZDOTDIR="+dir)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 50 * time.Millisecond
	output, _ := cmd.Output() // a profile that fails may still have set the PATH
	_, rest, _ := strings.Cut(string(output), "<tokeny-path>")
	path, _, _ := strings.Cut(rest, "</tokeny-path>")
	return path
}
