package wire

import (
	"net"
	"net/http"
	"net/url"
	"time"

	"tokeny/internal/web"
)

// NewBase returns the HTTP transport for remote services, which uses the system's proxy.
func NewBase() *http.Transport {
	proxy := web.SystemProxy()
	return &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute}, // finds a connection that died in a sleep
		TLSHandshakeTimeout: 15 * time.Second,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     90 * time.Second,
	}
}
