// Package database reads the schema and rows of SQLite and PostgreSQL databases.
//
// The database itself refuses every write, and each call has a time limit. A secret column is masked whatever
// the query calls it, and so is any text that the query may have computed from one.
package database

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"tokeny/internal/embedded"
	"tokeny/internal/secret"
)

const (
	patience  = 15 * time.Second
	usualRows = 20
	mostRows  = 1000
	mostBytes = 32 << 20 // of one value, and of all the rows
)

var (
	errWrites   = errors.New("the database is read-only here: only a SELECT, WITH or VALUES query that changes nothing can run")
	errSeveral  = errors.New("the database is read-only here, and takes one statement at a time")
	errTooLarge = errors.New("the rows are larger than 32 MB; select fewer columns, or parts of them")
)

// Request is what to read. With no query, it is only the schema.
type Request struct {
	Query    string
	Limit    int
	Patience time.Duration // zero for the usual
}

// rows is the caller's limit, or else the query's own, or else the usual.
func (r Request) rows() int {
	if r.Limit == 0 && regexp.MustCompile(`(?i)\b(limit|fetch\s+(first|next))\s+\d+[^()]*$`).MatchString(r.Query) {
		return mostRows
	}
	return cmp.Or(r.Limit, usualRows)
}

func (r Request) timeLimit() time.Duration { return cmp.Or(r.Patience, patience) }

func (r Request) tooSlow() error {
	return fmt.Errorf("the query was stopped after %v", r.timeLimit())
}

// Table is a table or a view.
type Table struct {
	Name    string   `json:"table"`
	Columns []string `json:"columns"`
}

// Result is what was read.
type Result struct {
	Tables  []Table
	Columns []string
	Rows    [][]any
	More    bool // there are rows beyond the limit
	Derived bool // computed text was masked
}

func (r *Result) addColumn(table, column string) {
	if len(r.Tables) == 0 || r.Tables[len(r.Tables)-1].Name != table {
		r.Tables = append(r.Tables, Table{Name: table})
	}
	last := &r.Tables[len(r.Tables)-1]
	last.Columns = append(last.Columns, column)
}

// Relevant returns the tables that a query names if there are many, and otherwise all.
func (r *Result) Relevant(query string) []Table {
	const few = 8
	if len(r.Tables) <= few || query == "" {
		return append([]Table{}, r.Tables...)
	}
	named := identifiers(query)
	return slices.DeleteFunc(slices.Clone(r.Tables), func(table Table) bool {
		return !slices.Contains(named, strings.ToLower(table.Name[strings.LastIndexByte(table.Name, '.')+1:]))
	})
}

// Record is a row that encodes as an object, with its columns in order.
type Record struct {
	columns []string
	values  []any
}

// MarshalJSON implements json.Marshaler.
func (r Record) MarshalJSON() ([]byte, error) {
	members := make([]string, len(r.columns))
	for i, column := range r.columns {
		member, err := embedded.Encode(map[string]any{column: r.values[i]})
		if err != nil {
			return nil, err
		}
		members[i] = member[1 : len(member)-1]
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// Records returns the rows as objects. A repeated column's name gets a number.
func (r *Result) Records() []Record {
	var names []string
	for _, column := range r.Columns {
		name := column
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprintf("%s_%d", column, n)
		}
		names = append(names, name)
	}
	records := make([]Record, len(r.Rows))
	for i, row := range r.Rows {
		records[i] = Record{names, row}
	}
	return records
}

func identifiers(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

func mayBeSecret(column string) bool {
	lower := strings.ToLower(column)
	return secret.NamesSecret(column) || slices.ContainsFunc([]string{"password", "secret", "token", "apikey", "api_key", "api-key", "private"},
		func(word string) bool { return strings.Contains(lower, word) })
}

// mask hides secrets. Origins names the table column behind each of the result's, or is empty for a computed one.
// Numbers stay unless the name is plainly a secret's, so that token_count and count(password) can be read.
func (r *Result) mask(origins []string, readsSecret bool) {
	for i, origin := range origins {
		named := mayBeSecret(origin) || mayBeSecret(r.Columns[i])
		derived := !named && origin == "" && readsSecret
		always := secret.NamesSecret(origin) || secret.NamesSecret(r.Columns[i]) && !strings.Contains(r.Columns[i], "(")
		for _, row := range r.Rows {
			if _, isText := row[i].(string); isText && (named || derived) || always && row[i] != nil {
				row[i], r.Derived = secret.Mask, r.Derived || derived
			}
		}
	}
}
