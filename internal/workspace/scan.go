package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"runtime"
	"sync"
)

const (
	pieceSize  = 128 << 10
	batchFiles = 48
	// Each file of a waiting batch may hold its folder open, so the walk keeps only a little ahead.
	batchesAhead = 16
	maxReaders   = 8
)

// Piece is a run of whole lines of a text file, decoded. A file of up to 128 KB comes as one piece.
type Piece struct {
	Path      string
	Text      []byte // valid only during the call
	FirstLine int    // from 1
}

// Scan reads the text files of a scope in parallel, and gathers results in the order of the walk.
//
// Examine is called on several goroutines, with the pieces of each file in order and the result of that
// file so far; it returns whether it wants the file's next piece. An empty file has one empty piece.
// Gather is called on one goroutine, once for every regular file, and returns whether to go on. A binary
// file has the zero result. Unreadable lists what could not be opened or read.
func Scan[T any](ctx context.Context, w *Workspace, scope Scope,
	examine func(piece Piece, result *T) (more bool), gather func(path string, result T) (more bool),
) (unreadable []string, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	work, ordered := make(chan *batch[T], batchesAhead), make(chan *batch[T], batchesAhead)
	var group sync.WaitGroup
	var unopened []string
	group.Go(func() {
		defer close(work)
		defer close(ordered)
		unopened, err = walkInBatches(running, w, scope, func(next *batch[T]) {
			work <- next
			ordered <- next
		})
	})
	for range min(runtime.GOMAXPROCS(0), maxReaders) {
		group.Go(func() {
			reader := &pieceReader{ctx: running, buffer: make([]byte, pieceSize)}
			for next := range work {
				next.read(reader, examine)
			}
		})
	}
	for next := range ordered {
		<-next.done
		for i := 0; i < len(next.files) && running.Err() == nil; i++ {
			if file := &next.files[i]; file.failed {
				unreadable = append(unreadable, file.path)
			} else if !gather(file.path, file.result) {
				stop()
			}
		}
	}
	group.Wait()
	if running.Err() != nil {
		err = ctx.Err()
	}
	return append(unreadable, unopened...), err
}

type scannedFile[T any] struct {
	folder *sharedFolder
	path   string
	result T
	failed bool
}

type batch[T any] struct {
	files []scannedFile[T]
	done  chan struct{}
}

func walkInBatches[T any](ctx context.Context, w *Workspace, scope Scope, send func(*batch[T])) ([]string, error) {
	const batchFolders = 8
	var files []scannedFile[T]
	folders := 0
	flush := func() {
		send(&batch[T]{files: files, done: make(chan struct{})})
		files, folders = make([]scannedFile[T], 0, batchFiles), 0
	}
	defer flush()
	return w.walk(ctx, scope, func(folder *sharedFolder, entry Entry) error {
		if !entry.Type.IsRegular() {
			return nil
		}
		if len(files) == 0 || files[len(files)-1].folder != folder {
			folders++
		}
		folder.users.Add(1)
		if files = append(files, scannedFile[T]{folder: folder, path: entry.Path}); len(files) == batchFiles || folders == batchFolders {
			flush()
			return ctx.Err()
		}
		return nil
	})
}

func (b *batch[T]) read(reader *pieceReader, examine func(Piece, *T) bool) {
	defer close(b.done)
	for i := range b.files {
		file := &b.files[i]
		err := reader.read(file.folder, file.path, func(piece Piece) bool { return examine(piece, &file.result) })
		file.folder.release()
		if errors.Is(err, errBinary) {
			file.result = *new(T)
		} else {
			file.failed = err != nil && !errors.Is(err, fs.ErrNotExist)
		}
	}
}

var errBinary = errors.New("binary file")

// pieceReader reads one file after another through the same buffer.
type pieceReader struct {
	ctx    context.Context
	buffer []byte
}

func (r *pieceReader) read(folder *sharedFolder, name string, examine func(Piece) bool) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	file, err := folder.reader(path.Base(name))
	if err != nil {
		return err
	}
	defer file.Close()
	var source io.Reader = file
	buffer := r.buffer
	held, ended, err := fill(source, buffer)
	if start := buffer[:held]; hasMark(start, markUTF8) || hasMark(start, markUTF16LE) || hasMark(start, markUTF16BE) {
		source = NewTextReader(io.MultiReader(bytes.NewReader(bytes.Clone(start)), file))
		held, ended, err = fill(source, buffer)
	}
	for line, checked := 1, 0; err == nil; {
		if IsBinary(buffer[checked:held]) {
			return errBinary
		}
		whole := held
		if !ended {
			whole = bytes.LastIndexByte(buffer[:held], '\n') + 1
		}
		if whole == 0 && !ended && len(buffer) < MaxFileSize {
			buffer = append(buffer, make([]byte, len(buffer))...)
		} else {
			if whole == 0 {
				whole = held // a line beyond the limit comes in parts
			}
			if !examine(Piece{Path: name, Text: buffer[:whole], FirstLine: line}) || ended {
				return nil
			}
			line += bytes.Count(buffer[:whole], []byte{'\n'})
			held = copy(buffer, buffer[whole:held])
		}
		if err = r.ctx.Err(); err == nil {
			checked = held
			held, ended, err = fill(source, buffer[held:])
			held += checked
		}
	}
	return err
}

func fill(source io.Reader, buffer []byte) (length int, ended bool, err error) {
	length, err = io.ReadFull(source, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return length, true, nil
	}
	return length, false, err
}
