package approval

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// dynamic stands for a word whose value is known only when the command runs.
const dynamic = "\x00"

// script is a shell command taken apart.
type script struct {
	commands [][]string // the words of every simple command, those in substitutions included
	// opaque is set when it does something that a prefix cannot vouch for: an assignment, a redirection to a
	// file, a loop, or anything that did not parse.
	opaque   bool
	unparsed bool
}

func parseScript(text string, powerShell bool) script {
	const longest = 64 << 10 // the parser recurses, and nobody reads a longer command
	if len(text) > longest {
		return script{opaque: true, unparsed: true}
	}
	// PowerShell agrees with sh only on plain words, pipes and separators.
	parsed := script{opaque: powerShell && strings.ContainsFunc(text, func(r rune) bool {
		return r > '~' || strings.ContainsRune("$`(){}[]@#%<>\\\"'\r", r)
	})}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return script{opaque: true, unparsed: true}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = literal(word.Parts, false)
			}
			if len(words) > 0 {
				parsed.commands = append(parsed.commands, words)
			}
		case *syntax.Redirect:
			parsed.opaque = parsed.opaque || !isHarmless(node)
		case *syntax.ParamExp:
			parsed.opaque = parsed.opaque || !node.Short
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.Word,
			*syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst:
		default:
			parsed.opaque = true
		}
		return true
	})
	return parsed
}

func literal(parts []syntax.WordPart, quoted bool) string {
	var word strings.Builder
	for _, part := range parts {
		piece := dynamic
		switch part := part.(type) {
		case *syntax.Lit:
			if !strings.Contains(part.Value, `\`) && (quoted || !strings.ContainsAny(part.Value, "*?[{")) {
				piece = part.Value
			}
		case *syntax.SglQuoted:
			if !part.Dollar {
				piece = part.Value
			}
		case *syntax.DblQuoted:
			piece = literal(part.Parts, true)
		}
		if piece == dynamic {
			return dynamic
		}
		word.WriteString(piece)
	}
	return word.String()
}

// isHarmless accepts 2>&1 and >/dev/null.
func isHarmless(redirect *syntax.Redirect) bool {
	target := redirect.Word.Lit()
	if redirect.N != nil && redirect.N.Value != "1" && redirect.N.Value != "2" {
		return false
	}
	switch redirect.Op {
	case syntax.DplOut:
		return target == "1" || target == "2"
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.RdrIn:
		return target == "/dev/null"
	}
	return false
}

// program reduces a command word to a name that lists can hold: /usr/bin/Python3.11.exe is python.
func program(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	for _, extension := range [...]string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return strings.TrimRight(name, "0123456789.")
}

// Programs and subcommands that run whatever they are given, or change what later commands mean.
const (
	launchers = " sh bash zsh dash ksh fish csh tcsh ash nu pwsh powershell cmd wsl busybox python py pypy node nodejs deno " +
		"bun tsx ts-node perl ruby php lua luajit tclsh rscript java julia osascript awk gawk mawk sed sqlite psql vi vim nvim emacs " +
		"env sudo su doas xargs find fd parallel eval exec source command builtin nohup time timeout nice ionice setsid stdbuf " +
		"chroot unshare flock strace gdb script watch ssh tmux screen start open xdg-open npx bunx pnpx uvx pipx " +
		"alias trap set unset hash enable read printf test [ shopt mapfile readarray " +
		"iex invoke-expression icm invoke-command start-process saps tokeny tokeny-desktop "
	launcherSubcommands = "|go run|go tool|go env|npm exec|npm x|pnpm exec|pnpm dlx|yarn exec|yarn dlx|uv run|uv tool|poetry run|" +
		"docker run|docker exec|podman run|podman exec|kubectl exec|git config|git submodule|git bisect|git rebase|gh alias|"
	withSubcommands = " git go cargo npm pnpm yarn pip uv poetry docker podman kubectl gh brew apt apt-get dotnet gradle mvn " +
		"terraform aws gcloud az helm systemctl "
)

// prefixOf returns the words that an "always" for this command would cover, or nil if none may be offered.
func prefixOf(words []string) []string {
	name := program(words[0])
	if name == "" || strings.Contains(launchers, " "+name+" ") {
		return nil
	}
	length := 1
	if strings.Contains(withSubcommands, " "+name+" ") {
		length = 2
		if len(words) < 2 || strings.Contains(launcherSubcommands, "|"+name+" "+words[1]+"|") {
			return nil
		}
		if words[1] == "run" || name == "gh" || name == "aws" || words[1] == "compose" {
			length = 3
		}
	}
	if len(words) < length || slices.ContainsFunc(words[:length], func(word string) bool {
		return word == dynamic || word == "" || word[0] == '-' || strings.ContainsAny(word, " \t\r\n")
	}) {
		return nil
	}
	return words[:length]
}

// prefixes lists what "always" would have to cover, or nil if any part rules that out.
func (s script) prefixes() []string {
	var all []string
	for _, words := range s.commands {
		prefix := strings.Join(prefixOf(words), " ")
		if prefix == "" || s.opaque {
			return nil
		}
		if !slices.Contains(all, prefix) {
			all = append(all, prefix)
		}
	}
	return all
}

// denies reports whether a command has the rule's program, followed by the rule's other words in order.
// It looks at the bare text too, so `sudo git -C . push` and `sh -c "git push"` both meet "git push".
func denies(rule, text string, s script) bool {
	wanted := strings.Fields(rule)
	if len(wanted) == 0 {
		return false
	}
	commands := slices.Clone(s.commands)
	bare := strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(text)
	for _, piece := range strings.FieldsFunc(bare, func(r rune) bool { return strings.ContainsRune(";&|\n`()", r) }) {
		commands = append(commands, strings.Fields(piece))
	}
	return slices.ContainsFunc(commands, func(words []string) bool {
		matched := 0
		for _, word := range words {
			if matched == 0 && program(word) == program(wanted[0]) || matched > 0 && matched < len(wanted) && word == wanted[matched] {
				matched++
			}
		}
		return matched == len(wanted)
	})
}

// hidesProgram reports whether deny rules cannot see everything that would run.
func (s script) hidesProgram() bool {
	return s.unparsed || slices.ContainsFunc(s.commands, func(words []string) bool { return words[0] == dynamic })
}
