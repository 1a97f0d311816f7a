package tokenhub

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/embedded"
	"tokeny/internal/testkit"
)

func TestWebAndSearch(t *testing.T) {
	r := start(t)
	filler := strings.Repeat("<p>General remarks that go on about nothing much, as manuals do.</p>", 200)
	r.serve("www.example.com/manual", 200, article("Manual", filler+"<p>The retry limit is 17 attempts.</p>"+filler+"<script>hidden()</script>"))
	r.serve("www.example.com/bounce", 302, "", "Location", "http://inside.example.com/manual")
	r.serve("inside.example.com/manual", 200, "private notes")
	page := r.call(object{"source": "web", "url": "http://www.example.com/manual", "query": "retry limit", "includeRaw": true})
	r.expect(page, "title", "Manual", "text", "~17 attempts", "warnings", "~budget", "fullResourceUri", "")
	if len(embedded.Sources(r.last)) != 1 || !strings.Contains(r.stored(page.Get("resourceUri")), "<script>") {
		t.Error("the source card or the raw page is missing")
	}
	for address, cause := range map[string]string{"http://www.example.com/bounce": "private network", "http://[::ffff:7f00:1]/": "private network",
		"file:///x": "only http", "http://www.example.com/absent": "HTTP 404"} {
		r.refuses(object{"source": "web", "url": address}, cause)
	}
	r.set(privateNetworkKey, "true")
	r.expect(r.call(object{"source": "web", "url": "http://www.example.com/bounce"}), "text", "private notes")

	r.serveSearch("a", "b", "c")
	r.expect(r.call(object{"source": "search", "query": "x", "limit": 2}), "results.#", "2", "results.0.provider", "searxng", "summary", "~2. Page b - http://www.example.com/b - About b")
	r.expect(r.call(object{"source": "search", "query": "x", "returnMode": "compact"}), "r.0", `["Page a","http://www.example.com/a","searxng",0.74]`)
	r.refuses(object{"source": "search", "query": "x", "provider": "brave"}, "BRAVE_SEARCH_API_KEY")
	r.set("searxngUrl", "http://busy.example.com")
	r.serve("busy.example.com/", 429, "")
	r.refuses(object{"source": "search", "query": "x", "provider": "searxng"}, "rate")
}

func TestAnswerFromWeb(t *testing.T) {
	r := start(t)
	prose := "<p>We tried each of them for a month, on projects large and small, and took notes as we went.</p>"
	r.serve("www.example.com/a", 200, article("Best editors", prose+"<h2>1. Helix: modal</h2>"+prose+"<ul><li>Fast</li><li>Small</li><li>Free</li></ul><h2>2. Zed</h2>"+prose+
		"<h2>3. Kate</h2><p>Kate was first released in 2001 by the KDE project.</p><h2>Conclusion</h2>"+prose))
	r.serve("www.example.com/b", 200, article("Editors", prose+prose+`<ol><li><b>Zed</b> is quick to start.</li><li><a href="/h">helix</a> - no plugins</li><li>Nano (tiny)</li></ol>`+prose))
	r.serve("www.example.com/c", 200, "# Editors\n\n| # | Name | Users |\n|---|---|---|\n| 1 | Zed | 9 |\n| 2 | Vim | 8 |\n| 3 | Emacs | 7 |\n", "Content-Type", "text/markdown")
	r.serveSearch("a", "absent", "b", "c", "unneeded")
	r.expect(r.call(object{"name": "answer_from_web", "query": "best editors", "sourceLimit": 3}), "data.items.#.name", `["Zed","Helix","Kate","Vim","Nano","Emacs"]`,
		"summary", "~1. Zed (3 sources)", "summary", "~Sources:\n[1] Best editors - http://www.example.com/a", "warnings.0", "~HTTP 404", "warnings.1", "~6 items", "resources.0.kind", "json")
	if len(embedded.Sources(r.last)) != 3 || strings.Contains(r.requests(), "unneeded") {
		t.Errorf("sources: %v", embedded.Sources(r.last))
	}
	r.expect(r.call(object{"name": "answer_from_web", "query": "when was Kate released", "target": "summary", "sourceLimit": 1}), "summary", "~in 2001 by the KDE project. [1]", "data.items", "[]")
}

func TestResolveRequest(t *testing.T) {
	r := start(t)
	r.write("README.md", "# Shop\n\nShop sells tea over HTTP.\n", "go.mod", "module shop\n\ngo 1.24\n\nrequire github.com/lib/pq v1.10.9\n", "cmd/shop/main.go", "package main\n",
		"web/package.json", `{"main":"start.js","dependencies":{"react":"19"}}`, "store/cart.go", "func AddToCart() { inHouseDetail() }\n")
	ask := func(request string, more ...string) object {
		args := object{"name": "resolve_request", "request": request}
		for i := 0; i < len(more); i += 2 {
			args[more[i]] = more[i+1]
		}
		return args
	}
	inspected := r.call(ask("Inspect this repository and summarize the main architecture, runtime stack, and entry points"))
	for _, fact := range []string{"Shop sells tea", "go 1.24", "github.com/lib/pq", "react", "cmd/shop/main.go", "web/start.js", "store/ 1"} {
		r.expect(inspected, "summary", "~"+fact, "data.requestPlan.sources", `["local_files"]`)
	}
	r.expect(r.call(ask("Where is AddToCart defined?")), "data.local.0.path", "store/cart.go")
	r.expect(r.call(ask("How does our code handle the cart?", "evidence", "none")), "summary", "~store/cart.go:1", "data.local", "", "resources", "[]")
	r.expect(r.call(ask("Research the top 5 teas", "execution", "plan_only")), "data.requestPlan.sources", `["web_search","web_pages"]`,
		"data.requestPlan.outputShape", "list", "data.requestPlan.depth", "deep", "data.web", "")
	r.refuses(ask("fix it", "execution", "implement"), "does not implement")
	r.refuses(ask("fix it", "execution", "implement_and_verify"), "does not implement")
	r.refuses(ask(" "), "needs request")
	if r.requests() != "" {
		t.Fatalf("these went to the web: %s", r.requests())
	}
	r.serve("www.example.com/carts", 200, article("Carts", "<p>Most shops make AddToCart idempotent, so that a retry adds nothing.</p>"))
	r.serveSearch("carts")
	r.expect(r.call(ask("Compare AddToCart with what other shops do, token=abc123")), "data.local.0.snippet", "~inHouseDetail", "data.web.summary", "~idempotent")
	if seen := r.requests(); strings.Contains(seen, "inHouseDetail") || strings.Contains(seen, "abc123") {
		t.Error(seen)
	}
	r.expect(r.call(ask("What do shops do? See http://www.example.com/carts.", "evidence", "sources")), "data.web.sources", `[{"title":"Carts","url":"http://www.example.com/carts"}]`, "data.web.contextSnippets", "[]")
	if searches := strings.Count(r.requests(), "search.example.com"); searches != 1 {
		t.Errorf("%d searches", searches)
	}
}

func TestBrowser(t *testing.T) {
	r := start(t)
	r.set(chromeKey, testkit.Program(t, "chromium", "chromium-browser", "google-chrome"))
	profiles, err := os.MkdirTemp("", "b") // short, as Chrome puts a socket in it
	r.must(err)
	defer os.RemoveAll(profiles)
	t.Setenv("TMPDIR", profiles)
	var reached atomic.Int32
	local := httptest.NewUnstartedServer(http.NotFoundHandler())
	local.Config.ConnState = func(net.Conn, http.ConnState) { reached.Add(1) }
	local.Start()
	defer local.Close()
	r.serve("www.example.com/start", 302, "", "Location", "/app", "Set-Cookie", "seat=12")
	r.sites.HandleFunc("www.example.com/data", func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		fmt.Fprintf(w, "Loaded %s for %s", body, request.Header.Get("Cookie"))
	})
	r.serve("other.example.com/frame", 200, `<html><img src="/allowed.png"><img src="`+local.URL+`/from-frame">`)
	r.serve("www.example.com/app", 200, strings.ReplaceAll(`<!doctype html><title>App</title><h1></h1><h2 hidden>Unseen</h2><p>Plain words.</p><a href="/next">Next</a>
<button>Save</button><input name="pin" type="password" value="typed"><img src="http://inside.example.com/a.png"><iframe src="http://other.example.com/frame"></iframe><script>
alert("hello"); console.error("Broken", 7); fetch("http://LOCAL/x"); new WebSocket("ws://LOCAL/");
new Worker(URL.createObjectURL(new Blob(['fetch("http://LOCAL/from-worker")'])));
fetch("/data", {method: "POST", body: "rows"}).then(r => r.text()).then(text => document.querySelector("h1").textContent = text)</script>`, "LOCAL", local.Listener.Addr().String()))
	seen := r.call(object{"source": "browser", "url": "http://www.example.com/start", "includeRaw": true, "budgetTokens": 3000})
	r.expect(seen, "state.title", "App", "state.url", "http://www.example.com/app", "state.headings", `["Loaded rows for seat=12"]`, "state.buttons", `["Save"]`,
		"state.links", `[{"text":"Next","href":"http://www.example.com/next"}]`, "state.textSnippets", `["Plain words."]`, "state.consoleErrors", "~Broken 7",
		"state.elements.2", `{"ref":"e3","role":"input","text":"","name":"pin"}`, "state.failedRequests", "~inside.example.com/a.png: blocked")
	if reached.Load() > 0 || strings.Contains(r.requests(), "inside.") || !strings.Contains(r.requests(), "allowed.png") {
		t.Errorf("%d connections got past the guard; requests:\n%s", reached.Load(), r.requests())
	}
	for range 2 {
		if _, err := png.Decode(bytes.NewReader(r.last.Content[1].(*mcp.ImageContent).Data)); err != nil {
			t.Error(err)
		}
		r.expect(r.call(object{"uri": seen.Get("resources.0").Str}), "kind", "screenshot")
	}
	running, err := exec.Command("ps", "-axww", "-o", "args").Output()
	if left, _ := filepath.Glob(filepath.Join(profiles, "chromedp*")); err != nil || len(left) > 0 || bytes.Contains(running, []byte(profiles)) {
		t.Errorf("the browser or its profile %v outlived the call: %v", left, err)
	}
	r.refuses(object{"source": "browser", "url": local.URL}, "private network")
	r.serve("www.example.com/bounce", 302, "", "Location", local.URL)
	r.refuses(object{"source": "browser", "url": "http://www.example.com/bounce"}, "private network")
}
