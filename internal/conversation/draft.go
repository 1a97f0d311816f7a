package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tokeny/internal/agent"
	"tokeny/internal/media"
	"tokeny/internal/results"
	"tokeny/internal/store"
	"tokeny/internal/workspace"
)

const (
	// LargestAttachment is the most bytes that an attachment may have.
	LargestAttachment = 50 << 20
	// longestAttachment is how many tokens of one are sent at once; the model reads the rest on demand.
	longestAttachment = 20_000
)

// Draft is what is in a chat's composer.
type Draft struct {
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments"`
}

// Attachment is a file that is stored and ready to send.
type Attachment struct {
	Name   string `json:"name"`
	MIME   string `json:"mime"`
	URI    string `json:"uri"`
	Tokens int    `json:"tokens"` // about what sending it takes
}

func draftKey(chatID string) string { return store.ChatKey(cmp.Or(chatID, "new"), "draft") }

// Draft returns a chat's draft, or that of the chat not yet started.
func (m *Manager) Draft(chatID string) (Draft, error) {
	var draft Draft
	_, err := m.DB.Get(store.ChatStateBucket, draftKey(chatID), &draft)
	draft.Attachments = append([]Attachment{}, draft.Attachments...)
	return draft, err
}

// SaveDraft keeps a draft over a restart.
func (m *Manager) SaveDraft(chatID string, draft Draft) error {
	return m.DB.Put(store.ChatStateBucket, draftKey(chatID), draft)
}

// AttachFile attaches a file that the person picked or dropped.
func (m *Manager) AttachFile(ctx context.Context, path string) (Attachment, error) {
	name := filepath.Base(path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Attachment{}, fmt.Errorf("%s cannot be read: %w", name, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return Attachment{}, fmt.Errorf("%s is not a file. To work in a folder, pick it in the composer.", name)
	case info.Size() > LargestAttachment:
		return Attachment{}, tooLarge(name)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Attachment{}, fmt.Errorf("%s cannot be read: %w", name, errors.Unwrap(err))
	}
	return m.Attach(ctx, name, data)
}

// Attach stores an image, a PDF's text or a text file, or explains why no model could read it.
func (m *Manager) Attach(ctx context.Context, name string, data []byte) (Attachment, error) {
	attachment := Attachment{Name: name, MIME: "text/plain"}
	item := results.Item{Kind: "text", Label: name}
	var text string
	var err error
	switch {
	case len(data) > LargestAttachment:
		return attachment, tooLarge(name)
	case media.IsImage(data):
		item.Kind = results.ImageKind
		attachment.MIME, item.Data, err = media.Image(data)
	case media.IsPDF(data):
		attachment.MIME = "application/pdf"
		text, err = media.PDFText(ctx, data)
	default:
		if text = workspace.Decode(data); workspace.IsBinary([]byte(text)) {
			err = errors.New("it is not text, a PDF or an image")
		}
	}
	if item.Kind != results.ImageKind {
		if item.Data = []byte(text); err == nil && strings.TrimSpace(text) == "" {
			err = errors.New("it has no text")
		}
	}
	if err != nil {
		return attachment, fmt.Errorf("%s cannot be attached: %w.", name, err)
	}
	link, err := m.Toolbox.Env.Results.Put(item)
	attachment.URI, attachment.Tokens = link.URI, cmp.Or(min(link.Tokens, longestAttachment), agent.ImageTokens)
	return attachment, err
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than the limit of %d MB. Put it in the chat's folder, where the model can search it.", name, LargestAttachment>>20)
}
