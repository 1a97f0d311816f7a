//go:build unix

package network

import (
	"context"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/net/http/httpproxy"
)

func desktopProxy() httpproxy.Config {
	if runtime.GOOS != "darwin" {
		return httpproxy.Config{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	output, _ := exec.CommandContext(ctx, "/usr/sbin/scutil", "--proxy").Output() // no answer means no proxy
	return parseMacProxy(string(output))
}
