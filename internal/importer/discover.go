package importer

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Source is another host's file.
type Source struct {
	Host       string      `json:"host"`
	Path       string      `json:"path"`
	Candidates []Candidate `json:"candidates"`
	Problem    string      `json:"problem,omitempty"` // why it cannot be read
}

// place is where a host may keep its services.
type place struct {
	host, folder string
	files        []string
}

func places(goos, home, workspace string, getenv func(string) string) []place {
	xdg := cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	apps, zed, devin := xdg, filepath.Join(xdg, "zed"), xdg
	switch goos {
	case "darwin":
		apps = filepath.Join(home, "Library", "Application Support")
	case "windows":
		apps = cmp.Or(getenv("APPDATA"), filepath.Join(home, "AppData", "Roaming"))
		zed, devin = filepath.Join(apps, "Zed"), apps
	}
	in := func(host, folder string, files ...string) place { return place{host, folder, files} }
	return []place{
		in("Claude Desktop", apps, "Claude/claude_desktop_config.json"),
		in("Claude Desktop", getenv("LOCALAPPDATA"), "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json"),
		in("Claude Code", cmp.Or(getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"), in("Claude Code", workspace, ".mcp.json"),
		in("Cursor", home, ".cursor/mcp.json"), in("Cursor", workspace, ".cursor/mcp.json"),
		in("VS Code", apps, "Code/User/mcp.json", "Code/User/settings.json", "Code - Insiders/User/mcp.json"), in("VS Code", workspace, ".vscode/mcp.json"),
		in("VS Code", cmp.Or(getenv("COPILOT_HOME"), filepath.Join(home, ".copilot")), "mcp-config.json"),
		in("Windsurf", home, ".codeium/windsurf/mcp_config.json"),
		// Windsurf's newer versions are named Devin Desktop.
		in("Windsurf", devin, "devin/mcp_config.json"), in("Windsurf", workspace, ".devin/mcp_config.json", ".devin/mcp_config.local.json"),
		in("Zed", zed, "settings.json"), in("Zed", workspace, ".zed/settings.json"),
		in("Codex", cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml"), in("Codex", workspace, ".codex/config.toml"),
		in("Gemini CLI", home, ".gemini/settings.json"), in("Gemini CLI", workspace, ".gemini/settings.json"),
		in("opencode", xdg, "opencode/opencode.json", "opencode/opencode.jsonc"), in("opencode", workspace, "opencode.json", "opencode.jsonc"),
	}
}

// Discover reads the files of nine other hosts, the user's and the workspace's. It returns those that
// hold services or cannot be read.
func Discover(home, workspace string) []Source {
	getenv := os.Getenv
	if own, _ := os.UserHomeDir(); own != home { // the variables describe only this user's home
		getenv = func(string) string { return "" }
	}
	sources, seen := []Source{}, map[string]bool{}
	for _, at := range places(runtime.GOOS, home, workspace, getenv) {
		for _, file := range at.files {
			path := filepath.Join(at.folder, file)
			if info, err := os.Stat(path); at.folder == "" || seen[path] || err != nil || !info.Mode().IsRegular() {
				continue
			}
			seen[path] = true
			source := Source{Host: at.host, Path: path, Candidates: []Candidate{}}
			candidates, err := ParseFile(path)
			for _, c := range candidates {
				if at.folder == workspace && workspace != home || strings.Contains(c.Line+c.Server.Cwd, "${workspace") {
					c = c.in(workspace)
				}
				source.Candidates = append(source.Candidates, c)
			}
			if err != nil {
				source.Problem = "The file cannot be imported: " + err.Error() + "."
			}
			if !errors.Is(err, ErrNoServices) {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

// ParseFile is Parse for a file. It reads no further than the limit.
func ParseFile(path string) ([]Candidate, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxInput+1))
	if err != nil {
		return nil, err
	}
	return parse(data, filepath.Ext(path))
}
