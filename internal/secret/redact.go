package secret

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

const keyShapes = `\b(?:sk-[A-Za-z0-9_-]{20,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|gh[pousr]_[A-Za-z0-9]{30,}|` +
	`github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[A-Za-z0-9-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|` +
	`npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{30,}|tvly-[\w-]{20,}|sntry[su]_[\w+/=]{30,}|ntn_[A-Za-z0-9]{30,}|` +
	`whsec_[A-Za-z0-9+/]{24,}|SG\.[\w-]{20,}\.[\w-]{30,}|hooks\.slack\.com/services/[\w/]{20,}|` +
	`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`

type patterns struct {
	pem, encoded, shape, urlPassword, header, bearer, assignment *regexp.Regexp
	// Each of these has what comes before a value, with the name inside it, then the value and what follows.
	typed, element, option, variable, phrase *regexp.Regexp
	// These have only what comes before a value as their first group.
	login, namedValue *regexp.Regexp
}

var compiled = sync.OnceValue(func() patterns {
	return patterns{
		pem:         regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(.*?)(-----END [A-Z ]*-----|\z)`),
		encoded:     regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`),
		shape:       regexp.MustCompile(keyShapes),
		urlPassword: regexp.MustCompile(`(://[^\s/:@"']*:)([^\s/"']+)(@[\w\[])`),
		header:      regexp.MustCompile(`(?i)^(\W*(?:proxy-)?(?:authorization|(?:set-)?cookie): +)(\S+[ =]\S.*|[\w.~+/=-]{16,}\s*$)`),
		bearer:      regexp.MustCompile(`\b((?i:bearer|authorization: token)|Basic) +([\w.~+/=-]{8,})`),
		typed:       regexp.MustCompile(`((\w+)(?:: *| +)&?(?i:str|string) *= *["'])([^"']+)(["'])`),
		element:     regexp.MustCompile(`(<([\w.-]+)>)([^<\s]+)(</)`),
		option:      regexp.MustCompile(`(\B--([\w-]+) +["']?)([^\s"'<$-][^\s"']*\d[^\s"']*)()`),
		variable:    regexp.MustCompile(`^((?:export |\s*- )?([A-Z][A-Z0-9_]*)=)([^\s"'$(]+)(\s|$)`),
		phrase:      regexp.MustCompile(`^(\s*(?:- )?(\w*(?i:password|passphrase|secret)): +)([a-z]+(?: [\w!-]+)+)( +#|$)`),
		login:       regexp.MustCompile(`(\bcurl (?:\S+ +){0,20}?(?:-u|--user) +["']?[^\s:"']*:)[^\s"'$<][^\s"']*|((?:"auth": *"|\b_auth *= *"?))[\w+/]{12,}=*`),
		namedValue:  regexp.MustCompile(`^(\s*"?[vV]alue"?: *["']?)[^\s"'${](?:.*[^"',])?`),
		assignment: regexp.MustCompile(`([\w.-]+)(\\?["']?[ \t]*(?::=|=>|=|:)[ \t]*)` +
			`(\\"[^"\\]*\\"|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'\\,;&]+)`),
	}
})

// NamesSecret reports whether a variable, header, flag or column with this name holds a secret.
func NamesSecret(name string) bool {
	flat := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	for _, ending := range [...]string{"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey",
		"secretkey", "privatekey", "signingkey", "encryptionkey", "credential", "credentials", "authorization", "cookie", "passwordhash", "accountkey"} {
		if strings.HasSuffix(flat, ending) {
			return true
		}
	}
	for _, ending := range [...]string{"_KEY", "-Key", "_PASS", "_PWD", "_PAT", "_AUTH"} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	if name == strings.ToUpper(name) && containsAny(name, "PASSWORD_", "SECRET_", "API_KEY_", "TOKEN_") {
		for _, stage := range [...]string{"_PROD", "_PRODUCTION", "_STAGING", "_DEV", "_TEST", "_LIVE"} {
			if strings.HasSuffix(name, stage) {
				return true
			}
		}
	}
	return strings.HasPrefix(name, "SECRET_") || name == "Pwd"
}

// Looks reports whether a named value should be treated as a secret. A reference such as ${KEY} is not one.
func Looks(name, value string) bool {
	if value == "" || strings.Contains(value, "${") {
		return false
	}
	return NamesSecret(name) || Redact(value) != value
}

// Redact masks the secrets in a text: assignments, JSON members, headers, private keys, passwords in URLs
// and well-known key shapes. It leaves code that only names a secret alone, and keeps line numbers.
func Redact(text string) string {
	if strings.Contains(text, "PRIVATE KEY") {
		text = replace(compiled().pem, text, func(m []string) string {
			if strings.ContainsAny(m[2], "(){}") { // code that names the marker, and may quote a key further on
				return m[1] + compiled().encoded.ReplaceAllLiteralString(m[2], Mask) + m[3]
			}
			return m[1] + Mask + strings.Repeat("\n", strings.Count(m[2], "\n")) + m[3]
		})
	}
	var out strings.Builder
	out.Grow(len(text))
	var above lead
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\r\n")
		out.WriteString(above.redact(body))
		out.WriteString(line[len(body):])
	}
	return out.String()
}

// lead is what earlier lines say about the next, as a secret's name and value may stand on different ones.
type lead struct {
	blockIndent int  // the least indent of a YAML block that is a secret, or 0
	namedSecret bool // after `name: DB_PASSWORD`, as in Kubernetes
}

func (l *lead) redact(line string) string {
	content := strings.TrimLeft(line, " \t")
	indent := len(line) - len(content)
	switch {
	case content == "":
		return line
	case l.blockIndent > 0 && indent >= l.blockIndent:
		return line[:indent] + Mask
	case l.namedSecret:
		line = compiled().namedValue.ReplaceAllString(line, "${1}"+Mask)
	}
	*l = lead{}
	content = strings.TrimPrefix(content, "- ")
	switch name, value, _ := strings.Cut(content, ": "); {
	case value != "" && strings.Trim(value, "|>+- ") == "" && NamesSecret(name):
		l.blockIndent = len(line) - len(content) + 1
		return line
	case strings.EqualFold(strings.Trim(name, `"`), "name"):
		l.namedSecret = NamesSecret(strings.Trim(value, `"', `))
	}
	// Markdown escapes the underscores of names and keys.
	if plain := strings.ReplaceAll(line, `\_`, "_"); plain != line {
		if masked := redactLine(plain); masked != plain {
			return masked
		}
	}
	return redactLine(line)
}

// redactLine tries a pattern only where a substring says that it can match, as the patterns are slow.
func redactLine(line string) string {
	if containsAny(line, "sk-", "k_live", "k_test", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox",
		"AKIA", "ASIA", "AIza", "npm_", "hf_", "tvly-", "sntry", "ntn_", "eyJ", "whsec_", "SG.", "hooks.slack") {
		line = compiled().shape.ReplaceAllLiteralString(line, Mask)
	}
	if strings.Contains(line, "://") && strings.Contains(line, "@") {
		line = replace(compiled().urlPassword, line, func(m []string) string {
			if isPlaceholder(m[2]) {
				return m[0]
			}
			return m[1] + Mask + m[3]
		})
	}
	lower := strings.ToLower(line)
	if containsAny(lower, "bearer ", "basic ", "authorization: token ") {
		line = replace(compiled().bearer, line, func(m []string) string {
			if strings.IndexFunc(m[2][1:], func(r rune) bool { return unicode.IsUpper(r) || unicode.IsDigit(r) }) < 0 && len(m[2]) < 20 {
				return m[0] // prose, such as "Basic authentication"
			}
			return m[1] + " " + Mask
		})
	}
	if containsAny(lower, "authorization:", "cookie:") && !containsAny(line, Mask, "$", `"`, "(") {
		line = compiled().header.ReplaceAllString(line, "${1}"+Mask)
	}
	if containsAny(line, "curl ", `"auth"`, "_auth") {
		line = compiled().login.ReplaceAllString(line, "${1}${2}"+Mask)
	}
	if containsAny(lower, "pass", "secret", "token", "key", "credential", "auth", "cookie", "pwd", "_pat") {
		line = redactNamed(line, compiled().typed, strings.Contains(line, "=") && containsAny(lower, "str =", "str=", "string =", "string="))
		line = redactNamed(line, compiled().element, strings.Contains(line, "</"))
		line = redactNamed(line, compiled().option, strings.Contains(line, "--"))
		line = redactNamed(line, compiled().variable, strings.Contains(line, "=") && strings.ContainsAny(line, `,;&\`) && !strings.HasSuffix(line, ","))
		line = redactNamed(line, compiled().phrase, strings.Contains(line, ": ") && !containsAny(line, " or ", ": the "))
		line = redactAssignments(line)
	}
	return line
}

func redactNamed(line string, pattern *regexp.Regexp, mayMatch bool) string {
	if !mayMatch {
		return line
	}
	return replace(pattern, line, func(m []string) string {
		if !NamesSecret(m[2]) || isPlaceholder(m[3]) {
			return m[0]
		}
		return m[1] + Mask + m[4]
	})
}

func redactAssignments(line string) string {
	var out strings.Builder
	for quotes := 0; ; {
		at := compiled().assignment.FindStringSubmatchIndex(line)
		if at == nil {
			return out.String() + line
		}
		name, joint, value := line[at[2]:at[3]], line[at[4]:at[5]], line[at[6]:at[7]]
		quote := value[:len(value)-len(strings.TrimLeft(value, `\"'`))]
		// In `"token=" + next`, the quote ends a string instead of starting a value.
		quotes += strings.Count(line[:at[6]], `"`) - strings.Count(line[:at[6]], `\"`)
		if !NamesSecret(name) || quote == `"` && quotes%2 == 1 && strings.ContainsAny(value[1:2], " ,+)") || !isLiteralSecret(name, joint, strings.Trim(value, `\"'`), quote != "", line[at[7]:]) {
			out.WriteString(line[:at[6]]) // the value may hold an assignment itself, as a URL does
			line = line[at[6]:]
			continue
		}
		out.WriteString(line[:at[6]] + quote + Mask + quote)
		line = line[at[7]:]
	}
}

// isLiteralSecret tells `token = "abc"` and `TOKEN=abc` from `token = next()` and `token: string`.
func isLiteralSecret(name, joint, value string, quoted bool, rest string) bool {
	switch {
	case isPlaceholder(value) || strings.Contains(value, Mask) || strings.HasPrefix(rest, " "+Mask):
		return false
	case quoted:
		return true
	case strings.ContainsAny(value[:1], "=*&!:{[(") || strings.ContainsAny(value, "([") || strings.Contains(joint, ":="):
		return false
	}
	switch strings.ToLower(strings.TrimRight(value, ")}]")) {
	case "true", "false", "null", "nil", "none", "undefined", "string", "str", "int", "number", "bool", "boolean", "any", "bytes", "await", "new":
		return false
	}
	if NamesSecret(value) && !strings.ContainsAny(value, "0123456789") && (strings.Contains(value, ".") || strings.EqualFold(name[strings.LastIndex(name, ".")+1:], strings.TrimRight(value, ")}"))) {
		return false // passed on from a variable: token=token, password: user.password
	}
	if strings.HasSuffix(joint, " = ") && len(value) <= 3 && strings.Trim(value, "0123456789") == "" {
		return false // a size or a constant
	}
	if field := strings.TrimRight(value, ")}"); strings.Contains(joint, ":") && (field != value || strings.HasPrefix(rest, ",")) &&
		strings.IndexFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && r != '.' }) < 0 && strings.Contains(field, ".") {
		return false // a field in a literal: {"x-api-key": p.Key}
	}
	if joint == "=" || name == strings.ToUpper(name) {
		return true
	}
	inCode := strings.TrimSpace(rest) != "" && !strings.HasPrefix(strings.TrimSpace(rest), "#")
	plainWord := strings.IndexFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && r != '.' && r != '_' }) < 0
	return !plainWord || !inCode && strings.Contains(joint, ":")
}

func isPlaceholder(value string) bool {
	return value == "" || value == Mask || containsAny(value, "${", "{{", "%s", "%v", "%r", "%q", "{}") || value == "Bearer " || value == "Basic " ||
		strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") ||
		strings.HasPrefix(value, "$") && value == strings.ToUpper(value)
}

func containsAny(text string, needles ...string) bool {
	for _, needle := range needles {
		if strings.Contains(text, needle) {
			return true
		}
	}
	return false
}

func replace(pattern *regexp.Regexp, text string, with func(groups []string) string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string { return with(pattern.FindStringSubmatch(match)) })
}
