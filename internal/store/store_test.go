package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"tokeny/internal/chat"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seed(tx Tx, id string, texts ...string) error {
	if err := tx.PutChat(chat.Chat{ID: id, Title: "About " + id}); err != nil {
		return err
	}
	for i, text := range texts {
		message := chat.Text(chat.User, text)
		message.Parent = i
		if _, err := tx.Append(id, message); err != nil {
			return err
		}
	}
	return nil
}

func TestBranchesAreKept(t *testing.T) {
	db := Open(t.TempDir())
	must(t, db.Update(func(tx Tx) error {
		edit := chat.Text(chat.User, "edited")
		edit.Parent = 1
		err := seed(tx, "a", "one", "two", "three")
		_, appendErr := tx.Append("a", edit)
		return errors.Join(err, appendErr)
	}))
	c, log, err := db.Load("a")
	must(t, err)
	if branch := chat.Branch(log, c.Head); len(branch) != 2 || branch[1].Text() != "edited" || chat.Tip(log, 2) != 3 {
		t.Fatalf("branch %+v, tip %d", branch, chat.Tip(log, 2))
	}
}

func TestSearchNeedsEveryWordAndIgnoresCase(t *testing.T) {
	db := Open(t.TempDir())
	must(t, db.Update(func(tx Tx) error {
		return errors.Join(seed(tx, "a", "hello", "İİİ the Blue Überwal 你好世界"), seed(tx, "b", "blue sky"))
	}))
	for query, want := range map[string]int{"überWAL blue": 1, "blue": 2, "世界": 1, "about b": 2, "red": 0, " ": 0} {
		matches, err := db.Search(query, 10)
		if err != nil || len(matches) != want {
			t.Errorf("%q: %+v, %v", query, matches, err)
		}
	}
	if matches, _ := db.Search("überwal", 1); matches[0].Message != 2 || !strings.Contains(matches[0].Snippet, "Überwal") {
		t.Errorf("got %+v", matches)
	}
}

func TestRecentPutsPinnedFirstAndHidesDeleted(t *testing.T) {
	db := Open(t.TempDir())
	must(t, db.Update(func(tx Tx) error {
		return errors.Join(tx.PutChat(chat.Chat{ID: "old", Updated: 1, Title: `,"pinned":true,"deleted":1`}), tx.PutChat(chat.Chat{ID: "new", Updated: 3}),
			tx.PutChat(chat.Chat{ID: "pinned", Updated: 2, Pinned: true}), tx.PutChat(chat.Chat{ID: "gone", Updated: 4, Deleted: 5}))
	}))
	chats, err := db.Recent(0)
	if err != nil || len(chats) != 3 || chats[0].ID != "pinned" || chats[1].ID != "new" || chats[2].ID != "old" {
		t.Fatalf("got %+v, %v", chats, err)
	}
	if chats, _ = db.Recent(2); len(chats) != 2 {
		t.Errorf("the limit gave %d", len(chats))
	}
}

func TestOnlyOneRunHoldsAChat(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Open(dir).LockChat("a")
	must(t, err)
	if _, err := Open(dir).LockChat("a"); !errors.Is(err, ErrChatBusy) {
		t.Fatalf("got %v", err)
	}
	unlock()
	_, err = Open(dir).LockChat("a")
	must(t, err)
}

func TestWritesOfOtherProcessesAreNoticed(t *testing.T) {
	dir := t.TempDir()
	mine, other := Open(dir), Open(dir)
	must(t, mine.Put("b", "k", 1))
	mine.ChangedElsewhere()
	must(t, mine.Put("b", "k", 2))
	if mine.ChangedElsewhere() {
		t.Error("its own write counted as another's")
	}
	must(t, other.Put("b", "k", 3))
	must(t, mine.Put("b", "k", 4))
	if !mine.ChangedElsewhere() {
		t.Error("another's write went unnoticed")
	}
}

func TestMigrationBacksUpAndNewerDataIsRefused(t *testing.T) {
	dir := t.TempDir()
	old := Open(dir)
	must(t, old.Put("b", "k", "v1"))
	rewrite := func(tx Tx) error { return tx.Put("b", "k", "v3") }

	interrupted := Open(dir)
	interrupted.migrations = []migration{rewrite, func(Tx) error { return errors.New("power cut") }}
	var value string
	if _, err := interrupted.Get("b", "k", &value); err == nil {
		t.Fatal("a failed migration went unreported")
	}
	if _, err := old.Get("b", "k", &value); err != nil || value != "v1" {
		t.Fatalf("a failed migration left %q, %v", value, err)
	}

	newer := Open(dir)
	newer.migrations = []migration{func(Tx) error { return nil }, rewrite}
	if _, err := newer.Get("b", "k", &value); err != nil || value != "v3" {
		t.Fatalf("got %q, %v", value, err)
	}
	backup := &DB{path: old.path + ".v1.backup"}
	if _, err := backup.Get("b", "k", &value); err != nil || value != "v1" {
		t.Fatalf("the backup holds %q, %v", value, err)
	}

	before, _ := os.ReadFile(old.path)
	err := old.Put("b", "k", "lost")
	if after, _ := os.ReadFile(old.path); err == nil || !strings.Contains(err.Error(), "newer Tokeny") || !bytes.Equal(before, after) {
		t.Fatalf("newer data: %v", err)
	}
}

func TestDamagedFileIsReportedAndUntouched(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, damage := range map[string]func([]byte) []byte{
		"not a database": func([]byte) []byte { return []byte("some notes") },
		"cut short":      func(data []byte) []byte { return data[:3*os.Getpagesize()] },
		"overwritten": func(data []byte) []byte {
			for i := 2 * os.Getpagesize(); i < len(data); i++ {
				data[i] = byte(random.Uint32())
			}
			return data
		},
	} {
		db := Open(t.TempDir())
		must(t, db.Update(func(tx Tx) error { return seed(tx, "a", strings.Repeat("text ", 9000)) }))
		data, _ := os.ReadFile(db.path)
		data = damage(data)
		must(t, os.WriteFile(db.path, data, 0o600))
		_, _, readErr := db.Load("a")
		for _, err := range []error{readErr, db.Put("b", "k", 1), db.Put("b", "k", 2)} {
			if err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if after, _ := os.ReadFile(db.path); !bytes.Equal(data, after) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, chats := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint(chats, "-chats"), func(b *testing.B) {
			db, random := Open(b.TempDir()), rand.New(rand.NewPCG(1, 2))
			for batch := range chats / 20 {
				must(b, db.Update(func(tx Tx) error {
					for i := range 20 {
						texts := make([]string, 10)
						for t := range texts {
							texts[t] = strings.Repeat(fmt.Sprintf("Some ordinary words about topic%d. ", random.IntN(1e6)), 15)
						}
						if err := seed(tx, fmt.Sprint(batch*20+i), texts...); err != nil {
							return err
						}
					}
					return nil
				}))
			}
			for b.Loop() {
				if matches, err := db.Search("words topic4242", 50); err != nil || len(matches) == 0 {
					b.Fatal(matches, err)
				}
			}
		})
	}
}
