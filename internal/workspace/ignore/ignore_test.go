package ignore

import "testing"

func TestRules(t *testing.T) {
	rules := Rules{}.With(".", "\ufeff*.log\r\n!keep.log\n# note\n/top\nbuild/\ndocs/**\n!docs/a\na/**/z\n\\#hash\nspace\\ \ntrail  \n{x,y}*\n[!a]q\n").With("sub", "/only\n!*.log")
	for path, want := range map[string]bool{
		"x.log": true, "d/x.log": true, "keep.log": false, "sub/x.log": false, "top": true, "d/top": false,
		"build/": true, "build": false, "d/build/": true, "docs/": false, "docs/b": true, "docs/a": false,
		"a/z": true, "a/b/c/z": true, "#hash": true, "# note": false, "space ": true, "trail": true,
		"x1": false, "{x,y}1": true, "bq": true, "aq": false, "sub/only": true, "only": false, "sub/d/only": false,
	} {
		isFolder := path[len(path)-1] == '/'
		if isFolder {
			path = path[:len(path)-1]
		}
		if got, _ := rules.Match(path, isFolder); got != want {
			t.Errorf("%q: ignored is %v", path, got)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("a/**\n!b\\", "a/b")
	f.Fuzz(func(t *testing.T, content, path string) {
		if ignored, kept := (Rules{}).With(".", content+"\n!*").Match(path, false); ignored || !kept && path != "" && path[len(path)-1] != '/' {
			t.Fatalf("the last rule did not decide for %q", path)
		}
	})
}
