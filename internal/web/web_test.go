package web

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
)

const publicAddress = "93.184.216.34"

// network plays DNS and the internet. Whatever address is dialled, the connection goes to one loopback server.
type fakeNetwork struct {
	options Options
	policy  Policy

	mutex   sync.Mutex
	names   map[string]string
	dialled []string
}

func newNetwork(t *testing.T, handler http.HandlerFunc) *fakeNetwork {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	n := &fakeNetwork{names: map[string]string{"site.com": publicAddress, "other.com": publicAddress}}
	n.options = Options{
		Policy: func() Policy { return n.policy },
		Proxy:  func(*url.URL) (*url.URL, error) { return nil, nil },
		Resolve: func(_ context.Context, host string) (addresses []netip.Addr, _ error) {
			n.mutex.Lock()
			defer n.mutex.Unlock()
			for address := range strings.FieldsSeq(n.names[host]) {
				addresses = append(addresses, netip.MustParseAddr(address))
			}
			return addresses, nil
		},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			n.mutex.Lock()
			n.dialled = append(n.dialled, address)
			n.mutex.Unlock()
			if strings.HasPrefix(address, "[2606:") { // a route that swallows packets
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}
	return n
}

func (n *fakeNetwork) get(t *testing.T, address string) (string, error) {
	response, err := NewClient(n.options).Get(t.Context(), address, "*/*")
	if err != nil {
		return "", err
	}
	return string(response.Body), nil
}

func redirector(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
	fmt.Fprint(w, "hello ", r.Host, r.Header.Get("X-Key"))
}

func privateByName() []string {
	return []string{"http://127.0.0.1", "http://10.1.2.3:8080", "http://169.254.7.7", "http://100.64.0.1", "http://0.0.0.0", "http://198.18.0.5",
		"http://[::1]", "http://[::]", "http://[::ffff:127.0.0.1]", "http://[::ffff:a00:1]", "http://[fd00::1]", "http://[fe80::1%25eth0]",
		"http://[64:ff9b::a00:1]", "http://[2002:a00:1::]", "http://localhost", "http://LOCALHOST.", "http://a.localhost", "http://printer.local",
		"http://wiki", "http://2130706433", "http://0x7f.1", "http://127.1", "http://１２７.０.０.１", "http://site.com@127.0.0.1",
		"file:///notes.txt", "ftp://site.com"}
}

func TestGuardRefusesPrivateAddresses(t *testing.T) {
	n := newNetwork(t, redirector)
	n.names["inner.com"], n.names["mixed.com"], n.names["mapped.com"] = "192.168.1.1", publicAddress+" 10.0.0.1", "::ffff:127.0.0.1"
	for _, address := range append(privateByName(), "http://inner.com", "http://mixed.com", "http://mapped.com") {
		for _, way := range []string{address, "http://site.com/?to=" + url.QueryEscape(address)} {
			if _, err := n.get(t, way); !errors.Is(err, ErrBlocked) {
				t.Errorf("%s: got %v", way, err)
			}
		}
		if parsed, _ := url.Parse(address); !errors.Is(NewClient(n.options).Check(t.Context(), parsed), ErrBlocked) {
			t.Errorf("%s passed the check", address)
		}
	}
	if others := slices.DeleteFunc(n.dialled, func(address string) bool { return address == publicAddress+":80" }); len(others) > 0 {
		t.Errorf("dialled %v", others)
	}
}

func TestGuardHoldsWhenTheAnswerOrThePolicyChanges(t *testing.T) {
	n := newNetwork(t, redirector)
	client := NewClient(n.options)
	if err := client.Check(t.Context(), &url.URL{Scheme: "http", Host: "site.com"}); err != nil {
		t.Fatal(err)
	}
	n.names["site.com"] = "10.0.0.1"
	if _, err := client.DialContext(t.Context(), "tcp", "site.com:80"); !errors.Is(err, ErrBlocked) {
		t.Errorf("a rebound name gave %v", err)
	}
	for _, allowed := range []bool{true, false} {
		n.policy.AllowPrivate = allowed
		if _, err := client.Get(t.Context(), "http://site.com", "*/*"); (err == nil) != allowed {
			t.Errorf("allowed is %v: got %v", allowed, err)
		}
	}
}

func TestFakeIP(t *testing.T) {
	n := newNetwork(t, redirector)
	n.names["site.com"], n.names["inner.com"] = "198.18.0.5", "10.0.0.1"
	if _, err := n.get(t, "http://site.com"); err == nil || !strings.Contains(err.Error(), "allowFakeIp") {
		t.Errorf("got %v", err)
	}
	n.policy.AllowFakeIP = true
	for address, allowed := range map[string]bool{"http://site.com": true, "http://198.18.0.5": false, "http://inner.com": false} {
		if _, err := n.get(t, address); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestProxyResolvesNames(t *testing.T) {
	n := newNetwork(t, redirector)
	n.options.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://127.0.0.1:7890") }
	if body, err := n.get(t, "http://only-the-proxy-knows.com"); body != "hello only-the-proxy-knows.com" || n.dialled[0] != "127.0.0.1:7890" {
		t.Errorf("got %q, %v", body, err)
	}
	for _, address := range privateByName() {
		if _, err := n.get(t, "http://site.com/?to="+url.QueryEscape(address)); !errors.Is(err, ErrBlocked) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestADeadAddressIsPassedOver(t *testing.T) {
	n := newNetwork(t, redirector)
	n.names["site.com"] = "2606:2800::1 " + publicAddress
	if body, err := n.get(t, "http://site.com"); body != "hello site.com" {
		t.Fatal(err)
	}
}

func TestAKeyStaysWithItsHost(t *testing.T) {
	client := NewClient(newNetwork(t, redirector).options)
	for to, want := range map[string]string{"/here": "hello site.com+key", "http://other.com": "hello other.com"} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://site.com/?to="+to, nil)
		request.Header.Set("X-Key", "+key")
		if response, err := client.Do(request); err != nil || string(response.Body) != want {
			t.Errorf("%s: got %v, %v", to, response, err)
		}
	}
}

func TestCompression(t *testing.T) {
	for _, c := range []struct {
		name string
		pack func(io.Writer) io.WriteCloser
	}{
		{"gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"br", func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, 1) }},
		{"deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { bare, _ := flate.NewWriter(w, 1); return bare }},
	} {
		n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", c.name)
			packer := c.pack(w)
			defer packer.Close()
			fmt.Fprint(packer, "hello")
			if r.URL.Path == "/bomb" {
				_, _ = packer.Write(make([]byte, MaxBody))
			}
		})
		if body, err := n.get(t, "http://site.com"); body != "hello" {
			t.Errorf("%s: got %q, %v", c.name, body, err)
		}
		if _, err := n.get(t, "http://site.com/bomb"); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: a bomb gave %v", c.name, err)
		}
	}
}

func TestBadServers(t *testing.T) {
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/endless":
			for chunk := bytes.Repeat([]byte("x"), 1<<16); r.Context().Err() == nil; {
				_, _ = w.Write(chunk)
			}
		case "/drip":
			for ; r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
				fmt.Fprint(w, "x")
				w.(http.Flusher).Flush()
			}
		case "/short":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "x")
		default:
			http.NotFound(w, r)
		}
	})
	for path, want := range map[string]string{"/loop": "in a loop", "/endless": "20 MB", "/drip": "too slowly", "/short": "broke off", "/none": "HTTP 404"} {
		if n.options.Patience = 0; path == "/drip" {
			n.options.Patience = 500 * time.Millisecond
		}
		if _, err := n.get(t, "http://site.com"+path+"?key=secret"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if _, err := n.get(t, "http://unknown.com"); err == nil || !strings.Contains(err.Error(), "no host unknown.com") {
		t.Errorf("got %v", err)
	}
}

func TestRefreshIsFollowedUnderTheGuard(t *testing.T) {
	client := NewClient(newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<meta http-equiv="refresh" content="0;url=%s">at %s`, r.URL.Query().Get("to"), r.URL.Path)
	}).options)
	if page, err := client.ReadPage(t.Context(), "http://site.com/?to=/new"); err != nil || page.Text() != "at /new" {
		t.Errorf("got %v, %v", page, err)
	}
	if _, err := client.ReadPage(t.Context(), "http://site.com/?to=http://10.0.0.1/"); !errors.Is(err, ErrBlocked) {
		t.Errorf("got %v", err)
	}
}

func FuzzParseURL(f *testing.F) {
	for typed, want := range map[string]string{" site.com/a:b ": "https://site.com/a:b", "site.com:8443": "https://site.com:8443", "HTTP://site.com/?q=a b": "http://site.com/?q=a%20b"} {
		if address, err := ParseURL(typed); err != nil || address.String() != want {
			f.Errorf("%q: got %v, %v", typed, address, err)
		}
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		// What is approved is the printed URL, so it must lead to the same host.
		if address, err := ParseURL(typed); err == nil {
			if again, err := ParseURL(address.String()); err == nil && again.Host != address.Host {
				t.Fatalf("%q became %q", address.Host, again.Host)
			}
		}
	})
}
