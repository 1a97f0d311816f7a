package network

import (
	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sys/windows/registry"
)

func desktopProxy() httpproxy.Config {
	key, err := registry.OpenKey(registry.CURRENT_USER, `Software\Microsoft\Windows\CurrentVersion\Internet Settings`, registry.QUERY_VALUE)
	if err != nil {
		return httpproxy.Config{}
	}
	defer key.Close()
	// A value that is missing reads as empty, which is what it means.
	if enabled, _, _ := key.GetIntegerValue("ProxyEnable"); enabled == 0 {
		return httpproxy.Config{}
	}
	server, _, _ := key.GetStringValue("ProxyServer")
	override, _, _ := key.GetStringValue("ProxyOverride")
	return parseWindowsProxy(server, override)
}
