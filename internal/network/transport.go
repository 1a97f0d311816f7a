// Package network is how Tokeny reaches other machines: the system's proxy, and a transport that uses it.
package network

import (
	"net"
	"net/http"
	"net/url"
	"time"
)

// NewTransport returns an HTTP transport for addresses that the person configured. It has no guard.
func NewTransport() *http.Transport {
	proxy := SystemProxy()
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
