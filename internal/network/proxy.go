package network

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// proxyLifetime is short because people switch their proxy on and off while the window is open.
const proxyLifetime = 30 * time.Second

// SystemProxy returns the proxy for a URL by the usual variables or, where none is set, by the settings
// of macOS or Windows. Configuration scripts (PAC) are not run.
func SystemProxy() func(*url.URL) (*url.URL, error) {
	var (
		mutex  sync.Mutex
		choose func(*url.URL) (*url.URL, error)
		read   time.Time
	)
	return func(address *url.URL) (*url.URL, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if choose == nil || time.Since(read) > proxyLifetime {
			settings, all := httpproxy.FromEnvironment(), cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
			settings.HTTPProxy, settings.HTTPSProxy = cmp.Or(settings.HTTPProxy, all), cmp.Or(settings.HTTPSProxy, all)
			if settings.HTTPProxy == "" && settings.HTTPSProxy == "" {
				settings = new(desktopProxy())
			}
			choose, read = settings.ProxyFunc(), time.Now()
		}
		return choose(address)
	}
}

// parseMacProxy reads what `scutil --proxy` prints.
func parseMacProxy(output string) httpproxy.Config {
	values := map[string]string{}
	var exceptions []string
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " : ")
		if name != "" && strings.Trim(name, "0123456789") == "" {
			exceptions = append(exceptions, value)
		} else if _, known := values[name]; !known { // single interfaces' settings follow the general ones
			values[name] = value
		}
	}
	proxy := func(kind, scheme string) string {
		if values[kind+"Enable"] != "1" {
			return ""
		}
		return scheme + net.JoinHostPort(values[kind+"Proxy"], values[kind+"Port"])
	}
	socks := proxy("SOCKS", "socks5://")
	return httpproxy.Config{HTTPProxy: cmp.Or(proxy("HTTP", "http://"), socks), HTTPSProxy: cmp.Or(proxy("HTTPS", "http://"), socks),
		NoProxy: strings.Join(exceptions, ",")}
}

// parseWindowsProxy reads the registry's ProxyServer ("host:port" or "http=host:port;https=...") and ProxyOverride.
func parseWindowsProxy(server, override string) httpproxy.Config {
	values := map[string]string{}
	for part := range strings.SplitSeq(server, ";") {
		if kind, address, found := strings.Cut(part, "="); !found {
			values[""] = cmp.Or(values[""], part)
		} else if values[kind] = address; kind == "socks" {
			values[""] = "socks5://" + address
		}
	}
	return httpproxy.Config{HTTPProxy: cmp.Or(values["http"], values[""]), HTTPSProxy: cmp.Or(values["https"], values[""]),
		NoProxy: strings.ReplaceAll(override, ";", ",")}
}
