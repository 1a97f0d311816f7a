//go:build !windows

package wire

import (
	"os/exec"
	"runtime"

	"golang.org/x/net/http/httpproxy"
)

func systemProxy() httpproxy.Config {
	if runtime.GOOS != "darwin" {
		return httpproxy.Config{}
	}
	output, _ := exec.Command("/usr/sbin/scutil", "--proxy").Output()
	return macProxy(string(output))
}
