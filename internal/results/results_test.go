package results

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"tokeny/internal/chat"
	"tokeny/internal/store"
	"tokeny/internal/tokens"
)

func records(n int) string {
	var out strings.Builder
	out.WriteString(`{"total":` + fmt.Sprint(n) + `,"rows":[`)
	for i := range n - 1 {
		fmt.Fprintf(&out, `{"id":%d,"owner":{"name":"user%d"},"note":"nothing special"},`, i, i)
	}
	return out.String() + `{"id":"last","owner":{"name":"Zoë"},"note":"the vault code is 7731"}]}`
}

func TestResultsLiveAsLongAsTheirChat(t *testing.T) {
	db := store.Open(t.TempDir())
	results := NewStore(db, t.TempDir())
	links, err := results.PutAll([]Item{{Kind: "text", Data: []byte("kept")}, {Kind: "text", Data: []byte("loose")}})
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(results.path(links[0].URI[len(Scheme):])); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	_ = db.Update(func(tx store.Tx) error {
		_ = tx.PutChat(chat.Chat{ID: "a"})
		return Keep(tx, "a", Handles("see "+links[0].URI+"."))
	})
	alive := func(when time.Time) (kept, loose bool) {
		if err := results.Sweep(when); err != nil {
			t.Fatal(err)
		}
		_, _, keptErr := results.Get(links[0].URI)
		_, _, looseErr := results.Get(links[1].URI)
		return keptErr == nil, looseErr == nil
	}
	if kept, loose := alive(time.Now()); !kept || !loose {
		t.Error("a fresh result expired")
	}
	if kept, loose := alive(time.Now().Add(2 * Lifetime)); !kept || loose {
		t.Errorf("later: kept %v, loose %v", kept, loose)
	}
	_ = db.Update(func(tx store.Tx) error { return tx.Purge("a") })
	if kept, _ := alive(time.Now().Add(2 * time.Hour)); kept {
		t.Error("a result outlived its chat")
	}
	if _, _, err := results.Get(Scheme + "../tokeny.db"); err == nil || !strings.Contains(err.Error(), "not a handle") {
		t.Errorf("got %v", err)
	}
}

func TestPreviews(t *testing.T) {
	preview := Preview(records(3000), 500)
	for _, want := range []string{`"total":3000`, `"user0"`, "3000 items", "7731"} {
		if !strings.Contains(preview, want) {
			t.Errorf("%q is missing from %s", want, preview)
		}
	}
	log := Preview("starting\n"+strings.Repeat("ok test\n", 9000)+"FAIL: TestX\n", 200)
	if !strings.HasPrefix(log, "starting") || !strings.HasSuffix(log, "FAIL: TestX\n") || tokens.Count(log) > 230 {
		t.Errorf("got %q", log)
	}
}

func TestSearchInsideOneHugeLine(t *testing.T) {
	text := records(20_000)
	for _, query := range []string{"VAULT code", "zoË", "what is the code of the vault?", `"note"`} {
		got := Search(text, query, 500)
		if !strings.Contains(got, `{"id":"last","owner":{"name":"Zoë"},"note":"the vault code is 7731"}`) || tokens.Count(got) > 560 {
			t.Errorf("%q found %s", query, got)
		}
	}
	if got := Search(text, "walrus", 500); !strings.HasPrefix(got, "No match") {
		t.Errorf("got %s", got)
	}
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		var text strings.Builder
		for range random.IntN(400) {
			text.WriteString([]string{"word ", "\n", "漢字", "🙂", "{x}"}[random.IntN(5)])
		}
		var joined string
		for offset := 0; ; {
			page, next := Page(text.String(), offset, 5+random.IntN(50))
			if joined, offset = joined+page, next; next == 0 {
				break
			}
		}
		if joined != text.String() {
			t.Fatalf("pages give %q, not %q", joined, text.String())
		}
	}
}

func FuzzPreviewAndSearch(f *testing.F) {
	f.Add(records(40), "user3")
	f.Add("İ\n\nK{\"}", "k")
	f.Fuzz(func(t *testing.T, text, query string) {
		if got := Preview(text, 20) + Search(text, query, 50); utf8.ValidString(text) && utf8.ValidString(query) && !utf8.ValidString(got) {
			t.Fatalf("a character was cut in %q", got)
		}
	})
}
