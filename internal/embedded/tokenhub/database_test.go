package tokenhub

import (
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tokeny/internal/embedded/tokenhub/database"
	"tokeny/internal/testkit"
)

const shop = `CREATE TABLE users(id integer PRIMARY KEY, name text, password text, token_count integer, born date);
INSERT INTO users VALUES (1, 'Ada', 'hunter2', 7, '1815-12-10'), (2, 'Bo', NULL, 8, NULL);
CREATE TABLE orders(id integer, note text);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 30) INSERT INTO orders SELECT i, 'a;b' FROM n;`

func (r *rig) sqlite(name, statements string) []byte {
	db, err := sql.Open("sqlite", filepath.Join(r.root, name))
	r.must(err)
	_, err = db.Exec(statements)
	r.must(err)
	r.must(db.Close())
	data, err := os.ReadFile(filepath.Join(r.root, name))
	r.must(err)
	return data
}

// readsShop is what both databases must do.
func (r *rig) readsShop(ask func(query string) object) {
	r.expect(r.call(ask("")), "schema.#.table", `["orders","users"]`, "rows", "[]")
	r.expect(r.call(ask("select * from users order by id; -- all")), "rows.0", `{"id":1,"name":"Ada","password":"[redacted]","token_count":7,"born":"1815-12-10"}`, "rows.1.password", "")
	r.expect(r.call(ask("WITH o AS (SELECT * FROM orders WHERE note = 'a;b') SELECT id FROM o ORDER BY id DESC")), "rows.#", "20", "rows.0.id", "30", "warnings", "~more rows")
	r.expect(r.call(ask("SELECT id FROM orders LIMIT 25")), "rows.#", "25", "warnings", "[]")
	r.expect(r.call(ask("SELECT u.id, o.id FROM users u, orders o WHERE u.id = 1 AND o.id = 9")), "rows", `[{"id":1,"id_2":9}]`)
	r.expect(r.call(ask("SELECT name FROM users WHERE password IS NOT NULL")), "rows", `[{"name":"Ada"}]`)
	r.expect(r.call(ask("SELECT max(name) AS m, count(*) AS n FROM users")), "rows", `[{"m":"Bo","n":2}]`)
	for _, query := range []string{"SELECT password AS p FROM users", "SELECT lower(password) || '' AS p FROM users", "SELECT p FROM (SELECT password AS p FROM users) u",
		"SELECT name FROM users UNION SELECT password FROM users", "SELECT password AS p FROM users UNION ALL SELECT name FROM users", "SELECT (SELECT max(password) FROM users) AS p",
		"WITH u(a,b,c,d,e) AS (SELECT * FROM users) SELECT lower(c) AS p FROM u"} {
		if got := r.call(ask(query)).Raw; strings.Contains(got, "hunter2") || !strings.Contains(got, "[redacted]") {
			r.Errorf("%s: %s", query, got)
		}
	}
	for _, query := range []string{"DELETE FROM orders", "/* SELECT */ dRoP TABLE orders", "SELECT 1; DELETE FROM orders", "UPDATE orders SET id = 0 RETURNING id",
		"WITH x AS (SELECT 1) INSERT INTO orders SELECT 1, 'x' FROM x", "CREATE TEMP TABLE t AS SELECT 1", "COMMIT", "VACUUM", "SELECT 1; COMMIT; DELETE FROM orders"} {
		r.refuses(ask(query), "read-only")
	}
	r.refuses(ask("SELECT nowhere FROM orders"), "nowhere")
	r.expect(r.call(ask("SELECT sum(id) AS s FROM orders")), "rows.0.s", "465")
}

func TestSQLite(t *testing.T) {
	r := start(t)
	image := r.sqlite("shop #1.db", "PRAGMA journal_mode = WAL;"+shop)
	r.sqlite("text.db", "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('green tea')")
	r.write("damaged.db", string(image[:100])+strings.Repeat("\xff", len(image)-100), "plain.db", strings.Repeat("not a database ", 100))
	before := r.contents(r.root)
	byPath := func(query string) object { return object{"source": "sqlite", "path": "shop #1.db", "query": query} }
	r.readsShop(byPath)
	r.readsShop(func(query string) object {
		return object{"source": "sqlite", "databaseBase64": base64.StdEncoding.EncodeToString(image), "query": query}
	})
	copied := filepath.Join(r.root, "copy.db")
	for _, query := range []string{"VACUUM INTO '" + copied + "'", "ATTACH '" + copied + "' AS c", "PRAGMA journal_mode = DELETE", "PRAGMA query_only = 0; DELETE FROM orders"} {
		r.refuses(byPath(query), "read-only")
	}
	r.expect(r.call(object{"source": "sqlite", "path": "text.db", "query": "SELECT body, x'00ff' FROM notes('tea'), json_each('[1]')", "returnMode": "compact"}), "r", `[["green tea","\\x00ff"]]`)
	r.refuses(object{"source": "sqlite", "path": "damaged.db"}, "damaged")
	r.refuses(object{"source": "sqlite", "path": "plain.db"}, "not SQLite")
	r.refuses(object{"source": "sqlite", "path": "absent.db"}, "absent.db")
	r.refuses(object{"source": "sqlite", "path": "../x.db"}, "outside the workspace")
	r.refuses(object{"source": "sqlite", "databaseBase64": "!"}, "not base64")
	r.refuses(object{"source": "sqlite", "databaseBase64": base64.StdEncoding.EncodeToString(image[:len(image)/2])}, "damaged")
	if r.contents(r.root) != before {
		t.Error("the workspace changed")
	}
	endless := "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT i FROM n WHERE i = 1"
	if _, err := database.SQLiteImage(t.Context(), image, database.Request{Query: endless, Patience: 200 * time.Millisecond}); err == nil || !strings.Contains(err.Error(), "stopped after") {
		t.Errorf("an endless query: %v", err)
	}
}

// startPostgres starts a cluster of the test's own on loopback, and returns its connection string.
func (r *rig) startPostgres(statements string) string {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	bin := filepath.Dir(testkit.Program(r, append(installed, "initdb")...))
	folder, err := os.MkdirTemp("", "tokeny-postgres")
	r.must(err)
	r.Cleanup(func() { os.RemoveAll(folder) })
	r.must(os.WriteFile(filepath.Join(folder, "password"), []byte("s3cret"), 0o644))
	var asUser []string
	if os.Getuid() == 0 { // whom PostgreSQL refuses
		r.must(exec.Command("chown", "postgres", folder).Run())
		asUser = []string{"runuser", "-u", "postgres", "--"}
	}
	run := func(program string, args ...string) {
		words := append(append(asUser, filepath.Join(bin, program)), args...)
		command := exec.Command(words[0], words[1:]...)
		command.Dir = folder
		if output, err := command.CombinedOutput(); err != nil {
			r.Fatalf("%s: %v: %s", program, err, output)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.locked(func() { r.postgres = listener.Addr().String() })
	listener.Close()
	run("initdb", "-D", "data", "-U", "admin", "-A", "scram-sha-256", "--pwfile", "password", "--no-sync", "--no-locale", "-E", "UTF8")
	run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", fmt.Sprintf("-F -h 127.0.0.1 -p %d -k ''", listener.Addr().(*net.TCPAddr).Port))
	r.Cleanup(func() { run("pg_ctl", "stop", "-D", "data", "-m", "immediate") })
	connection := "postgres://admin:s3cret@" + listener.Addr().String() + "/postgres"
	run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-c", statements, connection)
	return connection
}

func TestPostgres(t *testing.T) {
	r := start(t)
	saved := r.startPostgres(shop + `CREATE SEQUENCE counter; CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders'`)
	r.set(postgresKey, saved)
	ask := func(query string) object { return object{"source": "postgres", "query": query} }
	r.readsShop(ask)
	r.expect(r.call(ask("SELECT 1.50 AS n, true AS b, random() < 2 AS r")), "rows", `[{"n":1.50,"b":true,"r":true}]`, "schema.0.columns", `["id:integer","note:text"]`)
	r.expect(r.call(ask("SELECT u::text AS whole FROM users u")), "rows.0.whole", "[redacted]")
	for _, query := range []string{"SELECT * INTO copy FROM orders", "SELECT wipe()", "SELECT nextval('counter')", "WITH d AS (DELETE FROM orders RETURNING id) SELECT * FROM d",
		"SELECT * FROM orders FOR UPDATE", "DO 'BEGIN DELETE FROM orders; END'", "EXPLAIN ANALYZE DELETE FROM orders", "SELECT lo_create(0)", `SELECT "pg_stat_reset" /**/ ()`,
		"SELECT set_config('transaction_read_only', 'off', true)", "SELECT query_to_xml('SELECT 1', true, true, '')", "COPY orders TO STDOUT"} {
		r.refuses(ask(query), "read-only")
	}
	r.expect(r.call(ask("SELECT count(*) FROM orders")), "rows.0.count", "30", "schema.#", "2")
	if _, err := database.Postgres(context.Background(), saved, nil, database.Request{Query: "SELECT pg_sleep(30)", Patience: time.Second}); err == nil || !strings.Contains(err.Error(), "stopped after") {
		t.Errorf("a slow query: %v", err)
	}

	given := func(connection string) object { return object{"source": "postgres", "connectionString": connection} }
	t.Setenv("PGPASSWORD", "s3cret")
	r.expect(r.call(given("postgres://admin:s3cret@db.example.com:5432/postgres")), "schema.#", "2")
	r.refuses(given("postgres://admin@db.example.com:5432/postgres"), "authentication failed")
	r.refuses(given(saved), "private network")
	r.refuses(given("host=inside.example.com port=5432"), "private network")
	r.refuses(given("host="+r.root), "local socket")
	r.refuses(given("host=db.example.com passfile="+filepath.Join(r.root, "x")), "may set only")
	r.set(privateNetworkKey, "true")
	r.expect(r.call(given("host=inside.example.com port=5432 user=admin password=s3cret dbname=postgres")), "schema.#", "2")
}
