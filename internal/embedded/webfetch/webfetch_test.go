package webfetch

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/embedded"
	"tokeny/internal/embedded/websearch"
	"tokeny/internal/results"
	"tokeny/internal/store"
	"tokeny/internal/testkit"
	"tokeny/internal/tokens"
)

func longText() (text string) {
	for i := range 300 {
		text += fmt.Sprintf("Line %d of the harbour's log, 港口日志.\n\n", i)
	}
	return text + "The lighthouse closes in March."
}

func serve(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/long":
		if strings.HasPrefix(r.Header.Get("Accept"), "text/markdown") {
			w.Header().Set("Content-Type", "text/markdown")
			fmt.Fprint(w, longText())
		}
	case "/picture":
		_ = png.Encode(w, image.NewGray(image.Rect(0, 0, 4, 4)))
	case "/app":
		fmt.Fprint(w, `<html><div id="root"></div><script src="app.js"></script>`)
	case "/old":
		http.Redirect(w, r, "/page", http.StatusMovedPermanently)
	default:
		fmt.Fprint(w, `<html><title>Tides</title><nav>Menu</nav><p>High <b>water</b>, <a href="more">more</a>.`)
	}
}

type fixture struct {
	*testing.T
	site    string
	config  *config.Config
	session *mcp.ClientSession
}

func newFixture(t *testing.T) *fixture {
	site := httptest.NewServer(http.HandlerFunc(serve))
	t.Cleanup(site.Close)
	f := &fixture{T: t, site: site.URL, config: &config.Config{AllowPrivateNetwork: true}}
	server, err := Service().New(embedded.Env{
		Setting: func(string, string) (string, error) { return "", nil },
		Config:  func() *config.Config { return f.config },
		Results: results.NewStore(store.Open(t.TempDir()), t.TempDir()),
	})
	if err != nil {
		t.Fatal(err)
	}
	f.session = testkit.Connect(t, server)
	return f
}

func (f *fixture) fetch(args map[string]any) (header, content string, result *mcp.CallToolResult) {
	result, err := f.session.CallTool(f.Context(), &mcp.CallToolParams{Name: "web_fetch", Arguments: args})
	if err != nil {
		f.Fatal(err)
	}
	if last, isText := result.Content[len(result.Content)-1].(*mcp.TextContent); isText {
		content = last.Text
	}
	return result.Content[0].(*mcp.TextContent).Text, content, result
}

func TestFormats(t *testing.T) {
	f := newFixture(t)
	for format, want := range map[string]string{"markdown": "High **water**, [more](" + f.site + "/more).", "text": "High water, more.",
		"html": `<p>High <b>water</b>, <a href="` + f.site + `/more">more</a>.</p>`} {
		header, content, result := f.fetch(map[string]any{"url": f.site + "/old", "format": format})
		if header != "Title: Tides\nURL: "+f.site+"/page" || content != want || embedded.Sources(result)[0].URL != f.site+"/page" {
			t.Errorf("%s: got %q and %q", format, header, content)
		}
	}
	if _, content, _ := f.fetch(map[string]any{"url": f.site, "whole": true}); !strings.HasPrefix(content, "Menu") {
		t.Errorf("got %q", content)
	}
	if _, _, result := f.fetch(map[string]any{"url": f.site + "/picture"}); result.Content[1].(*mcp.ImageContent).MIMEType != "image/png" {
		t.Error("no image")
	}
	if header, _, _ := f.fetch(map[string]any{"url": f.site + "/app"}); !strings.Contains(header, "needs JavaScript") {
		t.Error(header)
	}
}

func TestTheRestIsBehindAHandle(t *testing.T) {
	f := newFixture(t)
	args, read := map[string]any{"url": f.site + "/long", "maxTokens": 700}, ""
	for range 20 {
		header, content, _ := f.fetch(args)
		if read += content; tokens.Count(content) > 700 {
			t.Fatalf("got %d tokens", tokens.Count(content))
		}
		more := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(header)
		if more == nil {
			break
		}
		args["url"] = results.Handles(header)[0]
		args["offset"], _ = strconv.Atoi(more[1])
	}
	if read != longText() || args["offset"] == nil {
		t.Fatalf("read %d of %d bytes", len(read), len(longText()))
	}
	for _, address := range []any{args["url"], f.site + "/long"} {
		header, content, _ := f.fetch(map[string]any{"url": address, "query": "lighthouses"})
		if !strings.HasSuffix(content, "closes in March.") || len(content) > 1000 || len(results.Handles(header)) != 1 {
			t.Errorf("got %q and %q", header, content)
		}
	}
}

func TestTheGuardIsOnByDefault(t *testing.T) {
	f := newFixture(t)
	f.config = &config.Config{}
	if message, _, result := f.fetch(map[string]any{"url": f.site}); !result.IsError || !strings.Contains(message, "allowPrivateNetwork") {
		t.Fatal(message)
	}
}

func TestEffect(t *testing.T) {
	for address, want := range map[string]approval.Effect{
		"site.com/a":           {Kind: approval.Fetch, URLs: []string{"https://site.com/a"}},
		results.Scheme + "abc": {Kind: approval.Free},
	} {
		if got := Service().Effect(embedded.Env{}, "web_fetch", json.RawMessage(`{"url":"`+address+`"}`)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %+v", address, got)
		}
	}
}

func TestBothDefinitionsAreShort(t *testing.T) {
	count := 0
	for _, service := range []embedded.Service{Service(), websearch.Service()} {
		server, _ := service.New(embedded.Env{})
		listed, err := testkit.Connect(t, server).ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		sent, _ := json.Marshal(listed.Tools[0])
		count += tokens.Count(string(sent))
	}
	if t.Log(count, "tokens"); count >= 200 {
		t.Fail()
	}
}
