package validate

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"tokeny/internal/tokens"
)

const (
	longestLine             = 400
	linesBefore, linesAfter = 3, 8
)

type marks struct{ failure, trouble, success *regexp.Regexp }

var compiled = sync.OnceValue(func() marks {
	return marks{
		failure: regexp.MustCompile(`\bFAIL(ED)?\b|^\s*(not ok|panic:|E  |[✖✗×●] |error(\[\w+\])?:|Traceback)|panicked at|\b\w*Error\b|\berror TS|DATA RACE`),
		trouble: regexp.MustCompile(`(?i)\b(error|fail(s|ed|ure|ing)?|fatal|exception)\b|^\S+\.\w+:\d+:\d+: `),
		success: regexp.MustCompile(`^\s*(ok\b|✓|✔|√|PASS|--- (PASS|SKIP)|=== (RUN|PAUSE|CONT|NAME)|\?\s)|\.\.\. ok$|\bPASSED\b`),
	}
})

// Digest returns a log within a number of tokens: its last lines, and for a failure the lines that tell of it.
func (o Outcome) Digest(room int) string {
	if _, cut := tokens.Cut(o.Log, room); !cut {
		return strings.TrimSpace(o.Log)
	}
	lines := strings.Split(strings.TrimSpace(o.Log), "\n")
	var kept []int
	keep := func(i int) bool {
		if i < 0 || i >= len(lines) || slices.Contains(kept, i) || strings.TrimSpace(lines[i]) == "" {
			return room > 0
		}
		if len(lines[i]) > longestLine {
			lines[i] = strings.ToValidUTF8(lines[i][:longestLine], "") + "…"
		}
		if room -= tokens.Count(lines[i]) + 2; room >= 0 {
			kept = append(kept, i)
		}
		return room > 0
	}
	forFailures := room * 4 / 5
	if o.Problem != "" {
		room -= forFailures
	}
	const closingLines = 8
	for i := len(lines) - 1; i >= max(0, len(lines)-closingLines); i-- {
		if !keep(i) {
			break
		}
	}
	if o.Problem != "" {
		room = max(room, 0) + forFailures
		keepFailures(lines, keep)
	}
	slices.Sort(kept)
	var out strings.Builder
	next := 0
	for _, i := range kept {
		if slices.ContainsFunc(lines[next:i], func(line string) bool { return strings.TrimSpace(line) != "" }) {
			out.WriteString("…\n")
		}
		out.WriteString(lines[i] + "\n")
		next = i + 1
	}
	return strings.TrimSpace(out.String())
}

// keepFailures offers lines to keep, the most telling first, until it has had enough.
func keepFailures(lines []string, keep func(int) bool) {
	const explained = 12 // failures shown with the lines around them
	passed := func(i int) bool { return i >= 0 && i < len(lines) && compiled().success.MatchString(lines[i]) }
	for _, mark := range []*regexp.Regexp{compiled().failure, compiled().trouble} {
		var found []int
		for i := 0; i < len(lines) && len(found) < explained; i++ {
			if mark.MatchString(lines[i]) && !passed(i) {
				found = append(found, i)
			}
		}
		for distance := 0; distance <= linesAfter; distance++ {
			for _, at := range found {
				if !passed(at+distance) && !keep(at+distance) || distance <= linesBefore && !passed(at-distance) && !keep(at-distance) {
					return
				}
			}
		}
	}
	for i := len(lines) - 1; i >= 0; i-- {
		if !passed(i) && !keep(i) {
			return
		}
	}
}
