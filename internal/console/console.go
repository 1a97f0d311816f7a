// Package console is what a person inspects and does outside a chat: services, tools, grants and stored results.
//
// The window and the command line show what it returns, and add no rules of their own.
package console

import (
	"context"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/doctor"
	"tokeny/internal/embedded"
	"tokeny/internal/events"
	"tokeny/internal/importer"
	"tokeny/internal/secret"
	"tokeny/internal/service"
	"tokeny/internal/settings"
	"tokeny/internal/store"
	"tokeny/internal/toolbox"
)

// Console is safe for concurrent use.
type Console struct {
	DB       *store.DB
	Settings *settings.Settings
	Toolbox  *toolbox.Toolbox
	Events   *events.Hub
	// Workspace returns the folder in which a typed call runs.
	Workspace func() (string, error)
}

// Service is a row of the list of services.
type Service struct {
	service.Status
	Summary string `json:"summary"` // its command or URL, or what an embedded one is for
	Tokens  int    `json:"tokens"`  // that its definitions take when sent whole
	// Fields and Values are an embedded service's settings.
	Fields []embedded.Field  `json:"fields,omitempty"`
	Values map[string]string `json:"values,omitempty"`
}

// Services lists every service as it stands, in order of priority.
func (c *Console) Services() []Service {
	tokens := map[string]int{}
	for _, entry := range c.Toolbox.Catalogue().Entries {
		if !entry.Off {
			tokens[entry.Service] += entry.Tokens()
		}
	}
	current := c.Settings.Config()
	var rows []Service
	for _, status := range c.Toolbox.Services.Statuses() {
		row := Service{Status: status, Tokens: tokens[status.Name]}
		if server, configured := current.Server(status.Name); configured {
			row.Summary = secret.Redact(summaryOf(server))
		} else if own, ok := c.Toolbox.EmbeddedService(status.Name); ok {
			row.Summary, row.Fields, row.Values = own.Description, own.Fields, map[string]string{}
			for _, field := range own.Fields {
				row.Values[field.Key] = current.Embedded[own.Name].Setting(field.Key)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func summaryOf(server config.Server) string {
	if server.Command == "" {
		return server.URL
	}
	return importer.JoinCommand(append([]string{server.Command}, server.Args...))
}

// Connect starts every service, and lists them once each has connected or failed.
func (c *Console) Connect(ctx context.Context) []Service {
	c.Toolbox.Connect(ctx)
	return c.Services()
}

// Remove removes a service with its login and its grants.
func (c *Console) Remove(name string) error {
	c.Toolbox.Sync()
	if server, _ := c.Settings.Config().Server(name); server.URL != "" {
		if err := c.Toolbox.Services.Logout(name); err != nil {
			return err
		}
	}
	if err := c.Settings.RemoveService(name); err != nil {
		return err
	}
	return c.DB.Update(func(tx store.Tx) error {
		return approval.RevokeWhere(tx, func(grant approval.Grant) bool { return grant.Service == name })
	})
}

// Tool is an entry of the catalogue, as it is listed.
type Tool struct {
	*toolbox.Entry
	Tokens int  `json:"tokens"`
	Pinned bool `json:"pinned,omitempty"`
}

// Tools lists one service's tools as last known, or every tool if name is empty.
func (c *Console) Tools(name string) []Tool {
	pinned := c.Settings.Config().PinnedTools
	tools := []Tool{}
	for _, entry := range c.Toolbox.Catalogue().Entries {
		if name == "" || entry.Service == name {
			tools = append(tools, Tool{Entry: entry, Tokens: entry.Tokens(), Pinned: slices.Contains(pinned, entry.Qualified())})
		}
	}
	return tools
}

// Call runs a tool that the person asked for themselves, which is its approval.
func (c *Console) Call(ctx context.Context, name, args string) (*mcp.CallToolResult, error) {
	folder, err := c.Workspace()
	if err = errors.Join(err, c.Settings.Usable()); err != nil {
		return nil, err
	}
	return c.Toolbox.Call(ctx, &toolbox.Scope{Caller: toolbox.Person, Workspace: folder}, name, []byte(args)), nil
}

// Try is Call for the window, which shows text and stored images.
func (c *Console) Try(ctx context.Context, name string, args map[string]any) (*chat.Result, error) {
	encoded, err := embedded.Encode(args)
	if err != nil {
		return nil, err
	}
	raw, err := c.Call(ctx, name, encoded)
	if err != nil {
		return nil, err
	}
	return c.Toolbox.Flatten(raw), nil
}

// Offering is a resource, a resource template or a prompt.
type Offering struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	URI         string `json:"uri,omitempty"`
	Template    bool   `json:"template,omitempty"`
}

// Resources lists a service's resources, then its templates.
func (c *Console) Resources(ctx context.Context, name string) ([]Offering, error) {
	resources, err := c.Toolbox.Services.Resources(ctx, name)
	if err != nil {
		return nil, err
	}
	var listed []Offering
	for _, resource := range resources {
		listed = append(listed, Offering{Name: resource.Name, Description: resource.Description, URI: resource.URI})
	}
	templates, err := c.Toolbox.Services.ResourceTemplates(ctx, name)
	for _, template := range templates {
		listed = append(listed, Offering{Name: template.Name, Description: template.Description, URI: template.URITemplate, Template: true})
	}
	return listed, err
}

// ReadResource returns a resource's contents, for showing.
func (c *Console) ReadResource(ctx context.Context, name, uri string) (*chat.Result, error) {
	read, err := c.Toolbox.Services.ReadResource(ctx, name, uri)
	if err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{}
	for _, content := range read.Contents {
		result.Content = append(result.Content, &mcp.EmbeddedResource{Resource: content})
	}
	return c.Toolbox.Flatten(result), nil
}

// Prompts lists a service's prompts.
func (c *Console) Prompts(ctx context.Context, name string) ([]Offering, error) {
	prompts, err := c.Toolbox.Services.Prompts(ctx, name)
	var listed []Offering
	for _, prompt := range prompts {
		listed = append(listed, Offering{Name: prompt.Name, Description: prompt.Description})
	}
	return listed, err
}

// CheckEnvironment looks afresh for the runtimes, and retries the services that were waiting for one. ready, which
// may be nil, gets each row as it is known.
func (c *Console) CheckEnvironment(ctx context.Context, ready func(doctor.Row)) []doctor.Row {
	return doctor.Check(ctx, c.Toolbox.Env.Launcher, c.Settings.Config().Servers, func(row doctor.Row) {
		if row.Found && len(row.NeededBy) > 0 {
			c.Toolbox.Services.Retry(row.NeededBy...)
		}
		if ready != nil {
			ready(row)
		}
	})
}
