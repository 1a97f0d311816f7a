package console

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"tokeny/internal/config"
	"tokeny/internal/importer"
)

// Form is a service as a person fills it in.
type Form struct {
	Name    string `json:"name"` // worked out when left empty
	Type    string `json:"type"` // stdio, sse, http, or empty for a URL that finds its own transport
	Line    string `json:"line"` // the command line or the URL
	Cwd     string `json:"cwd"`
	Env     []Pair `json:"env"`
	Headers []Pair `json:"headers"`
	Roots   bool   `json:"roots"`
	// Base carries what the form has no field for.
	Base config.Server `json:"base"`
}

// Pair is a variable or a header.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func formOf(server config.Server) Form {
	pairs := func(values map[string]string) (list []Pair) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			list = append(list, Pair{name, values[name]})
		}
		return list
	}
	form := Form{Name: server.Name, Type: server.Type, Line: summaryOf(server), Cwd: server.Cwd, Env: pairs(server.Env),
		Headers: pairs(server.Headers), Roots: server.Roots, Base: server}
	if server.Type == "" && server.URL == "" {
		form.Type = "stdio"
	}
	return form
}

func (f Form) server() (config.Server, error) {
	server := f.Base
	server.Name, server.Roots = strings.TrimSpace(f.Name), f.Roots
	server.Type, server.Command, server.Args, server.Cwd, server.Env, server.URL, server.Headers = "", "", nil, "", nil, "", nil
	line := strings.TrimSpace(f.Line)
	if f.Type != "stdio" {
		if !strings.HasPrefix(line, "http://") && !strings.HasPrefix(line, "https://") && !strings.HasPrefix(line, "${") {
			return server, errors.New("The URL must start with http:// or https://. For a command, choose stdio.")
		}
		server.Type, server.URL, server.Headers = f.Type, line, valuesOf(f.Headers)
		return server, nil
	}
	words, err := importer.SplitCommand(line)
	if err != nil {
		return server, fmt.Errorf("The command cannot be read: %w", err)
	}
	server.Env = valuesOf(f.Env)
	for len(words) > 1 && strings.Contains(words[0], "=") && !strings.ContainsAny(words[0][:strings.Index(words[0], "=")], `/\`) {
		name, value, _ := strings.Cut(words[0], "=") // KEY=value in front, as a shell would take it
		server.Env[name], words = value, words[1:]
	}
	if len(words) == 0 {
		return server, errors.New("Type the command that starts the service.")
	}
	server.Command, server.Args, server.Cwd = words[0], words[1:], strings.TrimSpace(f.Cwd)
	return server, nil
}

func valuesOf(pairs []Pair) map[string]string {
	values := map[string]string{}
	for _, pair := range pairs {
		if name := strings.TrimSpace(pair.Name); name != "" {
			values[name] = strings.TrimSpace(pair.Value)
		}
	}
	return values
}

// Form returns a configured service, for editing.
func (c *Console) Form(name string) (Form, error) {
	server, ok := c.Settings.Config().Server(name)
	if !ok {
		return Form{}, fmt.Errorf("There is no service named %q.", name)
	}
	return formOf(server), nil
}

// Save adds a service, or replaces the one named original, and returns its name.
func (c *Console) Save(original string, form Form) (string, error) {
	server, err := form.server()
	if err != nil {
		return "", err
	}
	if server.Name == "" {
		server.Name = c.freeName(importer.SuggestName(server))
	}
	if original != "" {
		return server.Name, c.Settings.ReplaceService(original, server)
	}
	return server.Name, c.Settings.AddServices(server)
}

func (c *Console) freeName(base string) string {
	name := base
	for n := 2; ; n++ {
		_, configured := c.Settings.Config().Server(name)
		if _, own := c.Toolbox.EmbeddedService(name); !configured && !own {
			return name
		}
		name = fmt.Sprintf("%s-%d", base, n)
	}
}

// AddPreset adds a well-known service with the values that it asks for, and returns its name.
func (c *Console) AddPreset(name string, values map[string]string) (string, error) {
	for _, preset := range importer.Presets() {
		if preset.Name == name {
			server, err := preset.Fill(values)
			if err != nil {
				return "", err
			}
			server.Name = c.freeName(name)
			return server.Name, c.Settings.AddServices(server)
		}
	}
	return "", fmt.Errorf("There is no preset named %q.", name)
}

// Pasted is what a pasted text describes. Form is filled in from its first service.
type Pasted struct {
	Form       Form                 `json:"form"`
	Candidates []importer.Candidate `json:"candidates"`
}

// Paste reads a command, a URL, or a block of any host's config.
func (c *Console) Paste(text string) (Pasted, error) {
	candidates, err := importer.Parse([]byte(text))
	if err != nil {
		return Pasted{}, err
	}
	candidates = importer.MarkDuplicates(candidates, c.Settings.Config().Servers)
	return Pasted{Form: formOf(named(candidates[0])), Candidates: candidates}, nil
}

func named(candidate importer.Candidate) config.Server {
	candidate.Server.Name = candidate.Name
	return candidate.Server
}

// Sources reads one file, or with no path finds the other hosts' files. Duplicates are marked across them all.
func (c *Console) Sources(path string) ([]importer.Source, error) {
	var sources []importer.Source
	if path != "" {
		candidates, err := importer.ParseFile(path)
		if err != nil {
			return nil, err
		}
		sources = []importer.Source{{Host: "File", Path: path, Candidates: candidates}}
	} else {
		home, homeErr := os.UserHomeDir()
		folder, err := c.Workspace()
		if err = errors.Join(err, homeErr); err != nil {
			return nil, err
		}
		sources = importer.Discover(home, folder)
	}
	var all []importer.Candidate
	for _, source := range sources {
		all = append(all, source.Candidates...)
	}
	all = importer.MarkDuplicates(all, c.Settings.Config().Servers)
	for i, source := range sources {
		sources[i].Candidates, all = all[:len(source.Candidates)], all[len(source.Candidates):]
	}
	return sources, nil
}

// Import adds previewed services.
func (c *Console) Import(candidates []importer.Candidate) error {
	servers := make([]config.Server, len(candidates))
	for i, candidate := range candidates {
		servers[i] = named(candidate)
	}
	return c.Settings.AddServices(servers...)
}

// Export returns the person's services as mcpServers JSON, without secrets.
func (c *Console) Export() (string, error) {
	text, err := importer.Export(c.Settings.Config().Servers)
	return string(text), err
}
