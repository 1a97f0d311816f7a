package conversation_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/conversation"
	"tokeny/internal/events"
	"tokeny/internal/store"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func export(r *rig.Rig, format string) string {
	text, err := r.Chats.Export(r.Chat, format)
	r.Must(err)
	return text
}

func TestEditAndRegenerateKeepTheEarlierBranch(t *testing.T) {
	r := rig.New(t)
	r.Play(testkit.Reply{Text: "Reply one"}, testkit.Reply{Text: "Reply two"}, testkit.Reply{Text: "Reply three"})
	r.Say("First wording")
	_, err := r.Chats.Regenerate(r.Chat, 2)
	r.Must(err)
	r.Wait()
	_, err = r.Chats.Send(conversation.Outgoing{ChatID: r.Chat, Text: "Second wording", Replaces: 1})
	r.Must(err)
	r.Wait()
	r.Lacks(string(r.Sent().Raw), "First wording", "Reply")
	r.Has(export(r, "json"), "Reply one", "Reply two", "Reply three")
	r.Must(r.Chats.SwitchBranch(r.Chat, 1))
	r.Has(export(r, "markdown"), "Reply two")
	r.Lacks(export(r, "markdown"), "Reply one", "Reply three")
	if view, _ := r.Chats.Open(r.Chat, 1); view.Earlier != 1 || fmt.Sprint(view.Rows[0].Branches) != "[2 3]" {
		t.Errorf("%+v", view)
	}
}

func TestRunningChatIsLockedAndOthersGoOn(t *testing.T) {
	r := rig.New(t)
	r.Play(testkit.Reply{Text: "Half", Hang: true})
	r.SendUntil("hi", events.Text)
	first := r.Chat
	if _, err := r.Chats.Send(conversation.Outgoing{ChatID: first, Text: "again"}); !errors.Is(err, store.ErrChatBusy) {
		t.Errorf("got %v", err)
	}
	r.Must(r.Chats.Rename(first, "Mine"))
	r.Chat = ""
	r.Say("another")
	if running := r.Events.Snapshot().Events; len(running) != 2 || running[1].Text != "Half" {
		t.Errorf("%+v", running)
	}
	r.Restart()
	r.Chat = first
	r.Has(export(r, "markdown"), "# Mine", "Half")
}

func TestDeletionCanBeUndoneUntilItIsTidied(t *testing.T) {
	r := rig.New(t)
	r.Choose(approval.ThisChat)
	r.Use("write_file", `{"path":"a","content":"b"}`)
	r.Must(errors.Join(r.Chats.Delete(r.Chat), r.Chats.Tidy(time.Now())))
	hidden, _ := r.Chats.List(0)
	r.Must(r.Chats.Restore(r.Chat))
	if restored, _ := r.Chats.List(0); len(hidden) != 0 || len(restored) != 1 {
		t.Errorf("%v, then %v", hidden, restored)
	}
	r.Must(errors.Join(r.Chats.Delete(r.Chat), r.Chats.Tidy(time.Now().Add(time.Hour))))
	if grants, _ := r.Console.Grants(); len(grants) > 0 || !errors.Is(r.Chats.Restore(r.Chat), store.ErrNoChat) {
		t.Errorf("the chat or its grants remain: %v", grants)
	}
}

func TestUndoWorksAfterARestartAndIsToldToTheModel(t *testing.T) {
	r := rig.New(t)
	path := r.Write("a.txt", "old")
	r.Choose(approval.Once)
	r.Use("edit_file", `{"path":"a.txt","old":"old","new":"new"}`)
	r.Restart()
	view, err := r.Chats.Open(r.Chat, 1)
	r.Must(err)
	_, err = r.Chats.Undo(r.Chat, view.Rows[0].Undo.MessageID, false)
	if content, _ := os.ReadFile(path); string(content) != "old" {
		t.Errorf("%q: %v", content, err)
	}
	r.Say("hi")
	r.Has(r.Sent().Last().Text(), "undid your changes to: a.txt")
}

func TestWhatCannotBeSentIsExplainedAndTheDraftKept(t *testing.T) {
	r := rig.New(t)
	r.Must(r.Settings.SetOverride(rig.ModelRef, config.Model{Vision: new(false)}))
	picture, err := r.Chats.Attach(t.Context(), "dot.gif", []byte("GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"))
	r.Must(errors.Join(err, r.Chats.SaveDraft("", conversation.Draft{Text: "Look"})))
	for why, out := range map[string]conversation.Outgoing{
		"takes only text":    {Attachments: []conversation.Attachment{picture}},
		"Attach it as a":     {Text: strings.Repeat("word ", 50_000)},
		"no provider named":  {Text: "Look", Setup: conversation.Setup{Model: "nobody/m"}},
		"set OPENAI_API_KEY": {Text: "Look", Setup: conversation.Setup{Model: "openai/gpt-4o"}},
	} {
		_, err := r.Chats.Send(out)
		r.Has(fmt.Sprint(err), why)
	}
	_, err = r.Chats.Attach(t.Context(), "a.bin", []byte{0, 1, 2, 0})
	r.Has(fmt.Sprint(err), "a.bin cannot be attached")
	r.Restart()
	if draft, _ := r.Chats.Draft(""); draft.Text != "Look" || len(r.Model.Requests()) > 0 {
		t.Errorf("%+v", draft)
	}
}

func TestLongAttachmentIsReadOnDemand(t *testing.T) {
	r := rig.New(t)
	file, err := r.Chats.AttachFile(t.Context(), r.Write("log.txt", strings.Repeat("an ordinary line\n", 50_000)+"the needle"))
	r.Must(err)
	started, err := r.Chats.Send(conversation.Outgoing{Attachments: []conversation.Attachment{file}})
	r.Must(err)
	r.Chat = started.ID
	r.Has(r.Wait()+started.Title+r.Sent().Last().Text(), "log.txt<file", file.URI)
	r.Must(r.Chats.Tidy(time.Now().AddDate(1, 0, 0)))
	r.Has(r.Use("read_result", fmt.Sprintf(`{"uri":%q,"query":"needle"}`, file.URI)).Text, "the needle")
}

func TestSkillsCostOnlyTheirDescriptionUntilUsed(t *testing.T) {
	r := rig.New(t)
	r.Write("AGENTS.md", "Use tabs.")
	r.Write(".agents/skills/brew/SKILL.md", "---\nname: brew\ndescription: Makes tea.\n---\nBoil the water.")
	r.Say("hi")
	r.Has(string(r.Sent().Raw), "Use tabs.", "brew: Makes tea.", "deep-research", "web-search")
	r.Lacks(string(r.Sent().Raw), "Boil")
	r.Say("/brew green")
	r.Has(r.Sent().Last().Text(), "Boil the water.")
	r.Has(r.Use("read_result", `{"uri":"skill://brew"}`).Text, "Boil the water.")

	for i := range 200 {
		r.Write(filepath.Join(".claude/skills", fmt.Sprint("s", i), "SKILL.md"), "---\ndescription: "+strings.Repeat("long ", 200)+"\n---\n")
	}
	r.Chat = ""
	r.Say("hi")
	r.Has(string(r.Sent().Raw), "s199")
}
