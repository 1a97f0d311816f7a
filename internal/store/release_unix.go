//go:build !windows

package store

import (
	"os"
	"syscall"
)

// release frees a file that bbolt left open in a panic. Its memory map would otherwise keep the lock.
func release(file *os.File) {
	if file != nil {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}
}
