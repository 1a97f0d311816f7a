package host

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// OpenLink opens a web or mail address in the system's own program, and refuses every other kind.
func (h *Host) OpenLink(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "mailto" && (parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "") {
		return errors.New("Tokeny opens only http, https and mailto links.")
	}
	if runtime.GOOS == "windows" {
		return h.launch("rundll32", "url.dll,FileProtocolHandler", parsed.String())
	}
	return h.open(parsed.String())
}

// OpenFolder shows a folder in the file manager. Tokeny's own are made if they are missing.
func (h *Host) OpenFolder(dir string) error {
	if dir == h.Home.ConfigDir || dir == h.Home.DataDir || dir == h.Home.SkillsDir() {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return fmt.Errorf("There is no folder at %s.", dir)
	}
	return h.open(dir)
}

func (h *Host) openLogin(address string) error {
	if h.ShowURL == nil {
		return h.OpenLink(address)
	}
	h.ShowURL(address)
	_ = h.OpenLink(address) // without a browser, the person opens the address that was shown
	return nil
}

func (h *Host) open(target string) error {
	switch runtime.GOOS {
	case "darwin":
		return h.launch("open", target)
	case "windows":
		return h.launch("explorer", target)
	}
	return h.launch("xdg-open", target)
}

// launch uses no shell. Unlike a service, the browser is left to outlive Tokeny, but it gets no API keys either.
func (h *Host) launch(program string, args ...string) error {
	command := exec.Command(program, args...)
	command.Env = h.Toolbox.Env.Launcher.Environ(nil)
	if err := command.Start(); err != nil {
		return fmt.Errorf("Cannot open %s: %w", args[len(args)-1], err)
	}
	go func() { _ = command.Wait() }()
	return nil
}
