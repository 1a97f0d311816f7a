package tokenhub

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const githubRepos = "github.example.com/api/v3/repos/acme/"

func TestGitHub(t *testing.T) {
	r := start(t)
	r.set(githubTokenKey, "saved-one")
	r.serve(githubRepos+"app", 200, `{"full_name":"acme/app","description":null,"stargazers_count":12,"open_issues_count":3,"default_branch":"main"}`)
	r.sites.HandleFunc(githubRepos+"app/issues", func(w http.ResponseWriter, request *http.Request) {
		if request.FormValue("page") == "2" {
			fmt.Fprint(w, `[{"number":7,"title":"Crash on save","state":"open","user":{"login":"ada"}}]`)
			return
		}
		w.Header().Set("Link", `<http://elsewhere.example.com/issues?state=open&page=2>; rel="next", <http://elsewhere.example.com/issues?page=9>; rel="last"`)
		fmt.Fprint(w, `[{"number":9,"title":"A pull","state":"open","pull_request":{"url":"x"}}]`)
	})
	r.serve(githubRepos+"app/pulls", 200, `[{"number":9,"title":"A pull","state":"open","user":{"login":"bo"}}]`)
	r.serve(githubRepos+"app/actions/runs", 200, `{"total_count":1,"workflow_runs":[{"name":"CI","status":"queued","conclusion":null,"head_branch":"fix"}]}`)
	ask := func(repo string) object {
		return object{"source": "github", "owner": "acme", "repo": repo, "url": "http://elsewhere.example.com"}
	}
	r.expect(r.call(ask("app")), "repo.stars", "12", "issues", `[{"number":7,"title":"Crash on save","state":"open"}]`, "pullRequests.0.author", "bo",
		"workflowRuns", `[{"name":"CI","status":"queued","conclusion":null,"branch":"fix"}]`, "warnings", "[]")
	if seen := r.requests(); strings.Contains(seen, "elsewhere") || strings.Count(seen, "Bearer saved-one") != 5 {
		t.Error(seen)
	}
	r.serve(githubRepos+"part", 200, `{"full_name":"acme/part"}`)
	r.serve(githubRepos+"part/issues", 200, `[]`)
	r.serve(githubRepos+"part/pulls", 429, `{}`, "Retry-After", "60")
	r.serve(githubRepos+"part/actions/runs", 200, `{}`)
	r.expect(r.call(ask("part")), "issues", "[]", "warnings.#", "2", "warnings.0", "~in 60 s", "warnings.1", "~malformed")
	r.serve(githubRepos+"limited", 403, `{"message":"API rate limit exceeded"}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "60")
	r.serve(githubRepos+"locked", 401, `{"message":"Bad credentials saved-one"}`)
	r.serve(githubRepos+"moved", 301, ``, "Location", "http://elsewhere.example.com/moved")
	for repo, body := range map[string]string{"blank": "", "null": "null", "bare": "{}", "page": "<html>"} {
		r.serve(githubRepos+repo, 200, body)
		r.refuses(ask(repo), "malformed")
	}
	for repo, cause := range map[string]string{"limited": "00:01:00 UTC", "locked": "HTTP 401 (Bad credentials [redacted])", "moved": "HTTP 404", "..": "not a valid", "a?b": "not a valid"} {
		r.refuses(ask(repo), cause)
	}
	if strings.Contains(r.requests(), "elsewhere.example.com/moved Bearer") {
		t.Error("the token followed a redirect")
	}
}

func TestSentry(t *testing.T) {
	r := start(t)
	r.expect(r.call(object{"source": "sentry", "returnMode": "compact", "issues": []object{{"count": 1}, {"culprit": "db", "count": "5", "userCount": 2}}}), "c", `[["db",1,5,2],["unknown",1,1,0]]`)
	r.set(sentryTokenKey, "saved-two")
	r.set(sentryOrgKey, "acme")
	const organizations = "sentry.example.com/api/0/organizations/"
	r.sites.HandleFunc(organizations+"acme/issues/", func(w http.ResponseWriter, request *http.Request) {
		isFirst := request.FormValue("cursor") == ""
		w.Header().Set("Link", fmt.Sprintf(`<http://s/?cursor=0:0:1>; rel="previous"; results="false"; cursor="0:0:1", <http://s/?cursor=0:100:0>; rel="next"; results="%v"; cursor="0:100:0"`, isFirst))
		fmt.Fprintf(w, `[{"title":"Timeout","culprit":"db.query","count":"40","userCount":3,"level":"error","status":"unresolved"},{"title":"Odd %v","culprit":null,"count":"1","userCount":1}]`, isFirst)
	})
	r.expect(r.call(object{"source": "sentry", "project": "web", "query": "level:error"}), "clusters.0", `{"culprit":"db.query","issues":2,"events":80,"users":6}`,
		"clusters.1.culprit", "unknown", "issueDetails.#", "4", "warnings", "[]")
	if seen := r.requests(); strings.Count(seen, "project=web&query=level%3Aerror&sort=freq Bearer saved-two") != 2 {
		t.Error(seen)
	}
	r.serve(organizations+"quiet/issues/", 200, `[]`)
	r.serve(organizations+"endless/issues/", 200, `[{"title":"A","count":"1"}]`, "Link", `<http://s/?cursor=1>; rel="next"; results="true"`)
	r.serve(organizations+"busy/issues/", 429, `{"detail":"Too many"}`, "X-Sentry-Rate-Limit-Reset", "60")
	r.serve(organizations+"odd/issues/", 200, `{"detail":"?"}`)
	r.expect(r.call(object{"source": "sentry", "organization": "quiet"}), "summary", "No issues match.", "clusters", "[]")
	r.expect(r.call(object{"source": "sentry", "organization": "endless"}), "warnings", "~Only the 5")
	r.refuses(object{"source": "sentry", "organization": "busy"}, "rate limit")
	r.refuses(object{"source": "sentry", "organization": "odd"}, "malformed")
	r.refuses(object{"source": "sentry", "organization": "a/../b"}, "not a valid")
}

func TestNPMRegistryIsThePersonsOwnByDefault(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("NPM_CONFIG_REGISTRY", "")
	t.Setenv("npm_config_registry", "")
	r := start(t)
	r.must(os.WriteFile(filepath.Join(home, ".npmrc"), []byte("registry=http://mirror.example.com/\nupdate-notifier=false"), 0o600))
	r.set(npmURLKey, "")
	r.serve("mirror.example.com/kit", 200, `{"name":"kit","dist-tags":{"latest":"2.0.0"},"versions":{"2.0.0":{}}}`)
	r.expect(r.call(object{"source": "docs", "packageName": "kit"}), "latest", "2.0.0")
}

func TestNPM(t *testing.T) {
	r := start(t)
	r.serve("npm.example.com/@acme%2fkit", 200, `{"name":"@acme/kit","dist-tags":{"latest":"1.10.0"},"description":"A kit","readme":"# Use it",`+
		`"repository":{"url":"git+ssh://git@github.com/acme/kit.git"},"versions":{"0.1.0":{},"1.2.0":{},"1.9.0":{},"1.10.0-rc.1":{},"1.10.0":{"deprecated":"Use kit2"},"2.0.0-beta.1":{}}}`)
	found := r.call(object{"source": "docs", "packageName": "@acme/kit"})
	r.expect(found, "latest", "1.10.0", "versions", `["2.0.0-beta.1","1.10.0","1.10.0-rc.1","1.9.0","1.2.0"]`, "docs.changelog", "https://github.com/acme/kit/releases", "summary", "~Use kit2")
	if r.stored(found.Get("readmeUri")) != "# Use it" {
		t.Error("the README is not stored")
	}
	r.serve("npm.example.com/gone", 200, `{"name":"gone","time":{"unpublished":{}}}`)
	r.serve("npm.example.com/odd", 200, `[]`)
	r.serve("npm.example.com/busy", 429, ``)
	for name, cause := range map[string]string{"gone": "unpublished", "odd": "malformed", "busy": "rate limit", "absent": "HTTP 404", "../-/whoami": "not an npm package"} {
		r.refuses(object{"source": "npm", "query": name}, cause)
	}
	r.serveSearch()
	r.expect(r.call(object{"name": "resolve_request", "request": "What is the latest version of @acme/kit?"}), "data.packageRegistry.latest", "1.10.0", "summary", "~Package registry")
}
