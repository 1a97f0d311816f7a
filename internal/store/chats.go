package store

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/filelock"
)

const (
	chatsBucket    = "chats"
	messagesBucket = "messages"
	wordsBucket    = "words" // each message's text in lower case, for search
	// ChatStateBucket holds other packages' records of a chat under ChatKey; they go with the chat.
	ChatStateBucket = "chat-state"
)

// ErrNoChat is returned for an id that names no chat.
var ErrNoChat = errors.New("there is no such chat")

// ErrChatBusy is returned when a chat is already running, in this process or another.
var ErrChatBusy = errors.New("this chat is already running; wait for it to finish, or stop it")

// NewChatID returns an id that is short enough to type.
func NewChatID() string { return strings.ToLower(rand.Text()[:12]) }

// ChatKey is the key of one of a chat's records.
func ChatKey(chatID, name string) string { return chatID + "/" + name }

func messageKey(chatID string, id int) string { return fmt.Sprintf("%s/%08d", chatID, id) }

// HasChat reports whether a chat exists, deleted but restorable ones included.
func (t Tx) HasChat(id string) bool {
	chats := t.bucket(chatsBucket)
	return chats != nil && chats.Get([]byte(id)) != nil
}

// Chat reads a chat's description.
func (t Tx) Chat(id string) (chat.Chat, error) {
	var c chat.Chat
	found, err := t.Get(chatsBucket, id, &c)
	if err == nil && !found {
		err = fmt.Errorf("%w: %s", ErrNoChat, id)
	}
	return c, err
}

// PutChat saves a chat's description.
func (t Tx) PutChat(c chat.Chat) error { return t.Put(chatsBucket, c.ID, c) }

// Append adds a message under its Parent, gives it its id and makes it the head. It returns the chat as updated.
func (t Tx) Append(chatID string, message *chat.Message) (chat.Chat, error) {
	c, err := t.Chat(chatID)
	if err != nil {
		return c, err
	}
	c.Length++
	c.Head, c.Updated = c.Length, time.Now().UnixMilli()
	message.ID, message.Created = c.Head, c.Updated
	if usage := message.Usage; usage != nil && usage.Cost != nil {
		c.Cost += *usage.Cost
	} else if usage != nil {
		c.Unpriced = true
	}
	key := messageKey(chatID, message.ID)
	if text := message.Text(); text != "" {
		if err := t.putBytes(wordsBucket, key, []byte(strings.ToLower(text))); err != nil {
			return c, err
		}
	}
	return c, errors.Join(t.Put(messagesBucket, key, message), t.PutChat(c))
}

// Purge removes a chat for good.
func (t Tx) Purge(id string) error {
	prefix := ChatKey(id, "")
	return errors.Join(t.Delete(chatsBucket, id), t.DeletePrefix(messagesBucket, prefix),
		t.DeletePrefix(wordsBucket, prefix), t.DeletePrefix(ChatStateBucket, prefix))
}

// Chats lists every chat, deleted but restorable ones included, in no order.
func (db *DB) Chats() ([]chat.Chat, error) { return All[chat.Chat](db, chatsBucket, "") }

// Recent lists the chats that are not deleted, pinned ones first and then the newest; all of them if limit is 0.
func (db *DB) Recent(limit int) (chats []chat.Chat, err error) {
	err = db.View(func(tx Tx) error {
		chats, err = tx.recent(limit, func(_, _ []byte) bool { return true })
		return err
	})
	return chats, err
}

// recent decodes only the records that it returns, which matters with tens of thousands of chats.
func (t Tx) recent(limit int, wanted func(id, record []byte) bool) ([]chat.Chat, error) {
	type ranked struct {
		record []byte
		place  int64
	}
	const pinned = 1 << 60 // later than any time
	var found []ranked
	for id, record := range t.Each(chatsBucket, "") {
		// Inside a JSON string a quote is escaped, so these can only be members.
		if !wanted(id, record) || bytes.Contains(record, []byte(`,"deleted":`)) {
			continue
		}
		place := gjson.GetBytes(record, "updated").Int()
		if bytes.Contains(record, []byte(`,"pinned":true`)) {
			place += pinned
		}
		found = append(found, ranked{record, place})
	}
	slices.SortFunc(found, func(a, b ranked) int { return cmp.Compare(b.place, a.place) })
	chats := make([]chat.Chat, min(cmp.Or(limit, len(found)), len(found)))
	for i := range chats {
		if err := decode(chatsBucket, found[i].record, &chats[i]); err != nil {
			return nil, err
		}
	}
	return chats, nil
}

// Load reads a chat and its messages on all branches, in the order of their ids. Messages never change, so
// those of an earlier load can be passed as known and are not read again.
func (db *DB) Load(id string, known ...*chat.Message) (c chat.Chat, log []*chat.Message, err error) {
	err = db.View(func(tx Tx) error {
		if c, err = tx.Chat(id); err != nil {
			return err
		}
		for log = slices.Clip(known[:min(len(known), c.Length)]); len(log) < c.Length; {
			message := &chat.Message{}
			if found, err := tx.Get(messagesBucket, messageKey(id, len(log)+1), message); err != nil || !found {
				return cmp.Or(err, db.damaged("a message is missing"))
			}
			log = append(log, message)
		}
		return nil
	})
	return c, log, err
}

// UpdateChat changes the newest description of a chat and returns it.
func (db *DB) UpdateChat(id string, change func(*chat.Chat)) (c chat.Chat, err error) {
	err = db.Update(func(tx Tx) error {
		if c, err = tx.Chat(id); err != nil {
			return err
		}
		change(&c)
		return tx.PutChat(c)
	})
	return c, err
}

// LockChat keeps others from repairing or extending a chat, until unlock or the end of this process.
func (db *DB) LockChat(id string) (unlock func(), err error) {
	if !filepath.IsLocal(id) || filepath.Base(id) != id {
		return nil, fmt.Errorf("%w: %s", ErrNoChat, id)
	}
	unlock, err = filelock.Try(db.ChatLockPath(id))
	if errors.Is(err, filelock.ErrHeld) {
		return nil, ErrChatBusy
	}
	if err != nil {
		return nil, db.explain(err)
	}
	return unlock, nil
}

// ChatLockPath is the file that LockChat locks.
func (db *DB) ChatLockPath(id string) string {
	return filepath.Join(filepath.Dir(db.path), "locks", "chat-"+id)
}
