package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

// Policy loosens the guard. The zero value allows public addresses only.
type Policy struct {
	AllowPrivate bool
	// AllowFakeIP accepts host names that resolve into 198.18.0.0/15, as all do behind Clash or Surge.
	AllowFakeIP bool
}

// ErrBlocked marks an address that the guard refused.
var ErrBlocked = errors.New("blocked")

// ParseURL reads a web address as people type it: one without a scheme is https. Only http and https pass.
func ParseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	scheme, rest, hasColon := strings.Cut(text, ":")
	if isPort := rest != "" && '0' <= rest[0] && rest[0] <= '9'; !hasColon || isPort || strings.ContainsAny(scheme, "/?#[") {
		text = "https://" + strings.TrimPrefix(text, "//")
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("not a valid URL: %w", errors.Unwrap(err))
	}
	// A browser sends a typed space as %20; sent as it is, it would break the request line.
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return address, checkScheme(address)
}

func checkScheme(address *url.URL) error {
	switch {
	case address.Scheme != "http" && address.Scheme != "https":
		return fmt.Errorf("%w: only http and https URLs can be fetched, not %s:", ErrBlocked, address.Scheme)
	case address.Hostname() == "":
		return errors.New("not a valid URL: it has no host")
	}
	return nil
}

func private(host string) error {
	return fmt.Errorf(`%w: %s is on a private network or this machine. The person can allow that with "allowPrivateNetwork" in Settings`, ErrBlocked, host)
}

func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	// On a network with only IPv6, this prefix stands for the IPv4 address in its last four bytes.
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		bytes := address.As16()
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return address.IsValid() && ssrf.New().SafeAddr(address) == nil
}

// checkName refuses what is private by its spelling alone. Behind a proxy, which resolves names itself,
// it is the only check there can be.
func (p Policy) checkName(host string) error {
	if p.AllowPrivate {
		return nil
	}
	if literal, err := netip.ParseAddr(host); err == nil {
		if !isPublic(literal) {
			return private(host)
		}
		return nil
	}
	name := strings.TrimRight(strings.ToLower(host), ".")
	dot := strings.LastIndexByte(name, '.')
	last := name[dot+1:]
	switch last {
	case "", "localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "arpa":
		return private(host)
	}
	// No top-level domain starts with a digit: 127.1 and 0x7f.0.0.1 are addresses to most resolvers.
	if dot < 0 || '0' <= last[0] && last[0] <= '9' {
		return private(host)
	}
	return nil
}

// resolve returns the addresses of a host, if all of them are allowed.
func (c *Client) resolve(ctx context.Context, policy Policy, host string) ([]netip.Addr, error) {
	if err := policy.checkName(host); err != nil {
		return nil, err
	}
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, nil
	}
	addresses, err := c.options.Resolve(ctx, host)
	if err != nil || len(addresses) == 0 {
		if cause, ok := errors.AsType[*net.DNSError](err); err == nil || ok && cause.IsNotFound {
			return nil, fmt.Errorf("there is no host %s", host)
		}
		return nil, fmt.Errorf("cannot look up %s; is the network up? (%w)", host, err)
	}
	for _, address := range addresses {
		fake := netip.MustParsePrefix("198.18.0.0/15").Contains(address.Unmap())
		switch {
		case policy.AllowPrivate || isPublic(address) || fake && policy.AllowFakeIP:
		case fake:
			return nil, fmt.Errorf(`%w: %s resolves to %s, a stand-in address of the kind that Clash and Surge give out. `+
				`The person can switch on "allowFakeIp" in the settings of webfetch, or set a proxy`, ErrBlocked, host, address.Unmap())
		default:
			return nil, private(host)
		}
	}
	return addresses, nil
}

// Check says whether the guard would let a URL through at this moment. A name can resolve differently a
// moment later, so only RoundTrip and DialContext are proof against that.
func (c *Client) Check(ctx context.Context, address *url.URL) error {
	policy := c.options.Policy()
	proxy, err := c.route(policy, address)
	if err == nil && proxy == nil {
		_, err = c.resolve(ctx, policy, address.Hostname())
	}
	return err
}

// DialContext connects to a host directly, at an address that it has checked. It uses no proxy.
func (c *Client) DialContext(ctx context.Context, network, hostPort string) (net.Conn, error) {
	return c.dial(ctx, c.options.Policy(), network, hostPort)
}

// dial tries the next address when one fails or is slow, so that a dead IPv6 route costs little.
func (c *Client) dial(ctx context.Context, policy Policy, network, hostPort string) (net.Conn, error) {
	const headStart = 250 * time.Millisecond
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addresses, err := c.resolve(ctx, policy, host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	connected, failed := make(chan net.Conn), make(chan error, len(addresses))
	attempt := func(address netip.Addr) {
		connection, err := c.options.Dial(ctx, network, net.JoinHostPort(address.Unmap().String(), port))
		if err != nil {
			failed <- err
			return
		}
		select {
		case connected <- connection:
		case <-ctx.Done():
			connection.Close()
		}
	}
	for started, failures := 0, 0; failures < len(addresses); {
		var slow <-chan time.Time
		if started < len(addresses) {
			go attempt(addresses[started])
			started, slow = started+1, time.After(headStart)
		}
		select {
		case connection := <-connected:
			return connection, nil
		case err = <-failed:
			failures++
		case <-slow:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, err
}
