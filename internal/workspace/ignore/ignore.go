// Package ignore reads .gitignore rules and applies them as git does: the last rule that matches decides.
package ignore

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

type rule struct {
	base        string // the folder of the rule's file, with a closing slash; empty at the top
	glob        string
	anchored    bool // matches the path below base, not just the name
	literal     bool
	onlyFolders bool
	negated     bool
}

// Rules are the rules in force in a folder, outermost first. The zero value ignores nothing.
type Rules []rule

// With returns the rules with those of one more file, which lies in folder. It leaves r as it was.
func (r Rules) With(folder, content string) Rules {
	r = slices.Clip(r)
	if folder = path.Clean(folder) + "/"; folder == "./" {
		folder = ""
	}
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		if parsed, ok := parse(line); ok {
			parsed.base = folder
			r = append(r, parsed)
		}
	}
	return r
}

func parse(line string) (parsed rule, ok bool) {
	line = strings.TrimRight(line, "\r\n")
	glob := strings.TrimRight(line, " ")
	if strings.HasSuffix(glob, `\`) && glob != line {
		glob += " "
	}
	if strings.HasPrefix(glob, "#") {
		return rule{}, false
	}
	glob, parsed.negated = strings.CutPrefix(glob, "!")
	glob, parsed.onlyFolders = strings.CutSuffix(glob, "/")
	parsed.anchored = strings.Contains(glob, "/")
	glob = strings.TrimPrefix(glob, "/")
	if strings.HasSuffix(glob, "/**") {
		glob += "/*" // what is inside, not the folder itself
	}
	parsed.literal = !strings.ContainsAny(glob, `*?[\`)
	if !parsed.literal {
		glob = strings.ReplaceAll(strings.ReplaceAll(glob, "{", `\{`), "}", `\}`) // git has no alternatives
	}
	parsed.glob = glob
	return parsed, glob != "" && (parsed.literal || doublestar.ValidatePattern(glob))
}

// Match judges a path, which has slashes. It does not look at the folders above: a walk never enters an
// ignored one. Kept is set when a "!" rule decided.
func (r Rules) Match(file string, isFolder bool) (ignored, kept bool) {
	name := file[strings.LastIndexByte(file, '/')+1:]
	for i := len(r) - 1; i >= 0; i-- {
		rule := &r[i]
		subject, below := strings.CutPrefix(file, rule.base)
		if !below || rule.onlyFolders && !isFolder {
			continue
		}
		if !rule.anchored {
			subject = name
		}
		if rule.literal && subject == rule.glob || !rule.literal && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated, rule.negated
		}
	}
	return false, false
}
