package approval

import (
	"path/filepath"
	"slices"
	"strings"
)

// A prefix stands for the everyday use of a program in the workspace. This file says where that ends.

// Programs and subcommands that run whatever they are given, or change what later commands mean.
const (
	launchers = " sh bash zsh dash ksh fish csh tcsh ash nu pwsh powershell cmd wsl busybox python pythonw ipython py pypy node nodejs deno " +
		"bun tsx ts-node perl ruby irb php lua luajit tclsh expect r rscript java julia osascript awk gawk mawk nawk sed gsed " +
		"sqlite psql mysql duckdb vi vim nvim emacs ed ex env sudo su doas pkexec xargs gxargs find gfind fd fdfind parallel " +
		"eval exec source command builtin nohup time timeout gtimeout nice ionice taskset setsid stdbuf caffeinate xcrun xvfb-run " +
		"chroot unshare nsenter flock strace ltrace gdb lldb valgrind perf hyperfine script watch entr crontab at systemd-run launchctl " +
		"ssh tmux screen start open xdg-open npx bunx pnpx uvx pipx corepack direnv " +
		"alias trap set unset hash enable read printf test [ shopt mapfile readarray " +
		"iex invoke-expression icm invoke-command start-process saps tokeny tokeny-desktop "
	launcherSubcommands = "|go tool|go env|go run|npm x|npm init|npm create|npm explore|npm config|pnpm dlx|pnpm create|pnpm config|" +
		"yarn dlx|yarn create|yarn node|yarn config|yarn workspace|yarn workspaces|uv tool|mise x|git config|git submodule|git bisect|git rebase|" +
		"git filter-branch|git difftool|git mergetool|gh alias|gh api|gh extension|"
	withSubcommands = " git go cargo npm pnpm yarn pip uv poetry pipenv conda bundle mise rustup docker docker-compose podman kubectl gh brew " +
		"apt apt-get dotnet gradle mvn terraform aws gcloud az helm systemctl "
	// After these, "run" names a script of the project. After the rest it takes any command.
	scriptRunners = " cargo npm pnpm yarn dotnet gh "
	// These subcommands only group others, which may as well delete as list.
	groups = " run compose container image volume network system stash remote worktree reflog pip "
)

func listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// prefixOf returns the words that an "always" for this command would cover, or nil if none may be offered.
func prefixOf(words []string) []string {
	name := program(words[0])
	if name == "" || listed(launchers, name) {
		return nil
	}
	length := 1
	if listed(withSubcommands, name) {
		if length = subcommandEnd(name, words); length == 0 {
			return nil
		}
	}
	if len(words) < length || slices.ContainsFunc(words[:length], func(word string) bool {
		return word == dynamic || word == "" || word[0] == '-' || strings.ContainsAny(word, " \t\r\n")
	}) {
		return nil
	}
	return words[:length]
}

// subcommandEnd counts the words that say what a program will do, or gives 0 if it may do anything.
func subcommandEnd(name string, words []string) int {
	if len(words) < 2 || strings.Contains(launcherSubcommands, "|"+name+" "+words[1]+"|") {
		return 0
	}
	length := 2
	switch {
	case name == "gcloud" || name == "az": // their verb comes last
		length = max(2, slices.IndexFunc(append(slices.Clip(words), "-"), func(word string) bool { return strings.HasPrefix(word, "-") }))
	case name == "gh" || name == "aws" || words[1] == "run" || listed(groups, words[1]) && len(words) > 2 && words[2] != "-v":
		length = 3
	}
	if slices.ContainsFunc(words[1:min(length, len(words))], func(word string) bool {
		return word == "exec" || word == "run" && !listed(scriptRunners, name)
	}) {
		return 0
	}
	return length
}

// riskyOptions lists the options with which a program runs another, or destroys what it otherwise keeps.
func riskyOptions(words []string) string {
	name := program(words[0])
	if name == "git" && len(words) > 1 {
		return "upload-pack receive-pack exec ext-diff " + map[string]string{
			"grep": "O open-files-in-pager", "clone": "c u config template", "init": "template", "reset": "hard", "apply": "unsafe-paths",
			"push": "f d force force-with-lease delete mirror prune", "branch": "D M f force", "checkout": "f force", "switch": "f force discard-changes",
		}[words[1]]
	}
	return map[string]string{
		"go": "exec toolexec vettool ldflags", "cargo": "config", "npm": "script-shell node-options", "pnpm": "script-shell node-options",
		"make": "E f eval file makefile", "rg": "pre hostname-bin", "sort": "compress-program", "split": "filter", "man": "P H pager html",
		"tar": "I F P to-command use-compress-program checkpoint-action info-script new-volume-script rsh-command absolute-names",
		"zip": "T unzip-command", "rsync": "e rsh rsync-path", "scp": "o S F", "curl": "K config", "wget": "e execute use-askpass",
	}[name]
}

// isRisky allows for letters run together and for long options cut short.
func isRisky(argument, options string) bool {
	given, _, _ := strings.Cut(strings.TrimLeft(argument, "-"), "=")
	long := strings.HasPrefix(argument, "--")
	return strings.HasPrefix(argument, "-") && slices.ContainsFunc(strings.Fields(options), func(option string) bool {
		if len(option) == 1 {
			return !long && strings.Contains(given, option)
		}
		return given == option || long && given != "" && strings.HasPrefix(option, given)
	})
}

// isEveryday reports whether a command's arguments can all be seen, and ask for nothing more than its name suggests.
func isEveryday(words []string, ordinary func(path string) bool) bool {
	name, options := program(words[0]), riskyOptions(words)
	if (name == "cd" || name == "pushd") && (len(words) != 2 || strings.HasPrefix(words[1], "-")) { // it would go home, or back
		return false
	}
	return !slices.ContainsFunc(words[1:], func(argument string) bool {
		switch {
		case argument == dynamic, isRisky(argument, options),
			name == "make" && strings.Contains(argument, "="),                            // SHELL=, CC=
			name == "git" && words[1] == "push" && strings.IndexAny(argument, "+:") == 0: // forces, deletes
			return true
		case strings.HasPrefix(argument, "-"): // a value may follow the letters at once
			argument = strings.TrimLeft(argument, "-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
		}
		return slices.ContainsFunc(strings.FieldsFunc(argument, func(r rune) bool { return strings.ContainsRune("=@,", r) }), func(path string) bool {
			return path != "/dev/null" && (hidesPath(path) || !ordinary(path))
		})
	})
}

// hidesPath spots what leads elsewhere than it would for a file tool: ~name, file: and wildcards for dot files.
func hidesPath(path string) bool {
	return strings.HasPrefix(path, "~") || strings.HasPrefix(strings.ToLower(path), "file:") ||
		slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
			return name == ".." || strings.HasPrefix(name, ".") && strings.ContainsAny(name, "*?[")
		})
}

// prefixes lists what "always" would have to cover, or nil if any part rules that out.
func (s script) prefixes(effect Effect) []string {
	const mostWords = 200 // each is looked up on disk
	if s.opaque || len(slices.Concat(s.commands...)) > mostWords {
		return nil
	}
	ordinary := effect.Ordinary
	if ordinary == nil {
		ordinary = filepath.IsLocal
	}
	var all []string
	for i, words := range s.commands {
		prefix := strings.Join(prefixOf(words), " ")
		if prefix == "" || !isEveryday(s.spelled[i], ordinary) {
			return nil
		}
		if !slices.Contains(all, prefix) {
			all = append(all, prefix)
		}
	}
	return all
}
