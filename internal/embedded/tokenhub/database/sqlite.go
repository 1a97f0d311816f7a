package database

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"tokeny/internal/workspace"
)

const (
	sqliteOptions = "_query_only=1&_defensive=1&_dqs=0&_busy_timeout=3000&_pragma=trusted_schema(0)"
	// Two bytes of a database's header, from this one, read 2 in WAL mode and 1 otherwise.
	journalModeByte = 18
)

// driverConnection is what the driver offers beyond database/sql.
type driverConnection interface {
	sqlite.AuthorizerRegisterer
	Deserialize([]byte) error
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

// SQLiteFile reads a database in a workspace.
func SQLiteFile(ctx context.Context, w *workspace.Workspace, name string, request Request) (*Result, error) {
	file, err := w.OpenFile(name)
	if err != nil {
		return nil, err
	}
	var mode [1]byte
	_, _ = file.ReadAt(mode[:], journalModeByte) // SQLite says what is wrong with a short file
	file.Close()
	location := filepath.Join(w.Root(), file.Path)
	options := "mode=ro&" + sqliteOptions
	// With no log there is no writer, and a plain reader would leave a log and its index behind.
	if _, err := os.Lstat(location + "-wal"); mode[0] == 2 && err != nil {
		options += "&immutable=1"
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(location), "/"), RawQuery: options}
	return readSQLite(ctx, address.String(), nil, request)
}

// SQLiteImage reads a database from its bytes.
func SQLiteImage(ctx context.Context, image []byte, request Request) (*Result, error) {
	if !bytes.HasPrefix(image, []byte("SQLite format 3\x00")) || len(image) < journalModeByte+2 {
		return nil, errors.New("the data is not a SQLite database")
	}
	image = bytes.Clone(image)
	image[journalModeByte], image[journalModeByte+1] = 1, 1 // WAL mode needs files
	return readSQLite(ctx, ":memory:?"+sqliteOptions, image, request)
}

type sqliteReader struct {
	*sql.Conn
	Result
	writes, readsSecret bool
}

func readSQLite(ctx context.Context, address string, image []byte, request Request) (*Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, request.timeLimit(), request.tooSlow())
	defer cancel()
	db, err := sql.Open("sqlite", address)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	reader := &sqliteReader{}
	if reader.Conn, err = db.Conn(ctx); err == nil {
		defer reader.Close()
		err = reader.read(ctx, image, request)
	}
	if cause, ok := errors.AsType[*sqlite.Error](err); ok && slices.Contains([]int{sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}, cause.Code()&0xff) {
		return nil, fmt.Errorf("the database is damaged, encrypted or not SQLite: %w", err)
	} else if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return &reader.Result, err
}

func (r *sqliteReader) read(ctx context.Context, image []byte, request Request) error {
	if _, err := sqlite.Limit(r.Conn, sqlite3.SQLITE_LIMIT_LENGTH, mostBytes); err != nil {
		return err
	}
	err := r.Raw(func(raw any) error {
		if image != nil {
			if err := raw.(driverConnection).Deserialize(image); err != nil {
				return err
			}
		}
		return raw.(driverConnection).RegisterAuthorizer(r.authorize)
	})
	if err == nil {
		err = r.readSchema(ctx)
	}
	if err != nil || request.Query == "" {
		return err
	}
	return r.readRows(ctx, request)
}

// authorize sees a statement being compiled. Writes are only noted, as virtual tables compile some to open;
// none can run on this connection.
func (r *sqliteReader) authorize(action sqlite.AuthorizerActionCode, first, second, _, _ string) sqlite.AuthorizerReturnCode {
	switch action {
	case sqlite.AuthRead:
		r.readsSecret = r.readsSecret || mayBeSecret(second)
	case sqlite.AuthSelect, sqlite.AuthFunction, sqlite.AuthRecursive:
	case sqlite.AuthAttach:
		r.writes = true
		return sqlite.AuthorizerDeny
	case sqlite.AuthPragma:
		if !slices.Contains(strings.Fields("table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list data_version"), strings.ToLower(first)) {
			r.writes = true
			return sqlite.AuthorizerDeny
		}
	default:
		r.writes = true
	}
	return sqlite.AuthorizerOK
}

func (r *sqliteReader) readSchema(ctx context.Context) error {
	tables, err := r.all(ctx, `SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`)
	for _, row := range tables {
		table := Table{Name: fmt.Sprint(row[0]), Columns: []string{}}
		// A view of a dropped table, or a table of an unknown extension, has no columns to show.
		columns, _ := r.all(ctx, `SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1`, table.Name)
		for _, column := range columns {
			table.Columns = append(table.Columns, fmt.Sprint(column[0]))
		}
		r.Tables = append(r.Tables, table)
	}
	return errors.Join(err, ctx.Err())
}

func (r *sqliteReader) describe(query string) (columns []sqlite.ColumnInfo, err error) {
	err = r.Raw(func(raw any) (err error) {
		columns, err = raw.(driverConnection).ColumnInfo(query)
		return err
	})
	return columns, err
}

func (r *sqliteReader) readRows(ctx context.Context, request Request) error {
	r.writes, r.readsSecret = false, false
	columns, err := r.describe(request.Query)
	if err != nil && !r.writes {
		return err
	} else if len(columns) == 0 {
		return errWrites
	}
	origins, aliases := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		r.Columns, origins[i], aliases[i] = append(r.Columns, column.Name), column.OriginName, fmt.Sprintf("c%d", i)
	}
	// Inside this, only one query can stand. All its work is done before the first row, which is as long as the
	// driver can interrupt it, and + keeps the driver from rewriting dates.
	wrap := func(query string) string {
		return fmt.Sprintf("WITH \"asked rows\"(%s) AS MATERIALIZED (SELECT * FROM (%s\n) LIMIT %d) SELECT +%s FROM \"asked rows\"",
			strings.Join(aliases, ","), query, request.rows()+1, strings.Join(aliases, ",+"))
	}
	wrapped := wrap(request.Query)
	if _, err = r.describe(wrapped); err != nil {
		wrapped = wrap(regexp.MustCompile(`;(\s|;|--[^\n]*|/\*(?s:.*?)\*/)*$`).ReplaceAllString(request.Query, ""))
		_, err = r.describe(wrapped)
	}
	if err != nil && strings.Contains(err.Error(), `near ";"`) {
		return errSeveral
	} else if err != nil {
		return errWrites
	}
	if r.readsSecret {
		// A column of a compound query names only one of the places that it comes from.
		steps, err := r.all(ctx, "EXPLAIN QUERY PLAN "+wrapped)
		if plan := fmt.Sprint(steps); err != nil || strings.Contains(plan, "COMPOUND") || strings.Contains(plan, "MERGE") || strings.Contains(plan, "RECURSIVE") {
			clear(origins)
		}
	}
	if r.Rows, err = r.all(ctx, wrapped); len(r.Rows) > request.rows() {
		r.Rows, r.More = r.Rows[:request.rows()], true
	}
	r.mask(origins, r.readsSecret)
	return err
}

func (r *sqliteReader) all(ctx context.Context, query string, args ...any) (all [][]any, err error) {
	rows, err := r.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	for size := 0; err == nil && rows.Next(); {
		row, targets := make([]any, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		err = rows.Scan(targets...)
		for i := range row {
			row[i] = encodable(row[i])
			if text, ok := row[i].(string); ok {
				size += len(text)
			}
		}
		if all = append(all, row); size > mostBytes {
			return nil, errTooLarge
		}
	}
	return all, errors.Join(err, rows.Err())
}

func encodable(value any) any {
	const shownBlob = 64
	switch value := value.(type) {
	case []byte:
		if utf8.Valid(value) && !workspace.IsBinary(value) {
			return string(value)
		} else if len(value) <= shownBlob {
			return `\x` + hex.EncodeToString(value)
		}
		return fmt.Sprintf("[blob of %d bytes]", len(value))
	case float64:
		if math.IsInf(value, 0) {
			return fmt.Sprint(value)
		}
	}
	return value
}
