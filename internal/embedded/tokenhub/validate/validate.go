// Package validate runs a project's tests, linter or build, and picks the failures out of the log.
//
// Only the usual commands of npm, Go, Cargo and pytest run, with options that name no other program or place.
package validate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"tokeny/internal/proc"
	"tokeny/internal/secret"
	"tokeny/internal/workspace"
)

// Patience is how long a command may run.
const Patience = 2 * time.Minute

const allowed = "npm test, npm run lint, npm run build, go test, go vet, go build, golangci-lint run, " +
	"cargo test, cargo check, cargo clippy, cargo build, pytest and python -m pytest"

// rule says what may follow a program: one of its openings, then switches, options with a value, and paths.
type rule struct {
	openings          []string // the first is the default
	switches, options string
	isExact           bool
}

func ruleFor(program string) (rule, bool) {
	pytest := rule{openings: []string{""}, switches: "-q -v -vv -x -s -ra --lf --ff --no-header", options: "-k -m --tb --maxfail"}
	switch program {
	case "npm":
		return rule{openings: []string{"test", "run test", "run lint", "run build"}, isExact: true}, true
	case "go":
		return rule{openings: []string{"test", "vet", "build"}, switches: "-v -race -short -cover -failfast", options: "-run -skip -count -timeout -tags -p"}, true
	case "golangci-lint":
		return rule{openings: []string{"run"}}, true
	case "cargo":
		return rule{openings: []string{"test", "check", "clippy", "build"}, options: "-p --package --features --test --bin -D",
			switches: "-q --quiet --release --workspace --all --all-targets --all-features --lib --locked --offline --no-fail-fast -- --nocapture"}, true
	case "pytest":
		return pytest, true
	case "python", "python3":
		pytest.openings = []string{"-m pytest"}
		return pytest, true
	}
	return rule{}, false
}

// Words returns the program and its arguments, with the defaults filled in. They come back even when refused.
func Words(w *workspace.Workspace, command string, args []string) ([]string, error) {
	words := append(strings.Fields(command), args...)
	if strings.TrimSpace(command) == "" {
		words = append([]string{"npm"}, args...)
	}
	words[0] = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(words[0]), ".cmd"), ".exe")
	r, known := ruleFor(words[0])
	if known && len(words) == 1 {
		words = append(words, strings.Fields(r.openings[0])...)
		if words[0] == "go" {
			words = append(words, "./...")
		}
	}
	for _, opening := range r.openings {
		start := strings.Fields(opening)
		if rest := words[1:]; len(rest) >= len(start) && slices.Equal(rest[:len(start)], start) && (!r.isExact || len(rest) == len(start)) {
			return words, r.check(w, rest[len(start):])
		}
	}
	return words, fmt.Errorf("validate does not run %q; it runs %s", strings.Join(words, " "), allowed)
}

func (r rule) check(w *workspace.Workspace, args []string) error {
	for i := 0; i < len(args); i++ {
		option, _, hasValue := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(strings.Fields(r.switches), args[i]):
		case slices.Contains(strings.Fields(r.options), option) && hasValue:
		case slices.Contains(strings.Fields(r.options), option):
			if i++; i == len(args) || strings.HasPrefix(args[i], "-") || strings.HasPrefix(args[i], "@") {
				return fmt.Errorf("the option %s needs a value", option)
			}
		case strings.HasPrefix(args[i], "-"), strings.Contains(args[i], "@"): // @ names a file of options, or a module to download
			return fmt.Errorf("validate does not allow %q; it allows paths and these options: %s %s", args[i], r.switches, r.options)
		default:
			file, _, _ := strings.Cut(args[i], "::")
			if _, err := w.Resolve(filepath.Clean(strings.TrimSuffix(file, "..."))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Outcome is how a command went.
type Outcome struct {
	Log     string // with its secrets masked
	Problem string // empty if it passed
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`) })

// Run runs what Words gave. A command that fails or takes too long is an outcome, not an error.
func Run(ctx context.Context, launcher *proc.Launcher, w *workspace.Workspace, words []string) (Outcome, error) {
	timed, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var output proc.Transcript
	code, err := launcher.Run(timed, proc.Command{Name: words[0], Args: words[1:], Dir: w.Root(), Stdout: &output, Stderr: &output,
		Env: map[string]string{"CI": "true", "NO_COLOR": "1", "npm_config_update_notifier": "false"}}) // CI keeps test runners from watching
	outcome := Outcome{Log: secret.Redact(colours().ReplaceAllString(workspace.PlainLineEnds(output.String()), ""))}
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		outcome.Problem = fmt.Sprintf("The command was stopped after %v.", Patience)
	case err != nil:
		return outcome, err
	case code != 0:
		outcome.Problem = fmt.Sprintf("The command exited with code %d.", code)
	}
	return outcome, nil
}
