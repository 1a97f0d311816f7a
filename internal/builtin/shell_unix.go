//go:build unix

package builtin

import "os/exec"

const shellName = "bash"

// shellCommand does not use the person's own shell: models write bash, and approval parses bash.
func shellCommand(command string) (program string, args []string) {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash, []string{"--noprofile", "--norc", "-c", "--", command}
	}
	return "/bin/sh", []string{"-c", "--", command}
}
