// Package usage is the ledger of tokens and money, by day, model and service.
//
// It is written in the transaction that saves each message, and outlives deleted chats.
package usage

import (
	"cmp"
	"encoding/csv"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/store"
)

const bucket = "usage"

// Row is a sum of model requests, or of a service's calls.
type Row struct {
	Day     string `json:"day,omitempty"` // local, as 2006-01-02
	Model   string `json:"model,omitempty"`
	Service string `json:"service,omitempty"`

	Requests int     `json:"requests"`
	Input    int     `json:"input"`
	Cached   int     `json:"cached"` // of Input
	Output   int     `json:"output"`
	Cost     float64 `json:"cost"`
	Unpriced int     `json:"unpriced"` // requests that Cost leaves out, because their price is unknown

	Calls        int `json:"calls"`
	ResultTokens int `json:"resultTokens"` // sent to the model
	SavedTokens  int `json:"savedTokens"`  // kept from the model by previews
}

func (r *Row) add(more Row) {
	r.Requests += more.Requests
	r.Input += more.Input
	r.Cached += more.Cached
	r.Output += more.Output
	r.Cost += more.Cost
	r.Unpriced += more.Unpriced
	r.Calls += more.Calls
	r.ResultTokens += more.ResultTokens
	r.SavedTokens += more.SavedTokens
}

// Record adds a reply or a tool result to the ledger.
func Record(tx store.Tx, message *chat.Message, now time.Time) error {
	row := Row{Day: now.Format(time.DateOnly)}
	switch usage := message.Usage; {
	case usage != nil:
		row.Model, row.Requests, row.Input, row.Cached, row.Output = message.Model, 1, usage.Input, usage.CacheRead, usage.Output
		if usage.Cost != nil {
			row.Cost = *usage.Cost
		} else {
			row.Unpriced = 1
		}
	case message.Role == chat.Tool && message.Parts[0].Result.Service != "":
		result := message.Parts[0].Result
		row.Service, row.Calls, row.ResultTokens, row.SavedTokens = result.Service, 1, result.Tokens, max(result.RawTokens-result.Tokens, 0)
	default:
		return nil
	}
	key := row.Day + "\x00" + row.Model + "\x00" + row.Service
	var sum Row
	if _, err := tx.Get(bucket, key, &sum); err != nil {
		return err
	}
	row.add(sum)
	return tx.Put(bucket, key, row)
}

// Spent returns the dollars spent on a day.
func Spent(db *store.DB, day time.Time) (float64, error) {
	rows, err := store.All[Row](db, bucket, day.Format(time.DateOnly))
	var total Row
	for _, row := range rows {
		total.add(row)
	}
	return total.Cost, err
}

// Report is the ledger over a run of days.
type Report struct {
	Total    Row   `json:"total"`
	Days     []Row `json:"days"` // every day, oldest first
	Models   []Row `json:"models"`
	Services []Row `json:"services"`

	rows []Row
}

// ErrPeriod is returned for a period that makes no sense.
var ErrPeriod = errors.New("the period must be from 1 to 3,660 days")

// Read sums the days up to and including now.
func Read(db *store.DB, days int, now time.Time) (Report, error) {
	if days < 1 || days > 3660 {
		return Report{}, ErrPeriod
	}
	rows, err := store.All[Row](db, bucket, "")
	report := Report{Days: make([]Row, days)}
	byDay, byModel, byService := map[string]*Row{}, map[string]*Row{}, map[string]*Row{}
	for i := range report.Days {
		report.Days[i].Day = now.AddDate(0, 0, i+1-days).Format(time.DateOnly)
		byDay[report.Days[i].Day] = &report.Days[i]
	}
	for _, row := range rows {
		if byDay[row.Day] == nil {
			continue
		}
		group, key := byModel, row.Model
		if row.Service != "" {
			group, key = byService, row.Service
		}
		if group[key] == nil {
			group[key] = &Row{Model: row.Model, Service: row.Service}
		}
		group[key].add(row)
		byDay[row.Day].add(row)
		report.Total.add(row)
		report.rows = append(report.rows, row)
	}
	report.Models, report.Services = largestFirst(byModel), largestFirst(byService)
	return report, err
}

func largestFirst(group map[string]*Row) []Row {
	rows := make([]Row, 0, len(group))
	for _, key := range slices.Sorted(maps.Keys(group)) {
		rows = append(rows, *group[key])
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Input+b.ResultTokens, a.Input+a.ResultTokens))
	})
	return rows
}

// CSV has a line for each day and model or service. A cost that is wholly unknown is left empty.
func (r Report) CSV() string {
	lines := [][]string{{"day", "model", "service", "requests", "input_tokens", "cached_tokens", "output_tokens", "cost_usd",
		"unpriced_requests", "calls", "result_tokens", "saved_tokens"}}
	for _, row := range r.rows {
		cost := ""
		if row.Requests > row.Unpriced {
			cost = strconv.FormatFloat(row.Cost, 'f', 6, 64)
		}
		n := strconv.Itoa
		lines = append(lines, []string{row.Day, asText(row.Model), asText(row.Service), n(row.Requests), n(row.Input), n(row.Cached),
			n(row.Output), cost, n(row.Unpriced), n(row.Calls), n(row.ResultTokens), n(row.SavedTokens)})
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(lines) // a Builder cannot fail
	return out.String()
}

// asText keeps a spreadsheet from reading a name as a formula, also where it splits cells at ; or a tab.
func asText(cell string) string {
	var out strings.Builder
	opensCell := true
	for _, r := range cell {
		if opensCell && strings.ContainsRune("=+-@＝＋－＠", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		opensCell = strings.ContainsRune(";\t\r\n", r) || opensCell && (r == ' ' || r == '"')
	}
	return out.String()
}
