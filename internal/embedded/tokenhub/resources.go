package tokenhub

import (
	"cmp"
	"fmt"
	"strings"

	"tokeny/internal/embedded"
	"tokeny/internal/embedded/tokenhub/reply"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/tokens"
)

type readArguments struct {
	URI, Mode, Query                         string
	BudgetTokens, StartLine, EndLine, Offset count
}

type excerpt struct {
	Content    string `json:"content"`
	Truncated  bool   `json:"truncated"`
	NextOffset int    `json:"nextOffset,omitempty"`
	*results.Link
}

func (c *call) readResource(args readArguments) (string, error) {
	// Under this budget a resource's description would leave little room for its content.
	const roomForLink = 200
	link, data, err := c.env.Results.Get(args.URI)
	if err != nil {
		return "", err
	}
	link.Label, link.Source = secret.Redact(link.Label), secret.Redact(link.Source)
	envelope := reply.Envelope{Budget: args.BudgetTokens.or(500)}
	switch link.Kind {
	case results.BinaryKind:
		return "", fmt.Errorf("%s is neither text nor an image", link.URI)
	case results.ImageKind:
		if err := c.attach(data); err != nil {
			return "", err
		}
		return envelope.Send(c.env.Results, link.Label, excerpt{Link: &link})
	}
	text := secret.Redact(string(data)) // other tools store theirs unmasked
	if args.Mode == "full" {
		return embedded.Encode(excerpt{Content: text, Link: &link})
	}
	start, end, err := args.span(text)
	if err != nil {
		return "", err
	}
	var result excerpt
	if envelope.Budget >= roomForLink {
		result.Link = &link
	}
	return envelope.Send(c.env.Results, link.Label, envelope.Fill(func(room int) any {
		if strings.TrimSpace(args.Query) != "" {
			result.Content, _ = reply.Cut(results.Search(text, args.Query, room), room)
			result.Truncated = true
		} else if result.Content, result.Truncated = reply.Cut(text[start:end], room); result.Truncated {
			result.NextOffset = start + len(result.Content) - len(reply.Mark)
		}
		return result
	}))
}

// span returns the bytes of a text that are asked for.
func (a readArguments) span(text string) (start, end int, err error) {
	if int(a.Offset) > len(text) {
		return 0, 0, fmt.Errorf("offset %d is past the end, %d", a.Offset, len(text))
	}
	if a.Mode != "range" && (a.Mode != "" || a.StartLine+a.EndLine == 0) {
		return int(a.Offset), len(text), nil
	}
	first, number := a.StartLine.or(1), 0
	for line := range strings.Lines(text) {
		if number++; number > max(first, int(a.EndLine)) {
			break
		}
		if end += len(line); number < first {
			start = end
		}
	}
	if first > max(number, 1) {
		return 0, 0, fmt.Errorf("line %d is past the end, %d", first, number)
	}
	end = start + len(strings.TrimSuffix(strings.TrimSuffix(text[start:end], "\n"), "\r"))
	return min(max(start, int(a.Offset)), end), end, nil
}

func (c *call) capture(args struct{ Label, Text string }) (string, error) {
	const budget = 500
	link, err := c.keep("log", cmp.Or(args.Label, "captured state"), "capture_state", cmp.Or(args.Text, "No text was given."))
	if err != nil {
		return "", err
	}
	envelope := reply.Envelope{Budget: budget, Stamp: c.telemetry("capture_state", &link.Tokens)}
	return envelope.Send(c.env.Results, link.Label, map[string]any{"resources": []results.Link{link}})
}

type estimateArguments struct {
	Operation                                 string
	ExpectedInputTokens, ExpectedOutputTokens *count
}

// estimate weighs a call and its reply against the raw text that would be read without it.
func (c *call) estimate(args estimateArguments) (string, error) {
	const callTokens, usualReply = 25, 800
	raw := tokens.Count(args.Operation)
	if args.ExpectedInputTokens != nil {
		raw = int(*args.ExpectedInputTokens)
	}
	sent := min((raw+1)/2, usualReply)
	if args.ExpectedOutputTokens != nil {
		sent = int(*args.ExpectedOutputTokens)
	}
	cost, saved := callTokens+sent, max(0, raw-sent)
	operation, _ := reply.Cut(secret.Redact(args.Operation), usualReply/8)
	return embedded.Encode(map[string]any{"operation": operation, "estimatedToolCostTokens": cost,
		"estimatedSavedTokens": saved, "clearsRoiThreshold": saved >= roiThreshold*cost})
}
