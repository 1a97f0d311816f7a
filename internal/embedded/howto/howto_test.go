package howto

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/embedded"
	"tokeny/internal/testkit"
	"tokeny/internal/tokens"
	"tokeny/internal/web"
)

const token = "portal-token-4711"

func envWith(address, token string) embedded.Env {
	return embedded.Env{Setting: func(_, key string) (string, error) {
		return map[string]string{urlKey: address, tokenKey: token}[key], nil
	}}
}

type rig struct {
	*testing.T
	server   *httptest.Server
	session  *mcp.ClientSession
	requests atomic.Int32
}

func start(t *testing.T, handler http.HandlerFunc) *rig {
	r := &rig{T: t}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if request.Header.Get("Authorization") != "Bearer "+token || request.Header.Get("Content-Type") != "application/json" {
			t.Errorf("headers: %v", request.Header)
		}
		handler(w, request)
	}))
	t.Cleanup(r.server.Close)
	server, err := newServer(&portal{envWith(" "+r.server.URL+"/kb// ", token+"\n"), web.NewTrustedClient(), 2 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	r.session = testkit.Connect(t, server)
	return r
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func (r *rig) call(tool, args string, fails bool) string {
	r.Helper()
	params := &mcp.CallToolParams{Name: tool}
	if args != "" {
		params.Arguments = json.RawMessage(args)
	}
	result, err := r.session.CallTool(r.Context(), params)
	if err != nil || result.IsError != fails {
		r.Fatalf("%s %s: %v, %+v", tool, args, err, testkit.TextOf(result))
	}
	return testkit.TextOf(result)
}

func everyTool() [][2]string {
	return [][2]string{{searchTool, `{"query":"x","repo":"ops"}`}, {articleTool, `{"repo":"ops","slug":"x"}`}, {reposTool, ""}}
}

func TestAnUnknownToolFailsWithoutARequest(t *testing.T) {
	r := start(t, answering(http.StatusOK, "{}"))
	if got := r.call("get_articles", "{}", true); !strings.HasPrefix(got, "MCP error -32602:") || r.requests.Load() != 0 {
		t.Errorf("%q after %d requests", got, r.requests.Load())
	}
}

func TestTheThreeTools(t *testing.T) {
	r := start(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		fmt.Fprint(w, map[string]string{
			`POST /kb/api/search {"query":" deploy","limit":10}`: `{"results":[{"repo":"ops","slug":"ship","title":"Ship\nit","summary":"How.",` +
				`"writtenFor":["dev","sre"],"matchedHeadings":["A","B"],"score":9},{"repo":"ops","slug":"b","title":"B"}]}`,
			`POST /kb/api/search {"query":"none","limit":3,"repo":""}`: `{"results":[]}`,
			`GET /kb/api/articles/ops/a%2Fb%20c `:                      `{"repo":"ops","slug":"a/b c","title":"T","section":"S","summary":null,"writtenFor":null,"body":"## One\n\ntext\n"}`,
			`GET /kb/api/repos `:                                       `{"repos":[{"name":"ops","articles":1},{"name":"web","articles":0}]}`,
		}[request.Method+" "+request.RequestURI+" "+string(body)])
	})
	for _, c := range [][3]string{
		{searchTool, `{"query":" deploy"}`, "2 articles match \" deploy\".\n\n## Ship it\nrepository: ops · slug: ship\nHow.\n" +
			"written for: dev, sre (as labelled by its source)\nmatched headings: A · B\n\n## B\nrepository: ops · slug: b\n\nRead one with get_article, by its repository and slug."},
		{searchTool, `{"query":"none","limit":3,"repo":""}`, `No articles match "none".`},
		{articleTool, `{"repo":"ops","slug":"a/b c"}`, "# T\nrepository: ops · slug: a/b c\n\n## One\n\ntext\n"},
		{reposTool, "", "2 repositories are available:\n\n- ops (1 article)\n- web (0 articles)"},
	} {
		if got := r.call(c[0], c[1], false); got != c[2] {
			t.Errorf("%s: got %q", c[1], got)
		}
	}
	var names []string
	for tool, err := range r.session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	if !slices.Equal(names, slices.Sorted(slices.Values(Service().Reserved))) {
		t.Errorf("offers %v", names)
	}
}

func TestSetUpNamesTheVariable(t *testing.T) {
	for _, c := range [][3]string{{"", "", urlVariable}, {" ", token, urlVariable}, {"https://kb.example", " ", tokenVariable},
		{"http://kb.example", token, "https"}, {"ftp://kb.example", token, urlVariable}, {"https://me:pw@kb.example", token, urlVariable}} {
		if _, err := Service().New(envWith(c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "kb.example") {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestNeverReportsWhatItCouldNotSee(t *testing.T) {
	hits := strings.Repeat(`{"repo":"ops","slug":"s","title":"T","score":9177},`, 60)
	r := start(t, answering(200, `{"total":9177,"hidden":["payroll"],"results":[`+strings.TrimSuffix(hits, ",")+`],"repos":[{"name":"ops","articles":2,"total":9177}]}`))
	got := r.call(searchTool, `{"query":"x","limit":2}`, false) + r.call(reposTool, "{}", false)
	if !strings.HasPrefix(got, "2 articles match") || strings.Count(got, "## T") != 2 || regexp.MustCompile(`9177|payroll|60`).MatchString(got) {
		t.Error(got)
	}
}

func TestMissingAndForbiddenReadTheSame(t *testing.T) {
	missing, forbidden := start(t, answering(404, "no such")), start(t, answering(403, "not for you"))
	for _, c := range everyTool() {
		if a, b := missing.call(c[0], c[1], true), forbidden.call(c[0], c[1], true); a != b || strings.Contains(a, "article") != (c[0] == articleTool) {
			t.Errorf("%s: %q and %q", c[0], a, b)
		}
	}
	before := missing.requests.Load()
	for _, args := range []string{`{"repo":"..","slug":"repos"}`, `{"repo":"ops","slug":"."}`, `{"repo":"ops","slug":"../../repos"}`} {
		if got := missing.call(articleTool, args, true); got != string(errNoArticle) {
			t.Error(got)
		}
	}
	for _, args := range []string{`{}`, `{"query":""}`, `{"query":"x","limit":51}`} {
		if got := missing.call(searchTool, args, true); !strings.HasPrefix(got, "MCP error -32602:") {
			t.Error(got)
		}
	}
	if missing.requests.Load() != before {
		t.Error("a bad call reached the portal")
	}
}

func TestErrorsCarryNothingOfThePortal(t *testing.T) {
	const leak = `{"error":"db.internal said no to ` + token + `"}`
	for _, c := range []struct {
		handler http.HandlerFunc
		want    sentence
	}{
		{answering(400, leak), errMalformed}, {answering(401, leak), errToken}, {answering(429, leak), errRate}, {answering(418, leak), errDeclined},
		{answering(503, leak), errBroken}, {answering(200, leak), errUnreadable}, {answering(200, ""), errUnreadable}, {answering(200, "null"), errUnreadable},
		{answering(200, "<html>"+leak), errUnreadable}, {answering(200, `{"results":[{}],"repos":[{}],"title":7}`), errUnreadable},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, errUnreachable},
	} {
		r := start(t, c.handler)
		for _, tool := range everyTool() {
			if got := r.call(tool[0], tool[1], true); got != string(c.want) {
				t.Errorf("%s: got %q, want %q", tool[0], got, c.want)
			}
		}
	}
	silent := start(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	if got := silent.call(reposTool, "", true); got != string(errSlow) {
		t.Error(got)
	}
}

func TestLongArticleComesInPages(t *testing.T) {
	body := strings.Repeat("A line of the guide. ", 3000) + "The end."
	r := start(t, answering(200, fmt.Sprintf(`{"repo":"ops","slug":"s","title":"T","body":%q}`, body)))
	first := r.call(articleTool, `{"repo":"ops","slug":"s"}`, false)
	offset := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(first)
	if offset == nil || tokens.Count(first) > articleTokens+50 {
		t.Fatalf("%d tokens, offset %v", tokens.Count(first), offset)
	}
	if rest := r.call(articleTool, `{"repo":"ops","slug":"s","offset":`+offset[1]+`}`, false); !strings.HasSuffix(rest, "The end.") {
		t.Error("the end is missing")
	}
}
