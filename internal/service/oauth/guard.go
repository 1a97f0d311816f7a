package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const requestLimit = 30 * time.Second

type resolver func(ctx context.Context, host string) []netip.Addr

func lookUp(ctx context.Context, host string) []netip.Addr {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a proxy may know a name that we don't
	return addresses
}

// reach orders addresses by how close to the user they are.
type reach int

const (
	public reach = iota
	private
	loopback
	forbidden // link-local, where cloud metadata lives
)

// guard keeps the addresses that a server names no closer to the user than the server is. A name that
// changes its address after the check gains nothing, because it must still pass TLS.
type guard struct {
	service *url.URL
	base    http.RoundTripper
	resolve resolver
}

func guardedClient(service *url.URL, base http.RoundTripper, resolve resolver) *http.Client {
	return &http.Client{Transport: guard{service, base, resolve}, Timeout: requestLimit,
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) >= 10 || via[0].Method == http.MethodPost && next.URL.Host != via[0].URL.Host {
				return errors.New("the authorization server redirects too far")
			}
			return nil
		}}
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.check(request.Context(), request.URL); err != nil {
		return nil, err
	}
	return g.base.RoundTrip(request)
}

func (g guard) check(ctx context.Context, target *url.URL) error {
	if err := requireSecure(target); err != nil {
		return err
	}
	if target.Scheme == g.service.Scheme && target.Host == g.service.Host {
		return nil
	}
	own := g.reachOf(ctx, g.service.Hostname())
	if own >= loopback && !isLoopback(g.service.Hostname()) {
		own = private // a public name cannot earn trust by resolving to this machine
	}
	if theirs := g.reachOf(ctx, target.Hostname()); theirs > own {
		return fmt.Errorf("the service points to %s, a private address that it has no claim to", target.Host)
	}
	return nil
}

func (g guard) reachOf(ctx context.Context, host string) (closest reach) {
	if isLoopback(host) {
		return loopback
	}
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if err != nil {
		addresses = g.resolve(ctx, host)
	}
	for _, address := range addresses {
		switch address = address.Unmap(); {
		case address.IsLoopback():
			closest = max(closest, loopback)
		case !address.IsGlobalUnicast():
			closest = forbidden
		case address.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(address):
			closest = max(closest, private)
		}
	}
	return closest
}

func requireSecure(target *url.URL) error {
	if target.Host == "" || target.Scheme != "https" && (target.Scheme != "http" || !isLoopback(target.Hostname())) {
		return fmt.Errorf("a login needs https, which %s://%s is not", target.Scheme, target.Host)
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
