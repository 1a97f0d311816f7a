package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tokeny/internal/console"
	"tokeny/internal/store"
	"tokeny/internal/usage"
)

// listedChat is a chat as scripts see it.
type listedChat struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
	Snippet string    `json:"snippet,omitempty"`
}

func (p *program) listChats(matches []store.Match) error {
	listed := make([]listedChat, len(matches))
	for i, match := range matches {
		listed[i] = listedChat{match.Chat.ID, match.Chat.Title, time.UnixMilli(match.Chat.Updated), match.Snippet}
	}
	return list(p, listed, "ID\tUPDATED\tTITLE\t", func(c listedChat) []any { return []any{c.ID, c.Updated.Format("2006-01-02 15:04"), c.Title, c.Snippet} })
}

func (p *program) chats() *cobra.Command {
	command := p.command("chats", "List the chats", cobra.NoArgs, func(*cobra.Command, []string) error {
		chats, err := p.host.Chats.List(0)
		if err != nil {
			return err
		}
		matches := make([]store.Match, len(chats))
		for i, c := range chats {
			matches[i].Chat = c
		}
		return p.listChats(matches)
	})
	format := "markdown"
	write := func(_ *cobra.Command, args []string) error {
		if p.asJSON {
			format = "json"
		}
		if format != "markdown" && format != "json" {
			return wrongCall{errors.New("--format is markdown or json")}
		}
		text, err := p.host.Chats.Export(args[0], format)
		if err != nil {
			return err
		}
		return p.print(text)
	}
	export := p.command("export ID", "Print a chat as Markdown, or as JSON with every branch", cobra.ExactArgs(1), write)
	export.Flags().StringVar(&format, "format", format, "markdown or json")
	command.AddCommand(export, p.command("show ID", "Print a chat", cobra.ExactArgs(1), write),
		p.command("search WORDS...", "Find chats by their content", cobra.MinimumNArgs(1), func(_ *cobra.Command, args []string) error {
			matches, err := p.host.Chats.Search(strings.Join(args, " "))
			if err != nil {
				return err
			}
			return p.listChats(matches)
		}))
	return command
}

func (p *program) count() *cobra.Command {
	var model string
	command := p.command("count FILE...", "Count the tokens of files and price them as input; - is standard input", cobra.MinimumNArgs(1), func(_ *cobra.Command, files []string) error {
		counts, err := p.host.Console.CountFiles(model, files, p.In)
		if err != nil {
			return err
		}
		return list(p, counts, "TOKENS\tINPUT COST\tFILE", func(count console.Count) []any {
			tokens, cost := fmt.Sprint(count.Tokens), "unknown"
			if count.Approximate {
				tokens = "~" + tokens
			}
			if count.InputCost != nil {
				cost = fmt.Sprintf("$%.6f", *count.InputCost)
			}
			return []any{tokens, cost, count.File}
		})
	})
	command.Flags().StringVar(&model, "model", "", "a model's id, or provider/model (default: the configured model, else gpt-4o)")
	return command
}

func (p *program) usage() *cobra.Command {
	var days int
	var asCSV bool
	command := p.command("usage", "Show tokens and cost by day, model and service", cobra.NoArgs, func(*cobra.Command, []string) error {
		report, err := usage.Read(p.host.DB, days, time.Now())
		switch {
		case errors.Is(err, usage.ErrPeriod):
			return wrongCall{err}
		case err != nil:
			return err
		case asCSV:
			return p.print(report.CSV())
		case p.asJSON:
			return p.printJSON(report)
		}
		var rows []usage.Row
		for _, day := range report.Days {
			if day.Requests > 0 {
				rows = append(rows, day)
			}
		}
		report.Total.Day = "Total"
		err = list(p, append(append(rows, report.Models...), report.Total), "\tREQUESTS\tINPUT\tCACHED\tOUTPUT\tCOST", func(row usage.Row) []any {
			return []any{row.Day + row.Model, row.Requests, row.Input, row.Cached, row.Output, costOf(row)}
		})
		if err != nil || len(report.Services) == 0 {
			return err
		}
		return list(p, report.Services, "\nSERVICE\tCALLS\tTOKENS SENT\tTOKENS SAVED", func(row usage.Row) []any {
			return []any{row.Service, row.Calls, row.ResultTokens, row.SavedTokens}
		})
	})
	command.Flags().IntVar(&days, "days", 30, "how many days, up to today")
	command.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	return command
}

func costOf(row usage.Row) string {
	switch row.Unpriced {
	case 0:
		return fmt.Sprintf("$%.4f", row.Cost)
	case row.Requests:
		return "unknown"
	}
	return fmt.Sprintf("$%.4f + unknown", row.Cost)
}
