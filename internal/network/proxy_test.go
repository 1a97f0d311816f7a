package network

import (
	"fmt"
	"net/url"
	"testing"
)

func TestProxySettings(t *testing.T) {
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "no_proxy"} {
		t.Setenv(name, "")
	}
	t.Setenv("ALL_PROXY", "socks5://proxy:1")
	t.Setenv("NO_PROXY", "near.com")
	mac := parseMacProxy("<dictionary> {\n  ExceptionsList : <array> {\n    0 : *.near.com\n  }\n  HTTPEnable : 0\n  HTTPSEnable : 1\n  HTTPSPort : 2\n  HTTPSProxy : proxy\n}\n")
	windows, single := parseWindowsProxy("http=other:9;https=proxy:3", "*.near.com;<local>"), parseWindowsProxy("proxy:4", "near.com")
	for want, choose := range map[string]func(*url.URL) (*url.URL, error){
		"socks5://proxy:1": SystemProxy(), "http://proxy:2": mac.ProxyFunc(), "http://proxy:3": windows.ProxyFunc(), "http://proxy:4": single.ProxyFunc(),
	} {
		far, _ := choose(&url.URL{Scheme: "https", Host: "far.com"})
		near, _ := choose(&url.URL{Scheme: "https", Host: "a.near.com"})
		if fmt.Sprint(far) != want || near != nil {
			t.Errorf("want %s: got %v and %v", want, far, near)
		}
	}
}
