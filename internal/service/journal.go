package service

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"tokeny/internal/secret"
)

// The kinds of log entry.
const (
	KindHost     = "host"   // starts, connections and failures
	KindStderr   = "stderr" // the process's
	KindStdout   = "stdout" // what was not protocol
	KindServer   = "server" // the protocol's log messages
	KindSent     = "sent"
	KindReceived = "received"
)

const (
	maxEntry     = 2 << 10   // bytes of one entry
	maxShelf     = 256 << 10 // bytes of each of output, traffic and the host's notes
	entryCost    = 200       // counted on top of the text, which bounds the number of entries
	minSecretLen = 6         // masking a shorter value would garble the log
	cutMark      = "…"
)

// LogEntry is a line of a service's log.
type LogEntry struct {
	Number int64  `json:"number"` // rises by one with each entry, so a gap shows what was dropped
	Time   int64  `json:"time"`   // Unix milliseconds
	Kind   string `json:"kind"`
	Text   string `json:"text"`
}

// journal is a service's recent log. Secrets are masked when it is read, which keeps writing cheap.
type journal struct {
	mu      sync.Mutex
	number  int64
	shelves [3]shelf // apart, so that a flood of one kind leaves the others
	secrets []string // longest first
}

type shelf struct {
	entries []LogEntry
	size    int
}

// Logs returns a service's recent log, oldest first, with secrets masked.
func (m *Manager) Logs(name string) []LogEntry { return m.LogsAfter(name, 0) }

// LogsAfter returns the entries that are newer than a number, for a live view.
func (m *Manager) LogsAfter(name string, number int64) []LogEntry {
	log := new(journal)
	m.each([]string{name}, func(s *service) { log = s.log })
	entries := []LogEntry{}
	log.mu.Lock()
	for _, kept := range log.shelves {
		if first := slices.IndexFunc(kept.entries, func(entry LogEntry) bool { return entry.Number > number }); first >= 0 {
			entries = append(entries, kept.entries[first:]...)
		}
	}
	log.mu.Unlock()
	slices.SortFunc(entries, func(a, b LogEntry) int { return cmp.Compare(a.Number, b.Number) })
	for i := range entries {
		entries[i].Text = log.mask(entries[i].Text)
	}
	return entries
}

func (j *journal) note(format string, args ...any) {
	j.add(KindHost, "", fmt.Appendf(nil, format, args...))
}

// add records an entry, and returns its text, unmasked.
func (j *journal) add(kind, title string, body []byte) string {
	title, ending := title[:min(len(title), 200)], ""
	if len(body) > maxEntry {
		body, ending = body[:maxEntry], cutMark
	}
	text := title + string(body) + ending
	j.mu.Lock()
	defer j.mu.Unlock()
	kept := &j.shelves[0]
	switch kind {
	case KindHost:
		kept = &j.shelves[1]
	case KindSent, KindReceived:
		kept = &j.shelves[2]
	}
	j.number++
	kept.entries = append(kept.entries, LogEntry{Number: j.number, Time: time.Now().UnixMilli(), Kind: kind, Text: text})
	for kept.size += len(text) + entryCost; kept.size > maxShelf; kept.entries = kept.entries[1:] {
		kept.size -= len(kept.entries[0].Text) + entryCost
		kept.entries[0].Text = ""
	}
	return text
}

// hide makes a value a secret, also as JSON or a URL would spell it, and line by line.
func (j *journal) hide(value string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		quoted, _ := json.Marshal(line)
		for _, form := range []string{line, string(quoted[1 : len(quoted)-1]), url.QueryEscape(line)} {
			if len(line) >= minSecretLen && !slices.Contains(j.secrets, form) {
				j.secrets = append(slices.Clone(j.secrets), form) // readers keep the old slice
				slices.SortFunc(j.secrets, func(a, b string) int { return len(b) - len(a) })
			}
		}
	}
}

var terminalCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*\x07|[\x00-\x08\x0b-\x1f\x7f]`)
})

// mask makes a server's text fit to show: no secrets, no terminal codes, and valid UTF-8.
func (j *journal) mask(text string) string {
	if text == "" {
		return ""
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) {
		text = terminalCodes().ReplaceAllString(text, "")
	}
	j.mu.Lock()
	secrets := j.secrets
	j.mu.Unlock()
	for _, value := range secrets {
		text = strings.ReplaceAll(text, value, secret.Mask)
		body, cut := strings.CutSuffix(text, cutMark)
		for length := min(len(value), len(body)); cut && length >= minSecretLen; length-- {
			if strings.HasSuffix(body, value[:length]) {
				text, cut = body[:len(body)-length]+secret.Mask+cutMark, false
			}
		}
	}
	// The protocol's progress token is no secret, whatever its name says.
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), `"progressToken"`, "\x00")
	return strings.ReplaceAll(secret.Redact(text), "\x00", `"progressToken"`)
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }

func (e *maskedError) Unwrap() error { return e.cause }

func (j *journal) maskError(err error) error {
	if err == nil {
		return nil
	}
	return &maskedError{text: j.mask(err.Error()), cause: err}
}
