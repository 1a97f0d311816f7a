package workspace

import (
	"io"
	"io/fs"
	"os"
)

// handle is an open folder of a walk.
type handle struct{ root *os.Root }

func newHandle(folder *os.Root) (handle, error) { return handle{folder}.folder(".") }

func (h handle) folder(name string) (handle, error) {
	root, err := h.root.OpenRoot(name)
	return handle{root}, err
}

func (h handle) entries() ([]fs.DirEntry, error) { return fs.ReadDir(h.root.FS(), ".") }

func (h handle) close() { h.root.Close() }

func (h handle) reader(name string) (io.ReadCloser, error) { return h.root.Open(name) }

// keepOwner has nothing to do here: a new file takes its rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
