package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"tokeny/internal/chat"
	"tokeny/internal/conversation"
	"tokeny/internal/events"
)

func (p *program) ask() *cobra.Command {
	var out conversation.Outgoing
	var files []string
	command := p.command("ask [flags] PROMPT", "Run a turn of a chat and save it; - reads the prompt from standard input", cobra.MinimumNArgs(1), func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if out.Text = strings.Join(args, " "); out.Text == "-" {
			text, err := p.readInput()
			if err != nil {
				return err
			}
			out.Text = string(text)
		}
		if strings.TrimSpace(out.Text) == "" && len(files) == 0 {
			return wrongCall{errors.New("the prompt is empty")}
		}
		if command.Flags().Changed("root") {
			out.Setup.Workspace = p.host.Root
		}
		for _, path := range files {
			attachment, err := p.host.Chats.AttachFile(ctx, path)
			if err != nil {
				return err
			}
			out.Attachments = append(out.Attachments, attachment)
		}
		shown := &transcript{program: p, ended: make(chan string, 1), prompter: newPrompter(p), streams: isTerminal(p.Out)}
		p.host.Events.Subscribe(shown.show)
		started, err := p.host.Chats.Send(out)
		if err != nil {
			return err
		}
		var why string
		select {
		case why = <-shown.ended:
		case <-ctx.Done():
			p.host.Chats.Stop(started.ID)
			why = <-shown.ended
		}
		if why != "" {
			return errors.New(why + "\nYour message is saved. Go on with: tokeny ask --chat " + started.ID + " PROMPT")
		}
		if isTerminal(p.Err) {
			p.note("Go on with: tokeny ask --chat %s PROMPT", started.ID)
		}
		return shown.err
	})
	command.Flags().StringVar(&out.Setup.Model, "model", "", "the model, as provider/model")
	command.Flags().StringVar(&out.ChatID, "chat", "", "the chat to continue")
	command.Flags().BoolVarP(&out.AssumeYes, "yes", "y", false, "allow every call that would ask; deny rules still hold")
	command.Flags().StringArrayVar(&files, "attach", nil, "a text file, PDF or image to send with the prompt")
	return command
}

// transcript prints a turn's events.
type transcript struct {
	*program
	prompter *prompter
	ended    chan string
	// streams is for a terminal. A pipe gets only whole replies, since one that breaks off is asked for again.
	streams bool
	midLine bool
	err     error
}

func (t *transcript) show(event events.Event) {
	if event.ChatID == "" {
		return
	}
	if t.asJSON {
		t.err = cmp.Or(t.err, t.printJSON(event))
	} else {
		t.showText(event)
	}
	switch event.Type {
	case events.Asked:
		go t.prompter.answer(*event.Request)
	case events.Ended:
		t.ended <- event.Error
	}
}

func (t *transcript) showText(event events.Event) {
	if event.Type == events.Text && t.streams {
		t.err, t.midLine = cmp.Or(t.err, t.print(event.Text)), true
	} else if t.midLine && event.Type != events.Reasoning {
		t.err, t.midLine = cmp.Or(t.err, t.print("\n")), false
	}
	switch {
	case event.Type == events.Status:
		t.note("%s", event.Text)
	case event.Type != events.Saved:
	case event.Message.Role == chat.Tool:
		result := event.Message.Parts[0].Result
		mark := "←"
		if result.IsError {
			mark = "✗"
		}
		t.note("%s %s (%d ms, %d tokens): %s", mark, cmp.Or(result.Tool, result.Name), result.Millis, result.Tokens, brief(result.Text, 200))
	case event.Message.Role == chat.Assistant:
		if text := event.Message.Text(); text != "" && !t.streams && event.Message.Stop != chat.StopFailed {
			t.err = cmp.Or(t.err, t.printLine(text))
		}
		if event.Message.Stop == chat.StopLength {
			t.note("The reply reached its length limit.")
		}
		for _, call := range event.Message.Calls() {
			t.note("→ %s %s", cmp.Or(call.Tool, call.Name), brief(cmp.Or(call.Input, call.Arguments), 200))
		}
	}
}
