package wire

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// NewBase returns the HTTP transport for remote services. It uses the proxy variables, or else the proxy
// in the settings of macOS or Windows, which is all that a desktop start has.
func NewBase() *http.Transport {
	proxy := sync.OnceValue(func() func(*url.URL) (*url.URL, error) {
		settings := httpproxy.FromEnvironment()
		if settings.HTTPProxy == "" && settings.HTTPSProxy == "" {
			own := settings.NoProxy
			*settings = systemProxy()
			settings.NoProxy += "," + own
		}
		return settings.ProxyFunc()
	})
	return &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy()(request.URL) },
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute}, // finds a connection that died in a sleep
		TLSHandshakeTimeout: 15 * time.Second,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     90 * time.Second,
	}
}

// macProxy reads the output of `scutil --proxy`.
func macProxy(output string) httpproxy.Config {
	values := map[string]string{}
	var exceptions []string
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " : ")
		if values[key] = value; value != "" && strings.Trim(key, "0123456789") == "" {
			exceptions = append(exceptions, value)
		}
	}
	address := func(kind string) string {
		if values[kind+"Enable"] != "1" {
			return ""
		}
		return net.JoinHostPort(values[kind+"Proxy"], values[kind+"Port"])
	}
	return httpproxy.Config{HTTPProxy: address("HTTP"), HTTPSProxy: address("HTTPS"), NoProxy: strings.Join(exceptions, ",")}
}

// windowsProxy reads the registry's ProxyServer, one address or one for each scheme, and ProxyOverride.
func windowsProxy(server, override string) httpproxy.Config {
	settings := httpproxy.Config{NoProxy: strings.ReplaceAll(override, ";", ",")}
	for entry := range strings.SplitSeq(server, ";") {
		switch scheme, address, named := strings.Cut(entry, "="); {
		case !named && entry != "":
			settings.HTTPProxy, settings.HTTPSProxy = entry, entry
		case scheme == "http":
			settings.HTTPProxy = address
		case scheme == "https":
			settings.HTTPSProxy = address
		}
	}
	return settings
}
