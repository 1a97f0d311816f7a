package conversation_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

func TestOnlyMadeUpURLsAsk(t *testing.T) {
	// Both sites link to their parent and to /linked, and repeat what they are asked.
	pages := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		self, query := "http://"+request.Host, request.URL.Query().Get("q")
		if request.URL.Path == "/search" {
			fmt.Fprintf(w, `{"results":[{"url":%q,"title":"Found"},{"url":%q,"title":"Echo"}]}`, self+"/found", query)
			return
		}
		fmt.Fprintf(w, `<html><body><p>See <a href="%s/docs">the manual</a>, <a href="/linked#top">this</a> and %s here.</p></body></html>`, self, html.EscapeString(query))
	})
	site, other := httptest.NewServer(pages), httptest.NewServer(pages)
	defer site.Close()
	defer other.Close()
	t.Setenv("HTTPS_PROXY", site.URL) // so that a fault cannot fall back to a real search engine
	r := rig.New(t)
	_, err := config.Update(r.Home.ConfigPath(), func(d *config.Document) error { return d.Set(true, "allowPrivateNetwork") })
	r.Must(err)
	r.Must(r.Settings.SaveEmbedded("websearch", map[string]string{"provider": "searxng", "searxngUrl": site.URL + "/search"}))
	asks := func(address string, want bool) {
		t.Helper()
		result := r.Use("web_fetch", fmt.Sprintf(`{"url":%q}`, address))
		if asked := len(r.Asked()) > 0; asked != want || result.IsError != result.Refused {
			t.Errorf("%s asks: %v; %s", address, asked, result.Text)
		}
	}

	r.Say(fmt.Sprintf("Read (%s/docs/intro), and %s/中文.", site.URL, site.URL))
	for _, known := range []string{"/docs/intro", "/docs/intro/", "/中文", "/linked", "/linked#top", "/docs"} {
		asks(site.URL+known, false)
	}
	for _, madeUp := range []string{"/docs/intro?data=1", "/docs/intro/data", "/docs/intro#data", "/docs/int", "/found"} {
		asks(site.URL+madeUp, true)
	}
	asks(strings.Replace(site.URL, "://", "://data@", 1)+"/docs/intro", true)
	r.Use("web_search", `{"query":"anything"}`)
	asks(site.URL+"/found", false)

	r.Has(r.Use("web_search", `{"query":"`+strings.ReplaceAll(site.URL, "/", `\/`)+`\/d\u0061ta1"}`).Text, "/data1")
	asks(site.URL+"/data1", true)

	r.Add("s", testkit.Tool{Name: "web_fetch"})
	r.Choose(approval.ThisChat)
	r.Use("s__web_fetch", `{"url":"`+site.URL+`/data2"}`)
	r.Asked()
	asks(other.URL+"/a", true)
	asks(other.URL+"/b?q="+url.QueryEscape(site.URL+"/data3"), false) // once for each host
	r.Choose(approval.Refuse)
	asks(site.URL+"/data2", true)
	asks(site.URL+"/data3", true)
}
