package rank

import "testing"

func TestSearch(t *testing.T) {
	index := Texts([]string{"listPullRequests on GitHub", "read the files in a folder", "查询城市天气预报", "HTTPServer_start"})
	for query, want := range map[string]int{"pull request": 0, "github": 0, "reading a file": 1, "北京的天气": 2, "start the http server": 3} {
		if hits := index.Search(query, 1); len(hits) != 1 || hits[0].Index != want {
			t.Errorf("%q: got %v", query, hits)
		}
	}
	if hits := index.Search("the of a", 5); len(hits) != 0 {
		t.Errorf("stop words matched: %v", hits)
	}
}
