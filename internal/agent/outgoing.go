package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tokeny/internal/chat"
	"tokeny/internal/results"
	"tokeny/internal/tokens"
)

const (
	// ImageTokens is about what a scaled-down image costs on the common models.
	ImageTokens   = 1500
	framingTokens = 6
	shrinkAbove   = 400 // bytes; a shorter result is no longer than its handle's notice

	unknownOutcome = "No result was recorded: the app stopped during this call, so it may or may not have run. Check before repeating it."
)

// outgoing turns stored history into what a model is sent. It closes unanswered calls, drops failed replies,
// removes other models' reasoning and applies the last checkpoint. Adding a message costs only that message.
type outgoing struct {
	model      Model
	load       func(uri string) ([]byte, error)
	checkpoint chat.Checkpoint
	summary    string

	sent     []*chat.Message
	lastIDs  []int // for each sent message, the newest stored message in it
	tokens   int   // estimated, for all of sent
	measured int   // the provider's figure for the whole prompt, when tokens was measuredAt
	// measuredAt is the value of tokens at the provider's last figure.
	measuredAt int

	open    []*chat.Call
	answers map[string]*chat.Result
	lastID  int
}

func newOutgoing(history []*chat.Message, model Model, load func(string) ([]byte, error)) *outgoing {
	o := &outgoing{model: model, load: load, answers: map[string]*chat.Result{}}
	for _, message := range history {
		if len(message.Parts) > 0 && message.Parts[0].Kind == chat.CheckpointPart {
			o.checkpoint, o.summary = *message.Parts[0].Checkpoint, message.Parts[0].Text
		}
	}
	if o.summary != "" {
		o.lastID = o.checkpoint.Summarised
		o.push(chat.Text(chat.User, "Summary of this chat so far:\n"+o.summary))
	}
	for _, message := range history {
		if message.ID > o.checkpoint.Summarised {
			o.add(message)
		}
	}
	return o
}

func (o *outgoing) add(message *chat.Message) {
	if message.Role != chat.Tool {
		o.closeCalls()
	}
	if message.Role == chat.Assistant {
		o.addReply(message)
	}
	o.lastID = message.ID
	switch message.Role {
	case chat.Tool:
		for _, part := range message.Parts {
			o.answers[part.Result.CallID] = o.result(*part.Result, message.ID)
		}
	case chat.User:
		o.addUser(message)
	}
}

func (o *outgoing) addUser(message *chat.Message) {
	var parts []chat.Part
	for _, part := range message.Parts {
		text := part.Text
		switch part.Kind {
		case chat.CheckpointPart:
			o.measured, o.measuredAt = 0, 0 // it was for the longer prompt
			continue
		case chat.NotePart:
			text = "<note>\n" + text + "\n</note>"
		case chat.FilePart:
			if message.ID <= o.checkpoint.Shrunk && len(text) > shrinkAbove {
				text = handleNotice(part.File.URI)
			}
			text = fmt.Sprintf("<file name=%q>\n%s\n</file>", part.File.Name, text)
		case chat.ImagePart:
			var image *chat.File
			if image, text = o.image(*part.File, message.ID); image != nil {
				parts = append(parts, chat.Part{Kind: chat.ImagePart, File: image})
				continue
			}
		}
		parts = append(parts, chat.Part{Kind: chat.TextPart, Text: text})
	}
	if len(parts) == 0 {
		return
	}
	// Some chat templates insist that roles alternate.
	if last := len(o.sent) - 1; last >= 0 && o.sent[last].Role == chat.User {
		parts = slices.Concat(o.sent[last].Parts, parts)
		o.tokens -= estimate(o.sent[last])
		o.sent, o.lastIDs = o.sent[:last:last], o.lastIDs[:last]
	}
	o.push(&chat.Message{Role: chat.User, Parts: parts})
}

func (o *outgoing) addReply(message *chat.Message) {
	if message.Stop == chat.StopFailed {
		return
	}
	own := message.Model == o.model.Ref && message.Stop != chat.StopAborted
	reply := &chat.Message{Role: chat.Assistant, Model: message.Model}
	says := false
	for _, part := range message.Parts {
		if !own {
			part.Meta = nil
		}
		switch {
		case part.Kind == chat.ReasoningPart && !own, part.Kind == chat.TextPart && strings.TrimSpace(part.Text) == "" && part.Meta == nil:
			continue
		case part.Kind == chat.CallPart:
			if !isObject(part.Call.Arguments) { // APIs refuse it in history; the result says what was wrong
				part.Call = &chat.Call{ID: part.Call.ID, Name: part.Call.Name, Arguments: "{}"}
			}
			o.open = append(o.open, part.Call)
		}
		says = says || part.Kind == chat.CallPart || part.Kind == chat.TextPart && strings.TrimSpace(part.Text) != ""
		reply.Parts = append(reply.Parts, part)
	}
	if !says {
		return
	}
	if last := len(o.sent) - 1; last >= 0 && o.sent[last].Role == chat.Assistant {
		o.push(chat.Text(chat.User, "Continue."))
	}
	if usage := message.Usage; usage != nil && own && !usage.Estimated {
		o.measured, o.measuredAt = usage.Input, o.tokens
	}
	o.lastID = message.ID // only now, or a summary that ends at the "Continue." would swallow the reply unread
	o.push(reply)
}

func (o *outgoing) result(result chat.Result, id int) *chat.Result {
	sent := &chat.Result{CallID: result.CallID, Text: result.Text, IsError: result.IsError}
	if id <= o.checkpoint.Shrunk && len(result.Text) > shrinkAbove {
		sent.Text = handleNotice(handleOf(&result))
	}
	for _, file := range result.Images {
		if image, notice := o.image(file, id); image != nil {
			sent.Images = append(sent.Images, *image)
		} else {
			sent.Text += "\n" + notice
		}
	}
	return sent
}

// image loads an image, or words why the model does not get it.
func (o *outgoing) image(file chat.File, id int) (_ *chat.File, notice string) {
	switch {
	case !o.model.Vision:
		return nil, "[An image was left out: this model takes only text.]"
	case id <= o.checkpoint.Shrunk:
		return nil, handleNotice(file.URI)
	}
	var err error
	if file.Data, err = o.load(file.URI); err != nil {
		return nil, "[An image was left out: it is no longer stored.]"
	}
	return &file, ""
}

func (o *outgoing) closeCalls() {
	if len(o.open) > 0 {
		message := &chat.Message{Role: chat.Tool}
		for _, call := range o.open {
			result := o.answers[call.ID]
			if result == nil {
				result = &chat.Result{CallID: call.ID, Text: unknownOutcome, IsError: true}
			}
			result.Name = call.Name
			message.Parts = append(message.Parts, chat.Part{Kind: chat.ResultPart, Result: result})
		}
		o.push(message)
	}
	o.open = nil
	clear(o.answers)
}

func (o *outgoing) push(message *chat.Message) {
	o.sent, o.lastIDs = append(o.sent, message), append(o.lastIDs, o.lastID)
	o.tokens += estimate(message)
}

// messages returns a history that any API accepts: it never ends with the model's own words.
func (o *outgoing) messages() []*chat.Message {
	o.closeCalls()
	if last := len(o.sent) - 1; last < 0 || o.sent[last].Role == chat.Assistant {
		o.push(chat.Text(chat.User, "Continue."))
	}
	return o.sent
}

// size estimates the whole prompt: the provider's last figure plus what came since, or our own estimate if
// that is larger, as it is with a server that has silently cut the prompt.
func (o *outgoing) size(prefix int) int {
	o.closeCalls()
	return max(prefix+o.tokens, o.measured+o.tokens-o.measuredAt)
}

func handleOf(result *chat.Result) string {
	if result.URI != "" {
		return result.URI
	}
	return results.Handle("text", []byte(result.Text))
}

func handleNotice(uri string) string {
	return "[Left out to save room; read_result has it: " + uri + "]"
}

func isObject(arguments string) bool {
	return strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments))
}

func estimate(message *chat.Message) int {
	total := framingTokens
	for _, part := range message.Parts {
		total += tokens.Estimate(part.Text)
		switch part.Kind {
		case chat.ImagePart:
			total += ImageTokens
		case chat.CallPart:
			total += 2*framingTokens + tokens.Estimate(part.Call.Name) + tokens.Estimate(part.Call.Arguments)
		case chat.ResultPart:
			total += 2*framingTokens + tokens.Estimate(part.Result.Text) + ImageTokens*len(part.Result.Images)
		}
	}
	return total
}

// HistoryTokens estimates what a branch takes of a model's window.
func HistoryTokens(history []*chat.Message, model Model, prefix int) int {
	return newOutgoing(history, model, func(string) ([]byte, error) { return nil, nil }).size(prefix) - prefix
}
