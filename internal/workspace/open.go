package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// MaxFileSize is the size of the largest file that is read whole, changed or replaced.
const MaxFileSize = 64 << 20

var errSwapped = errors.New("it was replaced by a link while it was being opened")

// openFolder opens a resolved path one name at a time. With created set, it makes the missing folders and
// lists them there, outermost first.
func (w *Workspace) openFolder(resolved string, created *[]string) (*os.Root, error) {
	folder, err := os.OpenRoot(w.root)
	if err != nil || resolved == "." {
		return folder, err
	}
	reached := ""
	for name := range strings.SplitSeq(resolved, "/") {
		reached = path.Join(reached, name)
		if created != nil && folder.Mkdir(name, 0o777) == nil {
			*created = append(*created, reached)
		}
		inner, err := w.enter(folder, name)
		folder.Close()
		if err != nil {
			return nil, err
		}
		folder = inner
	}
	return folder, nil
}

func (w *Workspace) enter(folder *os.Root, name string) (*os.Root, error) {
	named, err := folder.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case !named.IsDir():
		return nil, fmt.Errorf("%s is not a folder", name)
	}
	// Names were compared already, but a file system may know spellings that we do not.
	for _, forbidden := range w.forbidden {
		if info, err := os.Stat(filepath.Join(w.root, forbidden)); err == nil && os.SameFile(info, named) {
			return nil, fmt.Errorf("it %w", ErrForbidden)
		}
	}
	inner, err := folder.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := inner.Stat("."); err != nil || !os.SameFile(named, opened) {
		inner.Close()
		return nil, errSwapped
	}
	return inner, nil
}

// File is a regular file that is open for reading.
type File struct {
	*os.File
	Path string // resolved
	Info fs.FileInfo
}

// OpenFile opens a regular file. Folders, devices and pipes are refused without waiting.
func (w *Workspace) OpenFile(name string) (*File, error) {
	resolved, err := w.Resolve(name)
	if err != nil {
		return nil, err
	}
	file, err := w.openResolved(resolved)
	return file, describe(name, err)
}

func (w *Workspace) openResolved(resolved string) (*File, error) {
	folder, err := w.openFolder(path.Dir(resolved), nil)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	named, err := folder.Lstat(path.Base(resolved))
	switch {
	case err != nil:
		return nil, err
	case named.IsDir():
		return nil, errors.New("it is a folder, not a file")
	case named.Mode()&fs.ModeSymlink != 0:
		return nil, errSwapped
	case !named.Mode().IsRegular():
		return nil, errors.New("it is a device, pipe or socket, not a regular file")
	}
	file, err := folder.OpenFile(path.Base(resolved), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(named, opened) {
		file.Close()
		return nil, errSwapped
	}
	return &File{File: file, Path: resolved, Info: named}, nil
}

// Bytes returns the whole file, unless it is larger than MaxFileSize.
func (f *File) Bytes() ([]byte, error) {
	if f.Info.Size() > MaxFileSize {
		return nil, fmt.Errorf("%s has %d MB; the limit for this is %d MB", f.Path, f.Info.Size()>>20, MaxFileSize>>20)
	}
	data := make([]byte, f.Info.Size())
	length, err := f.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, describe(f.Path, err)
	}
	return data[:length], nil
}

// Read returns the bytes of a regular file of at most MaxFileSize.
func (w *Workspace) Read(name string) ([]byte, error) {
	file, err := w.OpenFile(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Bytes()
}

// Stat describes what a path leads to.
func (w *Workspace) Stat(name string) (fs.FileInfo, error) {
	resolved, err := w.Resolve(name)
	if err != nil {
		return nil, err
	}
	folder, err := w.openFolder(path.Dir(resolved), nil)
	if err != nil {
		return nil, describe(name, err)
	}
	defer folder.Close()
	info, err := folder.Lstat(path.Base(resolved))
	return info, describe(name, err)
}
