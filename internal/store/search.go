package store

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
)

// Match is a chat that holds every word of a search.
type Match struct {
	Chat    chat.Chat `json:"chat"`
	Message int       `json:"message"` // 0 when the title matched
	Snippet string    `json:"snippet"`
}

// Search finds the chats whose title, or one of whose messages, holds every word of the query, in the order of Recent.
func (db *DB) Search(query string, limit int) ([]Match, error) {
	words := bytes.Fields([]byte(strings.ToLower(query)))
	matches := []Match{}
	if len(words) == 0 {
		return matches, nil
	}
	// The longest word is likely the rarest, and rules most texts out at once.
	slices.SortStableFunc(words, func(a, b []byte) int { return len(b) - len(a) })
	holdsAll := func(text []byte) bool {
		return !slices.ContainsFunc(words, func(word []byte) bool { return !bytes.Contains(text, word) })
	}
	err := db.View(func(tx Tx) error {
		firstHit := map[string]string{}
		for key, text := range tx.Each(wordsBucket, "") {
			id, _, _ := bytes.Cut(key, []byte("/"))
			if holdsAll(text) && firstHit[string(id)] == "" {
				firstHit[string(id)] = string(key)
			}
		}
		chats, err := tx.recent(limit, func(id, record []byte) bool {
			return firstHit[string(id)] != "" || holdsAll([]byte(strings.ToLower(gjson.GetBytes(record, "title").Str)))
		})
		if err != nil {
			return err
		}
		for _, c := range chats {
			var message chat.Message
			if key := firstHit[c.ID]; key != "" {
				if _, err := tx.Get(messagesBucket, key, &message); err != nil {
					return err
				}
			}
			matches = append(matches, Match{Chat: c, Message: message.ID, Snippet: snippet(message.Text(), string(words[0]))})
		}
		return nil
	})
	return matches, err
}

func snippet(text, word string) string {
	const before, after = 24, 100
	// Lower-casing can change a letter's bytes but not the number of letters.
	lower, runes := strings.ToLower(text), []rune(text)
	at := utf8.RuneCountInString(lower[:max(strings.Index(lower, word), 0)])
	start, end := max(at-before, 0), min(at+after, len(runes))
	cut := strings.Join(strings.Fields(string(runes[start:end])), " ")
	if start > 0 {
		cut = "…" + cut
	}
	if end < len(runes) {
		cut += "…"
	}
	return cut
}
