package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"tokeny/internal/config"
)

func isEntry(value gjson.Result) bool {
	return value.IsObject() && (value.Get("command").IsArray() || slices.ContainsFunc([]string{"command", "command.path", "url", "serverUrl", "httpUrl"},
		func(path string) bool { return value.Get(path).Type == gjson.String }))
}

// readEntry reads one server in any host's dialect. Their keys don't clash, so one reader serves all.
func readEntry(name string, entry gjson.Result) Candidate {
	var c Candidate
	if !entry.IsObject() {
		c.Problem = "The entry is not an object."
		return c.finish(name)
	}
	for key, value := range entry.ForEach {
		if empty := value.Type == gjson.Null || value.IsObject() && len(value.Map()) == 0 || value.IsArray() && len(value.Array()) == 0; !empty && !c.readField(key.Str, value) {
			c.Unsupported = append(c.Unsupported, key.Str)
		}
	}
	s := &c.Server
	if first, _, spaced := strings.Cut(s.Command, " "); spaced && len(s.Args) == 0 && !strings.ContainsAny(first, `/\`) {
		if words, _ := SplitCommand(s.Command); len(words) > 0 { // Cursor takes a whole line here
			s.Command, s.Args = words[0], words[1:]
		}
	}
	if s.Type == "stdio" && s.Command != "" && s.URL == "" {
		s.Type = ""
	}
	return c.finish(cmp.Or(name, entry.Get("name").Str))
}

// readField reports whether the field is one that Tokeny has.
func (c *Candidate) readField(key string, value gjson.Result) bool {
	s := &c.Server
	switch key {
	case "command":
		c.readCommand(value)
	case "args":
		if s.Args = append(s.Args, c.texts(key, value)...); value.Type == gjson.String {
			s.Args, _ = SplitCommand(value.Str)
		}
	case "env", "environment":
		c.readPairs(&s.Env, key, value, "%s")
	case "env_vars": // Codex passes these on from its own environment
		for _, name := range c.texts(key, value) {
			put(&s.Env, name, "${"+name+":-}")
		}
	case "cwd":
		s.Cwd = c.text(key, value)
	case "url", "serverUrl":
		s.URL = strings.TrimSpace(c.text(key, value))
	case "httpUrl":
		s.URL, s.Type = strings.TrimSpace(c.text(key, value)), "http"
	case "headers", "http_headers":
		c.readPairs(&s.Headers, key, value, "%s")
	case "env_http_headers":
		c.readPairs(&s.Headers, key, value, "${%s}")
	case "bearer_token_env_var":
		put(&s.Headers, "Authorization", "Bearer ${"+c.text(key, value)+"}")
	case "bearer_token":
		put(&s.Headers, "Authorization", "Bearer "+c.text(key, value))
	case "type", "transport", "transportType":
		s.Type = transportType(value.Str)
		return value.Type == gjson.String
	case "disabled":
		s.Disabled = s.Disabled || value.Bool()
	case "enabled":
		s.Disabled = s.Disabled || !value.Bool()
	case "disabledTools", "disabled_tools", "excludeTools":
		s.DisabledTools = append(s.DisabledTools, c.texts(key, value)...)
	case "idleSeconds", "tool_timeout_sec":
		s.IdleSeconds = int(value.Int())
	case "roots":
		s.Roots = value.Type == gjson.True
		return value.IsBool()
	case "oauth", "auth":
		return c.readOAuth(key, value)
	case "name", "source":
	default:
		return false
	}
	return true
}

func transportType(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); {
	case name == "local", name == "remote":
		return ""
	case strings.HasPrefix(name, "streamable"):
		return "http"
	}
	return name
}

func (c *Candidate) readCommand(value gjson.Result) {
	switch {
	case value.IsObject(): // Zed's older form
		for key, inner := range value.ForEach {
			if key.Str == "path" {
				c.Server.Command = c.text("command.path", inner)
			} else if inner.Type != gjson.Null && (key.Str == "command" || !c.readField(key.Str, inner)) {
				c.Unsupported = append(c.Unsupported, "command."+key.Str)
			}
		}
	case value.IsArray():
		if words := c.texts("command", value); len(words) > 0 {
			c.Server.Command, c.Server.Args = words[0], append(words[1:], c.Server.Args...)
		}
	default:
		c.Server.Command = strings.TrimSpace(c.text("command", value))
	}
}

func (c *Candidate) readOAuth(parent string, value gjson.Result) bool {
	if !value.IsObject() {
		return false
	}
	c.Server.OAuth = new(config.OAuth)
	client := c.Server.OAuth
	texts := map[string]*string{"grant": &client.Grant, "clientid": &client.ClientID, "clientsecret": &client.ClientSecret,
		"privatekey": &client.PrivateKey, "clientmetadataurl": &client.MetadataURL}
	for key, inner := range value.ForEach {
		switch flat := strings.ToLower(strings.ReplaceAll(key.Str, "_", "")); {
		case texts[flat] != nil:
			*texts[flat] = c.text(key.Str, inner)
		case flat == "scope" || flat == "scopes":
			client.Scopes = strings.Fields(strings.Join(c.texts(key.Str, inner), " "))
		case flat == "callbackport":
			client.CallbackPort = int(inner.Int())
		case flat != "enabled":
			c.Unsupported = append(c.Unsupported, parent+"."+key.Str)
		}
	}
	return true
}

func (c *Candidate) readPairs(into *map[string]string, field string, pairs gjson.Result, format string) {
	if !pairs.IsObject() {
		c.Problem = fmt.Sprintf("%q must be an object of names and values.", field)
		return
	}
	for name, value := range pairs.ForEach {
		if value.Type != gjson.Null {
			put(into, name.Str, fmt.Sprintf(format, c.text(field+"."+name.Str, value)))
		}
	}
}

func put(into *map[string]string, name, value string) {
	if *into == nil {
		*into = map[string]string{}
	}
	(*into)[name] = value
}

func (c *Candidate) texts(field string, list gjson.Result) (texts []string) {
	for _, item := range list.Array() {
		texts = append(texts, c.text(field, item))
	}
	return texts
}

// foreignReference matches opencode's {env:NAME}, and Gemini CLI's $NAME where it can be nothing else.
var foreignReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$?\{env:(\w+)\}|^(Bearer )?\$([A-Z_][A-Z0-9_]*)$`)
})

// text reads a string, number or boolean, with its references in Tokeny's form.
func (c *Candidate) text(field string, value gjson.Result) string {
	switch {
	case value.Type == gjson.JSON:
		c.Problem = fmt.Sprintf("%q must be text.", field)
		return ""
	case value.Type != gjson.String:
		return value.Raw
	case strings.Contains(value.Str, "{file:"):
		c.Unsupported = append(c.Unsupported, "{file:...} in "+field)
	}
	return foreignReference().ReplaceAllString(value.Str, "$2$${$1$3}")
}

// in ties a candidate to the project that it was configured for, where its host would have started it.
func (c Candidate) in(folder string) Candidate {
	if folder == "" {
		return c
	}
	fill := strings.NewReplacer("${workspaceFolder}", folder, "${workspaceRoot}", folder, "${CLAUDE_PROJECT_DIR}", folder, "${pathSeparator}", "/", "${/}", "/")
	c.Server = rewrite(c.Server, func(_, value string) string { return fill.Replace(value) })
	c.Server.Command, c.Server.Cwd = fill.Replace(c.Server.Command), fill.Replace(c.Server.Cwd)
	if c.Server.Command != "" && c.Server.Cwd == "" {
		c.Server.Cwd = folder
	}
	return c.finish(c.Name)
}
