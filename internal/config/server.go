package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Server is an entry of mcpServers.
type Server struct {
	Name string `json:"-"`
	// Problem says why the entry cannot be used; it is empty for a good one.
	Problem string `json:"-"`

	Type          string            `json:"type,omitempty"` // stdio, sse or http; worked out when empty
	Command       string            `json:"command,omitempty"`
	Args          []string          `json:"args,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
	Cwd           string            `json:"cwd,omitempty"`
	URL           string            `json:"url,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	OAuth         *OAuth            `json:"oauth,omitempty"`
	Disabled      bool              `json:"disabled,omitempty"`
	DisabledTools []string          `json:"disabledTools,omitempty"`
	Roots         bool              `json:"roots,omitempty"`
	IdleSeconds   int               `json:"idleSeconds,omitempty"` // how long a call may be silent
}

// OAuth holds what discovery and registration cannot find out.
type OAuth struct {
	Grant        string   `json:"grant,omitempty"` // "client_credentials" for unattended use
	ClientID     string   `json:"clientId,omitempty"`
	ClientSecret string   `json:"clientSecret,omitempty"`
	PrivateKey   string   `json:"privateKey,omitempty"` // PEM, for private_key_jwt
	MetadataURL  string   `json:"clientMetadataUrl,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	CallbackPort int      `json:"callbackPort,omitempty"` // for a client registered with a fixed redirect address
}

// Validate reports what is wrong with an entry.
func (s Server) Validate() error {
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("the service needs a name")
	case s.Command == "" && s.URL == "":
		return errors.New(`it needs a "command" or a "url"`)
	case s.Type == "" && s.Command != "" && s.URL != "":
		return errors.New(`it has both a "command" and a "url"; keep one`)
	case s.Type == "stdio" && s.Command == "":
		return errors.New(`type "stdio" needs a "command"`)
	case (s.Type == "sse" || s.Type == "http") && s.URL == "":
		return fmt.Errorf(`type %q needs a "url"`, s.Type)
	case s.Type != "" && s.Type != "stdio" && s.Type != "sse" && s.Type != "http":
		return fmt.Errorf(`type %q is not one of stdio, sse and http`, s.Type)
	}
	return nil
}

// scalar reads a JSON string, number or boolean as text: people write `"PORT": 8080`.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"{[n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func parseServer(name string, data []byte) Server {
	var entry struct {
		Server
		Args []scalar          `json:"args"`
		Env  map[string]scalar `json:"env"`
	}
	err := json.Unmarshal(data, &entry)
	server := entry.Server
	server.Name = name
	for _, arg := range entry.Args {
		server.Args = append(server.Args, string(arg))
	}
	if len(entry.Env) > 0 {
		server.Env = make(map[string]string, len(entry.Env))
	}
	for key, value := range entry.Env {
		server.Env[key] = string(value)
	}
	server.Type = strings.ToLower(server.Type)
	if strings.HasPrefix(server.Type, "streamable") { // READMEs spell it three ways
		server.Type = "http"
	}
	if err == nil {
		err = server.Validate()
	}
	if err != nil {
		server.Problem = fmt.Sprintf("The entry %q in config.json is not usable: %s.", name, describe(err))
	}
	return server
}
