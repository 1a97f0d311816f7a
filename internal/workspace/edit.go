package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Edit is a change to one file that has been worked out but not yet made.
type Edit struct {
	Path         string // resolved
	Replacements int

	workspace *Workspace
	before    content
	after     []byte
}

// PlanWrite works out how to give a file a text. A file that exists keeps its permissions, its byte order
// mark and encoding, and its line ends.
func (w *Workspace) PlanWrite(name, text string) (*Edit, error) {
	if strings.HasSuffix(name, "/") {
		return nil, fmt.Errorf("%s names a folder; give a file in it, and the folder is made too", name)
	}
	edit, err := w.startEdit(name)
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileSize {
		return nil, fmt.Errorf("the text has %d MB; the limit is %d MB", len(text)>>20, MaxFileSize>>20)
	}
	old := Decode(edit.before.data)
	if IsBinary([]byte(old)) {
		edit.after = []byte(text)
		return edit, nil
	}
	edit.after, err = encodeLike(edit.before.data, withLineEnds(text, lineEnd(old)))
	return edit, err
}

// PlanEdit works out how to replace old, which must occur exactly once unless all is set. Line ends match
// whatever their kind, and every byte outside the match stays as it is.
func (w *Workspace) PlanEdit(name, old, replacement string, all bool) (*Edit, error) {
	edit, err := w.startEdit(name)
	if err != nil {
		return nil, err
	}
	text := Decode(edit.before.data)
	switch {
	case !edit.before.exists:
		return nil, describe(name, fs.ErrNotExist)
	case IsBinary([]byte(text)):
		return nil, fmt.Errorf("%s is a binary file", name)
	case old == "":
		return nil, errors.New("old is empty; give the text to replace")
	}
	if again, err := encodeLike(edit.before.data, text); err != nil || !bytes.Equal(again, edit.before.data) {
		return nil, fmt.Errorf("%s is damaged UTF-16, and an edit would change other parts of it", name)
	}
	end := lineEnd(text)
	plain, old := plainLike(text, end), plainLike(old, end)
	count := strings.Count(plain, old)
	switch {
	case count == 0:
		return nil, fmt.Errorf("old does not occur in %s; %s", name, nearMiss(plain, old))
	case !all && strings.Index(plain, old) != strings.LastIndex(plain, old):
		return nil, fmt.Errorf("old occurs %d times in %s; add the lines around the one you mean, or set all", max(count, 2), name)
	case len(text)+count*(len(replacement)-len(old)) > MaxFileSize:
		return nil, fmt.Errorf("the result would pass the limit of %d MB", MaxFileSize>>20)
	}
	edit.Replacements = count
	edit.after, err = encodeLike(edit.before.data, replace(text, plain, old, withLineEnds(replacement, end)))
	return edit, err
}

// replace finds old in plain, which is text with plain line ends, and replaces it in text.
func replace(text, plain, old, replacement string) string {
	take := func(length int) (taken string) {
		end := 0
		for range length {
			if strings.HasPrefix(text[end:], "\r\n") {
				end++
			}
			end++
		}
		taken, text, plain = text[:end], text[end:], plain[length:]
		return taken
	}
	var result strings.Builder
	for start := strings.Index(plain, old); start >= 0; start = strings.Index(plain, old) {
		result.WriteString(take(start))
		result.WriteString(replacement)
		take(len(old))
	}
	return result.String() + text
}

func (w *Workspace) startEdit(name string) (*Edit, error) {
	resolved, err := w.Resolve(name)
	if err != nil {
		return nil, err
	}
	before, err := w.load(resolved)
	if err != nil {
		return nil, err
	}
	// Replacing a file needs no permission on the file itself, so the system would not refuse.
	if before.exists && before.mode&0o222 == 0 {
		return nil, fmt.Errorf("%s is read-only", name)
	}
	return &Edit{Path: resolved, workspace: w, before: before}, nil
}

// Before returns the file's bytes as they were found.
func (e *Edit) Before() (data []byte, exists bool) { return e.before.data, e.before.exists }

// After returns the bytes that the file will have.
func (e *Edit) After() []byte { return e.after }

// Diff returns the change as a unified diff.
func (e *Edit) Diff() string {
	from, to := "a/"+e.Path, "b/"+e.Path
	before := Decode(e.before.data)
	end := lineEnd(before)
	before, after := plainLike(before, end), plainLike(Decode(e.after), end)
	switch {
	case !e.before.exists:
		from = "/dev/null"
	case IsBinary([]byte(before)):
		before = fmt.Sprintf("(%d bytes of binary data)\n", len(e.before.data))
	}
	return udiff.Unified(from, to, strings.ToValidUTF8(before, "\ufffd"), strings.ToValidUTF8(after, "\ufffd"))
}

// Apply makes the change. With a journal and a key, it is recorded first, so that it can be undone.
func (e *Edit) Apply(journal *Journal, key string) error {
	if e.before.exists && bytes.Equal(e.before.data, e.after) {
		return nil
	}
	if journal != nil && key != "" {
		return journal.apply(key, e)
	}
	_, err := e.write()
	return err
}

func (e *Edit) write() (created []string, err error) {
	now, err := e.workspace.load(e.Path)
	if err != nil {
		return nil, err
	}
	if now.exists != e.before.exists || !bytes.Equal(now.data, e.before.data) {
		return nil, fmt.Errorf("%s changed just now; read it again", e.Path)
	}
	return e.workspace.store(e.Path, e.after, now)
}
