package oauth

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// client is who Tokeny is to an authorization server. A configured client's secret is not copied here.
type client struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	AuthMethod   string `json:"authMethod,omitempty"`
}

// configuredClient returns the client in the service's entry, unless its secret belongs to another issuer.
func (s *Session) configuredClient(saved credentials, found *authority) (client, error) {
	if saved.Issuer != "" && saved.Issuer != found.Issuer {
		return client{}, fmt.Errorf("the service now names %s as its authorization server, but the configured client belongs to %s. If that is right, log out first", found.Issuer, saved.Issuer)
	}
	method := "client_secret_basic"
	switch supported := found.TokenEndpointAuthMethodsSupported; {
	case s.Config.PrivateKey != "":
		method = "private_key_jwt"
	case s.Config.ClientSecret == "":
		method = "none"
	case slices.Contains(supported, "client_secret_post") && !slices.Contains(supported, method):
		method = "client_secret_post"
	}
	return client{ClientID: s.Config.ClientID, AuthMethod: method}, nil
}

// grantToClient gets a token with no user.
func (s *Session) grantToClient(ctx context.Context, saved *credentials) error {
	if s.Config.ClientID == "" {
		return fmt.Errorf(`%w: the grant "client_credentials" needs a "clientId"`, ErrRejected)
	}
	found, err := s.discover(ctx)
	if err != nil {
		return err
	}
	if saved.client, err = s.configuredClient(*saved, found); err != nil {
		return err
	}
	saved.Scopes = s.scopes(*saved, found)
	saved.Issuer, saved.Resource, saved.TokenURL = found.Issuer, found.resource, found.TokenEndpoint
	form := url.Values{}
	if len(saved.Scopes) > 0 {
		form.Set("scope", strings.Join(saved.Scopes, " "))
	}
	return s.requestToken(ctx, saved, form)
}

// requestToken asks the token endpoint, and tries again after a passing fault.
func (s *Session) requestToken(ctx context.Context, saved *credentials, form url.Values) error {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, s.client)
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(200 * time.Millisecond))
	token, err := backoff.RetryWithData(func() (*oauth2.Token, error) {
		request, err := s.tokenRequest(*saved, form)
		if err != nil {
			return nil, backoff.Permanent(err)
		}
		token, err := request.Token(ctx)
		return token, classify(err)
	}, backoff.WithContext(backoff.WithMaxRetries(pauses, 2), ctx))
	if err != nil {
		return err
	}
	saved.AccessToken, saved.RefreshToken, saved.RenewAt = token.AccessToken, cmp.Or(token.RefreshToken, saved.RefreshToken), time.Time{}
	if !token.Expiry.IsZero() {
		saved.RenewAt = token.Expiry.Add(-min(30*time.Second, time.Until(token.Expiry)/10)).Round(0)
	}
	return nil
}

// tokenRequest uses the library's client-credentials form for every grant: only it takes extra fields,
// and MCP wants `resource` in a refresh too.
func (s *Session) tokenRequest(saved credentials, form url.Values) (*clientcredentials.Config, error) {
	request := &clientcredentials.Config{ClientID: saved.ClientID, ClientSecret: saved.ClientSecret, TokenURL: saved.TokenURL,
		EndpointParams: maps.Clone(form), AuthStyle: oauth2.AuthStyleInParams}
	if saved.ClientID == s.Config.ClientID {
		request.ClientSecret = s.Config.ClientSecret
	}
	request.EndpointParams.Set("resource", saved.Resource)
	switch saved.AuthMethod {
	case "client_secret_basic":
		request.AuthStyle = oauth2.AuthStyleInHeader
	case "none":
		request.ClientSecret = ""
	case "private_key_jwt":
		assertion, err := signAssertion(s.Config.PrivateKey, saved.ClientID, saved.Issuer)
		if err != nil {
			return nil, err
		}
		request.ClientSecret = ""
		request.EndpointParams.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		request.EndpointParams.Set("client_assertion", assertion)
	}
	return request, nil
}

// classify tells a rejection, which RFC 6749 gives an error code, from a fault that may pass.
func classify(err error) error {
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	status := refused.Response.StatusCode
	if status >= 500 || status == http.StatusTooManyRequests || slices.Contains([]string{"temporarily_unavailable", "server_error"}, refused.ErrorCode) ||
		refused.ErrorCode == "" && status != http.StatusBadRequest && status != http.StatusUnauthorized {
		return fmt.Errorf("the authorization server is not answering properly (%s); the login is kept", refused.Response.Status)
	}
	return backoff.Permanent(fmt.Errorf("%w (%s)", ErrRejected, strings.TrimSpace(cmp.Or(refused.ErrorCode, refused.Response.Status)+" "+refused.ErrorDescription)))
}

// signAssertion makes the JWT of RFC 7523, with ES256 or RS256.
func signAssertion(keyPEM, clientID, issuer string) (string, error) {
	key := parseKey(keyPEM)
	algorithm := "RS256"
	curved, _ := key.(*ecdsa.PrivateKey)
	plain, _ := key.(*rsa.PrivateKey)
	if curved != nil && curved.Curve == elliptic.P256() {
		algorithm = "ES256"
	} else if plain == nil {
		return "", errors.New(`"privateKey" must be an RSA or P-256 key in PEM form`)
	}
	encode := base64.RawURLEncoding.EncodeToString
	now := time.Now().Unix()
	claims, _ := json.Marshal(map[string]any{"iss": clientID, "sub": clientID, "aud": issuer, "iat": now, "exp": now + 300, "jti": rand.Text()})
	signed := encode([]byte(`{"alg":"`+algorithm+`","typ":"JWT"}`)) + "." + encode(claims)
	hash := sha256.Sum256([]byte(signed))
	if plain != nil {
		signature, err := rsa.SignPKCS1v15(nil, plain, crypto.SHA256, hash[:])
		return signed + "." + encode(signature), err
	}
	r, s, err := ecdsa.Sign(rand.Reader, curved, hash[:])
	if err != nil {
		return "", err
	}
	return signed + "." + encode(append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...)), nil
}

func parseKey(keyPEM string) any {
	for block, rest := pem.Decode([]byte(keyPEM)); block != nil; block, rest = pem.Decode(rest) {
		if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
			return key
		}
		if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			return key
		}
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key
		}
	}
	return nil
}
