// Package secret keeps secrets out of config.json, logs and replies.
//
// A secret goes to the system keychain. Where there is none, it goes to a file that only the user can read.
// Nothing here touches the keychain until a secret is asked for.
package secret

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
	"github.com/zalando/go-keyring"

	"tokeny/internal/filelock"
)

// Keychain is the system's store of secrets.
type Keychain interface {
	Get(service, name string) (string, error)
	Set(service, name, value string) error
	Delete(service, name string) error
}

// System is the keychain of this machine.
type System struct{}

// Get implements Keychain.
func (System) Get(service, name string) (string, error) { return keyring.Get(service, name) }

// Set implements Keychain.
func (System) Set(service, name, value string) error { return keyring.Set(service, name, value) }

// Delete implements Keychain.
func (System) Delete(service, name string) error { return keyring.Delete(service, name) }

// Store holds the secrets of one home. It caches nothing, so processes see each other's changes.
type Store struct {
	path     string
	service  string
	keychain Keychain
}

// entry says where a secret is. Recording that tells a locked keychain from a missing secret.
type entry struct {
	InKeychain bool   `json:"inKeychain,omitempty"`
	Value      string `json:"value,omitempty"`
}

// NewStore returns the store of the home in dir. With a nil keychain it uses only the file.
func NewStore(dir string, keychain Keychain) *Store {
	return &Store{path: filepath.Join(dir, "secrets.json"), service: "Tokeny (" + dir + ")", keychain: keychain}
}

// Get returns a secret.
func (s *Store) Get(name string) (value string, found bool, err error) {
	entries, err := s.read()
	saved, found := entries[name]
	if err != nil || !saved.InKeychain {
		return saved.Value, found, err
	}
	if s.keychain == nil {
		return "", false, fmt.Errorf("the secret %s is in the system keychain, which is switched off", name)
	}
	value, err = s.keychain.Get(s.service, name)
	if errors.Is(err, keyring.ErrNotFound) {
		return "", false, nil
	}
	if err != nil {
		return "", false, fmt.Errorf("cannot read the secret %s; unlock the system keychain and try again: %w", name, err)
	}
	return value, true, nil
}

// Set saves a secret.
func (s *Store) Set(name, value string) error {
	return s.update(func(entries map[string]entry) {
		if s.keychain != nil && s.keychain.Set(s.service, name, value) == nil {
			entries[name] = entry{InKeychain: true}
		} else {
			entries[name] = entry{Value: value}
		}
	})
}

// Delete forgets a secret.
func (s *Store) Delete(name string) error {
	return s.update(func(entries map[string]entry) {
		if entries[name].InKeychain && s.keychain != nil {
			_ = s.keychain.Delete(s.service, name) // without its entry it is never read again
		}
		delete(entries, name)
	})
}

func (s *Store) read() (map[string]entry, error) {
	entries := map[string]entry{}
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	}
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(data, &entries) != nil || entries == nil {
		return nil, fmt.Errorf("%s is damaged; move it aside and enter the secrets again", s.path)
	}
	return entries, nil
}

func (s *Store) update(change func(map[string]entry)) error {
	unlock, err := filelock.Lock(s.path + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := s.read()
	if err != nil {
		return err
	}
	change(entries)
	data, err := json.MarshalIndent(entries, "", "  ")
	if err != nil {
		return err
	}
	return atomic.WriteFile(s.path, bytes.NewReader(data)) // a new file gets mode 0600
}
