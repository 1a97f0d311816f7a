package tokenhub

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/embedded"
	"tokeny/internal/proc"
	"tokeny/internal/results"
	"tokeny/internal/store"
	"tokeny/internal/testkit"
	"tokeny/internal/web"
	"tokeny/internal/web/search"
)

type object = map[string]any

// rig is a real client, a workspace, and a pretended internet: every *.example.com is public and inside.example.com
// is private, but all that the guard lets through ends at the rig's own server, or its PostgreSQL.
type rig struct {
	testing.TB
	root, home string
	env        embedded.Env
	session    *mcp.ClientSession
	sites      *http.ServeMux
	last       *mcp.CallToolResult

	mutex    sync.Mutex
	settings map[string]string
	seen     []string // each request's host, path and authorization
	postgres string
}

func start(t testing.TB) *rig {
	r := &rig{TB: t, root: t.TempDir(), home: t.TempDir(), sites: http.NewServeMux(), settings: map[string]string{
		githubURLKey: "http://github.example.com/api/v3", sentryURLKey: "http://sentry.example.com", npmURLKey: "http://npm.example.com/",
		"provider": "searxng", "searxngUrl": "http://search.example.com"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.locked(func() {
			r.seen = append(r.seen, request.Host+request.RequestURI+" "+request.Header.Get("Authorization"))
		})
		r.sites.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	client := func(policy web.Policy) *web.Client {
		return web.NewClient(web.Options{Policy: func() web.Policy { return policy }, Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
			Resolve: func(_ context.Context, host string) ([]netip.Addr, error) {
				if host == "inside.example.com" {
					return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
				}
				return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
			},
			Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
				target := server.Listener.Addr().String()
				if strings.HasSuffix(address, ":5432") {
					r.locked(func() { target = r.postgres })
				}
				return new(net.Dialer).DialContext(ctx, network, target)
			}})
	}
	r.env = embedded.Env{
		Setting: func(_, key string) (value string, _ error) {
			r.locked(func() { value = r.settings[key] })
			return value, nil
		},
		Workspace: func(*mcp.CallToolRequest) string { return r.root }, Forbidden: []string{r.home},
		Results: results.NewStore(store.Open(r.home), filepath.Join(r.home, "results")), Launcher: proc.NewLauncher(),
	}
	trusted := client(web.Policy{AllowPrivate: true})
	r.session = testkit.Connect(t, (&hub{env: r.env, guarded: client(web.Policy{}), trusted: trusted, search: &search.Client{Web: trusted, FirstRetry: 1}}).server())
	return r
}

func (r *rig) locked(do func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	do()
}

func (r *rig) set(key, value string) { r.locked(func() { r.settings[key] = value }) }

func (r *rig) requests() (all string) {
	r.locked(func() { all = strings.Join(r.seen, "\n") })
	return all
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func toolFor(args object) string {
	for key, tool := range map[string]string{"source": retrieveTool, "name": workflowTool, "uri": "read_resource", "operation": "estimate_cost", "text": "capture_state"} {
		if args[key] != nil {
			return tool
		}
	}
	return "discover_capabilities"
}

func (r *rig) try(args object) string {
	r.Helper()
	var err error
	r.last, err = r.session.CallTool(r.Context(), &mcp.CallToolParams{Name: toolFor(args), Arguments: args})
	r.must(err)
	return testkit.TextOf(r.last)
}

// call runs the tool that the arguments belong to.
func (r *rig) call(args object) gjson.Result {
	r.Helper()
	text := r.try(args)
	if r.last.IsError || !gjson.Valid(text) {
		r.Fatalf("%.200s: %s", encode(args), text)
	}
	return gjson.Parse(text)
}

func (r *rig) refuses(args object, cause string) {
	r.Helper()
	if text := r.try(args); !r.last.IsError || !strings.Contains(text, cause) {
		r.Errorf("%.200s: want an error with %q, got %.400s", encode(args), cause, text)
	}
}

// expect takes pairs of a path and its value. A value that starts with ~ need only be part of it.
func (r *rig) expect(result gjson.Result, pairs ...string) {
	r.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got := result.Get(pairs[i]).String()
		if part, loose := strings.CutPrefix(pairs[i+1], "~"); got != pairs[i+1] && (!loose || !strings.Contains(got, part)) {
			r.Errorf("%s is %.600q, want %q, in %.600s", pairs[i], got, pairs[i+1], result.Raw)
		}
	}
}

func (r *rig) stored(uri gjson.Result) string {
	r.Helper()
	return r.call(object{"uri": uri.Str, "mode": "full"}).Get("content").Str
}

func (r *rig) effect(args object) approval.Effect {
	return Service().Effect(r.env, toolFor(args), json.RawMessage(encode(args)))
}

// write takes pairs of a path and its content.
func (r *rig) write(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		name := filepath.Join(r.root, pairs[i])
		r.must(os.MkdirAll(filepath.Dir(name), 0o755))
		r.must(os.WriteFile(name, []byte(pairs[i+1]), 0o755))
	}
}

// contents is every file of a folder, as one text.
func (r *rig) contents(folder string) string {
	var all strings.Builder
	r.must(filepath.WalkDir(folder, func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(name)
		fmt.Fprintf(&all, "%s: %s\n", name, data)
		return err
	}))
	return all.String()
}

func (r *rig) git(args ...string) string {
	r.Helper()
	command := exec.Command(testkit.Program(r, "git"), args...)
	command.Dir = r.root
	output, err := command.CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %s", args, output)
	}
	return string(output)
}

func (r *rig) initGit() {
	r.git("init", "-q", "-b", "main")
	for _, setting := range [][2]string{{"user.name", "Test"}, {"user.email", "test@example.com"}, {"commit.gpgsign", "false"}} {
		r.git("config", setting[0], setting[1])
	}
}

func (r *rig) commit(message string) {
	r.git("add", "-A")
	r.git("commit", "-qm", message)
}

// serve answers a pattern with a body, and pairs of headers.
func (r *rig) serve(pattern string, status int, body string, headers ...string) {
	r.sites.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

// serveSearch has SearXNG find these pages of www.example.com.
func (r *rig) serveSearch(paths ...string) {
	found := []object{}
	for _, path := range paths {
		found = append(found, object{"url": "http://www.example.com/" + path, "title": "Page " + path, "content": "About " + path})
	}
	r.serve("search.example.com/search", 200, encode(object{"results": found}))
}

func article(title, body string) string {
	return `<!doctype html><html><head><title>` + title + `</title></head><body><nav><ul><li><a href="/">Home</a></li><li><a href="/p">Pricing</a></li>` +
		`<li><a href="/l">Log in</a></li></ul></nav><main><article><h1>` + title + `</h1>` + body + `</article></main></body></html>`
}

func repeat(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i))
	}
	return text.String()
}
