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
	spelled  [][]string // the same, with wildcards kept and backslashes dropped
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
			words, spelled := make([]string, len(node.Args)), make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = literal(word.Parts, `\*?[{`)
				spelled[i] = strings.ReplaceAll(literal(word.Parts, "{"), `\`, "")
			}
			if len(words) > 0 {
				parsed.commands, parsed.spelled = append(parsed.commands, words), append(parsed.spelled, spelled)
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

// literal returns a word without its quotes, or dynamic if it has an expansion or one of the special characters.
func literal(parts []syntax.WordPart, special string) string {
	var word strings.Builder
	for _, part := range parts {
		piece := dynamic
		switch part := part.(type) {
		case *syntax.Lit:
			if !strings.ContainsAny(part.Value, special) {
				piece = part.Value
			}
		case *syntax.SglQuoted:
			if !part.Dollar {
				piece = part.Value
			}
		case *syntax.DblQuoted:
			piece = literal(part.Parts, strings.Trim(special, "*?[{")) // quotes leave only the backslash special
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
