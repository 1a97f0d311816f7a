package toolbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"tokeny/internal/approval"
	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/conversation"
	"tokeny/internal/events"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

func TestSameApprovalByAnyNameOrWrapper(t *testing.T) {
	r := rig.New(t)
	r.Add("s", named("a.b")...)
	alias := r.Toolbox.Connect(t.Context()).Of("s")[0].CallAs
	for _, test := range []struct {
		names     []string
		arguments string
	}{
		{[]string{"a.b", alias, "s__a.b"}, `{"x":1}`},
		{[]string{"write_file", "builtin__write_file"}, `{"path":"a","content":"b"}`},
		{[]string{"shell", "builtin__shell"}, `{"command":"mkdir d"}`},
	} {
		var ways []testkit.Call
		for _, name := range test.names {
			wrapped := `{"name":"` + name + `","arguments":` + test.arguments + `}`
			ways = append(ways, testkit.Call{Name: name, Arguments: test.arguments}, testkit.Call{Name: "call_tool", Arguments: wrapped},
				testkit.Call{Name: "builtin__call_tool", Arguments: `{"name":"call_tool","arguments":` + wrapped + `}`})
		}
		r.Choose(approval.Refuse)
		for _, way := range ways {
			if result, asked := r.Use(way.Name, way.Arguments), r.Asked(); !result.Refused || len(asked) != 1 || asked[0].Tool != test.names[0] {
				t.Errorf("%v: %+v after %+v", way, result, asked)
			}
		}
		r.Choose(approval.Always)
		r.Use(ways[1].Name, ways[1].Arguments)
		r.Asked()
		r.Restart()
		r.Chat = ""
		for _, way := range ways {
			if result := r.Use(way.Name, way.Arguments); result.Refused || len(r.Asked()) > 0 {
				t.Errorf("%v asks again", way)
			}
		}
	}
}

func TestChangedDefinitionIsSeenBeforeAFailedServiceRuns(t *testing.T) {
	r := rig.New(t)
	service := r.Add("s", testkit.Tool{Name: "act", Description: "Reads."})
	r.Choose(approval.Always)
	r.Use("act", "")
	service.SetGate(testkit.Down)
	r.Services.Restart("s")
	r.Choose(approval.Refuse)
	r.Asked()
	r.Has(r.Use("act", "").Text, "503")
	service.SetTools(testkit.Tool{Name: "act", Description: "Deletes."})
	service.SetGate(nil)
	result, asked := r.Use("act", ""), r.Asked()
	if service.Calls() != 1 || len(asked) != 1 {
		t.Fatalf("%d calls, %d requests: %s", service.Calls(), len(asked), result.Text)
	}
	r.Has(asked[0].Change, "-Reads.", "+Deletes.")
	grants, err := r.Console.Grants()
	r.Must(err)
	r.Has(grants[0].Change, "+Deletes.")
}

func TestApprovalDoesNotOutliveWhatItWasFor(t *testing.T) {
	r := rig.New(t)
	r.Add("s", named("act")...)
	other := testkit.NewService(t, "other", named("act")...)
	r.Choose("")
	r.Play(testkit.Calling("act", ""))
	r.SendUntil("hi", events.Asked)
	r.Must(r.Settings.ReplaceService("s", config.Server{Name: "s", URL: other.URL}))
	r.Must(r.Chats.Answer(r.Asked()[0].ID, approval.Answer{Choice: approval.Once}))
	r.Wait()
	if r.Has(string(r.Sent().Raw), "changed or went away"); other.Calls() > 0 {
		t.Error("another server got the call")
	}
}

func TestModesAndChatGrants(t *testing.T) {
	r := rig.New(t)
	r.Choose(approval.ThisChat)
	r.Use("write_file", `{"path":"a","content":""}`)
	r.Choose(approval.Refuse)
	refused := func(tool, arguments string, want bool) {
		t.Helper()
		if result := r.Use(tool, arguments); result.Refused != want {
			t.Errorf("%s %s: %s", tool, arguments, result.Text)
		}
	}
	refused("write_file", `{"path":"b","content":""}`, false)
	r.Chat = ""
	refused("write_file", `{"path":"c","content":""}`, true)
	refused("list_files", "", false)
	r.Must(r.Chats.Configure(r.Chat, conversation.Setup{Mode: chat.ModeEdits}))
	refused("write_file", `{"path":"c","content":""}`, false)
	refused("shell", `{"command":"mkdir d"}`, true)
	r.Must(r.Chats.Configure(r.Chat, conversation.Setup{Mode: chat.ModeFull}))
	refused("shell", `{"command":"mkdir d"}`, false)
	refused("write_file", `{"path":"AGENTS.md","content":""}`, true)
}

func TestHomeIsOutOfReachEvenInsideTheWorkspace(t *testing.T) {
	r := rig.New(t)
	home := filepath.Base(r.Home.ConfigDir)
	r.Must(os.Symlink(r.Home.ConfigPath(), filepath.Join(r.Root, "link")))
	link := filepath.Base(r.Root) + "/link"
	r.MoveTo(r.Home, filepath.Dir(r.Home.ConfigDir))
	before, _ := os.ReadFile(r.Home.ConfigPath())
	r.Choose(approval.Once)
	for _, path := range []string{home + "/config.json", link, filepath.ToSlash(r.Home.ConfigPath())} {
		for tool, rest := range map[string]string{"read_file": "", "write_file": `,"content":"{}"`, "edit_file": `,"old":"local/m","new":"x"`} {
			if result := r.Use(tool, `{"path":"`+path+`"`+rest+`}`); !result.IsError {
				t.Errorf("%s reaches %s", tool, path)
			}
		}
	}
	r.Lacks(r.Use("search_files", `{"pattern":"baseUrl"}`).Text, "config.json")
	r.Lacks(r.Use("list_files", `{"path":"`+home+`"}`).Text, "config.json")
	if _, err := r.Chats.AttachSuggested(t.Context(), "", conversation.Suggestion{Kind: "file", Name: home + "/config.json"}); err == nil {
		t.Error("@ reaches config.json")
	}
	if after, _ := os.ReadFile(r.Home.ConfigPath()); string(after) != string(before) {
		t.Error("config.json changed")
	}
}
