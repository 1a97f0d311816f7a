// Package host wires Tokeny's parts together for the window, the command line and the gateway.
//
// It holds no logic. Making a host is free: no file is read, and no service started, until something needs it.
package host

import (
	"os"
	"sync"
	"time"

	"tokeny/internal/approval"
	"tokeny/internal/builtin"
	"tokeny/internal/config"
	"tokeny/internal/console"
	"tokeny/internal/conversation"
	"tokeny/internal/embedded"
	"tokeny/internal/embedded/howto"
	"tokeny/internal/embedded/tokenhub"
	"tokeny/internal/embedded/tokenometer"
	"tokeny/internal/embedded/webfetch"
	"tokeny/internal/embedded/websearch"
	"tokeny/internal/events"
	"tokeny/internal/proc"
	"tokeny/internal/results"
	"tokeny/internal/secret"
	"tokeny/internal/service"
	"tokeny/internal/settings"
	"tokeny/internal/skills"
	"tokeny/internal/store"
	"tokeny/internal/toolbox"
	"tokeny/internal/workspace"
)

// Version is this build's version.
const Version = "0.1.0"

// ParentsVariable lists the homes of the Tokeny processes above a service, so that a gateway can tell that it would serve itself.
const ParentsVariable = "TOKENY_PARENTS"

// Options say which home to use and for what.
type Options struct {
	Home config.Home
	// Root is the default workspace. Empty means a folder of Tokeny's own.
	Root string
	// Window is for a person at a screen: chats get titles, and a slow service holds up a message only briefly.
	Window bool
	// ShowURL is told of a login page before the browser is asked to open it. It may be nil.
	ShowURL func(url string)
}

// Host is the API that every front end calls.
type Host struct {
	Options
	Events   *events.Hub
	Settings *settings.Settings
	Chats    *conversation.Manager
	Console  *console.Console
	Toolbox  *toolbox.Toolbox
	Services *service.Manager
	DB       *store.DB

	stopping   chan struct{}
	background sync.WaitGroup
}

// New returns a host. Close it when done.
func New(options Options) *Host {
	home := options.Home
	h := &Host{Options: options, Events: &events.Hub{}, DB: store.Open(home.DataDir), stopping: make(chan struct{})}
	var keychain secret.Keychain = secret.System{}
	if os.Getenv("TOKENY_KEYCHAIN") == "off" {
		keychain = nil
	}
	secrets, launcher := secret.NewStore(home.ConfigDir, keychain), proc.NewLauncher()
	own := []embedded.Service{webfetch.Service(), websearch.Service(), tokenhub.Service(), tokenometer.Service(), howto.Service()}
	h.Settings = settings.New(home, secrets, own, h.configChanged)
	h.Services = service.NewManager(service.Options{
		DB: h.DB, Secrets: secrets, Launcher: launcher, Expand: h.Settings.Expand, LockDir: home.Data("locks"),
		OpenURL: h.openLogin, Version: Version, Workspace: options.Root,
		OnChange: func(string) { h.Events.Publish(events.Event{Type: events.ServicesChanged}) },
	})
	patience := 25 * time.Second
	if options.Window {
		patience = 4 * time.Second
	}
	h.Toolbox = toolbox.New(toolbox.Options{
		Services: h.Services, Builtin: builtin.New(launcher), Embedded: own, Patience: patience,
		Grants: approval.Grants{DB: h.DB}, Journal: workspace.NewJournal(home.Data("undo")), Skills: skills.Library{HomeDir: home.SkillsDir()},
		ChildEnv: map[string]string{ParentsVariable: os.Getenv(ParentsVariable) + h.Mark()},
		Env: embedded.Env{
			Version: Version, Setting: h.Settings.Setting, Provider: h.Settings.Vendor, Getenv: os.Getenv, Config: h.Settings.Config,
			Forbidden: []string{home.ConfigDir, home.DataDir}, Results: results.NewStore(h.DB, home.Data("results")), Launcher: launcher,
		},
	})
	h.Chats = conversation.NewManager(conversation.Options{
		DB: h.DB, Settings: h.Settings, Toolbox: h.Toolbox, Events: h.Events, Workspace: h.Workspace, NameChats: options.Window,
	})
	h.Console = &console.Console{DB: h.DB, Settings: h.Settings, Toolbox: h.Toolbox, Events: h.Events, Workspace: h.Workspace}
	return h
}

// Mark stands for this home in ParentsVariable.
func (h *Host) Mark() string { return approval.Fingerprint(h.Home.ConfigDir)[:8] }

// Workspace returns the default workspace, making it if it is Tokeny's own.
func (h *Host) Workspace() (string, error) {
	if h.Root != "" {
		return h.Root, nil
	}
	dir := h.Home.Data(workspace.DefaultFolder)
	return dir, os.MkdirAll(dir, 0o700)
}

// Close stops every turn and every service.
func (h *Host) Close() {
	close(h.stopping)
	h.Chats.Close()
	h.background.Wait()
	h.Services.Close()
	h.tidy()
}

// tidy clears away deleted chats and expired results: whenever the window closes, and otherwise once a day.
func (h *Host) tidy() {
	stamp := h.Home.Data("tidied")
	last, err := os.Stat(stamp)
	stamped := err == nil
	if stamped && !h.Window && time.Since(last.ModTime()) < 24*time.Hour {
		return
	}
	if _, err := os.Stat(h.Home.Data(store.FileName)); err != nil {
		return // nothing has been stored yet
	}
	if err := os.WriteFile(stamp, []byte(time.Now().Format(time.RFC3339)), 0o600); err != nil {
		return
	}
	if stamped || h.Window { // a command's first run only starts the clock
		_ = h.Chats.Tidy(time.Now()) // whatever is left goes next time
	}
}

// Overview is what every screen needs to know.
type Overview struct {
	Version   string           `json:"version"`
	ConfigDir string           `json:"configDir"`
	DataDir   string           `json:"dataDir"`
	SkillsDir string           `json:"skillsDir"`
	Workspace string           `json:"workspace"`
	Model     string           `json:"model"`
	General   settings.General `json:"general"`
	Problem   string           `json:"problem,omitempty"` // with config.json, the database or the data folder
}

// Overview describes the home and its settings.
func (h *Host) Overview() Overview {
	overview := Overview{Version: Version, ConfigDir: h.Home.ConfigDir, DataDir: h.Home.DataDir, SkillsDir: h.Home.SkillsDir(),
		Model: h.Settings.DefaultModel(), General: h.Settings.General()}
	var folderProblem error
	overview.Workspace, folderProblem = h.Workspace()
	for _, problem := range []error{folderProblem, h.DB.View(func(store.Tx) error { return nil }), h.Settings.Problem()} {
		if problem != nil {
			overview.Problem = problem.Error()
		}
	}
	return overview
}
