package conversation

import (
	"cmp"
	"errors"
	"os"
	"time"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/events"
	"tokeny/internal/store"
	"tokeny/internal/workspace"
)

// undoDeletion is how long a deleted chat can be restored, at least.
const undoDeletion = time.Minute

// List returns the first chats, pinned ones first and then the newest; all of them if limit is 0.
func (m *Manager) List(limit int) ([]chat.Chat, error) { return m.DB.Recent(limit) }

// Search finds chats by their content.
func (m *Manager) Search(query string) ([]store.Match, error) {
	const most = 100
	return m.DB.Search(query, most)
}

// Rename gives a chat the person's own title.
func (m *Manager) Rename(chatID, title string) error {
	if title = shortTitle(title); title == "" {
		return errors.New("A title cannot be empty.")
	}
	return m.change(chatID, func(c *chat.Chat) { c.Title, c.Renamed = title, true })
}

// Pin keeps a chat at the top of the list, or stops doing so.
func (m *Manager) Pin(chatID string, pinned bool) error {
	return m.change(chatID, func(c *chat.Chat) { c.Pinned = pinned })
}

// Configure changes a chat's setup. A new mode holds at once; the rest from the next turn.
func (m *Manager) Configure(chatID string, setup Setup) error {
	chosen, err := m.chatWith(setup)
	if err != nil {
		return err
	}
	return m.change(chatID, func(c *chat.Chat) {
		c.Model, c.Workspace, c.Mode, c.WithoutServices = chosen.Model, chosen.Workspace, chosen.Mode, chosen.WithoutServices
	})
}

// Delete hides a chat. Restore brings it back, until Tidy removes it for good.
func (m *Manager) Delete(chatID string) error {
	m.Stop(chatID)
	return m.change(chatID, func(c *chat.Chat) { c.Deleted = time.Now().UnixMilli() })
}

// Restore undoes Delete.
func (m *Manager) Restore(chatID string) error {
	return m.change(chatID, func(c *chat.Chat) { c.Deleted = 0 })
}

// SwitchBranch shows the newest branch that goes through a message.
func (m *Manager) SwitchBranch(chatID string, messageID int) error {
	unlock, err := m.DB.LockChat(chatID)
	if err != nil {
		return err
	}
	defer unlock()
	_, log, err := m.load(chatID)
	if err != nil || messageID < 1 || messageID > len(log) {
		return cmp.Or(err, errors.New("There is no such message."))
	}
	return m.change(chatID, func(c *chat.Chat) { c.Head = chat.Tip(log, messageID) })
}

// Undo reverts what the file tools changed after one of the person's messages. Files that were changed since
// are reported as conflicts and left alone, unless force is set.
func (m *Manager) Undo(chatID string, messageID int, force bool) (workspace.Undone, error) {
	unlock, err := m.DB.LockChat(chatID)
	if err != nil {
		return workspace.Undone{}, err
	}
	defer unlock()
	undone, undoErr := m.Toolbox.Journal.Undo(turnKey(chatID, messageID), force)
	if len(undone.Reverted) == 0 {
		return undone, undoErr
	}
	// The model would otherwise go on believing in its edits.
	note := &chat.Message{Role: chat.User, Parts: []chat.Part{{Kind: chat.NotePart, Text: "The user undid your changes to: " + joinFew(undone.Reverted)}}}
	var c chat.Chat
	err = m.DB.Update(func(tx store.Tx) error {
		if c, err = tx.Chat(chatID); err == nil {
			note.Parent = c.Head
			c, err = tx.Append(chatID, note)
		}
		return err
	})
	if err == nil {
		m.Events.Publish(events.Event{Type: events.Saved, ChatID: chatID, Chat: &c, Message: note})
	}
	return undone, errors.Join(undoErr, err)
}

func (m *Manager) change(chatID string, change func(*chat.Chat)) error {
	if t := m.turnOf(chatID); t != nil {
		t.state.Lock()
		defer t.state.Unlock()
		change(&t.chat)
	}
	c, err := m.DB.UpdateChat(chatID, change)
	if err == nil {
		m.Events.Publish(events.Event{Type: events.ChatsChanged, Chat: &c})
	}
	return err
}

// Tidy removes deleted chats for good, with their grants and undo records, and expired results.
func (m *Manager) Tidy(now time.Time) error {
	chats, err := m.DB.Chats()
	for _, c := range chats {
		if c.Deleted == 0 || now.Sub(time.UnixMilli(c.Deleted)) < undoDeletion {
			continue
		}
		err = errors.Join(err, m.DB.Update(func(tx store.Tx) error {
			if current, err := tx.Chat(c.ID); err != nil || current.Deleted == 0 {
				return err
			}
			_ = os.Remove(m.DB.ChatLockPath(c.ID)) // it may never have been made
			return errors.Join(tx.Purge(c.ID), m.Toolbox.Journal.Forget(store.ChatKey(c.ID, "")),
				approval.RevokeWhere(tx, func(grant approval.Grant) bool { return grant.Chat == c.ID }))
		}))
	}
	return errors.Join(err, m.Toolbox.Env.Results.Sweep(now))
}
