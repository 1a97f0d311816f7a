package service

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"tokeny/internal/config"
	"tokeny/internal/doctor"
	"tokeny/internal/proc"
	"tokeny/internal/secret"
	"tokeny/internal/service/oauth"
	"tokeny/internal/service/wire"
)

// Action is the button that goes with a diagnosis.
type Action string

// The actions.
const (
	ActionEdit        Action = "edit"        // the service's entry or settings
	ActionLogin       Action = "login"       // Manager.Login
	ActionEnvironment Action = "environment" // the Environment Detection tab
	ActionRetry       Action = "retry"       // Manager.Restart
)

// Diagnosis is a failure in plain words, with its fix.
type Diagnosis struct {
	Summary string `json:"summary"`
	Command string `json:"command,omitempty"` // to copy and run
	Action  Action `json:"action"`
}

// fault is a failure as it is shown.
type fault struct {
	cause     error
	text      string
	diagnosis *Diagnosis
	state     State // empty if a retry may help
}

func (o *owner) diagnose(err error) fault {
	failure := fault{cause: err, text: sentence(o.log.mask(err.Error()))}
	failure.diagnosis, failure.state = explain(o.spec.Server, err)
	if failure.diagnosis != nil {
		failure.diagnosis.Summary = o.log.mask(failure.diagnosis.Summary)
	}
	// What stopped a first start for good may be a passing state, or old output, in a service that has worked.
	_, exited := errors.AsType[*exitError](err)
	if o.hasConnected && (exited || isWrongTransport(err)) {
		if failure.state = ""; o.retries == 0 {
			failure.diagnosis = nil
		}
	}
	return failure
}

func advise(action Action, format string, args ...any) *Diagnosis {
	return &Diagnosis{Summary: fmt.Sprintf(format, args...), Action: action}
}

// explain returns a failure's diagnosis, if it is a known one, and the state to stay in if no retry can help.
func explain(server config.Server, err error) (*Diagnosis, State) {
	if missing, ok := errors.AsType[*proc.NotFoundError](err); ok {
		return missingProgram(missing.Name), Failed
	}
	if missing, ok := errors.AsType[*config.MissingError](err); ok {
		return advise(ActionEdit, "The %s %s has no value; enter one in this service's settings.", missing.Kind, missing.Name), Failed
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return explainExit(server, exit.stderr)
	}
	switch {
	case errors.As(err, new(setupError)):
		return advise(ActionEdit, "%s", sentence(err.Error())), NeedsSetup
	case needsLogin(err) && server.OAuth == nil && slices.ContainsFunc(slices.Collect(maps.Keys(server.Headers)), secret.NamesSecret):
		return advise(ActionEdit, "The server did not accept the key (401); check it, or log in instead."), NeedsLogin
	case needsLogin(err):
		return advise(ActionLogin, "This service needs you to log in."), NeedsLogin
	case errors.Is(err, oauth.ErrRejected):
		return advise(ActionEdit, "The client ID, secret or key was rejected; check them."), Failed
	case errors.As(err, new(entryError)) && errors.Is(err, fs.ErrPermission) && server.Command != "":
		return advise(ActionEdit, "%s is not executable; make it so, or put its interpreter, such as node or python3, before it.", server.Command), Failed
	case errors.As(err, new(entryError)):
		return advise(ActionEdit, "%s", sentence(err.Error())), Failed
	case errors.Is(err, errEndless):
		return advise(ActionRetry, "The server's list of tools never ends, which is a fault in the server."), Failed
	case errors.Is(err, errSilent) && server.Command != "":
		return advise(ActionEdit, "The program runs but does not speak MCP on its standard input; it may need an argument such as --stdio."), ""
	}
	return explainRemote(server, err)
}

func missingProgram(name string) *Diagnosis {
	if runtime, ok := doctor.RuntimeFor(name); ok {
		return &Diagnosis{Summary: fmt.Sprintf("%s was not found; install %s, then check again.", name, runtime.Label), Command: runtime.Install, Action: ActionEnvironment}
	}
	first, _, spaced := strings.Cut(name, " ")
	if file, err := os.Stat(first); spaced && (!strings.ContainsAny(first, `/\`) || err == nil && !file.IsDir()) {
		return advise(ActionEdit, `The command %q holds its arguments too; move them to "args".`, name)
	}
	return advise(ActionEdit, "The program %s was not found; install it, or give its full path.", name)
}

func explainRemote(server config.Server, err error) (*Diagnosis, State) {
	refused, _ := errors.AsType[*wire.StatusError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case refused != nil && refused.Code == http.StatusUnauthorized:
		return advise(ActionEdit, "The server did not accept the key (401); check that it is whole and has not expired."), Failed
	case refused != nil && refused.Code == http.StatusForbidden:
		return advise(ActionEdit, "The server refuses access (403); check the key's permissions."), Failed
	case isWrongTransport(err) && server.Type == SSE:
		return advise(ActionEdit, "This address does not speak SSE; switch the type to HTTP, or check its path."), Failed
	case isWrongTransport(err) && server.Type == HTTP:
		return advise(ActionEdit, "This address does not speak streamable HTTP; switch the type to SSE, or check its path."), Failed
	case isWrongTransport(err):
		return advise(ActionEdit, "No MCP server answers at this address; check its path, which often ends in /mcp or /sse."), Failed
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return advise(ActionRetry, "The server's certificate is not trusted; check the address, or add its authority to this computer's certificates."), Failed
	case errors.As(err, new(tls.RecordHeaderError)), errors.Is(err, http.ErrSchemeMismatch):
		return advise(ActionEdit, "The server does not use TLS; start the address with http:// instead."), Failed
	case network != nil && network.Op == "proxyconnect":
		return advise(ActionRetry, "The proxy cannot be reached; check this computer's proxy settings."), ""
	case dns != nil:
		return advise(ActionEdit, "The name %s was not found; check the address and your connection.", dns.Name), ""
	case isUnreachable(err):
		return advise(ActionRetry, "Nothing answers at %v; start the server, or check the address and port.", network.Addr), ""
	}
	return nil, ""
}

// symptom is something that a dying server prints. The summary may use the pattern's first group.
type symptom struct {
	pattern *regexp.Regexp
	summary string
	action  Action
	runtime string // the program whose installer fixes it
	passing bool
}

var symptoms = sync.OnceValue(func() []symptom {
	on := regexp.MustCompile
	return []symptom{
		{pattern: on(`'(\S+?)(?:@\*|@latest)?' is not in this registry|resource '(\S+?)(?:@\*|@latest)?' could not be found|No matching version found for (\S+)\.`),
			summary: "The npm package %s does not exist; check its name and version.", action: ActionEdit},
		{pattern: on(`npm (?:error|ERR!) code E404`), summary: "The npm package does not exist; check its name.", action: ActionEdit},
		{pattern: on(`Because (\S+) was not found in the\s+package\s+registry|No matching distribution found for (\S+)`),
			summary: "The Python package %s does not exist; check its name.", action: ActionEdit},
		{pattern: on(`pull access denied for ([^\s,]+)|manifest for (\S+) not found`), summary: "The Docker image %s does not exist, or needs `docker login`.", action: ActionEdit},
		{pattern: on(`(?i)cannot connect to the Docker daemon|failed to connect to the docker API|docker daemon is not running|error during connect`),
			summary: "Docker is not running; start it.", action: ActionRetry, passing: true},
		{pattern: on(`npm (?:error|ERR!) code (?:ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONN\w+)|Failed to (?:fetch|download)`),
			summary: "The server could not be downloaded; check your connection and proxy.", action: ActionRetry, passing: true},
		{pattern: on(`(?i)(?:environment|env) var(?:iable)?s?:? ['"\x60]?((?-i:[A-Z][A-Z0-9_]{2,}))['"\x60]? (?:is |was )?(?:required|not|missing|must)|` +
			`(?:missing|set|provide)[\w :]{0,40}?\b((?-i:[A-Z][A-Z0-9]*_[A-Z0-9_]+))|KeyError: '((?-i:[A-Z][A-Z0-9]*_[A-Z0-9_]+))'|` +
			`\b((?-i:[A-Z][A-Z0-9]*_[A-Z0-9_]+))['"\x60]? (?:env\w* )?(?:var\w* )?(?:is |was )?(?:required|not set|not defined|missing|must be set)`),
			summary: "The server needs the variable %s; add it to this service's environment.", action: ActionEdit},
		{pattern: on(`env: ['‘]?(\w+)['’]?: No such file|'(node|python|uv|git)' is not recognized`), summary: "The server needs %s, which was not found; install it, then check again.", action: ActionEnvironment},
		{pattern: on(`EBADENGINE|(?i:requires? node(?:\.js)?(?: version)? [>v\d])|SyntaxError: Unexpected token '?(?:\?\?=?|\.|with)\b|Unexpected token '(?:\?\?=?|\.|\?)'|ERR_REQUIRE_ESM|` +
			`ReferenceError: (?:fetch|ReadableStream|TransformStream|File|crypto|structuredClone) is not defined|(?:No such built-in|Cannot find) module:? '?node:`),
			summary: "Node.js is too old for this server; install the current version.", action: ActionEnvironment, runtime: "node"},
		{pattern: on(`(?i)requires(?: a different)?[ -]python|does not satisfy Python`), summary: "Python is too old for this server; install the current version.", action: ActionEnvironment, runtime: "python"},
		{pattern: on(`Python was not found; run without`), summary: "Python was not found; install it, then check again.", action: ActionEnvironment, runtime: "python"},
		{pattern: on(`No module named '?([\w.]+)`), summary: "The Python module %s is not installed; install it for this Python, or start the server with uvx.", action: ActionEdit},
		{pattern: on(`Cannot find (?:module|package) '([^']+)'|can't open file '([^']+)'`), summary: "%s was not found; check the path, and that the server is built.", action: ActionEdit},
		{pattern: on(`EADDRINUSE|[Aa]ddress already in use`), summary: "The server's port is taken, perhaps by another copy of it.", action: ActionRetry, passing: true},
	}
})

func explainExit(server config.Server, stderr string) (*Diagnosis, State) {
	for _, known := range symptoms() {
		groups := known.pattern.FindStringSubmatch(stderr)
		if groups == nil {
			continue
		}
		subject := strings.Join(groups[1:], "")
		found := &Diagnosis{Summary: strings.Replace(known.summary, "%s", subject, 1), Action: known.action}
		if runtime, ok := doctor.RuntimeFor(known.runtime + subject); ok && known.action == ActionEnvironment {
			found.Command = runtime.Install
		}
		if known.passing {
			return found, ""
		}
		return found, Failed
	}
	return advise(ActionRetry, "%s stopped by itself; its log may say why.", program(server)), ""
}

// tellingLine picks the line of a server's last words that most likely gives the reason.
func tellingLine(stderr string) string {
	lines := slices.DeleteFunc(strings.Split(stderr, "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return line == "" || strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "npm http") || strings.Contains(line, "A complete log of this run")
	})
	if len(lines) == 0 {
		return ""
	}
	line := lines[len(lines)-1]
	for _, other := range lines {
		if strings.Contains(other, "Error: ") || strings.Contains(other, "error code ") {
			line = other
		}
	}
	return strings.ToValidUTF8(strings.TrimSpace(line[:min(len(line), 300)]), "")
}

func sentence(text string) string {
	if first, size := utf8.DecodeRuneInString(text); unicode.IsLower(first) && !strings.ContainsAny(strings.SplitN(text, " ", 2)[0], "_/.") {
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimRight(text, ". \n") + "."
}
