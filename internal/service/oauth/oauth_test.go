package oauth

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"tokeny/internal/config"
)

func address(text string) *url.URL {
	parsed, _ := url.Parse(text)
	return parsed
}

var errDialled = errors.New("the request passed the guard")

// nowhere stands in for the network.
type nowhere struct{}

func (nowhere) RoundTrip(*http.Request) (*http.Response, error) { return nil, errDialled }

func TestAServerCannotPointCloserToTheUserThanItIs(t *testing.T) {
	resolve := func(_ context.Context, host string) []netip.Addr {
		known := map[string]string{"public.test": "203.0.113.1", "login.test": "203.0.113.2", "corp.test": "10.0.0.1", "sso.test": "10.0.0.2", "rebound.test": "127.0.0.1"}
		if known[host] == "" {
			return nil
		}
		return []netip.Addr{netip.MustParseAddr(known[host])}
	}
	for pair, allowed := range map[string]bool{
		"https://public.test https://login.test": true, "https://corp.test https://sso.test": true, "http://localhost:1 http://127.0.0.1:2": true,
		"http://localhost:1 https://login.test": true, "https://public.test https://behind-a-proxy.test": true,
		"https://public.test http://login.test": false, "https://public.test https://sso.test": false, "https://public.test http://localhost:2": false,
		"https://public.test https://rebound.test": false, "https://rebound.test http://localhost:2": false, "https://corp.test https://[::ffff:127.0.0.1]": false,
		"http://localhost:1 https://169.254.1.1": false, "https://public.test https://0.0.0.0": false, "http://corp.test http://corp.test": false,
	} {
		service, target, _ := strings.Cut(pair, " ")
		response, err := guardedClient(address(service), nowhere{}, resolve).Get(target)
		if err == nil {
			response.Body.Close()
		}
		if errors.Is(err, errDialled) != allowed {
			t.Errorf("%s: %v", pair, err)
		}
	}
}

func TestOnlyASecurePageIsOpened(t *testing.T) {
	for _, page := range []string{"javascript:alert(1)", "file:///etc/passwd", "http://login.test/", "-https://login.test"} {
		if visit(t.Context(), nil, page, "", func(string) error { t.Error("opened", page); return nil }, nil) == nil {
			t.Error(page)
		}
	}
}

func TestAResourceMustCoverItsService(t *testing.T) {
	for resource, want := range map[string]bool{"https://a.test": true, "https://a.test/v1/": true, "https://a.test/v1/sse": true, "https://a.test/v1/mcp": true,
		"https://a.test/v": false, "https://a.test/v2/mcp": false, "https://b.test/v1/sse": false, "http://a.test": false} {
		if covers(resource, address("https://a.test/v1/sse")) != want {
			t.Error(resource)
		}
	}
}

func TestAConfiguredSecretStaysWithItsIssuer(t *testing.T) {
	session := NewSession(Options{Config: config.OAuth{ClientID: "id", ClientSecret: "secret"}})
	if _, err := session.configuredClient(credentials{Issuer: "https://a.test"}, &authority{AuthServerMeta: &oauthex.AuthServerMeta{Issuer: "https://b.test"}}); err == nil {
		t.Error("the secret would go to another issuer")
	}
}

func TestAnRSAAssertionVerifies(t *testing.T) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	token, err := signAssertion(string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})), "id", "https://a.test")
	if err != nil {
		t.Fatal(err)
	}
	dot := strings.LastIndexByte(token, '.')
	signature, _ := base64.RawURLEncoding.DecodeString(token[dot+1:])
	if hash := sha256.Sum256([]byte(token[:dot])); rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, hash[:], signature) != nil {
		t.Error(token)
	}
	if _, err := signAssertion("not a key", "id", ""); err == nil {
		t.Error("signed with no key")
	}
}
