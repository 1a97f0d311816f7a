package conversation

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/service"
	"tokeny/internal/workspace"
)

const (
	mostSuggestions = 30
	suggestPatience = time.Second // a slow folder or service gives what it has by then
)

// Suggestion is something that @ can attach or / can run.
type Suggestion struct {
	Kind        string     `json:"kind"` // file, resource, skill or prompt
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Service     string     `json:"service,omitempty"`
	URI         string     `json:"uri,omitempty"`
	Arguments   []Argument `json:"arguments,omitempty"`
}

// Argument is a value that an MCP prompt asks for.
type Argument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
}

// Suggest completes "@name" with files and MCP resources, and "/name" with skills and MCP prompts.
func (m *Manager) Suggest(ctx context.Context, folder, typed string) ([]Suggestion, error) {
	c, err := m.chatWith(Setup{Workspace: folder})
	if err != nil || typed == "" {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, suggestPatience)
	defer cancel()
	wanted, isCommand := strings.ToLower(typed[1:]), typed[0] == '/'
	statuses := m.Toolbox.Services.Statuses()
	found := make([][]Suggestion, 1+len(statuses))
	var asking sync.WaitGroup
	for i, status := range statuses {
		if status.State == service.Connected && !status.Embedded {
			asking.Go(func() { found[1+i] = m.offeredBy(ctx, status.Name, isCommand) })
		}
	}
	if isCommand {
		for _, skill := range m.Toolbox.Skills.List(c.Workspace) {
			if skill.Problem == "" {
				found[0] = append(found[0], Suggestion{Kind: "skill", Name: skill.Name, Description: skill.Description})
			}
		}
	} else {
		found[0], err = m.filesNamed(ctx, c.Workspace, wanted)
	}
	asking.Wait()
	all := slices.DeleteFunc(slices.Concat(found...), func(s Suggestion) bool { return !strings.Contains(strings.ToLower(s.Name+" "+s.Service), wanted) })
	return all[:min(len(all), 2*mostSuggestions)], err
}

// offeredBy lists a service's prompts or resources. One that has none, or fails to say, suggests nothing.
func (m *Manager) offeredBy(ctx context.Context, name string, prompts bool) (found []Suggestion) {
	if !prompts {
		resources, _ := m.Toolbox.Services.Resources(ctx, name)
		for _, resource := range resources {
			found = append(found, Suggestion{Kind: "resource", Name: cmp.Or(resource.Name, resource.URI), Description: resource.Description, Service: name, URI: resource.URI})
		}
		return found
	}
	listed, _ := m.Toolbox.Services.Prompts(ctx, name)
	for _, prompt := range listed {
		suggestion := Suggestion{Kind: "prompt", Name: prompt.Name, Description: prompt.Description, Service: name}
		for _, argument := range prompt.Arguments {
			suggestion.Arguments = append(suggestion.Arguments, Argument{argument.Name, argument.Description, argument.Required})
		}
		found = append(found, suggestion)
	}
	return found
}

// filesNamed puts files whose own name matches first, and of those the nearest.
func (m *Manager) filesNamed(ctx context.Context, root, wanted string) ([]Suggestion, error) {
	const enough = 2000
	folder, err := workspace.Open(root, m.Toolbox.Env.Forbidden...)
	if err != nil {
		return nil, err
	}
	var found []Suggestion
	_, err = folder.Walk(ctx, workspace.Scope{Hidden: strings.HasPrefix(wanted, ".")}, func(entry workspace.Entry) error {
		if entry.Type.IsRegular() && strings.Contains(strings.ToLower(entry.Path), wanted) {
			found = append(found, Suggestion{Kind: "file", Name: entry.Path})
		}
		if len(found) == enough {
			return fs.SkipAll
		}
		return nil
	})
	distance := func(s Suggestion) int {
		if strings.Contains(strings.ToLower(path.Base(s.Name)), wanted) {
			return strings.Count(s.Name, "/")
		}
		return enough
	}
	slices.SortStableFunc(found, func(a, b Suggestion) int { return distance(a) - distance(b) })
	if ctx.Err() != nil {
		err = nil
	}
	return found[:min(len(found), mostSuggestions)], err
}

// AttachSuggested attaches a file or a resource that Suggest gave.
func (m *Manager) AttachSuggested(ctx context.Context, folder string, picked Suggestion) (Attachment, error) {
	var data []byte
	if picked.Kind == "resource" {
		read, err := m.Toolbox.Services.ReadResource(ctx, picked.Service, picked.URI)
		if err != nil {
			return Attachment{}, err
		}
		for i, content := range read.Contents {
			if i > 0 {
				data = append(data, '\n')
			}
			data = append(append(data, content.Blob...), content.Text...)
		}
		return m.Attach(ctx, picked.Name, data)
	}
	c, err := m.chatWith(Setup{Workspace: folder})
	if err != nil {
		return Attachment{}, err
	}
	opened, err := workspace.Open(c.Workspace, m.Toolbox.Env.Forbidden...)
	if err == nil {
		data, err = opened.Read(picked.Name)
	}
	if err != nil {
		return Attachment{}, err
	}
	return m.Attach(ctx, picked.Name, data)
}

// PromptText fills in an MCP prompt and returns it as one message.
func (m *Manager) PromptText(ctx context.Context, name, prompt string, values map[string]string) (string, error) {
	filled, err := m.Toolbox.Services.GetPrompt(ctx, name, prompt, values)
	if err != nil {
		return "", err
	}
	var texts []string
	for _, message := range filled.Messages {
		flat := m.Toolbox.Flatten(&mcp.CallToolResult{Content: []mcp.Content{message.Content}})
		for _, image := range flat.Images {
			flat.Text += fmt.Sprintf("[An image; read_result shows it: %s]", image.URI)
		}
		if message.Role == "assistant" {
			flat.Text = "Assistant: " + flat.Text
		}
		texts = append(texts, flat.Text)
	}
	return strings.Join(texts, "\n\n"), nil
}
