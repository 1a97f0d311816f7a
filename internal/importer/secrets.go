package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"tokeny/internal/config"
	"tokeny/internal/secret"
)

// rewrite returns a copy of a server with each value that could hold a secret changed. The label is the
// value's variable, header or flag, if it has one.
func rewrite(server config.Server, change func(label, value string) string) config.Server {
	pairs := func(values map[string]string) map[string]string {
		changed := maps.Clone(values)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			changed[name] = change(name, values[name])
		}
		return changed
	}
	args := slices.Clone(server.Args)
	for i, arg := range server.Args {
		var flag string
		if i > 0 && strings.HasPrefix(server.Args[i-1], "-") && !strings.Contains(server.Args[i-1], "=") && !strings.HasPrefix(arg, "--") {
			flag = server.Args[i-1]
		}
		args[i] = change(flag, arg)
	}
	server.Args, server.Env, server.Headers, server.URL = args, pairs(server.Env), pairs(server.Headers), change("", server.URL)
	if server.OAuth != nil {
		client := *server.OAuth
		client.ClientSecret, client.PrivateKey = change("client_secret", client.ClientSecret), change("private_key", client.PrivateKey)
		server.OAuth = &client
	}
	return server
}

// keyInURL matches a key that only its place gives away: a "key" parameter, or a long opaque part of a path.
var keyInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^https?://.*?(?:[?&]key=([^&#]+)|/([\w=-]*[A-Za-z0-9]{24}[\w=-]*)(?:[/?]|$))`)
})

// secretSpan returns the part of a value that is secret, from the first secret in it to the last.
func secretSpan(label, value string) (start, end int) {
	if label == "--key" || secret.NamesSecret(label) || strings.HasSuffix(strings.ToLower(label), "-key") {
		if strings.HasPrefix(value, "Bearer ") {
			start = len("Bearer ")
		}
		return start, len(value)
	}
	start, end = len(value), 0
	if masked := secret.Redact(value); masked != value {
		first, last := strings.Index(masked, secret.Mask), strings.LastIndex(masked, secret.Mask)
		if first < 0 || !strings.HasPrefix(value, masked[:first]) || !strings.HasSuffix(value[first:], masked[last+len(secret.Mask):]) {
			return 0, len(value)
		}
		start, end = first, len(value)-len(masked[last+len(secret.Mask):])
	}
	if at := keyInURL().FindStringSubmatchIndex(value); at != nil {
		start, end = min(start, max(at[2], at[4])), max(end, at[3], at[5])
	}
	return start, end
}

// replaceSecrets puts what refer returns in the place of each secret. It gives each a name of its own.
func replaceSecrets(server config.Server, refer func(name, value string) string) config.Server {
	taken := map[string]bool{}
	rewrite(server, func(_, value string) string {
		for _, name := range config.SecretNames(value) {
			taken[name[strings.LastIndexByte(name, '/')+1:]] = true
		}
		return value
	})
	return rewrite(server, func(label, value string) string {
		var out strings.Builder
		// References hold no secret, and one that moved to the keychain would not be filled in.
		for whole := !strings.Contains(value, "${"); value != ""; {
			text, rest, opened := strings.Cut(value, "${")
			reference, after, closed := strings.Cut(rest, "}")
			if opened && closed {
				reference, value = "${"+reference+"}", after
			} else {
				text, reference, value = value, "", ""
			}
			start, end := secretSpan("", text)
			if whole && !strings.HasPrefix(text, "~") {
				start, end = secretSpan(label, text)
			}
			if scheme := reference != "" && strings.HasSuffix(text, " ") && end >= len(text)-1; start < end && !scheme { // such as "Bearer "
				base := variableName(cmp.Or(label, "secret"))
				name := base
				for n := 2; taken[name]; n++ {
					name = fmt.Sprintf("%s_%d", base, n)
				}
				taken[name], text = true, text[:start]+refer(name, text[start:end])+text[end:]
			}
			out.WriteString(text + reference)
		}
		return out.String()
	})
}

func variableName(label string) string {
	return strings.ToUpper(strings.Join(strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_"))
}

// Protect returns a server whose secret-looking values are references, and the secrets to save, by name.
func Protect(server config.Server) (config.Server, map[string]string) {
	secrets := map[string]string{}
	prefix := "service/" + strings.NewReplacer("%", "%25", "}", "%7D", ":", "%3A").Replace(server.Name) + "/"
	return replaceSecrets(server, func(name, value string) string {
		secrets[prefix+name] = value
		return config.SecretRef(prefix + name)
	}), secrets
}

var ownReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:secret:([^}]*)|([^}:]+):-([^}]*))\}`) })

// Export writes servers as `mcpServers` JSON, in order. Each secret becomes a ${VARIABLE}.
func Export(servers []config.Server) ([]byte, error) {
	var flat, indented bytes.Buffer
	encoder := json.NewEncoder(&flat)
	encoder.SetEscapeHTML(false)
	flat.WriteString(`{"mcpServers":{`)
	for i, server := range servers {
		server, _ = Protect(server)
		server = rewrite(server, func(label, value string) string {
			return ownReference().ReplaceAllStringFunc(value, func(reference string) string {
				parts := ownReference().FindStringSubmatch(reference)
				if parts[2] == "" {
					return "${" + variableName(server.Name+" "+path.Base(parts[1])) + "}"
				}
				if secret.Looks(parts[2], parts[3]) || secret.Looks(label, parts[3]) { // a default can be a key
					return "${" + parts[2] + "}"
				}
				return reference
			})
		})
		if i > 0 {
			flat.WriteByte(',')
		}
		_ = encoder.Encode(server.Name) // text always encodes
		flat.WriteByte(':')
		if err := encoder.Encode(server); err != nil {
			return nil, err
		}
	}
	flat.WriteString("}}\n")
	err := json.Indent(&indented, flat.Bytes(), "", "  ")
	return indented.Bytes(), err
}
