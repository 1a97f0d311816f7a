// The conformance client drives Tokeny's own service manager for the official MCP conformance suite, which
// passes a server's URL as the last argument and describes the scenario in two variables.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/config"
	"tokeny/internal/proc"
	"tokeny/internal/secret"
	"tokeny/internal/service"
	"tokeny/internal/store"
)

const (
	name      = "suite"
	maxLogins = 3 // a person would give up too
)

// scenario is what the suite tells a client beyond the URL.
type scenario struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	PrivateKey   string `json:"private_key_pem"`
	ToolCalls    []toolCall
}

type toolCall struct {
	Name      string
	Arguments json.RawMessage
}

// person uses a service as someone at the window would, and logs in when told to.
type person struct {
	services *service.Manager
	logins   int
}

func main() {
	if err := run(context.Background(), os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, url string) error {
	var given scenario
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			return err
		}
	}
	client := &config.OAuth{ClientID: given.ClientID, ClientSecret: given.ClientSecret, PrivateKey: given.PrivateKey,
		MetadataURL: "https://conformance-test.local/client-metadata.json"}
	if strings.Contains(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "client-credentials") {
		client.Grant = "client_credentials"
	}
	home, err := os.MkdirTemp("", "tokeny-conformance")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	services := service.NewManager(service.Options{
		DB: store.Open(home), Secrets: secret.NewStore(home, nil), Launcher: proc.NewLauncher(), LockDir: home,
		Expand: config.Expander{Env: os.LookupEnv}.Expand, OpenURL: browse,
	})
	defer services.Close()
	services.Apply([]service.Spec{{Server: config.Server{Name: name, URL: url, OAuth: client}}})
	return (&person{services: services}).explore(ctx, given.ToolCalls)
}

// browse plays the browser: the suite's consent page redirects at once.
func browse(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (p *person) try(ctx context.Context, action func() error) error {
	for {
		err := action()
		if down, ok := errors.AsType[*service.UnavailableError](err); !ok || down.State != service.NeedsLogin || p.logins == maxLogins {
			return err
		}
		p.logins++
		if err := p.services.Login(ctx, name); err != nil {
			return err
		}
	}
}

// explore makes the given calls, or else calls every tool, and reads every resource and prompt.
func (p *person) explore(ctx context.Context, calls []toolCall) error {
	var resources []*mcp.Resource
	if err := p.try(ctx, func() (err error) { resources, err = p.services.Resources(ctx, name); return err }); err != nil {
		return err
	}
	if calls == nil {
		for _, tool := range p.services.Tools(name) {
			calls = append(calls, toolCall{tool.Name, example(tool.InputSchema)})
		}
	}
	options := service.CallOptions{Elicit: func(_ context.Context, form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
		schema, _ := json.Marshal(form.RequestedSchema)
		answer := &mcp.ElicitResult{Action: "accept"}
		return answer, json.Unmarshal(example(schema), &answer.Content)
	}}
	for _, call := range calls {
		report(p.try(ctx, func() error { _, err := p.services.Call(ctx, name, call.Name, call.Arguments, options); return err }))
	}
	for _, resource := range resources {
		_, err := p.services.ReadResource(ctx, name, resource.URI)
		report(err)
	}
	prompts, err := p.services.Prompts(ctx, name)
	report(err)
	for _, prompt := range prompts {
		_, err := p.services.GetPrompt(ctx, name, prompt.Name, nil)
		report(err)
	}
	return nil
}

// report leaves the verdict to the suite, some of whose tools are meant to fail.
func report(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// example fills in the plain properties of a schema that have no default.
func example(schema json.RawMessage) json.RawMessage {
	var parsed struct {
		Properties map[string]struct{ Type, Default any }
	}
	_ = json.Unmarshal(schema, &parsed) // any other shape gets no arguments
	values := map[string]any{}
	for property, about := range parsed.Properties {
		if value, ok := map[string]any{"string": "text", "number": 2, "integer": 2, "boolean": true}[fmt.Sprint(about.Type)]; ok && about.Default == nil {
			values[property] = value
		}
	}
	data, _ := json.Marshal(values)
	return data
}
