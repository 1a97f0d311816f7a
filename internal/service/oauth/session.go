// Package oauth gets and keeps the tokens of remote services.
//
// A browser opens only in Login. Credentials are tied to one service address and one issuer, and are saved
// before they are used. One refresh runs at a time, across processes too, and only a definite rejection
// makes the user log in again.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"tokeny/internal/config"
	"tokeny/internal/filelock"
	"tokeny/internal/secret"
)

// ErrLoginNeeded says that the user must log in.
var ErrLoginNeeded = errors.New("the service needs a login")

// ErrRejected says that the authorization server has refused the configured client.
var ErrRejected = errors.New("the authorization server rejected the client's credentials")

// Options describe one service.
type Options struct {
	Name    string
	URL     *url.URL
	Config  config.OAuth // with its references filled in
	Secrets *secret.Store
	LockDir string
	Base    http.RoundTripper
	Hide    func(secret string) // is told each token, to keep it out of logs
}

// Session holds one service's credentials.
type Session struct {
	Options
	client *http.Client

	renewing  chan struct{} // a lock that a context can give up on
	mu        sync.Mutex
	saved     *credentials // nil until read
	challenge challenge
}

// credentials are what the keychain holds.
type credentials struct {
	Address  string `json:"address"` // a hash of the service's URL
	Issuer   string `json:"issuer"`
	Resource string `json:"resource"`
	TokenURL string `json:"tokenUrl"`
	client

	Scopes       []string  `json:"scopes,omitempty"` // granted, and asked for by the server since
	AccessToken  string    `json:"accessToken,omitempty"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	RenewAt      time.Time `json:"renewAt,omitzero"`
}

func (c credentials) fresh() bool {
	return c.AccessToken != "" && (c.RenewAt.IsZero() || time.Now().Before(c.RenewAt))
}

// challenge is what a server said when it refused a request.
type challenge struct {
	metadataURL, problem string
	scopes               []string
}

// NewSession returns a session. It reads nothing until a token is asked for.
func NewSession(options Options) *Session {
	return &Session{Options: options, client: guardedClient(options.URL, options.Base, lookUp), renewing: make(chan struct{}, 1)}
}

// Forget deletes a service's credentials.
func Forget(secrets *secret.Store, name string) error { return secrets.Delete(secretName(name)) }

func secretName(service string) string { return "oauth/" + service }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:32] }

func (s *Session) unattended() bool { return s.Config.Grant == "client_credentials" }

// Token returns the access token, renewed if it is due, or "" if there is none.
func (s *Session) Token(ctx context.Context) (string, error) {
	s.mu.Lock()
	saved := s.saved
	s.mu.Unlock()
	if saved == nil {
		loaded, err := s.load()
		if err != nil {
			return "", err
		}
		saved = &loaded
	}
	if saved.AccessToken == "" || saved.fresh() {
		return saved.AccessToken, nil
	}
	token, err := s.renew(ctx, saved.AccessToken)
	if errors.Is(err, ErrLoginNeeded) {
		return "", nil // the server's refusal will say how to log in
	}
	return token, err
}

// Refused handles a 401 or 403, and reports whether a new token makes the request worth sending again.
func (s *Session) Refused(ctx context.Context, response *http.Response, token string, final bool) (retry bool, err error) {
	asked := parseChallenge(response.Header)
	needsScope := asked.problem == "insufficient_scope"
	if response.StatusCode == http.StatusForbidden && !needsScope {
		return false, nil
	}
	s.mu.Lock()
	s.challenge = asked
	s.mu.Unlock()
	switch {
	case final && s.unattended():
		return false, nil
	case needsScope && !s.unattended():
		// Saved, because the login may happen in another process.
		err := s.change(ctx, func(saved *credentials) error {
			saved.Scopes = union(saved.Scopes, asked.scopes)
			return nil
		})
		return false, errors.Join(fmt.Errorf("%w that grants %s", ErrLoginNeeded, strings.Join(asked.scopes, ", ")), err)
	case final:
		return false, ErrLoginNeeded
	}
	_, err = s.renew(ctx, token)
	return err == nil, err
}

func parseChallenge(header http.Header) (asked challenge) {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // discovery works without
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			asked = challenge{metadataURL: c.Params["resource_metadata"], problem: c.Params["error"], scopes: strings.Fields(c.Params["scope"])}
		}
	}
	return asked
}

// renew replaces a spent token, unless another call or process has done so.
func (s *Session) renew(ctx context.Context, spent string) (token string, err error) {
	var rejected error
	err = s.change(ctx, func(saved *credentials) (err error) {
		// A rotated token that nobody waited for would be lost, and the login with it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestLimit)
		defer cancel()
		switch {
		case saved.AccessToken != spent && saved.fresh():
		case s.unattended():
			err = s.grantToClient(ctx, saved)
		case saved.RefreshToken == "":
			saved.AccessToken, rejected = "", ErrLoginNeeded
		default:
			err = s.requestToken(ctx, saved, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {saved.RefreshToken}})
			if errors.Is(err, ErrRejected) {
				saved.AccessToken, saved.RefreshToken, rejected, err = "", "", ErrLoginNeeded, nil
			}
		}
		token = saved.AccessToken
		return err
	})
	return token, errors.Join(err, rejected)
}

// change edits the saved credentials, as the only one in any process.
func (s *Session) change(ctx context.Context, edit func(*credentials) error) error {
	select {
	case s.renewing <- struct{}{}:
		defer func() { <-s.renewing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	unlock, err := filelock.Lock(filepath.Join(s.LockDir, "oauth-"+digest(s.Name)+".lock"))
	if err != nil {
		return err
	}
	defer unlock()
	saved, err := s.load()
	if err != nil {
		return err
	}
	before, _ := json.Marshal(saved)
	if err := edit(&saved); err != nil {
		return err
	}
	if after, _ := json.Marshal(saved); string(after) != string(before) {
		if err := s.Secrets.Set(secretName(s.Name), string(after)); err != nil {
			return fmt.Errorf("cannot save the login: %w", err)
		}
	}
	s.keep(saved)
	return nil
}

func (s *Session) load() (credentials, error) {
	text, _, err := s.Secrets.Get(secretName(s.Name))
	if err != nil {
		return credentials{}, err
	}
	var saved credentials
	address := digest(s.URL.String() + " " + s.Config.ClientID)
	if json.Unmarshal([]byte(text), &saved) != nil || saved.Address != address {
		saved = credentials{Address: address}
	}
	s.keep(saved)
	return saved, nil
}

func (s *Session) keep(saved credentials) {
	for _, value := range []string{saved.AccessToken, saved.RefreshToken, saved.ClientSecret} {
		s.Hide(value)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved = &saved
}

func (s *Session) lastChallenge() challenge {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.challenge
}

func union(lists ...[]string) (all []string) {
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
