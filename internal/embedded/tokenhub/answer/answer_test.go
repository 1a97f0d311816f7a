package answer

import "testing"

func TestSummaryQuotesTheAnswerAcrossWrappedLines(t *testing.T) {
	pages := []Page{{Markdown: "# Leases\n\nOne lease can follow another lease at once.\n\nA *lease* is a lock that runs\nout unless its holder renews it."}}
	if got, _ := Summary(pages, "What is a lease?"); got != "A lease is a lock that runs out unless its holder renews it. [1]" {
		t.Error(got)
	}
}

func FuzzPages(f *testing.F) {
	f.Add("## 1. [A](x): b\n## 2\\. **B**\n## #3 C\n- **a\n1. b\n| a |\n|---|\n| b |\n```\nA sentence that is long enough to be kept. 另一句。", "sentence")
	f.Fuzz(func(t *testing.T, markdown, query string) {
		pages := []Page{{Markdown: markdown}, {Markdown: markdown}}
		for i, item := range Ranked(pages, query, 5) {
			if item.Rank != i+1 || i >= 5 || item.Name == "" || item.Pages != len(pages) {
				t.Errorf("item %d is %+v", i, item)
			}
		}
		if summary, snippets := Summary(pages, query); (summary == "") != (len(snippets) == 0) {
			t.Errorf("%q with %d snippets", summary, len(snippets))
		}
	})
}
