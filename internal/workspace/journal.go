package workspace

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

	"github.com/natefinch/atomic"

	"tokeny/internal/filelock"
)

const (
	recordSuffix = ".json"
	backupSuffix = ".before"
)

// Journal keeps what files held before a turn changed them, in a folder that only the user can read.
// Several processes may share it. A key has at most 120 bytes.
type Journal struct{ dir string }

// NewJournal returns the journal in dir, which is made when it is first needed.
func NewJournal(dir string) *Journal { return &Journal{dir: dir} }

// Change is a file that a turn changed and that has not been reverted.
type Change struct {
	Path    string `json:"path"`
	Created bool   `json:"created,omitempty"`
}

// Undone is the outcome of an undo.
type Undone struct {
	Reverted []string `json:"reverted"`
	// Conflicts were left alone, because something other than the turn's file tools has changed them too.
	Conflicts []string `json:"conflicts"`
}

// record is one file's history in one turn.
type record struct {
	Root    string      `json:"root"`
	Path    string      `json:"path"`
	Mode    fs.FileMode `json:"mode"`
	Before  string      `json:"before"`  // a digest; empty if there was no file
	Written []string    `json:"written"` // digests; two while it is not known whether a write took place
	Mixed   bool        `json:"mixed"`   // someone else changed the file between two writes
	Folders []string    `json:"folders"` // made for the file
}

func digest(file content) string {
	if !file.exists {
		return ""
	}
	sum := sha256.Sum256(file.data)
	return hex.EncodeToString(sum[:])
}

func (j *Journal) turnDir(key string) string {
	return filepath.Join(j.dir, "turn-"+hex.EncodeToString([]byte(key)))
}

// base is the path of a record's two files, without their suffixes.
func (j *Journal) base(key, root, path string) string {
	return filepath.Join(j.turnDir(key), digest(content{exists: true, data: []byte(root + "\x00" + path)})[:32])
}

func (j *Journal) lock() (unlock func(), err error) {
	return filelock.Lock(filepath.Join(j.dir, "lock"))
}

func (j *Journal) apply(key string, edit *Edit) error {
	unlock, err := j.lock()
	if err != nil {
		return cannotRecord(edit, err)
	}
	defer unlock()
	base, found := j.base(key, edit.workspace.root, edit.Path), digest(edit.before)
	entry, err := readRecord(base + recordSuffix)
	first := errors.Is(err, fs.ErrNotExist)
	if first {
		entry = record{Root: edit.workspace.root, Path: edit.Path, Mode: edit.before.mode, Before: found, Written: []string{found}}
		if err = os.MkdirAll(filepath.Dir(base), 0o700); err == nil && edit.before.exists {
			err = atomic.WriteFile(base+backupSuffix, bytes.NewReader(edit.before.data))
		}
	}
	written := digest(content{exists: true, data: edit.after})
	entry.Mixed = entry.Mixed || !slices.Contains(entry.Written, found)
	entry.Written = []string{found, written}
	if err == nil {
		err = entry.save(base)
	}
	if err != nil {
		return cannotRecord(edit, err)
	}
	created, err := edit.write()
	if err != nil {
		if first {
			_ = discard(base) // a record of no change does no harm
		}
		return err
	}
	entry.Written, entry.Folders = []string{written}, append(entry.Folders, created...)
	_ = entry.save(base) // the record saved above is enough for an undo
	return nil
}

func cannotRecord(edit *Edit, err error) error {
	return fmt.Errorf("cannot keep a copy of %s for undo (%w); nothing was changed", edit.Path, err)
}

func (r record) save(base string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomic.WriteFile(base+recordSuffix, bytes.NewReader(data))
}

func readRecord(path string) (entry record, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return entry, err
	}
	if err := json.Unmarshal(data, &entry); err != nil {
		return entry, fmt.Errorf("the undo record %s is damaged: %w", path, err)
	}
	return entry, nil
}

func discard(base string) error {
	err := errors.Join(os.Remove(base+recordSuffix), os.RemoveAll(base+backupSuffix))
	_ = os.Remove(filepath.Dir(base)) // goes with its last record
	return err
}

func (j *Journal) records(key string) ([]record, error) {
	files, err := os.ReadDir(j.turnDir(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []record
	for _, file := range files {
		if strings.HasSuffix(file.Name(), recordSuffix) {
			entry, damage := readRecord(filepath.Join(j.turnDir(key), file.Name()))
			if err = errors.Join(err, damage); damage == nil {
				records = append(records, entry)
			}
		}
	}
	slices.SortFunc(records, func(a, b record) int { return strings.Compare(a.Path, b.Path) })
	return records, err
}

// Changes lists what Undo would revert, by path.
func (j *Journal) Changes(key string) ([]Change, error) {
	records, err := j.records(key)
	changes := make([]Change, len(records))
	for i, entry := range records {
		changes[i] = Change{Path: entry.Path, Created: entry.Before == ""}
	}
	return changes, err
}

// Undo reverts a turn's changes. Conflicts stay in the journal, and a later call with force reverts them too.
// A file that fails does not stop the others.
func (j *Journal) Undo(key string, force bool) (Undone, error) {
	undone := Undone{Reverted: []string{}, Conflicts: []string{}}
	unlock, err := j.lock()
	if err != nil {
		return undone, err
	}
	defer unlock()
	records, failures := j.records(key)
	for _, entry := range records {
		base := j.base(key, entry.Root, entry.Path)
		switch reverted, err := entry.revert(base, force); {
		case err != nil:
			failures = errors.Join(failures, err)
		case reverted:
			undone.Reverted = append(undone.Reverted, entry.Path)
			failures = errors.Join(failures, discard(base))
		default:
			undone.Conflicts = append(undone.Conflicts, entry.Path)
		}
	}
	// A folder made for one file may hold the turn's other files, so the folders go last, the deepest first.
	slices.SortFunc(records, func(a, b record) int { return b.folderDepth() - a.folderDepth() })
	for _, entry := range records {
		(&Workspace{root: entry.Root}).removeEmpty(entry.Folders)
	}
	return undone, failures
}

func (r record) folderDepth() int {
	if len(r.Folders) == 0 {
		return 0
	}
	return strings.Count(r.Folders[0], "/")
}

func (r record) revert(base string, force bool) (reverted bool, err error) {
	// The path was resolved and allowed when it was written, and no link is followed on the way to it.
	w := &Workspace{root: r.Root}
	now, err := w.load(r.Path)
	if err == nil && digest(now) == r.Before {
		return true, nil
	}
	if !force && (err != nil || r.Mixed || !slices.Contains(r.Written, digest(now))) {
		return false, nil
	}
	if r.Before == "" {
		return true, w.inParent(r.Path, (*os.Root).Remove)
	}
	before := content{exists: true, mode: r.Mode}
	if now.exists {
		before.mode = now.mode
	}
	if before.data, err = os.ReadFile(base + backupSuffix); err != nil || digest(before) != r.Before {
		return false, fmt.Errorf("the saved copy of %s is missing or damaged", r.Path)
	}
	_, err = w.store(r.Path, before.data, before)
	return true, err
}

// Forget drops the records of every key that starts with prefix.
func (j *Journal) Forget(prefix string) error {
	turns, err := os.ReadDir(j.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, turn := range turns {
		if path := filepath.Join(j.dir, turn.Name()); strings.HasPrefix(path, j.turnDir(prefix)) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
