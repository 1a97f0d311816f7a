// Package remote asks GitHub, Sentry and the npm registry, and keeps what matters of their replies.
//
// A request goes only to the base URL that the person set, whatever a caller or a reply names. A failure is never
// taken for an empty list, and no error holds a token.
package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/secret"
	"tokeny/internal/web"
)

// API is a service's address and the token for it, which may be empty.
type API struct {
	Client      *web.Client
	Base, Token string
}

// service is an API with the words for its errors.
type service struct {
	API
	name, tokenVariable, accept string
}

// get decodes one reply. Next holds the parameters of the following page, if there is one.
func (s service) get(ctx context.Context, path string, query url.Values, into any) (next url.Values, err error) {
	base, err := web.ParseURL(s.Base)
	if err != nil {
		return nil, fmt.Errorf("the base URL of %s is not a valid http or https address", s.name)
	}
	address := strings.TrimRight(base.String(), "/") + path
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("the base URL of %s is not valid", s.name)
	}
	request.Header.Set("Accept", s.accept)
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	response, err := s.Client.Do(request)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s could not be read: %w", s.name, err)
	case response.Status/100 != 2:
		return nil, s.refusal(response)
	case strings.TrimSpace(string(response.Body)) == "null" || json.Unmarshal(response.Body, into) != nil:
		return nil, s.malformed()
	}
	return nextPage(strings.Join(response.Header.Values("Link"), ",")), nil
}

func (s service) malformed() error {
	return fmt.Errorf("%s sent an empty or malformed reply; if that lasts, check its base URL in Settings", s.name)
}

func (s service) refusal(response *web.Response) error {
	const longestDetail = 200
	status, header, advice := response.Status, response.Header, ""
	detail := ""
	for _, field := range gjson.GetManyBytes(response.Body, "message", "detail", "error") {
		detail += field.Str
	}
	if s.Token != "" {
		detail = strings.ReplaceAll(detail, s.Token, secret.Mask)
	}
	switch {
	// GitHub's limits come as 403 too.
	case status == http.StatusTooManyRequests || status == http.StatusForbidden &&
		(header.Get("X-RateLimit-Remaining") == "0" || header.Get("Retry-After") != "" || strings.Contains(detail, "rate limit")):
		advice = "; its rate limit is reached, so try again " + resumption(header)
	case s.tokenVariable == "":
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		advice = "; check the token in Settings or " + s.tokenVariable
	case status == http.StatusNotFound:
		advice = "; it does not exist, or needs a token that may see it"
	}
	if detail = secret.Redact(detail); detail != "" {
		detail = fmt.Sprintf(" (%.*s)", longestDetail, detail)
	}
	return fmt.Errorf("%s answered HTTP %d%s%s", s.name, status, detail, advice)
}

func resumption(header http.Header) string {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return fmt.Sprintf("in %d s", seconds)
	}
	if epoch, err := strconv.ParseInt(header.Get("X-RateLimit-Reset")+header.Get("X-Sentry-Rate-Limit-Reset"), 10, 64); err == nil {
		return "at " + time.Unix(epoch, 0).UTC().Format("15:04:05 UTC")
	}
	return "later"
}

// nextPage takes only the parameters from a Link header, so that a reply cannot lead the token elsewhere.
// Sentry always names a next page, and says apart whether it has results.
func nextPage(header string) url.Values {
	for _, link := range regexp.MustCompile(`<([^>]*)>([^<]*)`).FindAllStringSubmatch(header, -1) {
		address, err := url.Parse(link[1])
		if err == nil && strings.Contains(link[2], `rel="next"`) && !strings.Contains(link[2], `results="false"`) {
			return address.Query()
		}
	}
	return nil
}

// checkName refuses a name that would not stay one step of a path.
func checkName(what, name string) error {
	if strings.Trim(name, ".") == "" || !regexp.MustCompile(`^[\w.-]+$`).MatchString(name) {
		return fmt.Errorf("%q is not a valid %s", name, what)
	}
	return nil
}
