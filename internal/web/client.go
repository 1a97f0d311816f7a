// Package web is the product's one HTTP client for addresses that a model picks.
//
// It speaks only http and https, and checks the address that it actually dials, on every redirect. Behind a
// proxy it still refuses private addresses and local names. Every fetch is bounded in size and time.
package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/idna"

	"tokeny/internal/network"
)

// UserAgent has the shape that sites expect of a well-behaved program.
const UserAgent = "Mozilla/5.0 (compatible; Tokeny/1.0)"

// Options set a client up. Each may be left out.
type Options struct {
	Policy  func() Policy // asked for each request
	Proxy   func(*url.URL) (*url.URL, error)
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Patience is how long a body may take to bring a few more kilobytes. The other limits of time are multiples.
	Patience time.Duration
}

// Client fetches under the guard. It is safe for concurrent use, and does nothing until it is used.
type Client struct {
	options Options

	mutex      sync.Mutex
	transports map[lane]*http.Transport
}

// lane keeps connections apart, so that one made under a looser policy, or to a proxy, serves no other request.
type lane struct {
	policy Policy
	proxy  string
}

// NewClient returns a client.
func NewClient(options Options) *Client {
	if options.Policy == nil {
		options.Policy = func() Policy { return Policy{} }
	}
	if options.Proxy == nil {
		options.Proxy = network.SystemProxy()
	}
	if options.Resolve == nil {
		options.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if options.Patience == 0 {
		options.Patience = 8 * time.Second
	}
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: 2 * options.Patience}).DialContext
	}
	return &Client{options: options, transports: map[lane]*http.Transport{}}
}

// NewTrustedClient returns a client for addresses that the person configured or that are fixed in the
// product. It uses the system's proxy, and may reach private networks.
func NewTrustedClient() *Client {
	return NewClient(Options{Policy: func() Policy { return Policy{AllowPrivate: true} }})
}

// RoundTrip makes one request under the guard, through the proxy if there is one. It follows no redirect
// and does not bound the body.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	policy := c.options.Policy()
	proxy, err := c.route(policy, request.URL)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	return c.transport(policy, proxy).RoundTrip(request)
}

// route checks what can be told from a URL alone, and returns its proxy or nil.
func (c *Client) route(policy Policy, address *url.URL) (*url.URL, error) {
	if err := checkScheme(address); err != nil {
		return nil, err
	}
	// The transport sends this spelling, in which full-width digits, for one, have become an address.
	host := address.Hostname()
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	if err := policy.checkName(host); err != nil {
		return nil, err
	}
	proxy, err := c.options.Proxy(address)
	if err != nil {
		return nil, fmt.Errorf("the proxy setting is wrong: %w", err)
	}
	return proxy, nil
}

func (c *Client) transport(policy Policy, proxy *url.URL) *http.Transport {
	key := lane{policy: policy}
	if proxy != nil {
		key.proxy = proxy.String()
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if transport := c.transports[key]; transport != nil {
		return transport
	}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return c.dial(ctx, policy, network, address)
		},
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           16,
		IdleConnTimeout:        time.Minute,
		TLSHandshakeTimeout:    2 * c.options.Patience,
		ResponseHeaderTimeout:  3 * c.options.Patience,
		MaxResponseHeaderBytes: 1 << 20,
		ReadBufferSize:         32 << 10,
	}
	if proxy != nil {
		transport.Proxy, transport.DialContext = http.ProxyURL(proxy), c.options.Dial
	}
	c.transports[key] = transport
	return transport
}
