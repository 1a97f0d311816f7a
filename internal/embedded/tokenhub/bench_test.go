package tokenhub

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tokeny/internal/testkit"
	"tokeny/internal/tokens"
)

func (r *rig) output(folder, program string, args ...string) string {
	command := exec.Command(testkit.Program(r, program), args...)
	command.Dir = folder
	output, _ := command.CombinedOutput() // failing tests are among the outputs wanted
	if len(output) == 0 {
		r.Fatalf("%s %v printed nothing", program, args)
	}
	return string(output)
}

func (r *rig) goRoot() string { return strings.TrimSpace(r.output("", "go", "env", "GOROOT")) }

func (r *rig) read(path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	r.must(err)
	return string(data)
}

// errand is a retrieval at its default budget, the fact sought, and what a plain tool would have given for it.
type errand struct {
	name, root string
	args       object
	fact, raw  string
}

// localErrands use Go's own source, a repository made from some of it, and a database.
func (r *rig) localErrands() []errand {
	source := filepath.Join(r.goRoot(), "src")
	r.initGit()
	for _, name := range []string{"strings.go", "builder.go", "replace.go", "reader.go"} {
		r.write("text/"+name+".txt", r.read(source, "strings", name))
	}
	r.write("go.mod", "module m\n\ngo 1.24\n", "m_test.go", "package m\n\nimport \"testing\"\n\n"+repeat(400, func(i int) string {
		return fmt.Sprintf("func TestCase%d(t *testing.T) { if %d == 217 { t.Error(\"total is 41, want 42\") } }\n", i, i)
	}))
	r.commit("Add text handling")
	for _, name := range []string{"strings.go", "builder.go", "replace.go", "reader.go"} {
		r.write("text/"+name+".txt", strings.ReplaceAll(r.read(source, "strings", name), "string", "text"))
	}
	orders := func(i int) string {
		return fmt.Sprintf("(%d, 'customer%d@example.com', %d, 'shipped'),", i, i%97, i*37%500)
	}
	rows := repeat(2000, orders) + "(2000, 'late@example.com', 5, 'refunded')"
	r.sqlite("shop.db", "CREATE TABLE orders(id, email, total, state); INSERT INTO orders VALUES "+rows)
	return []errand{
		{"definition", source, object{"source": "files", "query": "ParseDuration"}, "func ParseDuration(s string) (Duration, error)",
			r.output(source, "rg", "-n", "ParseDuration", ".") + r.read(source, "time", "format.go")},
		{"constant", source, object{"source": "files", "query": "DefaultMaxHeaderBytes"}, "1 << 20",
			r.output(source, "rg", "-n", "DefaultMaxHeaderBytes", ".") + r.read(source, "net", "http", "server.go")},
		{"changes", r.root, object{"source": "git"}, "text/replace.go.txt", r.git("status") + r.git("log", "-5") + r.git("diff")},
		{"tests", r.root, object{"name": "validate", "command": "go", "args": []string{"test", "-v", "."}}, "total is 41, want 42", r.output(r.root, "go", "test", "-v", ".")},
		{"sql", r.root, object{"source": "sqlite", "path": "shop.db", "query": "SELECT * FROM orders ORDER BY id DESC"}, "late@example.com", rows},
	}
}

// remoteErrands use Go's specification as a page, and replies with the fields that the services document.
func (r *rig) remoteErrands() []errand {
	list := func(n int, item func(i int) string) string {
		return "[" + strings.TrimSuffix(repeat(n, item), ",") + "]"
	}
	links := func(base, names string) (members string) {
		for name := range strings.FieldsSeq(names) {
			members += fmt.Sprintf(`"%s_url":"https://api.github.com/%s/%s",`, name, base, name)
		}
		return members
	}
	issues := list(5, func(i int) string {
		return fmt.Sprintf(`{%s"number":%d,"title":"Crash %d on save","state":"open","user":{%s"login":"ada"},"labels":[],"created_at":"2026-01-02T03:04:05Z","body":%q},`,
			links("repos/acme/app/issues/1", "html repository labels comments events timeline"), i+1, i,
			links("users/ada", "avatar html followers following gists starred subscriptions organizations repos events received_events"),
			strings.Repeat("Steps: open a file, edit it, then save it. ", 8))
	})
	repo := `{` + links("repos/acme/app", "html forks keys collaborators teams hooks issue_events events assignees branches tags blobs git_tags git_refs trees statuses "+
		"languages stargazers contributors subscribers commits comments contents compare merges archive downloads issues pulls milestones labels releases") + `"full_name":"acme/app","default_branch":"main"}`
	runs := `{"workflow_runs":` + list(5, func(i int) string {
		return fmt.Sprintf(`{%s"name":"CI","status":"completed","conclusion":"failure","head_branch":"fix-%d"},`,
			links("repos/acme/app/actions/runs/1", "html jobs logs check_suite artifacts cancel rerun workflow"), i)
	}) + `}`
	errors := list(100, func(i int) string {
		return fmt.Sprintf(`{"id":"%d","shortId":"WEB-%d","title":"TypeError %d","culprit":"app/view%d","permalink":"https://sentry.io/organizations/acme/issues/%d/","level":"error",`+
			`"status":"unresolved","project":{"id":"2","slug":"web"},"count":"%d","userCount":3,"firstSeen":"2026-01-02T03:04:05Z","lastSeen":"2026-02-02T03:04:05Z"},`, i, i, i, i%9, i, 900-i)
	})
	versions := `{"name":"kit","dist-tags":{"latest":"1.59.0"},"versions":{` + strings.TrimSuffix(repeat(60, func(i int) string {
		return fmt.Sprintf(`"1.%d.0":{"name":"kit","version":"1.%d.0","main":"index.js","license":"MIT","dependencies":{"ms":"^2.1.3"},"dist":{"shasum":"%040x","tarball":"https://npm.example.com/kit/-/kit-1.%d.0.tgz"}},`, i, i, i*7919, i)
	}), ",") + `}}`
	specification, memory := r.read(r.goRoot(), "doc", "go_spec.html"), r.read(r.goRoot(), "doc", "go_mem.html")
	for pattern, body := range map[string]string{githubRepos + "app": repo, githubRepos + "app/issues": issues, githubRepos + "app/pulls": issues, githubRepos + "app/actions/runs": runs,
		"sentry.example.com/": errors, "npm.example.com/kit": versions} {
		r.serve(pattern, 200, body)
	}
	r.serve("www.example.com/spec", 200, specification, "Content-Type", "text/html")
	r.serve("www.example.com/mem", 200, memory, "Content-Type", "text/html")
	r.serveSearch("mem", "spec")
	return []errand{
		{"github", r.root, object{"source": "github", "owner": "acme", "repo": "app"}, "Crash 3 on save", repo + issues + issues + runs},
		{"sentry", r.root, object{"source": "sentry", "organization": "acme", "token": "t"}, "most in app/view0", errors},
		{"npm", r.root, object{"source": "docs", "packageName": "kit"}, "kit@1.59.0", versions},
		{"page", r.root, object{"source": "web", "url": "http://www.example.com/spec", "query": "order in which deferred functions are invoked"}, "reverse order", specification},
		{"answer", r.root, object{"name": "answer_from_web", "target": "summary", "query": "what is a data race"}, "A data race is defined as", specification + memory},
	}
}

// BenchmarkTenRetrievals reports how many fewer tokens TokenHub sends, in all and for each retrieval.
func BenchmarkTenRetrievals(b *testing.B) {
	r := start(b)
	errands := append(r.localErrands(), r.remoteErrands()...)
	replies := make([]string, len(errands))
	for b.Loop() {
		for i, e := range errands {
			r.root = e.root
			replies[i] = r.call(e.args).Raw
		}
	}
	var raw, sent float64
	for i, e := range errands {
		if !strings.Contains(replies[i], e.fact) {
			b.Errorf("%s lacks %q: %s", e.name, e.fact, replies[i])
		}
		whole, short := float64(tokens.Count(e.raw)), float64(tokens.Count(replies[i]))
		raw, sent = raw+whole, sent+short
		b.ReportMetric(100*(1-short/whole), e.name+"-%fewer")
	}
	b.ReportMetric(raw, "raw-tokens")
	b.ReportMetric(sent, "sent-tokens")
	b.ReportMetric(100*(1-sent/raw), "%fewer")
}

// BenchmarkFileSearch alternates a whole call, with its ranking and storing, and ripgrep on the same words, over
// Go's source tree. It reports the medians.
func BenchmarkFileSearch(b *testing.B) {
	for _, query := range []string{"ListenAndServe", "mutex", "read deadline timeout", "nosuchwordanywhere"} {
		b.Run(query, func(b *testing.B) {
			r := start(b)
			r.root = filepath.Join(r.goRoot(), "src")
			args := []string{"--ignore-case", "--line-number", "--hidden", "--fixed-strings"}
			for word := range strings.FieldsSeq(query) {
				args = append(args, "-e", word)
			}
			var ours, theirs []float64
			for b.Loop() {
				begun := time.Now()
				r.call(object{"source": "files", "query": query})
				ours, begun = append(ours, time.Since(begun).Seconds()*1000), time.Now()
				_, _ = exec.Command(testkit.Program(b, "rg"), append(args, r.root)...).Output() // it exits with 1 on no match
				theirs = append(theirs, time.Since(begun).Seconds()*1000)
			}
			slices.Sort(ours)
			slices.Sort(theirs)
			middle := len(ours) / 2
			b.ReportMetric(ours[middle], "tokenhub-ms")
			b.ReportMetric(theirs[middle], "ripgrep-ms")
			b.ReportMetric(ours[middle]/theirs[middle], "x-ripgrep")
		})
	}
}
