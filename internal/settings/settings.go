// Package settings is config.json while the program runs: always current, and changed only through here.
//
// A secret that comes in through a change goes to the secret store, and the file gets a reference to it. While
// the file is broken, its last good contents stay in force.
package settings

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"tokeny/internal/config"
	"tokeny/internal/embedded"
	"tokeny/internal/secret"
)

// Settings is safe for concurrent use.
type Settings struct {
	path     string
	secrets  *secret.Store
	embedded []embedded.Service
	onChange func()

	mu      sync.Mutex
	current *config.Config
	stamp   os.FileInfo // of the file that current was read from; nil if there was none
	problem error
	usable  bool // the file has been read without error at least once
}

// New returns the settings in a home. onChange is called after each change made through them.
func New(home config.Home, secrets *secret.Store, services []embedded.Service, onChange func()) *Settings {
	return &Settings{path: home.ConfigPath(), secrets: secrets, embedded: services, onChange: onChange}
}

// Config returns the current contents, which must not be modified. The pointer changes only when the file has.
func (s *Settings) Config() *config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	stamp, _ := os.Stat(s.path) // Load reports what is wrong with it
	if s.current != nil && sameFile(stamp, s.stamp) {
		return s.current
	}
	loaded, err := config.Load(s.path)
	if s.stamp, s.problem = stamp, err; err == nil {
		s.current, s.usable = loaded, true
	} else if s.current == nil {
		s.current = &config.Config{}
	}
	return s.current
}

func sameFile(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Problem says what is wrong with the file, if anything.
func (s *Settings) Problem() error {
	s.Config()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.problem
}

// Usable fails when the file is broken and no good contents are known, so its deny rules and limits are not either.
func (s *Settings) Usable() error {
	problem := s.Problem()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.usable {
		return nil
	}
	return problem
}

// Expand fills in the variables and secrets that a config value refers to.
func (s *Settings) Expand(value string) (string, error) {
	return config.Expander{Env: os.LookupEnv, Secret: s.secrets.Get}.Expand(value)
}

// change is an edit of the file under way.
type change struct {
	*config.Document
	secrets *secret.Store
	made    []string
	err     error
}

func (c *change) set(value any, path ...string) {
	if c.err == nil {
		c.err = c.Set(value, path...)
	}
}

// fresh gives each secret a new name, so that the file changes when a secret does, and other processes notice.
func fresh(owner string) string { return owner + "." + strings.ToLower(rand.Text()[:6]) }

func (c *change) store(name, value string) {
	if c.err == nil {
		c.made, c.err = append(c.made, name), c.secrets.Set(name, value)
	}
}

// hide stores a secret and returns its reference.
func (c *change) hide(owner, value string) string {
	if value == "" || strings.Contains(value, "${") {
		return value
	}
	name := fresh(strings.NewReplacer("}", "", ":", "").Replace(owner))
	c.store(name, value)
	return config.SecretRef(name)
}

// update edits the file, then forgets the secrets that it no longer refers to.
func (s *Settings) update(edit func(*change) error) error {
	c := &change{secrets: s.secrets}
	after, err := config.Update(s.path, func(document *config.Document) error {
		c.Document = document
		if err := edit(c); err != nil {
			return err
		}
		return c.err
	})
	unused := c.made
	if err == nil {
		unused = s.unmentioned(config.SecretNames(textOf(c.Config)), after)
	}
	for _, name := range unused {
		_ = s.secrets.Delete(name) // one that stays is only unused
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.stamp, s.current, s.usable = nil, after, true
	s.mu.Unlock()
	s.onChange()
	return nil
}

// unmentioned returns the secrets that the file has no trace of. Its own text is searched too, since a comment or
// an entry that cannot be parsed may hold a reference that the person will want again.
func (s *Settings) unmentioned(names []string, current *config.Config) []string {
	file, err := os.ReadFile(s.path)
	if err != nil {
		return nil
	}
	text := string(file) + textOf(current)
	return slices.DeleteFunc(names, func(name string) bool { return strings.Contains(text, name) })
}

func textOf(c *config.Config) string {
	text, _ := embedded.Encode([]any{c, c.Servers}) // it was decoded from JSON
	return text
}

// General is the settings that are a single value each.
type General struct {
	Theme        string            `json:"theme"` // system, light or dark
	Instructions string            `json:"instructions"`
	Limits       config.Limits     `json:"limits"`
	Deny         []config.DenyRule `json:"deny"`
	Gateway      config.Gateway    `json:"gateway"`
}

// General returns the single-valued settings.
func (s *Settings) General() General {
	c := s.Config()
	general := General{Theme: c.Theme, Instructions: c.Instructions, Limits: c.Limits, Deny: append([]config.DenyRule{}, c.Deny...), Gateway: c.Gateway}
	if general.Theme != "light" && general.Theme != "dark" {
		general.Theme = "system"
	}
	return general
}

// SetTheme sets the theme.
func (s *Settings) SetTheme(theme string) error { return s.set("theme", theme) }

// SetInstructions sets the custom instructions.
func (s *Settings) SetInstructions(text string) error { return s.set("instructions", text) }

// SetGateway sets what the gateway allows.
func (s *Settings) SetGateway(gateway config.Gateway) error { return s.set("gateway", gateway) }

// SetLimits sets the spending limits.
func (s *Settings) SetLimits(limits config.Limits) error {
	if limits.Chat < 0 || limits.Day < 0 {
		return fmt.Errorf("a limit cannot be negative")
	}
	return s.set("limits", limits)
}

// SetDenied adds or removes a deny rule.
func (s *Settings) SetDenied(rule config.DenyRule, denied bool) error {
	if denied && strings.TrimSpace(rule.Tool+rule.Command) == "" {
		return fmt.Errorf("a deny rule needs a tool or a command")
	}
	return s.update(func(c *change) error { return c.Set(toggle(c.Config.Deny, rule, denied), "deny") })
}

func (s *Settings) set(key string, value any) error {
	return s.update(func(c *change) error { return c.Set(value, key) })
}

// toggle returns a copy of a list with an item in it or not.
func toggle[T comparable](list []T, item T, in bool) []T {
	list = slices.DeleteFunc(append([]T{}, list...), func(each T) bool { return each == item })
	if in {
		list = append(list, item)
	}
	return list
}
