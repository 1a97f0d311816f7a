// Package proc finds programs and runs them as trees that end together.
//
// A program is found where the user's terminal would find it, even when Tokeny was started from a dock or
// a menu. A child gets a basic environment, never the host's API keys. No descendant outlives its
// process's exit, a Stop, or the host, however the host ends.
package proc

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Launcher starts programs. It is safe for concurrent use, and does nothing until it is used.
type Launcher struct {
	resolving  sync.Mutex
	loginFirst bool
	path       atomic.Pointer[string] // nil until resolved
	guard      guard
}

// NotFoundError reports a program that is not installed.
type NotFoundError struct{ Name string }

func (e *NotFoundError) Error() string { return fmt.Sprintf("the program %q was not found", e.Name) }

// Unwrap lets errors.Is match exec.ErrNotFound.
func (e *NotFoundError) Unwrap() error { return exec.ErrNotFound }

// NewLauncher returns a launcher that starts from this process's PATH.
func NewLauncher() *Launcher { return &Launcher{} }

// Path is the PATH that children get at this moment.
func (l *Launcher) Path() string {
	if path := l.path.Load(); path != nil {
		return *path
	}
	return os.Getenv("PATH")
}

// Resolve is for a start from the desktop: it puts the login shell's PATH above the bare one that a
// desktop gives, and adds the version managers' folders. It blocks for a few seconds at most, once.
func (l *Launcher) Resolve() {
	l.resolving.Lock()
	defer l.resolving.Unlock()
	if !l.loginFirst {
		l.loginFirst = true
		l.gather()
	}
}

// Refresh asks the login shell and the version managers afresh, so that a new install is seen. Without
// Resolve they come after this process's PATH, so a name that was found keeps its meaning.
func (l *Launcher) Refresh() {
	l.resolving.Lock()
	defer l.resolving.Unlock()
	l.gather()
}

func (l *Launcher) gather() {
	home, _ := os.UserHomeDir()
	path := mergePaths(filepath.SplitList(os.Getenv("PATH")), filepath.SplitList(l.loginPath()), managerFolders(home), l.loginFirst)
	l.path.Store(&path)
}

// Look returns the file that a program's name stands for. Only a miss makes it ask the login shell.
func (l *Launcher) Look(name string) (string, error) { return l.look(name, "") }

func (l *Launcher) look(name, dir string) (string, error) {
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		for _, file := range spellings(name) {
			if info, err := os.Stat(file); err == nil && !info.IsDir() {
				return filepath.Abs(file)
			}
		}
		return "", &NotFoundError{Name: name}
	}
	// The lock makes a start wait for a Resolve that is under way, which may choose another file.
	l.resolving.Lock()
	defer l.resolving.Unlock()
	if found := search(name, l.Path()); found != "" {
		return found, nil
	}
	if l.path.Load() == nil {
		l.gather()
	}
	if found := search(name, l.Path()); found != "" {
		return found, nil
	}
	return "", &NotFoundError{Name: name}
}

// Environ returns a child's environment: what any program needs to run, plus extra.
func (l *Launcher) Environ(extra map[string]string) []string {
	values := map[string]string{}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); isBasic(name) {
			values[envKey(name)] = value
		}
	}
	values["PATH"] = l.Path()
	for name, value := range extra {
		values[envKey(name)] = value
	}
	env := make([]string, 0, len(values)+1)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

func envKey(name string) string {
	if runtime.GOOS == "windows" && (isBasic(name) || strings.EqualFold(name, "PATH")) {
		return strings.ToUpper(name)
	}
	return name
}

// isBasic says which of the host's variables a child inherits: who and where the user is, the desktop,
// proxies and certificates, and where runtimes live.
func isBasic(name string) bool {
	name = strings.ToUpper(name)
	switch name {
	case "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TEMP", "TMP",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
		"NVM_DIR", "NVM_HOME", "NVM_SYMLINK", "FNM_DIR", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL", "ASDF_DIR", "ASDF_DATA_DIR",
		"MISE_DATA_DIR", "PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "DOTNET_ROOT", "GOPATH", "GOROOT",
		"CARGO_HOME", "RUSTUP_HOME", "DOCKER_HOST", "DOCKER_CONTEXT", "PLAYWRIGHT_BROWSERS_PATH",
		"NPM_CONFIG_REGISTRY", "NPM_CONFIG_PREFIX", "NPM_CONFIG_CACHE", "PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_CACHE_DIR", "GOPROXY",
		"APPDATA", "LOCALAPPDATA", "USERPROFILE", "USERNAME", "USERDOMAIN", "HOMEDRIVE", "HOMEPATH", "COMPUTERNAME", "OS",
		"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PSMODULEPATH", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS",
		"PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432":
		return true
	}
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_")
}
