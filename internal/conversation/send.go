package conversation

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"tokeny/internal/agent"
	"tokeny/internal/chat"
	"tokeny/internal/results"
	"tokeny/internal/skills"
	"tokeny/internal/store"
	"tokeny/internal/tokens"
)

// Outgoing is a message that the person sends.
type Outgoing struct {
	ChatID      string       `json:"chatId"` // empty starts a chat
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments"`
	// Replaces is the message that this one is an edit of, or 0. The old branch is kept.
	Replaces int `json:"replaces"`
	// Setup is a new chat's. For an existing chat, a model or folder that is given replaces its own.
	Setup Setup `json:"setup"`

	AssumeYes bool `json:"-"` // answer every approval with "once"
}

// Send saves a message and starts the turn. After an error nothing has been saved or sent.
func (m *Manager) Send(out Outgoing) (chat.Chat, error) {
	if strings.TrimSpace(out.Text) == "" && len(out.Attachments) == 0 && out.Replaces == 0 {
		return chat.Chat{}, errors.New("The message is empty.")
	}
	return m.begin(out.ChatID, out.Setup, func(t *turn, log []*chat.Message) error {
		t.assumeYes = out.AssumeYes
		message, err := m.compose(out, t.chat, t.model)
		if err != nil {
			return err
		}
		if message.Parent = t.chat.Head; out.Replaces != 0 {
			if out.Replaces < 0 || out.Replaces > len(log) || log[out.Replaces-1].Role != chat.User {
				return errors.New("Only one of your own messages can be edited.")
			}
			original := log[out.Replaces-1]
			files := slices.DeleteFunc(slices.Clone(original.Parts), func(part chat.Part) bool { return part.File == nil })
			message.Parent, message.Parts = original.Parent, append(files, message.Parts...)
		}
		if len(message.Parts) == 0 {
			return errors.New("The message is empty.")
		}
		err = m.DB.Update(func(tx store.Tx) error {
			if err := t.saveSetup(tx, message); err != nil {
				return err
			}
			if out.Replaces == 0 {
				if err := tx.Delete(store.ChatStateBucket, draftKey(out.ChatID)); err != nil {
					return err
				}
			}
			return t.append(tx, message, nil)
		})
		t.history, t.sent = append(chat.Branch(log, message.Parent), message), message
		return err
	})
}

// Regenerate answers again the message that a reply follows. The old reply is kept as a branch.
func (m *Manager) Regenerate(chatID string, replyID int) (chat.Chat, error) {
	return m.begin(chatID, Setup{}, func(t *turn, log []*chat.Message) (err error) {
		t.history = chat.Branch(log, replyID)
		if t.history = t.history[:lastTyped(t.history)+1]; len(t.history) == 0 {
			return errors.New("There is no such reply.")
		}
		t.chat, err = m.DB.UpdateChat(chatID, func(c *chat.Chat) { c.Head = t.history[len(t.history)-1].ID })
		return err
	})
}

// Continue goes on from where a turn failed, paused or was cut off. After a pause at a spending limit, it
// goes past that limit for this turn.
func (m *Manager) Continue(chatID string) (chat.Chat, error) {
	return m.begin(chatID, Setup{}, func(t *turn, log []*chat.Message) error {
		if t.history = chat.Branch(log, t.chat.Head); len(t.history) == 0 {
			return errors.New("There is nothing to continue.")
		}
		t.pastLimit = t.history[len(t.history)-1].Stop == chat.StopLimit
		return nil
	})
}

// begin locks a chat, has prepare set the turn's history, and starts the turn.
func (m *Manager) begin(chatID string, setup Setup, prepare func(*turn, []*chat.Message) error) (c chat.Chat, err error) {
	t := &turn{Manager: m, isNew: chatID == ""}
	chatID = cmp.Or(chatID, store.NewChatID())
	if t.unlock, err = m.DB.LockChat(chatID); err != nil {
		return c, err
	}
	var log []*chat.Message
	if t.isNew {
		t.chat, err = m.chatWith(setup)
		t.chat.ID, t.chat.Created = chatID, time.Now().UnixMilli()
	} else {
		t.chat, log, err = m.load(chatID)
		t.chat.Model, t.chat.Workspace = cmp.Or(setup.Model, t.chat.Model), cmp.Or(setup.Workspace, t.chat.Workspace)
	}
	if err == nil {
		t.model, err = m.connect(t.chat.Model)
	}
	if err == nil {
		m.Toolbox.Anticipate(scopeOf(t.chat, t.model), t.model.Window)
		err = prepare(t, log)
	}
	if err != nil {
		if t.unlock(); t.isNew {
			_ = os.Remove(m.DB.ChatLockPath(chatID)) // nobody else knows this id
		}
		return c, err
	}
	c = t.chat
	t.start()
	return c, nil
}

// saveSetup writes a new chat, or an existing one's model and folder.
func (t *turn) saveSetup(tx store.Tx, first *chat.Message) error {
	if t.isNew {
		t.chat.Title = provisionalTitle(first)
		return tx.PutChat(t.chat)
	}
	c, err := tx.Chat(t.chat.ID)
	if err != nil {
		return err
	}
	c.Model, c.Workspace, c.Deleted = t.chat.Model, t.chat.Workspace, 0
	return tx.PutChat(c)
}

// compose builds the message, or explains why this model cannot take it.
func (m *Manager) compose(out Outgoing, c chat.Chat, model agent.Model) (*chat.Message, error) {
	message := &chat.Message{Role: chat.User}
	room := agent.Room(model.Window)
	for _, attachment := range out.Attachments {
		link, data, err := m.Toolbox.Env.Results.Get(attachment.URI)
		if err != nil {
			return nil, fmt.Errorf("%s is no longer stored. Remove it and attach it again.", attachment.Name)
		}
		part := chat.Part{Kind: chat.ImagePart, File: &chat.File{Name: attachment.Name, MIME: attachment.MIME, URI: link.URI}}
		if link.Kind != results.ImageKind {
			var next int
			part.Kind = chat.FilePart
			if part.Text, next = results.Page(string(data), 0, min(room/2/len(out.Attachments), longestAttachment)); next > 0 {
				part.Text += fmt.Sprintf("\n[The start of %d tokens. read_result has it all at %s: search it, or go on from offset %d.]", link.Tokens, link.URI, next)
			}
		} else if !model.Vision {
			return nil, fmt.Errorf("%s takes only text, so it cannot see %s. Remove the image, or pick another model.", model.ID, attachment.Name)
		}
		message.Parts = append(message.Parts, part)
	}
	if size := tokens.Estimate(out.Text); size > room {
		return nil, fmt.Errorf("The message has about %d tokens, and %s has room for %d. Attach it as a file, which is read in pieces, or pick a larger model.", size, model.ID, room)
	}
	if text := strings.TrimSpace(out.Text); text != "" {
		message.Parts = append(message.Parts, chat.Part{Kind: chat.TextPart, Text: out.Text})
		if name, isCommand := strings.CutPrefix(strings.Fields(text)[0], "/"); isCommand && !strings.Contains(name, "/") {
			// Text that names no skill is an ordinary message.
			if body, err := m.Toolbox.Skills.Read(c.Workspace, skills.Scheme+name); err == nil {
				message.Parts = append(message.Parts, chat.Part{Kind: chat.NotePart, Text: "Follow the skill " + name + ":\n" + body})
			}
		}
	}
	return message, nil
}

// isTyped tells the person's own messages from the notes and checkpoints that share their role.
func isTyped(message *chat.Message) bool {
	return message.Role == chat.User && message.Parts[0].Kind != chat.NotePart && message.Parts[0].Kind != chat.CheckpointPart
}

// lastTyped returns the index of the person's last message, or -1.
func lastTyped(branch []*chat.Message) int {
	at := len(branch) - 1
	for at >= 0 && !isTyped(branch[at]) {
		at--
	}
	return at
}
