package search

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"

	"tokeny/internal/web"
)

// duckDuckGoCall asks for the first page only: paging needs a token from it, and invites a block.
func duckDuckGoCall(query Query) call {
	return call{
		endpoint:   "https://html.duckduckgo.com/html/",
		header:     map[string]string{"Accept": "text/html", "Referer": "https://html.duckduckgo.com/"},
		parameters: url.Values{"q": {quoteBangs(query.withSite())}, "kl": {"wt-wt"}, "df": {initial("", query.Recency)}},
		isForm:     true,
		read:       readDuckDuckGo,
	}
}

// quoteBangs keeps a word such as !important from sending the search to another site.
func quoteBangs(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if len(word) > 1 && word[0] == '!' {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// challenged is not retried: the block is by address, and asking again prolongs it.
func challenged() *Failure {
	return &Failure{Cause: Challenged, Detail: "wait a while, or add a key for Brave, Exa, Tavily or SerpAPI in Settings"}
}

func readDuckDuckGo(reply *web.Response) (results []Result, failure *Failure) {
	page, err := goquery.NewDocumentFromReader(bytes.NewReader(reply.Body))
	if err != nil {
		return nil, &Failure{Cause: Unreadable, Detail: err.Error()}
	}
	if reply.Status == http.StatusAccepted || page.Find(`#challenge-form, [class^="anomaly-modal"], form[action*="/anomaly.js"]`).Length() > 0 {
		return nil, challenged()
	}
	for _, entry := range page.Find(".web-result:not(.result--ad)").EachIter() {
		link := entry.Find("a.result__a").First()
		if target, found := link.Attr("href"); found {
			results = append(results, Result{Title: link.Text(), URL: unwrapLink(target), Snippet: entry.Find(".result__snippet").Text()})
		}
	}
	if len(results) == 0 && page.Find(".no-results").Length() == 0 {
		return nil, &Failure{Cause: Unreadable, Detail: "its page has a layout that Tokeny does not know"}
	}
	return results, nil
}

func unwrapLink(link string) string {
	if address, err := url.Parse(link); err == nil && address.Path == "/l/" && address.Query().Has("uddg") {
		return address.Query().Get("uddg")
	}
	return link
}
