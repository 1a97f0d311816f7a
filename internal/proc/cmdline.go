package proc

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// The rules of Windows are pure functions, so that every system tests them.

// withExtensions lists the files that a name may mean. The bare name counts only if it has an executable's
// extension: beside npx.cmd lies a shell script called npx, which Windows cannot run.
func withExtensions(file, pathext string) []string {
	var files []string
	for extension := range strings.SplitSeq(strings.ToLower(cmp.Or(pathext, ".com;.exe;.bat;.cmd")), ";") {
		if extension == "" {
			continue
		}
		if strings.HasSuffix(strings.ToLower(file), extension) {
			return []string{file}
		}
		files = append(files, file+extension)
	}
	return files
}

func isBatch(file string) bool {
	file = strings.ToLower(file)
	return strings.HasSuffix(file, ".cmd") || strings.HasSuffix(file, ".bat")
}

// UnwrapCmd turns `cmd /c PROGRAM ARGS...`, which READMEs advise for other hosts, into the program and its
// arguments. Anything else, and a script that needs cmd itself, comes back as it was.
func UnwrapCmd(name string, args []string) (string, []string) {
	if isCmd(name) && len(args) >= 3 && strings.EqualFold(args[0], "/c") &&
		!slices.ContainsFunc(args, func(arg string) bool { return arg != "" && strings.Trim(arg, "&|<>") == "" }) {
		return args[1], args[2:]
	}
	return name, args
}

func isCmd(name string) bool {
	base := strings.ToLower(name[strings.LastIndexAny(name, `\/`)+1:])
	return base == "cmd" || base == "cmd.exe"
}

// batchLine builds the command line on which cmd.exe runs a batch file with exactly these arguments.
// With /s, cmd strips the outer quotes and nothing else.
func batchLine(file string, args []string) (string, error) {
	words := []string{batchWord(file)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errors.New("an argument of a .cmd or .bat file cannot hold a line break")
		}
		words = append(words, batchWord(arg))
	}
	return `cmd.exe /e:on /v:off /d /s /c "` + strings.Join(words, " ") + `"`, nil
}

// batchWord quotes a word so that it survives cmd, the shim's %* and the program's own parser. A doubled
// quote keeps cmd inside the quotes, where & | < > and ^ are plain text.
func batchWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"&|<>^()%!,;=") {
		return word
	}
	out := []byte{'"'}
	slashes := 0
	for _, c := range []byte(word) {
		switch c {
		case '"':
			out = append(out, strings.Repeat(`\`, slashes)+`""`...)
		case '%':
			out = append(out, "%%cd:~,%"...) // an empty expansion, which keeps %NAME% from being one
		default:
			out = append(out, c)
		}
		if slashes++; c != '\\' {
			slashes = 0
		}
	}
	return string(out) + strings.Repeat(`\`, slashes) + `"`
}

// scriptLine builds the command line for `cmd ... /c SCRIPT`, whose script cmd must get as it was typed.
func scriptLine(name string, args []string) (line string, ok bool) {
	last := len(args) - 1
	if !isCmd(name) || last < 1 || !strings.EqualFold(args[last-1], "/c") {
		return "", false
	}
	return "cmd.exe /s " + strings.Join(args[:last], " ") + ` "` + args[last] + `"`, true
}
