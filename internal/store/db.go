// Package store keeps chats, usage, grants and indexes in one bbolt file.
//
// The file is open only for the length of a transaction, so any number of processes can share it. A
// committed write is on disk. A file that is damaged, or that a newer Tokeny wrote, is never written to.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"tokeny/internal/filelock"
)

// FileName is the database's name in the data folder.
const FileName = "tokeny.db"

// DB is the database of one home.
type DB struct {
	path       string
	migrations []migration

	mu      sync.Mutex
	lastTx  int  // the newest transaction that this process has seen
	foreign bool // another process wrote since ChangedElsewhere was last asked
}

// Open returns the database in dir. It touches nothing until the first transaction.
func Open(dir string) *DB {
	return &DB{path: filepath.Join(dir, FileName), migrations: migrations()}
}

// View runs a read-only transaction.
func (db *DB) View(work func(Tx) error) error { return db.transact(false, work) }

// Update runs a transaction that is on disk when it returns nil, and has no effect otherwise.
func (db *DB) Update(work func(Tx) error) error { return db.transact(true, work) }

// ChangedElsewhere reports whether another process has written since it was last called.
func (db *DB) ChangedElsewhere() bool {
	_ = db.View(func(Tx) error { return nil }) // a failure shows at the next real use
	db.mu.Lock()
	defer db.mu.Unlock()
	changed := db.foreign
	db.foreign = false
	return changed
}

func (db *DB) transact(write bool, work func(Tx) error) (err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if !write && db.absent() {
		return work(Tx{})
	}
	// bbolt's own lock polls every 50 ms, which would make processes that share a home crawl.
	unlock, err := filelock.Lock(db.path + ".lock")
	if err != nil {
		return db.explain(err)
	}
	defer unlock()
	err = db.run(write, work)
	if errors.Is(err, errOutdated) {
		if err = db.migrate(); err == nil {
			err = db.run(write, work)
		}
	}
	return err
}

func (db *DB) absent() bool {
	info, err := os.Stat(db.path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
}

func (db *DB) run(write bool, work func(Tx) error) error {
	return db.withFile(write, func(file *bolt.DB) error {
		tx, err := file.Begin(write)
		if err != nil {
			return db.explain(err)
		}
		defer func() { _ = tx.Rollback() }()
		seen := tx.ID()
		if write {
			seen--
		}
		db.foreign = db.foreign || seen != db.lastTx
		db.lastTx = seen
		if err := db.checkVersion(tx); err != nil {
			return err
		}
		if err := work(Tx{tx}); err != nil || !write {
			return err
		}
		if err := tx.Commit(); err != nil {
			return db.explain(err)
		}
		db.lastTx++
		return nil
	})
}

// withFile opens the file for use. bbolt meets a damaged page with a panic or a memory fault.
func (db *DB) withFile(write bool, use func(*bolt.DB) error) (err error) {
	var handle *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			release(handle)
			err = db.damaged(cause)
		}
	}()
	if write && db.absent() {
		if err := db.create(); err != nil {
			return db.explain(err)
		}
	}
	file, err := bolt.Open(db.path, 0o600, &bolt.Options{
		ReadOnly: !write, NoStatistics: true, Timeout: openPatience,
		OpenFile: func(name string, flag int, mode os.FileMode) (opened *os.File, err error) {
			handle, err = os.OpenFile(name, flag, mode)
			return handle, err
		},
	})
	if err != nil {
		return db.explain(err)
	}
	defer file.Close()
	return use(file)
}

// create builds the file under another name, so that a crash or a full disk leaves no half-made database.
func (db *DB) create() error {
	fresh := db.path + ".new"
	_ = os.Remove(fresh)
	file, err := bolt.Open(fresh, 0o600, nil)
	if err != nil {
		return err
	}
	err = file.Update(func(tx *bolt.Tx) error { return Tx{tx}.Put(metaBucket, versionKey, db.version()) })
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(fresh, db.path)
}

func (db *DB) damaged(cause any) error {
	return fmt.Errorf("the database %s is damaged (%v). Tokeny has not changed it: restore it from a backup, or move it aside to start afresh", db.path, cause)
}

func (db *DB) explain(err error) error {
	dir := filepath.Dir(db.path)
	var pathError *fs.PathError
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("the disk that holds %s is full. Free some space and try again; what was saved is intact: %w", dir, err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("Tokeny cannot write to %s. Make the folder writable, or set TOKENY_HOME to another: %w", dir, err)
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), errors.Is(err, bolterrors.ErrVersionMismatch):
		return db.damaged(err)
	case errors.As(err, &pathError):
		return fmt.Errorf("cannot use the database: %w", err)
	}
	return fmt.Errorf("cannot use the database %s: %w", db.path, err)
}
