package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/settings"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"

	_ "tokeny/internal/cli" // so that a change to it runs these tests again
)

func TestMain(m *testing.M) { rig.MainWithProgram(m) }

func newestChat(r *rig.Rig) string { return gjson.Get(r.Run(0, "chats", "--json").Out, "0.id").Str }

func TestAskWithRealServers(t *testing.T) {
	r := rig.New(t)
	r.AddPeer("everything", "mcp-server-everything")
	r.AddPeer("files", "mcp-server-filesystem", r.Root)
	read := fmt.Sprintf(`{"path":%q}`, r.Write("note.txt", "The answer is 42."))
	r.Play(testkit.Reply{Calls: []testkit.Call{{Name: "get-sum", Arguments: `{"a":2,"b":3}`}, {Name: "files__read_file", Arguments: read},
		{Name: "read_text_file", Arguments: `{"path":"missing.txt"}`}}}, testkit.Reply{Text: "Five, and 42."})
	outcome := r.Run(0, "ask", "--yes", "Add", "and read")
	if outcome.Out != "Five, and 42.\n" {
		t.Errorf("standard output has %q", outcome.Out)
	}
	r.Has(outcome.Err, "→ get-sum", "← read_file", "✗ read_text_file", "missing.txt")
	r.Has(string(r.Sent().Raw), "Add and read", "2 and 3 is 5", "The answer is 42.", "ENOENT")

	r.Play(testkit.Calling("echo", `{"message":"again"}`))
	var types []string
	for line := range strings.Lines(r.Run(0, "ask", "--json", "-y", "--chat", newestChat(r), "More").Out) {
		types = append(types, gjson.Get(line, "type").Str)
	}
	r.Has(strings.Join(types, " "), "started message message call message text message done")
	r.Has(string(r.Sent().Raw), "Five, and 42.", "Echo: again")
}

func TestBadInputNamesTheCauseAndKeepsTheMessage(t *testing.T) {
	r := rig.New(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	r.Must(r.Settings.SaveProvider(settings.Provider{Name: "gone", BaseURL: closed.URL}, true))
	r.Must(r.Settings.SaveProvider(settings.Provider{Name: "keyed", BaseURL: r.Model.URL, APIKey: "wrong-key"}, true))
	r.Play(testkit.Reply{Status: 401, Text: "Incorrect key"})
	for model, told := range map[string][]string{"keyed/m": {"did not accept the API key", "Check the key"}, "gone/m": {"Nothing answers for gone", "Start its server"}} {
		outcome := r.Run(1, "ask", "--model", model, "My words to "+model)
		r.Has(outcome.Err, append(told, "--chat "+newestChat(r))...)
		r.Has(r.Run(0, "chats", "show", newestChat(r)).Out, "My words to "+model, told[0])
	}
	r.Run(0, "ask", "--model", rig.ModelRef, "--chat", newestChat(r), "hi")
	r.Has(r.Sent().Last().Text(), "My words")

	r.Must(r.Settings.AddServices(config.Server{Name: "typo", Command: "no-such-program"}))
	r.Has(r.Run(0, "services").Out, "error", "no-such-program", "not found")
	r.Play(testkit.Calling("typo__act", ""))
	r.Has(r.Run(0, "ask", "hi").Err, "typo is not connected", "no-such-program")

	r.Must(os.Remove(r.Home.ConfigPath()))
	r.Has(r.Run(1, "ask", "hi").Err, "No model is set up", "OPENAI_API_KEY")
}

func TestWithoutATerminalOnlyYesOrAGrantAllows(t *testing.T) {
	r := rig.New(t)
	writes := func(want bool, flags ...string) {
		t.Helper()
		r.Play(testkit.Calling("write_file", `{"path":"a","content":"b"}`))
		command := r.Command(append([]string{"ask", "hi"}, flags...)...)
		command.Stdin = strings.NewReader("y\n")
		outcome := rig.Finish(command)
		if written := os.Remove(filepath.Join(r.Root, "a")) == nil; written != want || outcome.Status != 0 {
			t.Errorf("%v: %+v", flags, outcome)
		}
	}
	writes(false)
	r.Has(r.Sent().Last().Text(), "--yes")
	writes(true, "--yes")
	r.Choose(approval.Always)
	r.Use("write_file", `{"path":"b","content":""}`)
	writes(true)
	r.Must(r.Settings.SetDenied(config.DenyRule{Tool: "write_file"}, true))
	writes(false, "--yes")
}

func TestRevokedGrantHoldsAtOnceInAnotherProcess(t *testing.T) {
	r := rig.New(t)
	r.Choose(approval.Always)
	r.Use("write_file", `{"path":"first","content":""}`)
	r.Script(func(request testkit.Request) testkit.Reply {
		switch len(request.Messages) {
		case 2:
			return testkit.Calling("write_file", `{"path":"before","content":""}`)
		case 4:
			if grants, _ := r.Console.Grants(); len(grants) != 1 || r.Console.Revoke(grants[0].ID) != nil {
				t.Error("cannot revoke the grant")
			}
			return testkit.Calling("write_file", `{"path":"after","content":""}`)
		}
		return testkit.Reply{Text: "Done."}
	})
	r.Run(0, "ask", "hi")
	if files, _ := os.ReadDir(r.Root); len(files) != 2 || files[0].Name() != "before" {
		t.Errorf("wrote %v", files)
	}
}

func TestChatContinuesAfterASignalAtAnyStage(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		for stage, reply := range map[string]testkit.Reply{"text": {Text: "Half", Hang: true}, "output": testkit.Calling("shell", `{"command":"echo started; sleep 5"}`)} {
			r := rig.New(t)
			r.Play(reply)
			command := r.Command("ask", "--json", "--yes", "My words")
			output, err := command.StdoutPipe()
			r.Must(err)
			r.Must(command.Start())
			for lines := bufio.NewScanner(output); lines.Scan() && gjson.Get(lines.Text(), "type").Str != stage; {
			}
			r.Must(command.Process.Signal(signal))
			rest, _ := io.ReadAll(output)
			if _ = command.Wait(); signal == os.Interrupt {
				r.Has(fmt.Sprint(string(rest), command.ProcessState), `"error":"Stopped."`, "exit status 1")
			}
			r.Run(0, "ask", "--chat", newestChat(r), "hi")
			if r.Has(string(r.Sent().Raw), "My words"); stage == "output" && signal == os.Kill {
				r.Has(string(r.Sent().Raw), "may or may not have run")
			}
		}
	}
}
