package oauth

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// authority is a service's authorization server.
type authority struct {
	*oauthex.AuthServerMeta
	resource       string
	resourceScopes []string
}

func (s *Session) discover(ctx context.Context) (*authority, error) {
	origin := s.URL.Scheme + "://" + s.URL.Host
	described, err := s.describeResource(ctx, origin)
	if err != nil {
		return nil, err
	}
	if described == nil { // before 2025-06-18, a server was its own authority
		described = &oauthex.ProtectedResourceMetadata{Resource: origin + s.URL.EscapedPath(), AuthorizationServers: []string{origin}}
	}
	issuer := described.AuthorizationServers[0]
	found := &authority{resource: described.Resource, resourceScopes: described.ScopesSupported}
	if found.AuthServerMeta, err = auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(issuer, "/"), s.client); err != nil {
		return nil, fmt.Errorf("cannot use the authorization server %s: %w", issuer, err)
	}
	if found.AuthServerMeta == nil {
		base := strings.TrimSuffix(issuer, "/")
		found.AuthServerMeta = &oauthex.AuthServerMeta{Issuer: issuer,
			AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token", RegistrationEndpoint: base + "/register"}
	}
	return found, nil
}

// describeResource finds the metadata of RFC 9728, or nil. The SDK's reader wants `resource` to equal the
// URL, but servers in use name a parent of it.
func (s *Session) describeResource(ctx context.Context, origin string) (*oauthex.ProtectedResourceMetadata, error) {
	wellKnown := origin + "/.well-known/oauth-protected-resource"
	for _, address := range union([]string{s.lastChallenge().metadataURL, wellKnown + strings.TrimSuffix(s.URL.EscapedPath(), "/"), wellKnown}) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if address == "" || err != nil {
			continue
		}
		response, err := s.client.Do(request)
		if err != nil {
			return nil, fmt.Errorf("cannot find out how to log in: %w", err)
		}
		var described oauthex.ProtectedResourceMetadata
		err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&described)
		_ = response.Body.Close()
		switch {
		case response.StatusCode >= 500:
			return nil, fmt.Errorf("cannot find out how to log in: the server answers %s", response.Status)
		case response.StatusCode != http.StatusOK || err != nil || len(described.AuthorizationServers) == 0:
			continue
		case !covers(described.Resource, s.URL):
			return nil, fmt.Errorf("the server asks for a login to %s, which is not its own address", described.Resource)
		}
		return &described, nil
	}
	return nil, nil
}

func covers(resource string, service *url.URL) bool {
	parent, err := url.Parse(resource)
	if err != nil || parent.Scheme != service.Scheme || !strings.EqualFold(parent.Host, service.Host) {
		return false
	}
	// A server with both transports often describes only the streamable one.
	root := strings.TrimSuffix(strings.TrimSuffix(parent.Path, "/"), "/mcp")
	return strings.HasPrefix(service.Path+"/", strings.TrimSuffix(parent.Path, "/")+"/") || service.Path == root+"/sse"
}

// scopes picks what to ask for: the entry's, else the server's wish, else all that it lists. What this
// issuer granted before is kept, or two tools could undo each other's login.
func (s *Session) scopes(saved credentials, found *authority) []string {
	asked := s.lastChallenge()
	wanted := s.Config.Scopes
	if len(wanted) == 0 || asked.problem == "insufficient_scope" {
		wanted = union(wanted, asked.scopes)
	}
	if len(wanted) == 0 {
		wanted = found.resourceScopes
	}
	if saved.Issuer != "" && saved.Issuer != found.Issuer {
		return wanted
	}
	return union(saved.Scopes, wanted)
}
