package importer

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"tokeny/internal/config"
	"tokeny/internal/proc"
)

// parseCommands reads commands and URLs, one a line.
func parseCommands(text string) (candidates []Candidate, err error) {
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "cursor://") || strings.HasPrefix(trimmed, "vscode:") {
		return parseLink(trimmed)
	}
	commands, err := splitLines(text)
	if err != nil {
		return nil, err
	}
	for _, words := range commands[:min(len(commands), maxServices+1)] {
		if len(words) > 1 && (words[0] == "$" || words[0] == "%") { // a prompt
			words = words[1:]
		}
		found, err := parseCommand(words)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, found...)
	}
	return candidates, nil
}

func parseCommand(words []string) ([]Candidate, error) {
	var c Candidate
	switch {
	case len(words) >= 3 && words[1] == "mcp" && words[2] == "add":
		return parseAdd(words[0], words[3:])
	case len(words) >= 3 && words[1] == "mcp" && words[2] == "add-json":
		at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "{") })
		if at < 4 {
			return nil, errors.New("add-json needs a name and the JSON in quotes")
		}
		return named(words[at-1], words[at])
	case len(words) == 3 && words[1] == "--add-mcp":
		return parseJSON(words[2])
	}
	c.setTarget(words)
	return []Candidate{c.finish("")}, nil
}

func named(name, text string) ([]Candidate, error) {
	candidates, err := parseJSON(text)
	if len(candidates) == 1 {
		candidates[0] = candidates[0].finish(name)
	}
	return candidates, err
}

// parseLink reads the address behind an "Add to Cursor" or "Install in VS Code" button.
func parseLink(link string) ([]Candidate, error) {
	_, query, _ := strings.Cut(link, "?")
	if strings.HasPrefix(link, "vscode:") {
		text, err := url.PathUnescape(query)
		if err != nil {
			return nil, errors.New("the link is damaged")
		}
		return parseJSON(text)
	}
	values, _ := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B"))
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(values.Get("config"), "="))
	if err != nil || len(text) == 0 {
		return nil, errors.New("the link is damaged")
	}
	return named(values.Get("name"), string(text))
}

func isURL(word string) bool {
	word = strings.ToLower(word)
	return strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://")
}

func assignment(word string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(word, "=")
	return name, value, ok && name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// setTarget takes a URL, or a command with the variables that come before it.
func (c *Candidate) setTarget(words []string) {
	if len(words) > 1 && words[0] == "env" && !strings.HasPrefix(words[1], "-") {
		words = words[1:]
	}
	for ; len(words) > 0; words = words[1:] {
		name, value, ok := assignment(words[0])
		if !ok {
			break
		}
		put(&c.Server.Env, name, value)
	}
	switch {
	case len(words) == 0:
	case isURL(words[0]):
		c.Server.URL, c.Unsupported = words[0], append(c.Unsupported, words[1:]...)
	case len(words) == 1 && (strings.HasPrefix(words[0], "localhost:") || strings.HasPrefix(words[0], "127.0.0.1:")):
		c.Server.URL = "http://" + words[0]
	default:
		c.Server.Command, c.Server.Args = words[0], append([]string(nil), words[1:]...)
	}
}

// parseAdd reads what follows `mcp add` for Claude Code, Codex and Gemini CLI.
func parseAdd(host string, words []string) ([]Candidate, error) {
	var c Candidate
	var plain []string
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		flag, value, joined := strings.Cut(word, "=")
		inCommand := len(plain) >= 2 && !isURL(plain[1])
		switch {
		case word == "--":
			plain, words = append(plain, words...), nil
		case takesValue(flag) && (!inCommand || host == "claude" && slices.Contains([]string{"--scope", "-s", "--env"}, flag)):
			if !joined && len(words) == 0 {
				return nil, fmt.Errorf("%s needs a value", flag)
			}
			if !joined {
				value, words = words[0], words[1:]
			}
			c.setOption(flag, value)
			for ; (flag == "-e" || flag == "--env") && len(words) > 0; words = words[1:] { // it takes several
				if _, _, more := assignment(words[0]); !more {
					break
				}
				c.setOption(flag, words[0])
			}
		case strings.HasPrefix(word, "-") && !inCommand:
			c.Unsupported = append(c.Unsupported, flag)
		default:
			plain = append(plain, word)
		}
	}
	if len(plain) == 0 || len(plain) == 1 && c.Server.URL == "" {
		return nil, errors.New("`mcp add` needs a name, and then a command or a URL")
	}
	c.setTarget(plain[1:])
	if c.Server.Type == "stdio" {
		c.Server.Type = ""
	}
	return []Candidate{c.finish(plain[0])}, nil
}

func takesValue(flag string) bool {
	return slices.Contains([]string{"-t", "--transport", "-s", "--scope", "-e", "--env", "-H", "--header", "--url", "--bearer-token-env-var",
		"--client-id", "--callback-port", "--timeout", "--description", "--include-tools", "--exclude-tools"}, flag)
}

func (c *Candidate) setOption(flag, value string) {
	s := &c.Server
	switch flag {
	case "-t", "--transport":
		s.Type = transportType(value)
	case "-e", "--env":
		name, value, _ := strings.Cut(value, "=")
		put(&s.Env, name, value)
	case "-H", "--header":
		name, value, _ := strings.Cut(value, ":")
		put(&s.Headers, strings.TrimSpace(name), strings.TrimSpace(value))
	case "--url":
		s.URL = value
	case "--bearer-token-env-var":
		put(&s.Headers, "Authorization", "Bearer ${"+value+"}")
	case "--exclude-tools":
		s.DisabledTools = strings.Split(value, ",")
	case "--client-id":
		s.OAuth = cmp.Or(s.OAuth, new(config.OAuth))
		s.OAuth.ClientID = value
	case "--callback-port":
		s.OAuth = cmp.Or(s.OAuth, new(config.OAuth))
		_, _ = fmt.Sscan(value, &s.OAuth.CallbackPort) // anything else leaves the port free
	case "-s", "--scope": // every service here is the user's
	default:
		c.Unsupported = append(c.Unsupported, flag)
	}
}

// SuggestName makes a short name from a service's package, script or host.
func SuggestName(server config.Server) string {
	source := subject(server)
	if address, err := url.Parse(source); err == nil && isURL(source) {
		labels := strings.Split(address.Hostname(), ".")
		if source = labels[max(0, len(labels)-2)]; len(labels) == 1 || strings.Trim(source, "0123456789") == "" {
			source = "local"
		}
	}
	parts := strings.FieldsFunc(strings.ToLower(source), func(r rune) bool { return r == '/' || r == '\\' })
	for _, part := range slices.Backward(parts) {
		part, _, _ = strings.Cut(strings.TrimPrefix(part, "@"), "@")
		part, _, _ = strings.Cut(part, ":")
		part, _, _ = strings.Cut(part, "=")
		words := strings.FieldsFunc(strings.TrimSuffix(part, path.Ext(part)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		words = slices.DeleteFunc(words, func(word string) bool {
			return slices.Contains([]string{"mcp", "server", "index", "main", "cli", "dist", "build", "src", "bin"}, word)
		})
		if len(words) > 0 {
			return strings.Join(words, "-")
		}
	}
	return "service"
}

// subject is the word of a command that says which server it is.
func subject(server config.Server) string {
	program, args := proc.UnwrapCmd(server.Command, server.Args)
	base := strings.ToLower(program[strings.LastIndexAny(program, `\/`)+1:])
	if !slices.Contains([]string{"npx", "bunx", "pnpm", "yarn", "uvx", "uv", "pipx", "node", "bun", "deno", "python", "python3", "py", "docker", "podman", "java"},
		strings.TrimSuffix(base, path.Ext(base))) {
		return cmp.Or(program, server.URL)
	}
	valued := []string{"-e", "--env", "--env-file", "-v", "--volume", "--mount", "--name", "--network", "-p", "--from", "--with", "--python"}
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && !slices.Contains([]string{"run", "dlx", "exec", "tool"}, arg) && !strings.HasPrefix(arg, "mcp-remote") &&
			(i == 0 || !slices.Contains(valued, args[i-1])) {
			return arg
		}
	}
	return program
}
