package proc

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// search returns the first executable of that name on path, or "". It skips relative folders, which would
// let a workspace supply the program.
func search(name, path string) string {
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, file := range spellings(filepath.Join(dir, name)) {
			if info, err := os.Stat(file); err == nil && !info.IsDir() && (runtime.GOOS == "windows" || info.Mode()&0o111 != 0) {
				return file
			}
		}
	}
	return ""
}

func spellings(file string) []string {
	if runtime.GOOS == "windows" {
		return withExtensions(file, os.Getenv("PATHEXT"))
	}
	return []string{file}
}

// mergePaths joins the lists. Even with loginFirst, folders that only this process has stay in front, as
// someone chose them: an active virtual environment, for instance.
func mergePaths(current, login, managers []string, loginFirst bool) string {
	chosen := slices.DeleteFunc(slices.Clone(current), func(dir string) bool {
		return loginFirst && (slices.Contains(login, dir) || slices.Contains([]string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}, dir))
	})
	var merged []string
	for _, dir := range slices.Concat(chosen, login, current, managers) {
		if dir != "" && !slices.Contains(merged, dir) {
			merged = append(merged, dir)
		}
	}
	return strings.Join(merged, string(os.PathListSeparator))
}

// managerFolders lists the folders of version managers and installers that exist, newest version first.
func managerFolders(home string) []string {
	var folders []string
	add := func(base string, patterns ...string) {
		if base == "" {
			return
		}
		for _, pattern := range patterns {
			parent, rest, versioned := strings.Cut(pattern, "*")
			versions := []string{""}
			if versioned {
				versions = newestFirst(filepath.Join(base, parent))
			}
			for _, version := range versions {
				dir := filepath.Join(base, parent, version, rest)
				if info, err := os.Stat(dir); err == nil && info.IsDir() {
					folders = append(folders, dir)
				}
			}
		}
	}
	add(os.Getenv("NVM_DIR"), "versions/node/*/bin")
	add(home, ".volta/bin", ".local/share/mise/shims", ".asdf/shims", ".nvm/versions/node/*/bin",
		".local/share/fnm/aliases/default/bin", "Library/Application Support/fnm/aliases/default/bin", ".fnm/aliases/default/bin",
		".nodenv/shims", ".pyenv/shims", ".local/bin", ".cargo/bin", ".bun/bin", ".deno/bin", "go/bin", ".npm-global/bin",
		".local/share/pnpm", "Library/pnpm", ".docker/bin", ".orbstack/bin", ".nix-profile/bin", "miniforge3/bin", "miniconda3/bin")
	if runtime.GOOS == "windows" {
		add(home, "scoop/shims")
		add(os.Getenv("APPDATA"), "npm", "fnm/aliases/default")
		add(os.Getenv("LOCALAPPDATA"), "Volta/bin", "Microsoft/WinGet/Links", "Programs/Python/*")
		add(os.Getenv("ProgramFiles"), "nodejs", "Git/cmd", "Docker/Docker/resources/bin")
	} else {
		add("/", "opt/homebrew/bin", "usr/local/bin", "home/linuxbrew/.linuxbrew/bin", "opt/local/bin", "snap/bin")
	}
	return folders
}

func newestFirst(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.SortFunc(names, func(a, b string) int { return slices.Compare(numbersIn(b), numbersIn(a)) })
	return names
}

func numbersIn(text string) []int {
	var numbers []int
	for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	return numbers
}
