package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/importer"
	"tokeny/internal/secret"
	"tokeny/internal/service"
)

func (p *program) services() *cobra.Command {
	command := p.command("services", "Connect to the MCP services and list them", cobra.NoArgs, func(command *cobra.Command, _ []string) error {
		p.host.Toolbox.Connect(command.Context())
		return list(p, p.host.Services.Statuses(), "SERVICE\tTRANSPORT\tSTATE\tTOOLS\t", func(status service.Status) []any {
			detail := status.Error + status.Progress
			if status.Diagnosis != nil {
				detail = status.Diagnosis.Summary + " " + status.Diagnosis.Command
			}
			return []any{status.Name, status.Transport, status.State, status.Tools, detail}
		})
	})
	named := func(verb, short string, work func(*cobra.Command, string) error) *cobra.Command {
		return p.command(verb+" NAME", short, cobra.ExactArgs(1), func(command *cobra.Command, args []string) error {
			if !slices.ContainsFunc(p.host.Toolbox.Sync(), func(spec service.Spec) bool { return spec.Name == args[0] }) {
				return fmt.Errorf("There is no service named %q. `tokeny services` lists them.", args[0])
			}
			return work(command, args[0])
		})
	}
	command.AddCommand(p.addService(), p.importServices(),
		named("remove", "Remove a service, with its secrets and grants", func(_ *cobra.Command, name string) error { return p.host.Console.Remove(name) }),
		named("enable", "Switch a service on", func(_ *cobra.Command, name string) error { return p.host.Settings.SetServiceEnabled(name, true) }),
		named("disable", "Switch a service off", func(_ *cobra.Command, name string) error { return p.host.Settings.SetServiceEnabled(name, false) }),
		named("login", "Log in to a remote service in the browser", func(c *cobra.Command, name string) error { return p.host.Services.Login(c.Context(), name) }),
		named("logout", "Forget a service's login", func(_ *cobra.Command, name string) error { return p.host.Services.Logout(name) }),
		named("logs", "Start a service and print its log", p.serviceLog),
		p.command("export", "Print the services as mcpServers JSON, without secrets", cobra.NoArgs, func(*cobra.Command, []string) error {
			text, err := p.host.Console.Export()
			return errors.Join(err, p.print(text))
		}))
	return command
}

func (p *program) serviceLog(command *cobra.Command, name string) error {
	p.host.Toolbox.Settle(command.Context(), name)
	return list(p, p.host.Services.Logs(name), "TIME\tFROM\t", func(entry service.LogEntry) []any {
		return []any{time.UnixMilli(entry.Time).Format("15:04:05.000"), entry.Kind, entry.Text}
	})
}

func (p *program) addService() *cobra.Command {
	var server config.Server
	var env, headers []string
	command := p.command("add NAME (URL | -- COMMAND...)", "Add a service", cobra.MinimumNArgs(2), func(command *cobra.Command, args []string) (err error) {
		server.Name = args[0]
		switch isURL := strings.HasPrefix(args[1], "http://") || strings.HasPrefix(args[1], "https://"); {
		case command.ArgsLenAtDash() == 1:
			server.Command, server.Args = args[1], args[2:]
		case len(args) == 2 && isURL:
			server.URL = args[1]
		default:
			return wrongCall{errors.New("give an http or https URL, or -- and then a command")}
		}
		if server.Env, err = pairs(env, "="); err == nil {
			server.Headers, err = pairs(headers, ":")
		}
		if err = errors.Join(err, server.Validate()); err != nil {
			return wrongCall{err}
		}
		if err = p.host.Settings.AddServices(server); err == nil {
			p.note("Added %s. `tokeny services` connects to it.", server.Name)
		}
		return err
	})
	command.Flags().StringVar(&server.Type, "type", "", "stdio, sse or http (default: worked out)")
	command.Flags().StringVar(&server.Cwd, "cwd", "", "the folder that the command runs in")
	command.Flags().StringArrayVarP(&env, "env", "e", nil, "a variable, as NAME=value")
	command.Flags().StringArrayVarP(&headers, "header", "H", nil, "a header, as 'Name: value'")
	return command
}

func pairs(given []string, joint string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, joint)
		if !ok {
			return nil, fmt.Errorf("a variable or header has no %q after its name", joint)
		}
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return values, nil
}

func (p *program) importServices() *cobra.Command {
	var yes bool
	command := p.command("import [FILE]", "Preview and import services: from other hosts, a file, or - for standard input", cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) error {
		sources, err := p.sources(append(args, "")[0])
		if err != nil {
			return err
		}
		var usable []importer.Candidate
		for _, source := range sources {
			usable = append(usable, slices.DeleteFunc(slices.Clone(source.Candidates), func(c importer.Candidate) bool { return !c.Usable() })...)
			if err := p.print(preview(source)); err != nil {
				return err
			}
		}
		if len(usable) > 0 && !yes && isTerminal(p.In) {
			yes = strings.HasPrefix(strings.ToLower(newPrompter(p).read(fmt.Sprintf("Import %d? [y/N]", len(usable)))), "y")
		}
		switch {
		case len(usable) == 0:
			p.note("There is nothing new to import.")
		case !yes:
			p.note("Nothing was imported. --yes imports what is shown.")
		default:
			if err = p.host.Console.Import(usable); err == nil {
				p.note("Imported %d. `tokeny services` connects to them.", len(usable))
			}
		}
		return err
	})
	command.Flags().BoolVarP(&yes, "yes", "y", false, "import without asking")
	return command
}

func (p *program) sources(path string) ([]importer.Source, error) {
	if path != "-" {
		return p.host.Console.Sources(path)
	}
	text, err := p.readInput()
	if err != nil {
		return nil, err
	}
	pasted, err := p.host.Console.Paste(string(text))
	return []importer.Source{{Host: "Standard input", Candidates: pasted.Candidates}}, err
}

func preview(source importer.Source) string {
	var out strings.Builder
	fmt.Fprintln(&out, strings.TrimSpace(source.Host+" "+source.Path+" "+source.Problem))
	for _, candidate := range source.Candidates {
		fmt.Fprintf(&out, "  %s: %s\n", candidate.Name, secret.Redact(candidate.Line))
		if candidate.Problem != "" {
			fmt.Fprintf(&out, "    skipped: %s\n", candidate.Problem)
		} else if candidate.DuplicateOf != "" {
			fmt.Fprintf(&out, "    skipped: it is a duplicate of %s\n", candidate.DuplicateOf)
		}
		if len(candidate.Unsupported) > 0 {
			fmt.Fprintf(&out, "    not supported, so left out: %s\n", strings.Join(candidate.Unsupported, ", "))
		}
	}
	return approval.Expose(out.String())
}
