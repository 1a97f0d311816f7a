package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Home is where Tokeny keeps everything. The two folders may be the same.
type Home struct {
	ConfigDir string
	DataDir   string
}

// HomeAt returns a home that is one folder.
func HomeAt(dir string) Home { return Home{ConfigDir: dir, DataDir: dir} }

// FindHome returns $TOKENY_HOME, or the user's usual folders.
func FindHome() (Home, error) {
	if dir := os.Getenv("TOKENY_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return HomeAt(dir), err
	}
	configDir, err := os.UserConfigDir()
	if err != nil {
		return Home{}, fmt.Errorf("cannot find your config folder (%w); set TOKENY_HOME", err)
	}
	dataDir := configDir
	switch runtime.GOOS {
	case "windows":
		dataDir = cmp.Or(os.Getenv("LocalAppData"), configDir)
	case "linux":
		dataDir = cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "share"))
	}
	return Home{ConfigDir: filepath.Join(configDir, "tokeny"), DataDir: filepath.Join(dataDir, "tokeny")}, nil
}

// ConfigPath is the path of config.json.
func (h Home) ConfigPath() string { return filepath.Join(h.ConfigDir, "config.json") }

// Data returns a path inside the data folder.
func (h Home) Data(name string) string { return filepath.Join(h.DataDir, name) }

// SkillsDir holds the person's own skills.
func (h Home) SkillsDir() string { return filepath.Join(h.ConfigDir, "skills") }
