package workspace

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// Sensitive reports whether a write at a path could make something else run code or follow instructions:
// git, an agent, an editor or a shell. It judges the path as given and where it leads, ignoring case.
func (w *Workspace) Sensitive(path string) bool {
	resolved, err := w.Resolve(path)
	if err != nil {
		return true
	}
	given := filepath.Clean(path)
	if below, inside := relative(w.root, given); inside {
		given = below
	}
	// The workspace's own name counts, since it may itself be a folder of skills or hooks.
	if hasSensitiveName(filepath.ToSlash(given)) || hasSensitiveName(filepath.Base(w.root)+"/"+resolved) ||
		strings.Contains(strings.ToLower(filepath.ToSlash(w.root)), "/.git/") {
		return true
	}
	// Such a name may be a link to a file with a harmless one.
	for _, name := range append(sensitiveNames(), ".git/hooks", ".agents/skills", ".claude/skills", ".tokeny/skills") {
		if target, err := w.Resolve(name); err == nil && within(resolved, target) {
			return true
		}
	}
	return false
}

// Ordinary reports whether a word, taken as a path, stays in the workspace and is not Sensitive. A word
// that can be no path at all is ordinary.
func (w *Workspace) Ordinary(word string) bool {
	if _, err := w.Resolve(word); err != nil {
		return !errors.Is(err, ErrOutside) && !errors.Is(err, ErrForbidden)
	}
	return !w.Sensitive(word)
}

func sensitiveNames() []string {
	return []string{
		".git", ".gitconfig", ".gitattributes", ".gitmodules", ".githooks", ".husky", ".hg", ".pre-commit-config.yaml", "lefthook.yml",
		"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md", "SKILL.md", "copilot-instructions.md", ".cursorrules",
		".agents", ".tokeny", ".claude", ".codex", ".cursor", ".gemini", ".mcp.json",
		".vscode", ".idea", ".zed", ".devcontainer", ".envrc", ".npmrc", ".yarnrc.yml", ".gitlab-ci.yml",
		".ssh", ".profile", ".bashrc", ".bash_profile", ".bash_login", ".zshrc", ".zshenv", ".zprofile", "config.fish", "LaunchAgents",
	}
}

func hasSensitiveName(path string) bool {
	names := strings.Split(path, "/")
	for i, name := range names {
		// Windows drops closing dots and spaces, and reads what follows a colon as a stream of the same file.
		name, _, _ = strings.Cut(name, ":")
		names[i] = strings.TrimRight(name, ". ")
	}
	for i, name := range names {
		is := func(other string) bool { return strings.EqualFold(name, other) }
		below := func(parent string) bool { return i > 0 && strings.EqualFold(names[i-1], parent) }
		if slices.ContainsFunc(sensitiveNames(), is) || is("skills") && i < len(names)-1 ||
			is("workflows") && below(".github") || (is("autostart") || is("systemd") || is("git")) && below(".config") {
			return true
		}
	}
	return false
}
