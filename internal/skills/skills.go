// Package skills finds Agent Skills: folders with a SKILL.md whose front matter has a name and a description.
//
// Only those two cost tokens until a skill is used. A skill's files are read without leaving its folder.
package skills

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"tokeny/internal/config"
)

// Scheme starts the address of a skill or one of its files: skill://NAME or skill://NAME/PATH.
const Scheme = "skill://"

const (
	manifest           = "SKILL.md"
	largestFile        = 1 << 20
	longestName        = 64 // the format's own limits, in characters
	longestDescription = 1024
)

//go:embed builtin
var shipped embed.FS

// Skill is a skill that was found.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Source      string `json:"source"`            // workspace, home or built-in
	Dir         string `json:"dir,omitempty"`     // empty for a built-in one
	Problem     string `json:"problem,omitempty"` // why it cannot be used

	folder string
}

// Library finds skills. A workspace's skill replaces the home's of that name, which replaces a built-in one.
type Library struct{ HomeDir string }

// List returns the skills that a workspace has, unusable ones included.
func (l Library) List(workspace string) []Skill {
	var found []Skill
	add := func(skill Skill) {
		if skill.load() && !slices.ContainsFunc(found, func(s Skill) bool { return s.Name == skill.Name && s.Problem == "" }) {
			found = append(found, skill)
		}
	}
	scan := func(source, dir string) {
		entries, _ := os.ReadDir(dir) // most of these folders do not exist
		for _, entry := range entries {
			skill := Skill{Source: source, Dir: filepath.Join(dir, entry.Name()), folder: entry.Name()}
			if source == "home" || inside(workspace, skill.Dir) {
				add(skill)
			}
		}
	}
	if workspace != "" {
		for _, owner := range [...]string{".tokeny", ".agents", ".claude"} {
			scan("workspace", filepath.Join(workspace, owner, "skills"))
		}
	}
	scan("home", l.HomeDir)
	entries, _ := shipped.ReadDir("builtin")
	for _, entry := range entries {
		add(Skill{Source: "built-in", folder: entry.Name()})
	}
	return found
}

// inside keeps a cloned repository from linking a "skill" to a folder elsewhere on the machine.
func inside(root, dir string) bool {
	root, rootErr := filepath.EvalSymlinks(root)
	dir, dirErr := filepath.EvalSymlinks(dir)
	relative, err := filepath.Rel(root, dir)
	return errors.Join(rootErr, dirErr, err) == nil && filepath.IsLocal(relative)
}

// Read returns the instructions or the file at a skill's address.
func (l Library) Read(workspace, address string) (string, error) {
	name, file, _ := strings.Cut(strings.TrimPrefix(address, Scheme), "/")
	skills := l.List(workspace)
	at := slices.IndexFunc(skills, func(s Skill) bool { return s.Name == name && s.Problem == "" })
	if at < 0 {
		if broken := slices.IndexFunc(skills, func(s Skill) bool { return s.Name == name }); broken >= 0 {
			return "", fmt.Errorf("the skill %q cannot be used: %s", name, skills[broken].Problem)
		}
		return "", fmt.Errorf("there is no skill named %q", name)
	}
	skill := skills[at]
	if file != "" {
		return skill.read(file)
	}
	text, err := skill.read(manifest)
	if err != nil {
		return "", err
	}
	_, body, err := split(text)
	if skill.Dir != "" {
		body += fmt.Sprintf("\n\nThis skill's folder is %s. read_result reads its files as %s%s/PATH.", skill.Dir, Scheme, name)
	}
	return body, err
}

// load fills in a skill from its manifest, and reports whether the folder is a skill at all.
func (s *Skill) load() bool {
	text, err := s.read(manifest)
	if info, statErr := os.Stat(s.Dir); errors.Is(err, fs.ErrNotExist) || statErr == nil && !info.IsDir() {
		return false
	}
	var front frontMatter
	if err == nil {
		front, _, err = split(text)
	}
	s.Name = oneLine(strings.ReplaceAll(cmp.Or(strings.Trim(front.Name, " /\t\n"), s.folder), "/", " "), "-", longestName)
	s.Description = oneLine(front.Description, " ", longestDescription)
	if err != nil {
		s.Problem = err.Error()
	}
	return true
}

func oneLine(text, joint string, longest int) string {
	runes := []rune(strings.Join(strings.Fields(text), joint))
	return string(runes[:min(len(runes), longest)])
}

func (s Skill) read(name string) (string, error) {
	files, err := fs.Sub(shipped, "builtin/"+s.folder)
	if s.Dir != "" {
		var root *os.Root
		if root, err = os.OpenRoot(s.Dir); err == nil {
			defer root.Close()
			files = root.FS()
		}
	}
	if err != nil {
		return "", err
	}
	name = path.Clean(name)
	if info, err := fs.Stat(files, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > largestFile {
		return "", fmt.Errorf("%s is not a text file of at most 1 MiB", name)
	}
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err == nil {
		data, err = config.Decode(data)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

type frontMatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
}

func split(text string) (front frontMatter, body string, err error) {
	rest, opened := strings.CutPrefix(strings.TrimSpace(text), "---")
	header, body, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		return front, "", errors.New("SKILL.md must start with a name and a description between two lines of ---")
	}
	if err := yaml.Unmarshal([]byte(header), &front); err != nil {
		// People write `description: Use when: ...`, which YAML refuses and other hosts accept.
		for line := range strings.Lines(header) {
			key, value, _ := strings.Cut(line, ":") // an indented key belongs to something else
			switch value = strings.Trim(value, " \t\n\"'"); key {
			case "name":
				front.Name = value
			case "description":
				front.Description = value
			}
		}
	}
	if strings.TrimSpace(front.Description) == "" {
		return front, "", errors.New("SKILL.md has no description in its front matter")
	}
	return front, strings.TrimSpace(body), nil
}
