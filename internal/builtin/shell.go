package builtin

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/proc"
)

const (
	usualSeconds = 120
	maxSeconds   = 3600
)

var errTimeout = errors.New("timeout")

func (t *Tools) shell(ctx context.Context, call Call, args arguments) (*mcp.CallToolResult, error) {
	if strings.TrimSpace(args.Command) == "" || strings.ContainsRune(args.Command, 0) {
		return nil, errors.New("the command is empty or holds a NUL character")
	}
	// Started from a terminal, Tokeny has the person's PATH already, and the login shell is not worth its time.
	if term := os.Getenv("TERM"); term == "" || term == "dumb" || term == "linux" {
		t.launcher.Resolve()
	}
	seconds := count(args.Timeout, usualSeconds, maxSeconds)
	timed, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, errTimeout)
	defer cancel()
	running, stop := context.WithCancelCause(timed)
	defer stop(nil)

	output := &transcript{live: call.Output, stop: stop}
	program, programArgs := shellCommand(args.Command)
	exitCode, err := t.launcher.Run(running, proc.Command{
		Name: program, Args: programArgs, Dir: call.Workspace.Root(), Stdout: output, Stderr: output,
		// Nobody is there to answer a prompt or to leave a pager or an editor.
		Env: map[string]string{"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "false",
			"GIT_TERMINAL_PROMPT": "0", "PYTHONUNBUFFERED": "1", "PWD": call.Workspace.Root()},
	})
	text := output.text()
	switch cause := context.Cause(running); {
	case err == nil && text == "":
		text = withNote(text, "exit code %d, no output", exitCode)
	case err == nil:
		text = withNote(text, "exit code %d", exitCode)
	case errors.Is(cause, errTimeout) && ctx.Err() == nil:
		text = withNote(text, "Stopped at the timeout of %d s. Set a longer one if it needs more time.", seconds)
	case errors.Is(cause, errEndless):
		text = withNote(text, "Stopped after %d MB of output. Send it to a file, or filter it.", maxPrinted>>20)
	default:
		return nil, err
	}
	result := textResult(text)
	result.IsError = err != nil || exitCode != 0
	return result, nil
}
