package howto

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"tokeny/internal/embedded"
	"tokeny/internal/web"
)

const (
	urlKey, urlVariable     = "portalUrl", "HOWTO_PORTAL_URL"
	tokenKey, tokenVariable = "token", "HOWTO_API_TOKEN"

	patience = 10 * time.Second
)

// sentence is an error whose words are fixed, so that nothing of the portal's can get into it.
type sentence string

func (s sentence) Error() string { return string(s) }

const (
	errMalformed   sentence = "The portal found the request malformed."
	errToken       sentence = "The portal did not accept the token. Check whether it has expired or been revoked."
	errNoArticle   sentence = "That article does not exist, or this user cannot read it."
	errNoRoute     sentence = "The portal does not offer that to this user. If nothing works, check " + urlVariable + "."
	errRate        sentence = "The portal is limiting the rate of requests. Try again shortly."
	errBroken      sentence = "The portal had an error."
	errDeclined    sentence = "The portal declined the request."
	errSlow        sentence = "The portal did not answer in time."
	errUnreachable sentence = "The portal is unreachable."
	errUnreadable  sentence = "The portal's reply was unreadable."
	errTooLarge    sentence = "The portal's reply was too large."
)

type portal struct {
	env      embedded.Env
	client   *web.Client
	patience time.Duration
}

func (p *portal) setting(key, variable string) (string, error) {
	value, err := p.env.Setting(name, key)
	if value = strings.TrimSpace(value); err == nil && value == "" {
		err = errors.New(variable + " is not set. Set it, or fill in HowTo's form in Settings.")
	}
	return value, err
}

func (p *portal) settings() (base, token string, err error) {
	if base, err = p.setting(urlKey, urlVariable); err != nil {
		return "", "", err
	}
	address, err := web.ParseURL(base)
	if err != nil || address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return "", "", sentence(urlVariable + " must be a plain https address, with no user, query or fragment.")
	}
	if address.Scheme == "http" && !isThisMachine(address) {
		return "", "", sentence(urlVariable + " must use https, or the token would cross the network in the clear.")
	}
	if token, err = p.setting(tokenKey, tokenVariable); err == nil && strings.ContainsAny(token, "\r\n") {
		err = sentence(tokenVariable + " must be one line.")
	}
	return strings.TrimRight(address.String(), "/"), token, err
}

func isThisMachine(address *url.URL) bool {
	literal, err := netip.ParseAddr(address.Hostname())
	return err == nil && literal.IsLoopback() || strings.EqualFold(address.Hostname(), "localhost")
}

// ask posts a body, or gets a path when there is none. Absent is the error for both missing and forbidden.
func (p *portal) ask(ctx context.Context, path string, body, reply any, absent sentence) error {
	base, token, err := p.settings()
	if err != nil {
		return err
	}
	method, sent := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		sent, _ = json.Marshal(body) // it was decoded from JSON
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.patience, errSlow)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, base+path, bytes.NewReader(sent))
	if err != nil {
		return errUnreachable
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	switch {
	case errors.Is(err, errSlow):
		return errSlow
	case errors.Is(err, web.ErrTooLarge):
		return errTooLarge
	case err != nil:
		return errUnreachable
	case response.Status/100 != 2:
		return statusSentence(response.Status, absent)
	case json.Unmarshal(response.Body, reply) != nil:
		return errUnreadable
	}
	return nil
}

func statusSentence(status int, absent sentence) sentence {
	switch status {
	case http.StatusBadRequest:
		return errMalformed
	case http.StatusUnauthorized:
		return errToken
	case http.StatusForbidden, http.StatusNotFound, http.StatusGone:
		return absent
	case http.StatusTooManyRequests:
		return errRate
	}
	if status >= http.StatusInternalServerError {
		return errBroken
	}
	return errDeclined
}
