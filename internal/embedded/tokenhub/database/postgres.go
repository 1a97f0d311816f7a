package database

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"tokeny/internal/web"
)

const schemaQuery = `SELECT CASE n.nspname WHEN 'public' THEN '' ELSE n.nspname || '.' END || c.relname,
	a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod), c.oid || '.' || a.attnum
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND a.attnum > 0 AND NOT a.attisdropped
	AND n.nspname !~ '^(pg_|information_schema$)' AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT')
ORDER BY n.nspname <> 'public', n.nspname, c.relname, a.attnum`

// A read-only transaction does not stop native functions that end sessions, write files or open other
// connections. The catalogue marks those as volatile, along with a few harmless ones.
const actingQuery = `SELECT p.proname FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE p.provolatile = 'v' AND NOT l.lanpltrusted AND p.proname = ANY (pg_catalog.string_to_array($1, ' '))
	AND p.proname !~ '^(random.*|clock_timestamp|timeofday|gen_random_.*|uuid.*|pg_sleep|pg_.*_size|pg_is_in_recovery|pg_blocking_pids|system|bernoulli)$'`

// Postgres reads a database. With a guard, the connection string is a stranger's: it reaches only what the guard
// allows, and with no password, certificate or setting of this machine's.
func Postgres(ctx context.Context, connection string, guard *web.Client, request Request) (*Result, error) {
	config, err := postgresConfig(strings.TrimSpace(connection), guard)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, config.ConnectTimeout+request.timeLimit(), request.tooSlow())
	defer cancel()
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to PostgreSQL: %w", err)
	}
	defer conn.Close(ctx) // which rolls the transaction back
	reader := &postgresReader{conn: conn, origins: map[string]string{}}
	err = reader.read(ctx, request)
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && cause.Code == "25006" {
		return nil, fmt.Errorf("%w (%s)", errWrites, cause.Message)
	} else if ok && cause.Code == "57014" {
		return nil, request.tooSlow()
	} else if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return &reader.Result, err
}

func postgresConfig(connection string, guard *web.Client) (*pgconn.Config, error) {
	var options pgconn.ParseConfigOptions
	hint := ""
	if guard != nil {
		options.ConnStringAllowedKeys = strings.Fields("host port dbname user password sslmode channel_binding connect_timeout application_name")
		hint = ". Unless it is saved in Settings, it may set only " + strings.Join(options.ConnStringAllowedKeys, ", ")
	}
	config, err := pgconn.ParseConfigWithOptions(connection, options)
	if err != nil { // whose text may quote the password
		return nil, errors.New("the connection string is not valid: it reads postgres://USER:PASSWORD@HOST:PORT/DATABASE, where the password is percent-encoded" + hint)
	}
	config.ConnectTimeout = 10 * time.Second
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		frontend := pgproto3.NewFrontend(r, w)
		frontend.SetMaxBodyLen(mostBytes)
		return frontend
	}
	if guard != nil {
		confine(config, connection, guard)
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

// confine takes away what the parser drew from the environment and the user's files.
func confine(config *pgconn.Config, connection string, guard *web.Client) {
	decoded, _ := url.PathUnescape(connection)
	if !strings.Contains(connection+" "+decoded+" "+regexp.MustCompile(`\\(.)`).ReplaceAllString(connection, "$1"), config.Password) {
		config.Password = ""
	}
	for _, attempt := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		if attempt.TLSConfig != nil {
			attempt.TLSConfig.Certificates, attempt.TLSConfig.GetClientCertificate = nil, nil
		}
	}
	clear(config.RuntimeParams)
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil } // the guard resolves it
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if network != "tcp" {
			return nil, fmt.Errorf("%w: a local socket can be used only by the connection string saved in Settings", web.ErrBlocked)
		}
		return guard.DialContext(ctx, network, address)
	}
}

type postgresReader struct {
	Result
	conn    *pgconn.PgConn
	origins map[string]string // columns' names, by table id and position
}

// all runs one statement; the extended protocol takes no more.
func (r *postgresReader) all(ctx context.Context, statement string, params ...[]byte) (rows [][]any, err error) {
	reader := r.conn.ExecParams(ctx, statement, params, nil, nil, nil)
	for size := 0; reader.NextRow(); {
		row := make([]any, len(reader.Values()))
		for i, value := range reader.Values() {
			row[i] = postgresValue(reader.FieldDescriptions()[i].DataTypeOID, value)
			size += len(value)
		}
		if rows = append(rows, row); size > mostBytes {
			return nil, errTooLarge
		}
	}
	_, err = reader.Close()
	return rows, err
}

// moment is a date or a time, which is text but hides no secret.
type moment string

func postgresValue(kind uint32, text []byte) any {
	if text == nil {
		return nil
	}
	switch kind {
	case pgtype.BoolOID:
		return string(text) == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		if json.Valid(text) { // NaN and Infinity are not
			return json.Number(text)
		}
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.IntervalOID:
		return moment(text)
	}
	return string(text)
}

func (r *postgresReader) read(ctx context.Context, request Request) error {
	begin := fmt.Sprintf("BEGIN READ ONLY; SET LOCAL statement_timeout = %d", request.timeLimit().Milliseconds())
	if err := r.conn.Exec(ctx, begin).Close(); err != nil {
		return err
	}
	columns, err := r.all(ctx, schemaQuery)
	for _, column := range columns {
		r.addColumn(fmt.Sprint(column[0]), fmt.Sprintf("%v:%v", column[1], column[2]))
		r.origins[fmt.Sprint(column[3])] = fmt.Sprint(column[1])
	}
	if err != nil || request.Query == "" {
		return err
	}
	return r.readRows(ctx, request)
}

func (r *postgresReader) readRows(ctx context.Context, request Request) error {
	statement, err := r.conn.Prepare(ctx, "", request.Query, nil)
	if err != nil && strings.Contains(err.Error(), "multiple commands") {
		return errSeveral
	} else if err != nil {
		return err
	}
	// A cursor takes only a query that writes nothing, and stops its work at the limit.
	_, err = r.all(ctx, "DECLARE asked NO SCROLL CURSOR FOR "+request.Query)
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains([]string{"42601", "0A000", "42P11"}, cause.Code) {
		return errWrites
	} else if err != nil {
		return err
	}
	steps, err := r.all(ctx, "EXPLAIN (VERBOSE, COSTS OFF) "+request.Query)
	if err != nil {
		return err
	}
	plan := fmt.Sprint(steps)
	if err := r.refuseActions(ctx, request.Query+"\n"+plan); err != nil {
		return err
	}
	if r.Rows, err = r.all(ctx, fmt.Sprintf("FETCH %d FROM asked", request.rows()+1)); len(r.Rows) > request.rows() {
		r.Rows, r.More = r.Rows[:request.rows()], true
	}
	origins := make([]string, len(statement.Fields))
	for i, field := range statement.Fields {
		r.Columns, origins[i] = append(r.Columns, field.Name), r.origins[fmt.Sprintf("%d.%d", field.TableOID, field.TableAttributeNumber)]
	}
	r.mask(origins, r.readsSecret(request.Query, plan))
	return err
}

// refuseActions looks at every name that is called, in the query and in its plan, which spells views out.
func (r *postgresReader) refuseActions(ctx context.Context, text string) error {
	if strings.Contains(strings.ToLower(text), `u&"`) {
		return errors.New(`the database is read-only here, and a name written as U&"…" cannot be checked`)
	}
	called := regexp.MustCompile(`\w+"?\s*(\(|/\*|--)|[)\]]\s*(\.|/\*|--)[^(]*`).FindAllString(text, -1)
	acting, err := r.all(ctx, actingQuery, []byte(strings.Join(identifiers(strings.Join(called, " ")), " ")))
	if len(acting) > 0 {
		return fmt.Errorf("the database is read-only here, and the function %v can have effects outside the query", acting[0][0])
	}
	return err
}

// readsSecret errs towards yes: the query names a secret column, or takes whole rows of a table that has one.
func (r *postgresReader) readsSecret(query, plan string) bool {
	named, planned := identifiers(query), identifiers(plan)
	wholeRows := strings.Contains(plan, ".*") || regexp.MustCompile(`(?i)(select|distinct|[,.])\s*\*|\btable\b`).MatchString(query)
	for _, table := range r.Tables {
		name := strings.ToLower(table.Name[strings.LastIndexByte(table.Name, '.')+1:])
		for _, column := range table.Columns {
			column, _, _ = strings.Cut(strings.ToLower(column), ":")
			if mayBeSecret(column) && (slices.Contains(named, column) || wholeRows && (slices.Contains(planned, name) || slices.Contains(named, name))) {
				return true
			}
		}
	}
	return slices.Contains(planned, "rolpassword")
}
