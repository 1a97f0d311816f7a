package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tokeny/internal/results"
	"tokeny/internal/workspace"
)

// MostEntries is where a listing stops.
const MostEntries = 50_000

// Tree lists what is below a folder, the upper levels first. A folder's path ends with a slash.
func Tree(ctx context.Context, w *workspace.Workspace, folder string) ([]string, error) {
	entries := []string{}
	_, err := w.Walk(ctx, scope(folder), func(entry workspace.Entry) error {
		if entry.Type.IsDir() {
			entry.Path += "/"
		}
		if entries = append(entries, entry.Path); len(entries) == MostEntries {
			return fs.SkipAll
		}
		return nil
	})
	slices.SortStableFunc(entries, func(a, b string) int { return depth(a) - depth(b) })
	return entries, err
}

func depth(entry string) int { return strings.Count(strings.TrimSuffix(entry, "/"), "/") }

// Outline describes a project from its own files: what it says it is, its stack, its entry points and its layout.
// The matches are the files that this rests on.
func Outline(ctx context.Context, w *workspace.Workspace, store *results.Store) (string, Found, error) {
	const mostManifests, mostStarts, mostSources = 4, 8, 5
	entries, err := Tree(ctx, w, "")
	if err != nil {
		return "", Found{}, err
	}
	var about string
	var stack, starts []string
	var sources []*candidate
	kinds, folders := map[string]int{}, map[string]int{}
	for _, name := range slices.DeleteFunc(entries, func(name string) bool { return strings.HasSuffix(name, "/") }) {
		kinds[path.Ext(name)]++
		if steps := strings.Split(name, "/"); len(steps) > 1 {
			folders[strings.Join(steps[:min(2, len(steps)-1)], "/")+"/"]++
		}
		switch base := strings.ToLower(path.Base(name)); {
		case isSecondary(name):
			continue
		case about == "" && depth(name) == 0 && strings.HasPrefix(base, "readme"):
			text, _ := readText(w, name)
			about = firstParagraph(text)
		case len(stack) < mostManifests && runtimeOf(base) != "":
			text, _ := readText(w, name)
			facts, declared := readManifest(base, text)
			stack = append(stack, fmt.Sprintf("%s (%s)%s", runtimeOf(base), name, facts))
			for _, start := range declared {
				starts = append(starts, path.Join(path.Dir(name), start))
			}
		case isEntryPoint(name) && !slices.Contains(starts, name):
			starts = append(starts, name)
		default:
			continue
		}
		if len(sources) < mostSources {
			source := &candidate{path: name}
			source.line.Number = 1
			sources = append(sources, source)
		}
	}
	delete(kinds, "")
	var lines []string
	for _, part := range [][2]string{{"About", about}, {"Entry points", firstOf(starts, mostStarts)}, {"Runtime stack", strings.Join(stack, "\n  ")},
		{"Files by type", largest(kinds, 6)}, {"Layout, with file counts", largest(folders, 16)}} {
		if part[1] != "" {
			lines = append(lines, part[0]+": "+part[1])
		}
	}
	found := Found{}
	err = found.present(w, store, sources)
	return cmp.Or(strings.Join(lines, "\n"), "The workspace has no files to describe."), found, err
}

func firstOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func largest(counts map[string]int, most int) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s %d", name, counts[name])
	}
	return firstOf(names, most)
}

// firstParagraph passes over headings, badges and markup.
func firstParagraph(text string) string {
	const longest = 400
	var prose []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.ContainsAny(line[:1], "#![<=-`|") {
			prose = append(prose, line)
		} else if len(prose) > 0 {
			break
		}
	}
	paragraph := strings.Join(prose, " ")
	return strings.ToValidUTF8(paragraph[:min(len(paragraph), longest)], "")
}

func runtimeOf(base string) string {
	switch base {
	case "go.mod":
		return "Go"
	case "package.json":
		return "Node.js"
	case "cargo.toml":
		return "Rust"
	case "pyproject.toml", "requirements.txt", "setup.py":
		return "Python"
	case "pom.xml", "build.gradle", "build.gradle.kts":
		return "JVM"
	case "gemfile":
		return "Ruby"
	case "composer.json":
		return "PHP"
	case "cmakelists.txt":
		return "C or C++"
	case "dockerfile":
		return "Docker"
	}
	return map[string]string{".csproj": ".NET", ".cabal": "Haskell", ".xcodeproj": "Xcode"}[path.Ext(base)]
}

// readManifest returns what a manifest says of versions and dependencies, and the entry points that it declares.
func readManifest(base, text string) (facts string, starts []string) {
	const mostFacts = 12
	var found []string
	if path.Ext(base) == ".json" {
		for _, field := range []string{"main", "bin", "bin.@values"} {
			for _, start := range gjson.Get(text, field).Array() {
				if start.Type == gjson.String {
					starts = append(starts, start.Str)
				}
			}
		}
		for _, field := range []string{"engines.node", "scripts.start"} {
			if value := gjson.Get(text, field).Str; value != "" {
				found = append(found, field+" "+value)
			}
		}
		for _, field := range []string{"dependencies", "require", "devDependencies"} {
			found = append(found, slices.Sorted(maps.Keys(gjson.Get(text, field).Map()))...)
		}
	}
	section := ""
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section = line
		} else if fact := manifestFact(base, section, line); fact != "" {
			found = append(found, fact)
		}
	}
	if len(found) == 0 {
		return "", starts
	}
	return ": " + firstOf(found, mostFacts), starts
}

func manifestFact(base, section, line string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(line, "require "), " ")
	switch {
	case line == "" || line[0] == '#' || strings.Contains(line, "//"):
	case base == "go.mod" && (first == "go" || first == "module"), base == "dockerfile" && first == "FROM", base == "requirements.txt",
		base == "gemfile" && first == "gem", base == "pyproject.toml" && (first == "requires-python" || first == "dependencies"):
		return strings.TrimSuffix(line, " = [")
	case base == "go.mod" && strings.Contains(first, "."), strings.HasSuffix(section, "dependencies]") && strings.Contains(line, "="):
		return first
	case section == "[project]" && line[0] == '"' && strings.ContainsAny(line, "<>="):
		return strings.Trim(line, `",`)
	}
	return ""
}

func isEntryPoint(name string) bool {
	extension := path.Ext(name)
	if !slices.Contains([]string{".go", ".rs", ".py", ".js", ".mjs", ".ts", ".tsx", ".jsx", ".c", ".cc", ".cpp", ".java", ".kt", ".cs", ".rb", ".php", ".swift"}, extension) {
		return false
	}
	switch strings.ToLower(strings.TrimSuffix(path.Base(name), extension)) {
	case "main", "__main__", "program", "manage":
		return true
	case "index", "app", "server", "cli", "lib":
		return extension != ".go" && (depth(name) == 0 || path.Dir(name) == "src")
	}
	return false
}
