package wire

import (
	"os"

	"golang.org/x/sys/unix"
)

// unread counts the bytes that wait in a pipe.
func unread(pipe *os.File) (count int64) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			waiting, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
			count = int64(waiting)
		})
	}
	return count
}
