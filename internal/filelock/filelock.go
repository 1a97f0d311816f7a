// Package filelock takes locks that hold across processes and die with their process.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	patience = time.Minute
	interval = time.Millisecond
)

// ErrHeld is returned by Try when someone else has the lock.
var ErrHeld = errors.New("the lock is held")

// Lock waits for the lock at path, creating the file and its folder.
func Lock(path string) (unlock func(), err error) {
	return take(path, func(ctx context.Context, lock *flock.Flock) (bool, error) {
		return lock.TryLockContext(ctx, interval)
	})
}

// Try takes the lock at path or returns ErrHeld at once.
func Try(path string) (unlock func(), err error) {
	return take(path, func(_ context.Context, lock *flock.Flock) (bool, error) { return lock.TryLock() })
}

func take(path string, acquire func(context.Context, *flock.Flock) (bool, error)) (func(), error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(path)
	locked, err := acquire(ctx, lock)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("another Tokeny process has held %s for %v; close it and try again", path, patience)
	case err != nil:
		return nil, err
	case !locked:
		return nil, ErrHeld
	}
	return func() { _ = lock.Unlock() }, nil
}
