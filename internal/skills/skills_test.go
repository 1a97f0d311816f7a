package skills

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

const clean = "---\nname: brew\ndescription: Makes tea.\n---\nBoil.\n"

func put(t *testing.T, dir, text string) {
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, manifest), []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestManifestAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		clean, "\ufeff" + clean, "\n\n" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "\n", " \n"), "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"---\ndescription: >\n  Makes\n  tea.\nmetadata:\n  name: other\n---\nBoil.",
		"---\nname: 'brew'\ndescription: \"Makes tea.\"\nwhen: this: is not YAML\nmetadata:\n  name: other\n---\nBoil.",
	} {
		library := Library{HomeDir: t.TempDir()}
		put(t, filepath.Join(library.HomeDir, "brew"), text)
		body, err := library.Read("", "skill://brew")
		if skill := library.List("")[0]; skill.Name != "brew" || skill.Description != "Makes tea." || !strings.HasPrefix(body, "Boil.\n") {
			t.Errorf("%q: %+v, %q, %v", text, skill, body, err)
		}
	}
}

func TestNearestSkillWinsAndABrokenOneSaysWhy(t *testing.T) {
	library, workspace := Library{HomeDir: t.TempDir()}, t.TempDir()
	put(t, filepath.Join(library.HomeDir, "web-search"), "---\ndescription: Home.\n---\n")
	put(t, filepath.Join(library.HomeDir, "brew"), "---\ndescription: Home.\n---\n")
	put(t, filepath.Join(workspace, ".agents/skills/brew"), clean)
	put(t, filepath.Join(workspace, ".agents/skills/deep-research"), "No front matter")
	put(t, filepath.Join(library.HomeDir, "zz"), "")
	if _, err := library.Read(workspace, "skill://zz"); err == nil || !strings.Contains(err.Error(), "must start with") {
		t.Errorf("got %v", err)
	}
	var found []string
	for _, skill := range library.List(workspace) {
		found = append(found, skill.Name+" "+skill.Source+" "+skill.Problem[:min(len(skill.Problem), 19)])
	}
	if got := strings.Join(found, "|"); got != "brew workspace |deep-research workspace SKILL.md must start|web-search home |zz home SKILL.md must start|deep-research built-in " {
		t.Error(got)
	}
}

func TestSkillCannotReadOutsideItsFolder(t *testing.T) {
	workspace, outside := t.TempDir(), t.TempDir()
	dir := filepath.Join(workspace, ".claude/skills/brew")
	put(t, dir, clean)
	put(t, outside, "---\nname: outside\ndescription: Private.\n---\n")
	put(t, workspace, "Private.")
	if err := errors.Join(os.Symlink(outside, filepath.Join(dir, "link")), os.Symlink(outside, filepath.Join(dir, "../outside"))); err != nil {
		t.Fatal(err)
	}
	for _, address := range []string{"brew/link/SKILL.md", "brew/../../../SKILL.md", "brew/" + outside + "/SKILL.md", "outside", "brew/."} {
		if text, err := (Library{}).Read(workspace, Scheme+address); err == nil {
			t.Errorf("%s gives %q", address, text)
		}
	}
}

func FuzzFrontMatter(f *testing.F) {
	for _, seed := range []string{clean, "---\n---", "---\nname: [a\ndescription: a: b\n---", "---\na: &a [*a]\n<<: *a\ndescription: |\n  x\n---\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		front, body, err := split(text)
		line := oneLine(front.Description, " ", longestDescription)
		if err == nil && (line == "" || strings.Contains(line, "\n") || !utf8.ValidString(line) || !strings.Contains(text, body)) {
			t.Errorf("%q and %q", line, body)
		}
	})
}
