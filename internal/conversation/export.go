package conversation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"tokeny/internal/chat"
)

// Export returns a chat as "markdown", which has the branch in use, or as "json", which has everything.
func (m *Manager) Export(chatID, format string) (string, error) {
	switch format {
	case "json":
		c, log, err := m.load(chatID)
		if err != nil {
			return "", err
		}
		text, err := json.MarshalIndent(struct {
			chat.Chat
			Messages []*chat.Message `json:"messages"`
		}{c, log}, "", "  ")
		return string(text) + "\n", err
	case "markdown":
		view, err := m.Open(chatID, 0)
		return markdown(view), err
	}
	return "", fmt.Errorf("%q is not a format; use markdown or json", format)
}

func markdown(view View) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", view.Chat.Title)
	speaker := ""
	for _, row := range view.Rows {
		message := row.Message
		if message.Role == chat.User && !isTyped(message) {
			continue
		}
		if name := cmp.Or(message.Model, "You"); name != speaker || message.Role == chat.User {
			speaker = name
			fmt.Fprintf(&out, "\n## %s\n", name)
		}
		for _, part := range message.Parts {
			switch {
			case part.Kind == chat.TextPart:
				fmt.Fprintf(&out, "\n%s\n", part.Text)
			case part.File != nil:
				fmt.Fprintf(&out, "\nAttached: %s\n", part.File.Name)
			case part.Call != nil:
				fmt.Fprintf(&out, "\nTool call:\n\n%s", fenced(cmp.Or(part.Call.Tool, part.Call.Name)+" "+cmp.Or(part.Call.Input, part.Call.Arguments)))
				if result := row.Results[part.Call.ID]; result != nil {
					fmt.Fprintf(&out, "\nResult:\n\n%s", fenced(result.Text))
				}
			}
		}
		if message.Error != "" {
			fmt.Fprintf(&out, "\nNot finished:\n\n%s", fenced(message.Error))
		}
	}
	return out.String()
}

// fenced makes a code block that nothing in the text can close.
func fenced(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}
