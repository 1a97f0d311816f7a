package plan

import (
	"strings"
	"testing"
)

func TestSources(t *testing.T) {
	for want, requests := range map[string][]string{
		"local_files": {"Explain this codebase", "Why is the test in src/cart.ts failing?", "How does the web server in this repo start?",
			"Where is the session timeout configured?", "总结这个仓库的架构", "Summarize the latest changes in our project", "Explain retries without using the web",
			"Why are the tests failing here?", "Fix the broken build", "Review the uncommitted changes"},
		"web_search web_pages":                       {"Who wrote Dune?", "top 10 text editors", "what is node.js"},
		"web_search web_pages docs":                  {"official Stripe API guide", "latest version of the requests package on PyPI"},
		"web_search web_pages docs package_registry": {"latest version of zod", "what does the left-pad package do"},
		"local_files web_search web_pages":           {"Compare this project with others on the web", "implement rate limiting"},
		"local_files web_pages":                      {"Compare our code with https://example.com/a."},
	} {
		for _, request := range requests {
			if got := strings.Join(New(request, Options{}).Sources, " "); got != want {
				t.Errorf("%q uses %s, want %s", request, got, want)
			}
		}
	}
}

// Approval rests on a plan's sources, so nothing may be fetched that they do not name.
func FuzzNew(f *testing.F) {
	f.Add("fix `a` in this repo, see http://a.example/b and npm package @a/b")
	f.Fuzz(func(t *testing.T, request string) {
		p := New(request, Options{})
		if len(p.Sources) == 0 || p.Uses(WebPages) != (len(p.URLs)+len(p.SearchQueries) > 0) || p.Uses(PackageRegistry) != (p.Package != "") ||
			p.Package != "" && len(p.URLs) > 0 || p.Uses(LocalFiles) && !p.Outline && len(p.LocalQueries) == 0 {
			t.Errorf("%+v", p)
		}
	})
}
