package service

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"tokeny/internal/config"
)

// authority guards a server. Its refresh tokens work once, and a second use revokes the login.
type authority struct {
	mu                 sync.Mutex
	challenge          string
	generation, grants int
	expired, revoked   bool
	outages            int
}

func (a *authority) set(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *authority) filter(w http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	origin := "http://" + r.Host
	answer := func(status int, body map[string]any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
	switch r.URL.Path {
	case "/.well-known/oauth-protected-resource/path":
		answer(200, map[string]any{"resource": origin + "/", "authorization_servers": []string{origin + "/"}})
	case "/.well-known/oauth-authorization-server":
		answer(200, map[string]any{"issuer": origin + "/", "authorization_endpoint": origin + "/authorize", "token_endpoint": origin + "/token",
			"registration_endpoint": origin + "/register", "code_challenge_methods_supported": []string{"S256"}})
	case "/register":
		answer(201, map[string]any{"client_id": "registered"})
	case "/authorize":
		a.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	case "/token":
		_, password, _ := r.BasicAuth()
		if a.outages > 0 {
			a.outages--
			answer(503, nil)
		} else if r.FormValue("resource") == origin+"/" && (password == "machine-secret" ||
			oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge ||
			!a.revoked && r.FormValue("refresh_token") == fmt.Sprint("refresh-", a.generation)) {
			a.generation, a.grants, a.expired, a.revoked = a.generation+1, a.grants+1, false, false
			answer(200, map[string]any{"access_token": fmt.Sprint("access-", a.generation), "refresh_token": fmt.Sprint("refresh-", a.generation), "expires_in": 3600})
		} else {
			a.revoked = true
			answer(400, map[string]any{"error": "invalid_grant"})
		}
	default:
		if !a.expired && r.Header.Get("Authorization") == fmt.Sprint("Bearer access-", a.generation) {
			return false
		}
		answer(401, nil)
	}
	return true
}

func loggedIn(t *testing.T, kind string) (*authority, *rig, Spec) {
	a := new(authority)
	_, spec := serve(t, kind, a.filter)
	r := newRig(t, spec)
	r.options.OpenURL = func(page string) error {
		address, _ := url.Parse(page)
		for _, target := range []string{address.Query().Get("redirect_uri") + "?code=forged&state=wrong", page} {
			response, err := http.Get(target)
			if err != nil {
				return err
			}
			response.Body.Close()
		}
		return nil
	}
	if status := r.settle(); status.State != NeedsLogin {
		t.Fatalf("%+v", status)
	}
	if err := r.Login(t.Context(), "s"); err != nil || r.status().State != Connected {
		t.Fatal(err, r.logText())
	}
	return a, r, spec
}

func TestParallelCallsInTwoHostsRefreshOnce(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{SSE, "stateful", "stateless"} {
		a, window, spec := loggedIn(t, kind)
		terminal := rigAt(t, window.home, spec)
		terminal.call("echo", "")
		a.set(func() { a.expired = true })
		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				if _, err := []*rig{window, terminal}[i%2].try("echo", ""); err != nil {
					t.Error(kind, err)
				}
			})
		}
		if calls.Wait(); a.grants != 2 || a.revoked {
			t.Errorf("%s: %+v", kind, a)
		}
		if window.call("echo", `{"a":"access-2"}`); strings.Contains(window.logText(), "access-2") {
			t.Error("a token is in the log")
		}
	}
}

func TestOnlyARejectionAsksForANewLogin(t *testing.T) {
	t.Parallel()
	a, r, _ := loggedIn(t, "stateful")
	a.set(func() { a.expired, a.outages = true, 1 })
	r.call("echo", "")

	a.set(func() { a.expired, a.outages = true, 100 })
	_, err := r.try("echo", "")
	wantError(t, err, "the login is kept")
	a.set(func() { a.outages = 0 })
	r.call("echo", "")

	a.set(func() { a.expired, a.revoked = true, true })
	_, err = r.try("echo", "")
	wantError(t, err, "needs a login")
	r.await("needs-login", func() bool { return r.status().State == NeedsLogin })
	if err := r.Login(t.Context(), "s"); err != nil {
		t.Fatal(err)
	}
	r.call("echo", "")
	if err := r.Logout("s"); err != nil || r.settle().State != NeedsLogin {
		t.Error(err, r.status())
	}
}

func TestALoginDoesNotFollowItsServiceToAnotherAddress(t *testing.T) {
	t.Parallel()
	_, r, _ := loggedIn(t, "stateful")
	_, moved := serve(t, "stateful", func(_ http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to another server")
		}
		return false
	})
	r.Apply([]Spec{moved})
	r.call("echo", "")
	r.Close()
}

func TestClientCredentialsNeedNoPerson(t *testing.T) {
	t.Parallel()
	a := new(authority)
	_, spec := serve(t, SSE, a.filter)
	spec.OAuth = &config.OAuth{Grant: "client_credentials", ClientID: "machine", ClientSecret: "wrong"}
	r := newRig(t, spec)
	if status := r.settle(); status.State != Failed || !strings.Contains(status.Diagnosis.Summary, "rejected") {
		t.Errorf("%+v", status)
	}
	spec.OAuth = &config.OAuth{Grant: "client_credentials", ClientID: "machine", ClientSecret: "machine-secret"}
	r.Apply([]Spec{spec})
	r.call("echo", "")
	a.set(func() { a.expired = true })
	r.call("echo", "")
}
