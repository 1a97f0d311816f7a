package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

const loginLimit = 10 * time.Minute

// Login gets the user's consent in a browser, and saves the tokens. It listens on loopback meanwhile.
func (s *Session) Login(ctx context.Context, openURL func(string) error) error {
	if s.unattended() {
		return s.change(ctx, func(saved *credentials) error { return s.grantToClient(ctx, saved) })
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginLimit, errors.New("the login was not finished within ten minutes"))
	defer cancel()
	found, err := s.discover(ctx)
	if err != nil {
		return err
	}
	before, err := s.load()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", s.Config.CallbackPort))
	if err != nil {
		return fmt.Errorf("cannot listen for the browser's answer: %w", err)
	}
	defer listener.Close()
	redirect := "http://" + listener.Addr().String() + "/callback"
	next := credentials{Address: before.Address, Issuer: found.Issuer, Resource: found.resource, TokenURL: found.TokenEndpoint, Scopes: s.scopes(before, found)}
	if len(next.Scopes) > 0 && slices.Contains(found.ScopesSupported, "offline_access") {
		next.Scopes = union(next.Scopes, []string{"offline_access"})
	}
	if next.client, err = s.identify(ctx, before, found, redirect, next.Scopes); err != nil {
		return err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	consent := oauth2.Config{ClientID: next.ClientID, Endpoint: oauth2.Endpoint{AuthURL: found.AuthorizationEndpoint}, RedirectURL: redirect, Scopes: next.Scopes}
	page := consent.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", found.resource))
	return visit(ctx, listener, page, state, openURL, func(answer url.Values) error {
		if err := checkAnswer(answer, found); err != nil {
			return err
		}
		form := url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "redirect_uri": {redirect}, "code_verifier": {verifier}}
		if err := s.requestToken(ctx, &next, form); err != nil {
			return err
		}
		return s.change(ctx, func(saved *credentials) error {
			*saved = next
			return nil
		})
	})
}

// identify picks the client. Each login registers afresh: a server that has dropped a registration says
// so only in the browser, where we could not mend it.
func (s *Session) identify(ctx context.Context, saved credentials, found *authority, redirect string, scopes []string) (client, error) {
	switch {
	case s.Config.ClientID != "":
		return s.configuredClient(saved, found)
	case s.Config.MetadataURL != "" && found.ClientIDMetadataDocumentSupported:
		return client{ClientID: s.Config.MetadataURL, AuthMethod: "none"}, nil
	case found.RegistrationEndpoint == "":
		return client{}, errors.New(`this service does not register clients by itself. Give it a key in a header, or a "clientId" under "oauth"`)
	}
	method := "none"
	for _, other := range []string{"client_secret_post", "client_secret_basic"} {
		if supported := found.TokenEndpointAuthMethodsSupported; slices.Contains(supported, other) && !slices.Contains(supported, "none") {
			method = other
		}
	}
	registered, err := oauthex.RegisterClient(ctx, found.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Tokeny", ApplicationType: "native", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: method,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(scopes, " "),
	}, s.client)
	if err != nil {
		return client{}, fmt.Errorf("cannot register with %s; the service may want a key in a header instead of a login: %w", found.Issuer, err)
	}
	if registered.ClientSecret != "" && method == "none" {
		method = "client_secret_basic" // the default of RFC 7591
	}
	return client{ClientID: registered.ClientID, ClientSecret: registered.ClientSecret, AuthMethod: cmp.Or(registered.TokenEndpointAuthMethod, method)}, nil
}

// checkAnswer applies RFC 9207, so that one server's code never goes to another.
func checkAnswer(answer url.Values, found *authority) error {
	switch issuer := answer.Get("iss"); {
	case issuer != found.Issuer && (issuer != "" || found.AuthorizationResponseIssParameterSupported):
		return fmt.Errorf("the login was answered by %q instead of %s", issuer, found.Issuer)
	case answer.Get("code") == "":
		return fmt.Errorf("the login was refused: %s", cmp.Or(answer.Get("error_description"), answer.Get("error"), "no reason was given"))
	}
	return nil
}

// visit opens the consent page and finishes the login with the first answer that bears our state.
func visit(ctx context.Context, listener net.Listener, page, state string, openURL func(string) error, finish func(url.Values) error) error {
	target, err := url.Parse(page)
	if err == nil {
		err = requireSecure(target)
	}
	if err != nil {
		return err
	}
	outcome, unused := make(chan error, 2), make(chan struct{}, 1)
	unused <- struct{}{}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if r.Host != listener.Addr().String() || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(state)) != 1 {
			http.NotFound(w, r)
			return
		}
		select {
		case <-unused:
			err := finish(answer)
			showOutcome(w, err)
			outcome <- err
		default:
			http.NotFound(w, r)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	go func() { // an opener may not return until its browser does
		if err := openURL(target.String()); err != nil {
			outcome <- fmt.Errorf("cannot open the browser: %w", err)
		}
	}()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func showOutcome(w http.ResponseWriter, err error) {
	title, advice := "You are logged in", "You can close this tab and go back to Tokeny."
	if err != nil {
		title, advice = "The login did not work", "Tokeny shows the reason."
	}
	page := `<!doctype html><meta name="color-scheme" content="light dark"><title>Tokeny</title>` +
		`<body style="font:16px system-ui;text-align:center;margin-top:30vh"><h2>` + title + "</h2><p>" + advice
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", fmt.Sprint(len(page)))
	_, _ = w.Write([]byte(page))
	_ = http.NewResponseController(w).Flush() // the server closes as soon as the outcome is known
}
