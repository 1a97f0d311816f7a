package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

// onTerminal starts `tokeny ask` on a pseudo-terminal. until reads the screen up to a text.
func onTerminal(t *testing.T, r *rig.Rig) (keys *os.File, process *os.Process, until func(string) string) {
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	r.Must(err)
	r.Must(unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPTN)
	r.Must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	r.Must(err)
	defer terminal.Close()
	command := r.Command("ask", "hi")
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	r.Must(command.Start())
	t.Cleanup(func() { _, _ = command.Wait(), keys.Close() })
	return keys, command.Process, func(wanted string) (screen string) {
		for next := make([]byte, 1); !strings.HasSuffix(screen, wanted); screen += string(next) {
			if _, err := keys.Read(next); err != nil {
				t.Fatalf("%q never came: %s", wanted, screen)
			}
		}
		return screen
	}
}

func TestApprovalsOnATerminal(t *testing.T) {
	r := rig.New(t)
	write := func(name string) testkit.Reply {
		return testkit.Calling("write_file", `{"path":"`+name+`","content":"seen\u202e"}`)
	}
	r.Play(write("a"), write("b"), write("c"), write("d"), testkit.Reply{Text: "All \x1b[2Jdone."})
	keys, _, until := onTerminal(t, r)
	for _, answer := range []string{"not that file", "y", "3"} {
		r.Has(until("the reason: "), "+seen⟨U+202E⟩", "3  Always allow write_file")
		fmt.Fprintln(keys, answer)
	}
	r.Lacks(until("Go on with"), "\x1b", "the reason")
	r.Has(string(r.Sent().Raw), "refused this call. not that file")
	if files, _ := filepath.Glob(filepath.Join(r.Root, "*")); len(files) != 3 || filepath.Base(files[0]) != "b" {
		t.Errorf("wrote %v", files)
	}
}

func TestChatContinuesAfterACrashWhileAwaitingApproval(t *testing.T) {
	r := rig.New(t)
	r.Play(testkit.Calling("shell", `{"command":"mkdir d"}`))
	_, process, until := onTerminal(t, r)
	until("the reason: ")
	r.Has(r.Run(1, "ask", "--chat", newestChat(r), "hi").Err, "already running")
	r.Must(process.Kill())
	_, _ = process.Wait()
	r.Run(0, "ask", "--chat", newestChat(r), "hi")
	r.Has(string(r.Sent().Raw), "No result was recorded")
}
