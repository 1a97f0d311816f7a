//go:build unix

package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// handle is an open folder of a walk. It opens its entries by bare system calls, which cost half of what
// os.Root's do, and like those never follow a link.
type handle struct {
	file       *os.File
	descriptor int
}

func newHandle(folder *os.Root) (handle, error) {
	file, err := folder.Open(".")
	if err != nil {
		return handle{}, err
	}
	defer file.Close()
	return handle{descriptor: int(file.Fd())}.folder(".")
}

func (h handle) open(name string, flags int) (int, error) {
	for {
		descriptor, err := unix.Openat(h.descriptor, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return descriptor, err
		}
	}
}

func (h handle) folder(name string) (handle, error) {
	descriptor, err := h.open(name, unix.O_DIRECTORY)
	if err != nil {
		return handle{}, err
	}
	return handle{file: os.NewFile(uintptr(descriptor), name), descriptor: descriptor}, nil
}

func (h handle) entries() ([]fs.DirEntry, error) { return h.file.ReadDir(-1) }

func (h handle) close() { h.file.Close() }

func (h handle) reader(name string) (io.ReadCloser, error) {
	descriptor, err := h.open(name, unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	return bareFile(descriptor), nil
}

type bareFile int

func (f bareFile) Read(buffer []byte) (int, error) {
	for {
		length, err := unix.Read(int(f), buffer)
		switch {
		case err == nil && length == 0:
			return 0, io.EOF
		case !errors.Is(err, unix.EINTR):
			return max(length, 0), err
		}
	}
}

func (f bareFile) Close() error { return unix.Close(int(f)) }

// keepOwner gives a new file the owner and group of the one it replaces, where the user may do that.
func keepOwner(file *os.File, replaced fs.FileInfo) {
	if status, ok := replaced.Sys().(*syscall.Stat_t); ok && file.Chown(int(status.Uid), int(status.Gid)) != nil {
		_ = file.Chown(-1, int(status.Gid))
	}
}
