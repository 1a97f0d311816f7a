package host

import (
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"tokeny/internal/events"
	"tokeny/internal/store"
)

// settle is how long a burst of writes is left to finish; editors save a file in several steps.
const settle = 150 * time.Millisecond

// KeepRunning connects every service, and follows what other processes and editors change in the home. It
// returns at once, and uses no CPU while nothing changes.
func (h *Host) KeepRunning() {
	h.background.Go(func() {
		// A program that was double-clicked lacks the PATH that a terminal would have given it.
		h.Toolbox.Env.Launcher.Resolve()
		h.Toolbox.Sync()
		h.Services.Start()
	})
	h.background.Go(h.watch)
}

func (h *Host) configChanged() {
	h.Toolbox.Sync()
	if h.Window {
		h.Services.Start()
	}
	h.Events.Publish(events.Event{Type: events.ConfigChanged})
}

func (h *Host) watch() {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return // every use reads the newest state all the same; only the screen is not told
	}
	defer watcher.Close()
	target, _ := filepath.EvalSymlinks(h.Home.ConfigPath())
	for _, dir := range []string{h.Home.ConfigDir, h.Home.DataDir} {
		_ = os.MkdirAll(dir, 0o700)
		_ = watcher.Add(dir)
	}
	if target != "" {
		_ = watcher.Add(filepath.Dir(target))
	}
	h.DB.ChangedElsewhere()
	var configDue, dataDue <-chan time.Time
	for {
		select {
		case <-h.stopping:
			return
		case <-watcher.Errors: //nolint:errcheck // a missed change only leaves the screen behind until the next
		case event := <-watcher.Events:
			if event.Name == h.Home.ConfigPath() || event.Name == target {
				configDue = time.After(settle)
			} else if filepath.Base(event.Name) == store.FileName && dataDue == nil {
				dataDue = time.After(2 * settle)
			}
		case <-configDue:
			h.configChanged()
		case <-dataDue:
			if dataDue = nil; h.DB.ChangedElsewhere() {
				h.Events.Publish(events.Event{Type: events.ChatsChanged})
				h.Events.Publish(events.Event{Type: events.GrantsChanged})
			}
		}
	}
}
