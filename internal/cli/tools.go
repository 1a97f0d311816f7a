package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"tokeny/internal/arguments"
	"tokeny/internal/console"
	"tokeny/internal/doctor"
	"tokeny/internal/gateway"
	"tokeny/internal/host"
	"tokeny/internal/service"
)

func (p *program) tools() *cobra.Command {
	type listed struct {
		Name        string `json:"name"`
		Service     string `json:"service"`
		Description string `json:"description"`
		Tokens      int    `json:"tokens"`
		ShadowedBy  string `json:"shadowedBy,omitempty"`
		CallAs      string `json:"callAs"`
		Problem     string `json:"problem,omitempty"`
	}
	return p.command("tools", "List every tool", cobra.NoArgs, func(command *cobra.Command, _ []string) error {
		for _, each := range p.host.Console.Connect(command.Context()) {
			if !each.Embedded && each.State != service.Connected && each.State != service.Disabled {
				p.note("%s is not connected (%s). %s", each.Name, each.State, each.Error)
			}
		}
		var tools []listed
		for _, tool := range slices.DeleteFunc(p.host.Console.Tools(""), func(tool console.Tool) bool { return tool.Off }) {
			tools = append(tools, listed{tool.Name, tool.Service, tool.Description, tool.Tokens, tool.ShadowedBy, tool.CallAs, cmp.Or(tool.SetAside, tool.Repaired)})
		}
		return list(p, tools, "TOOL\tSERVICE\tTOKENS\tDESCRIPTION", func(tool listed) []any {
			if tool.ShadowedBy != "" {
				tool.Description = fmt.Sprintf("(shadowed by %s) %s", tool.ShadowedBy, tool.Description)
			}
			return []any{tool.CallAs, tool.Service, tool.Tokens, brief(tool.Problem+" "+tool.Description, 70)}
		})
	})
}

func (p *program) call() *cobra.Command {
	return p.command("call TOOL [JSON]", "Call one tool and print its whole result; - reads the JSON from standard input", cobra.RangeArgs(1, 2), func(command *cobra.Command, args []string) (err error) {
		given := []byte(append(args, "")[1])
		if string(given) == "-" {
			if given, err = p.readInput(); err != nil {
				return err
			}
		}
		if _, _, err := arguments.Object(given); err != nil {
			return wrongCall{err}
		}
		result, err := p.host.Console.Call(command.Context(), args[0], string(given))
		if err != nil {
			return err
		}
		if p.asJSON {
			if err = p.printJSON(result); err == nil && result.IsError {
				return errShown
			}
			return err
		}
		flat := p.host.Toolbox.Flatten(result)
		for _, image := range flat.Images {
			flat.Text += fmt.Sprintf("\n[%s image, stored at %s; --json gives its data]", image.MIME, image.URI)
		}
		if result.IsError {
			return errors.New(flat.Text)
		}
		return p.printLine(flat.Text)
	})
}

func (p *program) doctor() *cobra.Command {
	return p.command("doctor", "Check this machine for the runtimes that services need", cobra.NoArgs, func(command *cobra.Command, _ []string) error {
		return list(p, p.host.Console.CheckEnvironment(command.Context(), nil), "RUNTIME\tVERSION\tWHERE\tNEEDED BY", func(row doctor.Row) []any {
			needers := ""
			if len(row.NeededBy) > 0 {
				needers = fmt.Sprint(row.NeededBy)
			}
			if !row.Found {
				return []any{row.Label, "missing", row.Problem + " Install: " + row.Install, needers}
			}
			return []any{row.Label, row.Version, row.Path + " " + row.Problem, needers}
		})
	})
}

func (p *program) serve() *cobra.Command {
	command := p.command("serve [NAME]", "Be an MCP server on stdio: one embedded service, or the gateway to all services", cobra.MaximumNArgs(1), func(command *cobra.Command, args []string) error {
		// Desktop hosts start their servers in / or the home folder, which nobody meant to offer.
		if home, _ := os.UserHomeDir(); len(args) == 0 && !command.Flags().Changed("root") && (p.host.Root == home || p.host.Root == filepath.Dir(p.host.Root)) {
			p.host.Root = ""
		}
		if slices.Equal(args, []string{"webfetch"}) {
			// Parsing makes much garbage and keeps little, so collecting less often saves a fifth of the time.
			debug.SetGCPercent(400)
			debug.SetMemoryLimit(512 << 20)
		}
		err := gateway.Serve(command.Context(), p.host, append(args, "")[0], p.In, p.Out, p.Err)
		if errors.Is(err, gateway.ErrUnknownService) {
			return wrongCall{err}
		}
		return err
	})
	command.Version = host.Version
	return command
}
