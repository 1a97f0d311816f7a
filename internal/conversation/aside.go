package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/chat"
	"tokeny/internal/events"
	"tokeny/internal/llm"
	"tokeny/internal/media"
	"tokeny/internal/store"
	"tokeny/internal/tokens"
	"tokeny/internal/usage"
)

const longestTitle = 60 // characters

// aside makes a request that is not a step of the chat, but is paid for by it.
func (t *turn) aside(ctx context.Context, request *llm.Request) (*chat.Message, error) {
	request.Model = t.model.ID
	size := tokens.Estimate(request.System)
	for _, message := range request.Messages {
		size += tokens.Estimate(message.Text())
	}
	left, limit, err := t.allowance()
	if err != nil {
		return nil, err
	}
	if most, known := t.model.Cost(chat.Usage{Input: size, Output: request.MaxOutput}); known && limit != "" && most > left {
		return nil, fmt.Errorf("the request could pass %s", limit)
	}
	reply, err := t.model.Ask(ctx, request, size, func(llm.Delta) {})
	if reply != nil {
		err = errors.Join(err, t.spend(reply))
	}
	return reply, err
}

// spend charges the chat and the ledger for a reply that is not saved.
func (t *turn) spend(reply *chat.Message) error {
	t.state.Lock()
	defer t.state.Unlock()
	return t.DB.Update(func(tx store.Tx) error {
		c, err := tx.Chat(t.chat.ID)
		if err != nil {
			return err
		}
		if cost := reply.Usage.Cost; cost != nil {
			c.Cost += *cost
		} else {
			c.Unpriced = true
		}
		t.chat = c
		return errors.Join(tx.PutChat(c), usage.Record(tx, reply, time.Now()))
	})
}

// sample answers a service's sampling request, which the person has approved.
func (t *turn) sample(ctx context.Context, params *mcp.CreateMessageParams) (*mcp.CreateMessageResult, error) {
	request := &llm.Request{System: params.SystemPrompt, MaxOutput: int(params.MaxTokens)}
	for _, given := range params.Messages {
		message := chat.Text(chat.User, "")
		if given.Role == "assistant" {
			message.Role = chat.Assistant
		}
		switch content := given.Content.(type) {
		case *mcp.TextContent:
			message.Parts[0].Text = content.Text
		case *mcp.ImageContent:
			mime, data, err := media.Image(content.Data)
			if err != nil {
				return nil, err
			}
			message.Parts[0] = chat.Part{Kind: chat.ImagePart, File: &chat.File{MIME: mime, Data: data}}
		default:
			return nil, errors.New("sampling takes only text and images")
		}
		request.Messages = append(request.Messages, message)
	}
	reply, err := t.aside(ctx, request)
	if err != nil {
		return nil, err
	}
	result := &mcp.CreateMessageResult{Role: "assistant", Model: t.model.ID, Content: &mcp.TextContent{Text: reply.Text()}, StopReason: "endTurn"}
	if reply.Stop == chat.StopLength {
		result.StopReason = "maxTokens"
	}
	return result, nil
}

// name has the model replace a long provisional title. If it cannot, the provisional one stays.
func (t *turn) name(chatID string) {
	const shortEnough, openingTokens, roomToThink = 32, 300, 1000
	opening, _ := tokens.Cut(t.sent.Text(), openingTokens)
	if len([]rune(opening)) <= shortEnough {
		return
	}
	ctx, cancel := context.WithTimeout(t.closing, time.Minute)
	defer cancel()
	reply, err := t.aside(ctx, &llm.Request{MaxOutput: roomToThink, Messages: []*chat.Message{chat.Text(chat.User, opening)},
		System: "Reply with only a title of two to five words for a chat that opens with this message, in its language."})
	if err != nil {
		return
	}
	title := shortTitle(strings.Trim(reply.Text(), " \n\"“”*#.。"))
	c, err := t.DB.UpdateChat(chatID, func(c *chat.Chat) {
		if !c.Renamed && title != "" {
			c.Title = title
		}
	})
	if err == nil {
		t.Events.Publish(events.Event{Type: events.ChatsChanged, Chat: &c})
	}
}

func provisionalTitle(first *chat.Message) string {
	if title := shortTitle(first.Text()); title != "" {
		return title
	}
	return shortTitle(first.Parts[0].File.Name)
}

func shortTitle(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	title := []rune(strings.Join(strings.Fields(line[:min(len(line), 8*longestTitle)]), " "))
	if len(title) > longestTitle {
		return strings.TrimSpace(string(title[:longestTitle])) + "…"
	}
	return string(title)
}
