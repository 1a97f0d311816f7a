package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/llm"
	"tokeny/internal/secret"
)

// ErrUnfinished reports a reply that ended before its format's own end.
var ErrUnfinished = errors.New("the connection ended early")

// Refusal is an error as the API sent it. Status is 0 for one inside a stream.
type Refusal struct {
	Status     int
	Body       string
	retryAfter time.Duration
}

func (r *Refusal) Error() string { return fmt.Sprintf("the API refused the request (%d)", r.Status) }

// Declined is the error for a reply that the provider's own filter ended.
func (a *API) Declined(reason string) *llm.Error {
	return &llm.Error{Class: llm.Invalid, Message: fmt.Sprintf(
		"%s declined to answer (%s). Reword the message or pick another model.", a.Name, a.quote(reason))}
}

// Explain turns any failure into an *llm.Error, or into the context's error once that has ended.
// The request may be nil, and so may err.
func (a *API) Explain(ctx context.Context, request *llm.Request, err error) error {
	var (
		explained   *llm.Error
		refusal     *Refusal
		network     *net.OpError
		certificate *tls.CertificateVerificationError
		wrapper     *url.Error
	)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &explained):
		return explained
	case errors.As(err, &refusal):
		return a.explainRefusal(cmp.Or(request, &llm.Request{}), refusal)
	case errors.As(err, &wrapper):
		err = wrapper.Err // the URL may hold a password
	}
	class, message := llm.Transient, "The reply from %s broke off: %s. Try again."
	switch {
	case errors.As(err, &network) && (network.Op == "dial" || network.Op == "proxyconnect"):
		class, message = llm.Offline, "Nothing answers for %s: %s. Start its server, or check the network and the base URL in Settings > Models."
	case errors.As(err, &certificate), errors.As(err, new(tls.RecordHeaderError)), errors.Is(err, http.ErrSchemeMismatch),
		errors.Is(err, errRedirect), errors.Is(err, errWebPage):
		class, message = llm.Invalid, "The address of %s cannot be used: %s. Check the base URL in Settings > Models."
	}
	return &llm.Error{Class: class, Message: fmt.Sprintf(message, a.Name, a.quote(err.Error()))}
}

func (a *API) explainRefusal(request *llm.Request, refusal *Refusal) *llm.Error {
	body := strings.ToLower(refusal.Body)
	status := cmp.Or(refusal.Status, statusInStream(refusal.Body))
	result := &llm.Error{RetryAfter: max(cmp.Or(refusal.retryAfter, retryDelay(refusal.Body)), 0)}
	what, next := "refused the request", "Change the message or pick another model."
	tool := refusedTool(request.Tools, refusal.Body)
	switch {
	case status == http.StatusPaymentRequired || mentions(body, "insufficient_quota", "credit balance", "insufficient balance", "spend_limit_reached"):
		result.Class, what, next = llm.Auth, "says that the account is out of credit", "Add credit or pick another provider."
	case status == http.StatusUnauthorized && a.APIKey == "":
		result.Class, what, next = llm.Auth, "needs an API key", "Add one in Settings > Models."
	case status == http.StatusUnauthorized || status == http.StatusForbidden || mentions(body, "api_key_invalid", "api key not valid"):
		result.Class, what, next = llm.Auth, "did not accept the API key", "Check the key and its access in Settings > Models."
	case status == http.StatusTooManyRequests && !mentions(body, "request too large"):
		result.Class, what, next = llm.Transient, "is limiting requests", "Wait a little and try again."
	case status == http.StatusRequestEntityTooLarge || overflows(body):
		result.Class, what, next = llm.Overflow, "says that the chat is too long for this model", "Start a new chat, or set the model's contextWindow."
	case status < http.StatusInternalServerError && tool != "":
		result.Class, result.Tool, what, next = llm.ToolSchema, tool, "does not accept the definition of the tool "+tool, "Switch that tool off."
	case refusesImages(body):
		result.Class, what, next = llm.NoImages, "says that this model takes no images", "Remove the image or pick a model that sees."
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusConflict:
		result.Class, what, next = llm.Transient, "is having trouble", "Try again in a moment."
	case status == http.StatusNotFound:
		result.Class, what, next = llm.Invalid, "has no such model or address", "Check the model's name and the base URL in Settings > Models."
	default:
		result.Class = llm.Invalid
	}
	result.Message = fmt.Sprintf("%s %s (%s). %s", a.Name, what, a.quote(cmp.Or(reason(refusal.Body), "HTTP "+strconv.Itoa(status))), next)
	return result
}

// statusInStream gives the status that an error would have had before the stream began.
func statusInStream(body string) int {
	for _, code := range gjson.GetMany(body, "error.code", "code") {
		if status := int(code.Int()); status >= http.StatusBadRequest && status < 600 {
			return status
		}
	}
	switch {
	case mentions(body, "rate_limit"):
		return http.StatusTooManyRequests
	case mentions(body, "authentication_error", "invalid_api_key"):
		return http.StatusUnauthorized
	case mentions(body, `"invalid_`, "policy"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func overflows(body string) bool {
	return mentions(body, "context_length_exceeded", "context length", "context window", "context size", "context limit",
		"prompt is too long", "input is too long", "maximum prompt length", "exceeds the maximum number of tokens",
		"too many tokens", "range of input length", "exceeded model token limit", "request too large", "request_too_large")
}

func refusesImages(body string) bool {
	return mentions(body, "image", "vision", "multimodal", "multi-modal") && !mentions(body, "format", "mime", "media_type") &&
		mentions(body, "not support", "n't support", "only supported", "unknown variant", "not a multimodal", "not enabled",
			"no endpoints found", "missing data required")
}

// refusedTool finds the tool that an error points at, by position or by name.
func refusedTool(tools []llm.Tool, body string) string {
	if len(tools) == 0 {
		return ""
	}
	for _, pattern := range [...]string{`function_?[dD]eclarations\[(\d+)`, `\btools[.\[](\d+)`} {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(body); match != nil {
			if at, err := strconv.Atoi(match[1]); err == nil && at < len(tools) {
				return tools[at].Name
			}
		}
	}
	for _, tool := range tools {
		if mentions(body, "schema") && mentions(body, "'"+tool.Name+"'", `\"`+tool.Name+`\"`, "`"+tool.Name+"`") {
			return tool.Name
		}
	}
	return ""
}

// reason finds the sentence in an error body, in any of the shapes that providers use.
func reason(body string) string {
	if !gjson.Valid(body) {
		if strings.HasPrefix(strings.TrimSpace(body), "<") {
			return "" // a gateway's error page
		}
		return body
	}
	for _, path := range [...]string{"error.metadata.raw", "error.message", "0.error.message", "error", "message", "detail"} {
		if found := gjson.Get(body, path).String(); found != "" {
			return found
		}
	}
	return ""
}

// retryDelay reads the wait that Google puts in the body.
func retryDelay(body string) time.Duration {
	delay, _ := time.ParseDuration(gjson.Get(body, "error.details.#.retryDelay|0").Str)
	return delay
}

// quote makes another party's words fit for a message: short, on one line, and without secrets.
func (a *API) quote(text string) string {
	const longest, shortestSecret = 400, 8
	hide := func(value string) {
		if value = strings.TrimPrefix(value, "Bearer "); len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "[redacted]")
		}
	}
	hide(a.APIKey)
	for _, value := range a.Headers {
		hide(value)
	}
	text = strings.Join(strings.Fields(secret.Redact(text)), " ")
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.TrimSuffix(strings.ToValidUTF8(text, ""), ".")
}

func mentions(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
