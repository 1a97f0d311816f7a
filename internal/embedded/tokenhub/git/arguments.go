package git

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"tokeny/internal/workspace"
)

// CheckName refuses a ref, branch or path that git could read as something else.
func CheckName(what, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return fmt.Errorf("the %s is empty", what)
	case strings.HasPrefix(strings.TrimSpace(name), "-"), strings.HasPrefix(name, ":"):
		return fmt.Errorf("the %s %q starts with - or :, so git could take it for an option", what, name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the %s %q holds a control character", what, name)
	}
	return nil
}

// Paths returns paths as git must be given them: inside the workspace, relative, and with a last link not followed.
func Paths(w *workspace.Workspace, paths []string) ([]string, error) {
	checked := make([]string, len(paths))
	for i, name := range paths {
		if err := CheckName("path", name); err != nil {
			return nil, err
		}
		resolved, err := w.Resolve(name)
		if err != nil {
			return nil, err
		}
		if folder, err := w.Resolve(filepath.Dir(filepath.Clean(name))); err == nil && resolved != "." {
			resolved = path.Join(folder, filepath.Base(name))
		}
		if checked[i] = resolved; strings.HasPrefix(resolved, ":") {
			checked[i] = "./" + resolved
		}
	}
	return checked, nil
}

// Stage returns the arguments that stage paths.
func Stage(w *workspace.Workspace, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, errors.New("stage needs paths")
	}
	checked, err := Paths(w, paths)
	return append([]string{"add", "--"}, checked...), err
}

// Commit returns the arguments that commit what is staged.
func Commit(message string) ([]string, error) {
	if strings.TrimSpace(message) == "" || strings.ContainsRune(message, 0) {
		return nil, errors.New("commit needs a message, with no NUL character")
	}
	return []string{"commit", "-m", message}, nil
}

// Branch returns the arguments that create a branch without switching to it.
func Branch(name string) ([]string, error) {
	return []string{"branch", name}, CheckName("branch", name)
}

func exclusions(root string, forbidden []string) (pathspecs []string) {
	for _, folder := range forbidden {
		real, _ := filepath.EvalSymlinks(folder) // a folder that does not exist has nothing to leave out
		if inside, err := filepath.Rel(root, real); err == nil && filepath.IsLocal(inside) {
			pathspecs = append(pathspecs, ":(exclude,literal)"+filepath.ToSlash(inside))
		}
	}
	return pathspecs
}
