package store

import (
	"errors"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"
)

const (
	metaBucket   = "meta"
	versionKey   = "version"
	openPatience = 10 * time.Second // only a program other than Tokeny holds the file without our lock
)

var errOutdated = errors.New("the database needs migrating")

// A migration takes the format from one version to the next.
type migration func(Tx) error

// migrations lists the steps from version 1, in order. A released step is never changed.
func migrations() []migration { return nil }

// version is that of the storage format which this build writes.
func (db *DB) version() int { return 1 + len(db.migrations) }

func (db *DB) storedVersion(tx *bolt.Tx) (int, error) {
	var stored int
	if _, err := (Tx{tx}).Get(metaBucket, versionKey, &stored); err != nil || stored < 1 {
		return 0, db.damaged("it has no format version")
	}
	return stored, nil
}

func (db *DB) checkVersion(tx *bolt.Tx) error {
	stored, err := db.storedVersion(tx)
	switch {
	case err != nil:
		return err
	case stored > db.version():
		return fmt.Errorf("%s was written by a newer Tokeny (format %d; this one reads up to %d). Update Tokeny; the file has not been changed", db.path, stored, db.version())
	case stored < db.version():
		return errOutdated
	}
	return nil
}

// migrate backs the file up, then runs every missing step in one transaction.
func (db *DB) migrate() error {
	return db.withFile(true, func(file *bolt.DB) error {
		var stored int
		err := file.View(func(tx *bolt.Tx) (err error) {
			if stored, err = db.storedVersion(tx); err != nil {
				return err
			}
			return tx.CopyFile(fmt.Sprintf("%s.v%d.backup", db.path, stored), 0o600)
		})
		if err != nil {
			return fmt.Errorf("cannot back up the database before upgrading it: %w", err)
		}
		return file.Update(func(tx *bolt.Tx) error {
			for _, step := range db.migrations[stored-1:] {
				if err := step(Tx{tx}); err != nil {
					return fmt.Errorf("cannot upgrade %s, which is unchanged: %w", db.path, err)
				}
			}
			return Tx{tx}.Put(metaBucket, versionKey, db.version())
		})
	})
}
