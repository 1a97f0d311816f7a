package service

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"

	"tokeny/internal/config"
	"tokeny/internal/secret"
	"tokeny/internal/service/oauth"
	"tokeny/internal/service/wire"
)

// setupError is an embedded server's word on what it lacks.
type setupError struct{ error }

// entryError is a fault in the service's entry, which no retry can mend.
type entryError struct{ error }

func (e entryError) Unwrap() error { return e.error }

// dial prepares the transport, which for stdio starts the process.
func (l *link) dial(spec Spec) (mcp.Transport, error) {
	switch l.transport {
	case InMemory:
		server, err := spec.Embedded()
		if err != nil {
			return nil, setupError{err}
		}
		clientEnd, serverEnd := wire.Memory(l.line)
		_, err = server.Connect(l.line.Context(), serverEnd, nil)
		return clientEnd, err
	case Stdio:
		return l.spawn(spec.Server)
	}
	address, err := parseAddress(spec.URL)
	if err != nil {
		return nil, err
	}
	remote := wire.Remote{URL: address, SSE: l.transport == SSE, Headers: http.Header{}, Base: l.owner.manager.base}
	for name, value := range spec.Headers {
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, entryError{fmt.Errorf("the header %q holds a character that HTTP does not allow", name)}
		}
		remote.Headers.Set(name, value)
	}
	if address.User != nil {
		password, _ := address.User.Password()
		(&http.Request{Header: remote.Headers}).SetBasicAuth(address.User.Username(), password)
	}
	if remote.Headers.Get("User-Agent") == "" {
		remote.Headers.Set("User-Agent", "Tokeny/"+l.owner.manager.options.Version)
	}
	if remote.Headers.Get("Authorization") == "" {
		session := l.owner.manager.newSession(spec.Server, address, l.owner.log)
		l.owner.update(func(s *service) { s.auth = session })
		remote.Auth = session
	}
	l.owner.log.note("Connecting to %s over %s", address.Host, l.transport)
	return remote.Transport(l.line), nil
}

func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, entryError{errors.New("the url must start with https:// or http://, followed by a host")}
	}
	return address, nil
}

func (m *Manager) newSession(server config.Server, address *url.URL, log *journal) *oauth.Session {
	options := oauth.Options{Name: server.Name, URL: address, Secrets: m.options.Secrets, LockDir: m.options.LockDir, Base: m.base, Hide: log.hide}
	if server.OAuth != nil {
		options.Config = *server.OAuth
	}
	return oauth.NewSession(options)
}

// expand fills in an entry's references, and teaches the log its secrets.
func (o *owner) expand() (config.Server, error) {
	var first error
	fill := func(field, name, value string) string {
		filled, err := o.manager.options.Expand(value)
		if err != nil && first == nil {
			first = entryError{fmt.Errorf("in %s, %w", strings.TrimSpace(field+" "+name), err)}
		}
		if secret.NamesSecret(name) {
			o.log.hide(filled)
			o.log.hide(strings.TrimPrefix(filled, "Bearer "))
		}
		for _, piece := range strings.Split(value, "${")[1:] {
			reference, _, _ := strings.Cut(piece, "}")
			if strings.HasPrefix(reference, "secret:") || strings.HasPrefix(reference, "input:") || secret.NamesSecret(reference) {
				part := filled
				if value != "${"+reference+"}" {
					part, _ = o.manager.options.Expand("${" + reference + "}") // a failure is reported above
				}
				o.log.hide(part)
			}
		}
		return filled
	}
	fillAll := func(field string, values map[string]string) map[string]string {
		filled := make(map[string]string, len(values))
		for name, value := range values {
			filled[name] = fill(field, name, value)
		}
		return filled
	}
	server := o.spec.Server
	server.Command, server.Cwd, server.URL = fill("the command", "", server.Command), fill("the folder", "", server.Cwd), fill("the url", "", server.URL)
	server.Env, server.Headers, server.Args = fillAll("the variable", server.Env), fillAll("the header", server.Headers), slices.Clone(server.Args)
	for i, arg := range server.Args {
		server.Args[i] = fill(fmt.Sprintf("argument %d", i+1), "", arg)
		if i > 0 && strings.HasPrefix(server.Args[i-1], "-") && !strings.Contains(server.Args[i-1], "=") && secret.NamesSecret(server.Args[i-1]) {
			o.log.hide(server.Args[i])
		}
	}
	if server.OAuth != nil {
		client := *server.OAuth
		client.ClientID, client.ClientSecret = fill("oauth", "clientId", client.ClientID), fill("oauth", "clientSecret", client.ClientSecret)
		client.PrivateKey, server.OAuth = fill("oauth", "privateKey", client.PrivateKey), &client
	}
	return server, first
}
