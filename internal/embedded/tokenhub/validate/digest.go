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

// Digester returns a function that gives the log within a number of tokens: its last lines, and for a failure the
// lines that tell of it. The log is searched only once.
func (o Outcome) Digester() func(room int) string {
	log := strings.TrimSpace(o.Log)
	lines := strings.Split(log, "\n")
	failures := sync.OnceValue(func() [][]int { return findFailures(lines) })
	return func(room int) string {
		if _, cut := tokens.Cut(log, room); !cut {
			return log
		} else if o.Problem == "" {
			return digest(lines, nil, room)
		}
		return digest(lines, failures(), room)
	}
}

func digest(lines []string, failures [][]int, room int) string {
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
	if failures != nil {
		room -= forFailures
	}
	const closingLines = 8
	for i := len(lines) - 1; i >= max(0, len(lines)-closingLines); i-- {
		if !keep(i) {
			break
		}
	}
	if failures != nil {
		room = max(room, 0) + forFailures
		keepFailures(lines, failures, keep)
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

// findFailures returns the first lines that surely tell of a failure, and the first that may.
func findFailures(lines []string) [][]int {
	const enough = 12
	found := make([][]int, 2)
	for i, line := range lines {
		if compiled().success.MatchString(line) {
			continue
		}
		for kind, mark := range []*regexp.Regexp{compiled().failure, compiled().trouble} {
			if len(found[kind]) < enough && mark.MatchString(line) {
				found[kind] = append(found[kind], i)
			}
		}
	}
	return found
}

// keepFailures offers lines to keep, the most telling first, until it has had enough.
func keepFailures(lines []string, failures [][]int, keep func(int) bool) {
	passed := func(i int) bool { return i >= 0 && i < len(lines) && compiled().success.MatchString(lines[i]) }
	for _, found := range failures {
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
