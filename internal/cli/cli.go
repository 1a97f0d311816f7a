// Package cli is the command line. Results go to standard output, progress and errors to standard error, and the
// exit status is 0, 1 for a failure, or 2 for a wrong call.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tokeny/internal/config"
	"tokeny/internal/host"
)

// Streams are a command's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// program is one run of the command line.
type program struct {
	Streams
	root   string
	asJSON bool
	host   *host.Host
}

// failure is an error of a command that was called correctly.
type failure struct{ error }

// wrongCall is an error in how a command was called, found after it had started.
type wrongCall struct{ error }

// errShown is a failure that has already been reported.
var errShown = errors.New("")

// Run runs a command and returns its exit status.
func Run(ctx context.Context, args []string, streams Streams) int {
	p := &program{Streams: streams}
	root := &cobra.Command{
		Use: "tokeny", Short: "Tokeny is an AI assistant and MCP host. tokeny-desktop opens its window.",
		SilenceErrors: true, SilenceUsage: true, Version: host.Version,
	}
	root.PersistentFlags().StringVar(&p.root, "root", ".", "the workspace folder")
	root.PersistentFlags().BoolVar(&p.asJSON, "json", false, "print JSON")
	root.AddCommand(p.ask(), p.services(), p.tools(), p.call(), p.doctor(), p.count(), p.chats(), p.usage(), p.serve())
	root.SetArgs(args)
	root.SetOut(p.Out)
	root.SetErr(p.Err)
	command, err := root.ExecuteContextC(ctx)
	var failed failure
	switch {
	case err == nil:
		return 0
	case !errors.As(err, &failed):
		p.note("tokeny: %v\nRun '%s --help' for usage.", err, command.CommandPath())
		return 2
	case !errors.Is(failed.error, errShown):
		p.note("tokeny: %v", err)
	}
	return 1
}

// command makes a command whose work gets a host.
func (p *program) command(use, short string, args cobra.PositionalArgs, work func(*cobra.Command, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
		root, err := filepath.Abs(p.root)
		if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
			return fmt.Errorf("--root %s is not a folder", p.root)
		}
		home, err := config.FindHome()
		if err != nil {
			return failure{err}
		}
		p.host = host.New(host.Options{Home: home, Root: root, ShowURL: func(url string) { p.note("Log in at %s", url) }})
		defer p.host.Close()
		if err = p.host.Settings.Usable(); err == nil {
			err = work(command, args)
		}
		if err == nil || errors.As(err, new(wrongCall)) {
			return err
		}
		return failure{err}
	}}
}

// readInput reads standard input as text; PowerShell sends it with a byte order mark.
func (p *program) readInput() ([]byte, error) {
	const largest = 64 << 20
	data, err := io.ReadAll(io.LimitReader(p.In, largest+1))
	if len(data) > largest {
		return nil, fmt.Errorf("standard input is larger than the limit of %d MB", largest>>20)
	}
	if err != nil {
		return nil, err
	}
	return config.Decode(data)
}

// note writes a line of progress.
func (p *program) note(format string, args ...any) {
	_, _ = fmt.Fprintln(p.Err, inert(fmt.Sprintf(format, args...)))
}

// print writes a result, which stays byte for byte as it is unless a terminal would obey it.
func (p *program) print(text string) error {
	if isTerminal(p.Out) {
		text = inert(text)
	}
	_, err := io.WriteString(p.Out, text)
	return err
}

func (p *program) printLine(text string) error {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return p.print(text)
}

func (p *program) printJSON(value any) error {
	encoder := json.NewEncoder(p.Out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// list prints items as JSON, or as a table with the cells that row gives.
func list[T any](p *program, items []T, heading string, row func(T) []any) error {
	if p.asJSON {
		return p.printJSON(append([]T{}, items...))
	}
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, heading)
	for _, item := range items {
		var cells []string
		for _, cell := range row(item) {
			cells = append(cells, strings.Join(strings.Fields(inert(fmt.Sprint(cell))), " "))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// inert drops the control characters through which a model or a tool could drive the terminal.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// brief is the start of a text, on one line.
func brief(text string, length int) string {
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 8*length)]), " "))
	if len(runes) > length {
		return string(runes[:length]) + "…"
	}
	return string(runes)
}
