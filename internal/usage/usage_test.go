package usage

import (
	"errors"
	"strings"
	"testing"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/store"
)

func TestLedgerAndItsCSV(t *testing.T) {
	db, today := store.Open(t.TempDir()), time.Date(2026, 3, 10, 23, 0, 0, 0, time.Local)
	priced := &chat.Message{Model: "p/a", Usage: &chat.Usage{Input: 100, CacheRead: 60, Output: 10, Cost: new(0.25)}}
	result := &chat.Message{Role: chat.Tool, Parts: []chat.Part{{Result: &chat.Result{Service: "=SUM(A1);@x", Tokens: 50, RawTokens: 950}}}}
	err := db.Update(func(tx store.Tx) error {
		return errors.Join(Record(tx, priced, today.AddDate(0, 0, -2)), Record(tx, priced, today.AddDate(0, 0, -1)), Record(tx, priced, today),
			Record(tx, priced, today), Record(tx, result, today), Record(tx, chat.Text(chat.User, "free"), today),
			Record(tx, &chat.Message{Model: "-p/b", Usage: &chat.Usage{Input: 5}}, today))
	})
	report, readErr := Read(db, 2, today)
	spent, spentErr := Spent(db, today)
	if err := errors.Join(err, readErr, spentErr); err != nil {
		t.Fatal(err)
	}
	if want := (Row{Requests: 4, Input: 305, Cached: 180, Output: 30, Cost: 0.75, Unpriced: 1, Calls: 1, ResultTokens: 50, SavedTokens: 900}); report.Total != want || spent != 0.5 {
		t.Errorf("%+v, and $%v today", report.Total, spent)
	}
	if len(report.Days) != 2 || report.Days[1].Requests != 3 || report.Models[0].Model != "p/a" || len(report.Services) != 1 {
		t.Errorf("%+v", report)
	}
	want := `2026-03-09,p/a,,1,100,60,10,0.250000,0,0,0,0
2026-03-10,,'=SUM(A1);'@x,0,0,0,0,,0,1,50,900
2026-03-10,'-p/b,,1,5,0,0,,1,0,0,0
2026-03-10,p/a,,2,200,120,20,0.500000,0,0,0,0
`
	if _, rows, _ := strings.Cut(report.CSV(), "\n"); rows != want {
		t.Error(rows)
	}
}
