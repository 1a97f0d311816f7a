package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"tokeny/internal/filelock"
)

// Load reads a config file. A missing file is an empty config.
func Load(path string) (*Config, error) {
	document, err := open(path)
	if err != nil {
		return nil, err
	}
	return document.Config, nil
}

// Update applies an edit to the newest contents of the file, and returns the result.
func Update(path string, edit func(*Document) error) (*Config, error) {
	unlock, err := filelock.Lock(path + ".lock")
	if err != nil {
		return nil, fmt.Errorf("cannot change %s: %w", path, err)
	}
	defer unlock()
	document, err := open(path)
	if err != nil {
		return nil, err
	}
	if err := edit(document); err != nil {
		return nil, err
	}
	document.root.Format()
	config, err := fromTree(document.root)
	if err != nil {
		return nil, err
	}
	// People link the file into a dotfiles repository, and a rename would replace the link.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := atomic.WriteFile(path, bytes.NewReader(document.root.Pack())); err != nil {
		return nil, fmt.Errorf("cannot save %s: %w", path, err)
	}
	return config, nil
}

func open(path string) (*Document, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	document := &Document{}
	if document.root, err = parseTree(data); err == nil {
		document.Config, err = fromTree(document.root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w. Fix the file; Tokeny has not changed it", path, err)
	}
	return document, nil
}
