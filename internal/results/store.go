// Package results keeps large results and attachments whole, behind tokenhub://resource/ handles.
//
// Contents are files that only the user can read, indexed in the database. One that a chat refers to
// lives as long as that chat; the rest expire.
package results

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"tokeny/internal/store"
	"tokeny/internal/tokens"
)

const (
	// Scheme starts every handle.
	Scheme = "tokenhub://resource/"
	// Lifetime is how long a result that no chat refers to is kept.
	Lifetime = 7 * 24 * time.Hour

	bucket   = "results"
	idLength = 32
)

// Link describes a stored result.
type Link struct {
	URI    string `json:"uri"`
	Kind   string `json:"kind"` // text, log, json, html, or screenshot for any image
	Label  string `json:"label"`
	Source string `json:"source,omitempty"`
	Bytes  int    `json:"bytes"`
	Tokens int    `json:"tokens"`
	SHA256 string `json:"sha256"`
}

// Kinds with a meaning to the store: their bytes are not text.
const (
	ImageKind  = "screenshot"
	BinaryKind = "binary"
)

type record struct {
	Link   Link     `json:"link"`
	Stored int64    `json:"stored"` // Unix seconds
	Chats  []string `json:"chats,omitempty"`
}

// Store is the result store of one home.
type Store struct {
	db  *store.DB
	dir string
}

// NewStore returns a store that keeps its files in dir.
func NewStore(db *store.DB, dir string) *Store { return &Store{db: db, dir: dir} }

// Item is content to store.
type Item struct {
	Kind, Label, Source string
	Data                []byte
}

// Put stores one item. Equal content of one kind has one handle.
func (s *Store) Put(item Item) (Link, error) {
	links, err := s.PutAll([]Item{item})
	if err != nil {
		return Link{}, err
	}
	return links[0], nil
}

// PutAll stores several items in one transaction.
func (s *Store) PutAll(items []Item) ([]Link, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	links := make([]Link, len(items))
	for i, item := range items {
		links[i] = describe(item)
	}
	// Files are written inside the transaction so that a sweep cannot take one before it is indexed.
	return links, s.db.Update(func(tx store.Tx) error {
		for i, link := range links {
			id := link.URI[len(Scheme):]
			saved := record{Link: link}
			if _, err := tx.Get(bucket, id, &saved); err != nil {
				return err
			}
			if _, err := os.Stat(s.path(id)); err != nil {
				if err := atomic.WriteFile(s.path(id), bytes.NewReader(items[i].Data)); err != nil {
					return fmt.Errorf("cannot store the result: %w", err)
				}
			}
			saved.Stored = time.Now().Unix()
			if err := tx.Put(bucket, id, saved); err != nil {
				return err
			}
		}
		return nil
	})
}

// Handle returns the handle that content of this kind has, or would have once stored.
func Handle(kind string, data []byte) string {
	sum := sha256.Sum256(data)
	return handle(kind, hex.EncodeToString(sum[:]))
}

func handle(kind, contentHash string) string {
	id := sha256.Sum256([]byte(kind + "\x00" + contentHash))
	return Scheme + hex.EncodeToString(id[:])[:idLength]
}

func describe(item Item) Link {
	sum := sha256.Sum256(item.Data)
	link := Link{Kind: item.Kind, Label: item.Label, Source: item.Source, Bytes: len(item.Data), SHA256: hex.EncodeToString(sum[:])}
	link.URI = handle(item.Kind, link.SHA256)
	if item.Kind != ImageKind && item.Kind != BinaryKind {
		link.Tokens = tokens.Count(string(item.Data))
	}
	return link
}

// Get returns a stored result.
func (s *Store) Get(uri string) (Link, []byte, error) {
	id, ok := idOf(strings.TrimSpace(uri))
	if !ok {
		return Link{}, nil, fmt.Errorf("%q is not a handle: one is %s and %d hex digits", uri, Scheme, idLength)
	}
	var saved record
	found, err := s.db.Get(bucket, id, &saved)
	if err != nil {
		return Link{}, nil, err
	}
	data, err := os.ReadFile(s.path(id))
	if !found || errors.Is(err, fs.ErrNotExist) {
		return Link{}, nil, fmt.Errorf("nothing is stored at %s; it may have expired", uri)
	}
	return saved.Link, data, err
}

// Handles lists the handles that a text mentions.
func Handles(text string) []string {
	var uris []string
	for _, rest := range strings.Split(text, Scheme)[1:] {
		if uri := Scheme + rest[:min(idLength, len(rest))]; !slices.Contains(uris, uri) {
			if _, ok := idOf(uri); ok {
				uris = append(uris, uri)
			}
		}
	}
	return uris
}

// Keep makes results live as long as a chat. Unknown handles are passed over.
func Keep(tx store.Tx, chatID string, uris []string) error {
	for _, uri := range uris {
		id, _ := idOf(uri)
		var saved record
		found, err := tx.Get(bucket, id, &saved)
		if err != nil {
			return err
		}
		if found && !slices.Contains(saved.Chats, chatID) {
			saved.Chats = append(saved.Chats, chatID)
			if err := tx.Put(bucket, id, saved); err != nil {
				return err
			}
		}
	}
	return nil
}

// Sweep deletes the results whose chats are all gone, and those of no chat that are past their lifetime.
func (s *Store) Sweep(now time.Time) error {
	return s.db.Update(func(tx store.Tx) error {
		var expired []string
		for id, data := range tx.Each(bucket, "") {
			var saved record
			if json.Unmarshal(data, &saved) != nil || slices.ContainsFunc(saved.Chats, tx.HasChat) {
				continue
			}
			// An hour's grace covers a result that a running chat has stored again but not yet saved.
			age := now.Sub(time.Unix(saved.Stored, 0))
			if age > Lifetime || len(saved.Chats) > 0 && age > time.Hour {
				expired = append(expired, string(id))
			}
		}
		for _, id := range expired {
			if err := os.Remove(s.path(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if err := tx.Delete(bucket, id); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) path(id string) string { return filepath.Join(s.dir, id) }

func idOf(uri string) (string, bool) {
	id, ok := strings.CutPrefix(uri, Scheme)
	return id, ok && len(id) == idLength && strings.Trim(id, "0123456789abcdef") == ""
}
