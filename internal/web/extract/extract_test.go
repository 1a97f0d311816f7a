package extract

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"

	"tokeny/internal/tokens"
)

func read(t testing.TB, body, contentType string) *Page {
	t.Helper()
	page, err := Read(t.Context(), []byte(body), contentType, &url.URL{Scheme: "https", Host: "example.com", Path: "/docs/page"})
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// prose returns paragraphs that differ from each other.
func prose(subject string, paragraphs int) (text string) {
	for i := range paragraphs {
		text += fmt.Sprintf("<p>Part %d about %s is a sentence of some length, with a comma or two, as people write them in earnest.</p>", i, subject)
	}
	return text
}

func each(count int, format string) (text string) {
	for i := range count {
		text += strings.ReplaceAll(format, "#N", fmt.Sprint(i))
	}
	return text
}

func site(head, content string) string {
	return `<!doctype html><title>Tides | Coast</title>` + head + `<body><header><a href="/">MENU</a><a href="/a">MENU</a><a href="/b">MENU</a></header>
		<div class="cookie-notice">` + prose("COOKIES", 1) + `</div>` + content + `<footer>` + prose("FOOTER", 1) + `</footer><script>SCRIPT()</script>`
}

func TestMainContent(t *testing.T) {
	const dated = `<meta property="article:published_time" content="2026-03-04T10:00:00Z"><meta name="author" content="AUTHOR">`
	for name, c := range map[string]struct {
		page       string
		kept, gone []string
	}{
		"article": {site(dated, `<article><h1>Tides</h1><p class="byline">By AUTHOR</p>`+prose("tides", 14)+`<div class="share">SHARE</div></article>
			<div id="comments">`+each(6, `<div class="comment"><a class="author">Reader #N</a><div class="comment-body">`+prose("COMMENT #N", 4)+`</div></div>`)+`</div>
			<div>`+each(3, `<div><h3><a href="/other/#N">TEASER #N</a></h3>`+prose("TEASER #N", 1)+`</div>`)+`</div>`),
			[]string{"Part 0 about tides", "Part 13 about tides"}, []string{"Tides", "AUTHOR", "SHARE", "COMMENT", "TEASER"}},
		"thread": {site("", each(4, `<div class="post"><div><a class="username" href="/u">sailor#N</a> <time>May #N</time> Posts: 120 KARMA</div>
			<div class="post-body">`+prose("reply #N", 2)+`</div><div class="signature">SIGNATURE</div></div>`)),
			[]string{"sailor0, May 0", "about reply 0", "sailor3, May 3", "about reply 3"}, []string{"KARMA", "SIGNATURE"}},
		"listing": {site("", `<main>`+each(20, `<div class="promo-card"><a href="/n/#N"><h2>Headline number #N, which says what happened at the coast today</h2></a></div>`)+`</main>`),
			[]string{"Headline number 0", "Headline number 19"}, nil},
		"index of links": {site("", `<main>`+prose("languages", 1)+each(5, `<ul>`+each(20, `<li><a href="/x">Name#N</a>`)+`</ul>`)+`</main>`), []string{"Name19"}, nil},
		"manual": {site("", `<div class="sidebar"><a href="/x">SIDEBAR</a></div><main><section id="cookies"><h2>Cookies</h2>`+prose("jars", 2)+`</section>
			<div role="tabpanel" hidden><pre>second tab</pre></div><p hidden>HIDDEN</p>`+prose("options", 8)+`<table><tr><td><a href="/a">first</a><td><a href="/b">cell</a></table>`+prose("more", 2)+`</main>`),
			[]string{"about jars", "second tab", "first | cell"}, []string{"SIDEBAR", "HIDDEN"}},
		"product": {site(`<script type="application/ld+json">{"@type":"Product"}</script>`, `<main><p>€12.50</p><button>ADD to cart</button><ul><li>Steel<li>2 litres</ul>`+
			prose("the kettle", 4)+`<div class="reviews">`+prose("REVIEW", 12)+`</div><button>Is it safe to put it on the stove?</button></main>`),
			[]string{"about the kettle", "- Steel"}, []string{"ADD", "REVIEW"}},
		"notices above the headline": {site("", `<div>NOTICE: we are closed on Monday</div><h1>Harbour</h1><div>Open daily</div><div>`+prose("tides", 14)+`</div>`),
			[]string{"Open daily", "about tides"}, []string{"NOTICE"}},
		"prose above the headline": {site("", strings.Repeat("Bare text, as old pages have it, with no paragraph around. ", 6)+`<h1>Notes</h1>`+prose("tides", 8)), []string{"Bare text"}, nil},
		"one article among others": {site("", `<article>`+prose("tides", 8)+`</article><article>`+prose("OTHER", 3)+`</article>`), []string{"about tides"}, []string{"OTHER"}},
		"labels": {site("", `<main>`+prose("tides", 4)+`<figure><img src="a.png"><figcaption>CAPTION</figcaption></figure><div>Plan <a class="btn" href="/b">BUY</a></div>
			<figure><pre>ebb()</pre><figcaption>tide.go</figcaption></figure><p>Press <span class="button">Save</span> now.</p>`+prose("more", 4)+`</main>`),
			[]string{"Press Save now", "tide.go"}, []string{"CAPTION", "BUY"}},
		"gallery": {site("", each(9, `<figure><img src="a.png"><figcaption>Pier #N at dawn, seen from the old lighthouse at the harbour mouth</figcaption></figure>`)), []string{"Pier 8"}, nil},
		"grid with a misleading name": {site("", `<main>`+prose("boots", 1)+`<div class="pagination">`+each(20, `<div><a href="/#N"><img src="a.png">Walking boot in brown leather, model #N</a></div>`)+`</div></main>`),
			[]string{"model 19"}, nil},
		"review of a product": {site(dated+`<script type="application/ld+json">{"@type":"Product"}</script>`, `<main>`+prose("kettles", 5)+`<div class="review">`+prose("boiling", 12)+`</div></main>`),
			[]string{"about boiling"}, nil},
		"version without scripts":      {site("", `<noscript><iframe src="/track"/></noscript><div id="app"></div><noscript>`+prose("fallback", 8)+`</noscript>`), []string{"about fallback"}, nil},
		"wrapped in a misleading name": {site("", `<div class="sidebar-layout">`+prose("tides", 5)+`</div>`), []string{"about tides"}, nil},
	} {
		page := read(t, c.page, "text/html")
		text := page.Text()
		for _, kept := range c.kept {
			if !strings.Contains(text, kept) {
				t.Errorf("%s: %q is missing from %.300q", name, kept, text)
			}
		}
		for _, gone := range append(c.gone, "MENU", "COOKIES", "FOOTER", "SCRIPT") {
			if strings.Contains(text, gone) {
				t.Errorf("%s: %q was kept", name, gone)
			}
		}
		if name == "article" && page.Title+page.Byline+page.Published != "Tides | CoastAUTHOR2026-03-04" {
			t.Errorf("got %q, %q and %q", page.Title, page.Byline, page.Published)
		}
		if whole, err := page.Whole(t.Context()); err != nil || !strings.Contains(whole.Text(), "MENU") {
			t.Errorf("%s: the whole page lacks its menu: %v", name, err)
		}
	}
}

func TestFormats(t *testing.T) {
	page := read(t, `<h2 onclick="x()">Use</h2><p>See <a href="../a b?q=1" style="x">this</a>, <a href="javascript:x()">not that</a>. <img src="p.png" alt="Plan"><img src="t.gif"></p>`+
		`<ol><li>one<li>two</ol><pre><code class="hl language-go">if a {`+"\n\tb()\n"+`}</code></pre><table><tr><th>k<th>v<tr><td>a<td>1</table>`, "text/html")
	for got, want := range map[string]string{
		page.Markdown(): "## Use\n\nSee [this](https://example.com/a%20b?q=1), not that. ![Plan](https://example.com/docs/p.png)\n\n1. one\n2. two\n\n" +
			"```go\nif a {\n\tb()\n}\n```\n\n| k | v |\n|---|---|\n| a | 1 |",
		page.Text(): "Use\n\nSee this, not that.\n\n- one\n- two\n\nif a {\n\tb()\n}\n\nk | v\na | 1",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := page.HTML(); !strings.Contains(got, `<h2>Use</h2><p>See <a href="https://example.com/a%20b?q=1">this</a>, not that.`) {
		t.Error(got)
	}
}

func TestEncodingsAndTypes(t *testing.T) {
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String("潮汐")
	shiftJIS, _ := japanese.ShiftJIS.NewEncoder().String("しお")
	for _, c := range [][3]string{
		{"<p>" + gbk, "text/html; charset=GBK", "潮汐"},
		{`<meta charset="gb2312"><p>` + gbk, "text/html", "潮汐"},
		{`<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS"><p>` + shiftJIS, "text/html", "しお"},
		{"<p>" + strings.Repeat(" ", 2000) + "café", "text/html", "café"},
		{"<p>caf\xe9", "text/html", "café"},
		{"\xff\xfe<\x00p\x00>\x00\xe9\x00", "text/html", "é"},
		{"<html><b>sniffed</b>", "application/octet-stream", "sniffed"},
		{"<b>source</b>\r\n", "text/plain", "<b>source</b>\n"},
		{"# Offered", "text/markdown", "# Offered"},
		{"\ufeff{ \"a\": [1, \"<b>\"] }", "text/html", `{"a":[1,"<b>"]}`},
		{`<?xml version="1.0" encoding="GBK"?><a>` + gbk + "</a>", "application/xml", `<?xml version="1.0" encoding="GBK"?><a>潮汐</a>`},
	} {
		if got := read(t, c[0], c[1]).Text(); got != c[2] {
			t.Errorf("%.40q as %s: got %q", c[0], c[1], got)
		}
	}
	for body, want := range map[string]string{"PK\x03\x04\x00\x00": "binary file (application/zip", "%PDF-1.7 cut off": "PDF is damaged"} {
		if _, err := Read(t.Context(), []byte(body), "text/html", &url.URL{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", body, err)
		}
	}
}

func TestPagesWithLittleText(t *testing.T) {
	shell := read(t, `<meta name="description" content="A map of tides."><script src="a.js"></script><noscript>Enable JavaScript.</noscript><div id="root"></div>`, "text/html")
	if !shell.NeedsJavaScript || shell.Text() != "A map of tides." {
		t.Errorf("got %v and %q", shell.NeedsJavaScript, shell.Text())
	}
	if page := read(t, `<nav>Only</nav><footer>this</footer>`, "text/html"); page.NeedsJavaScript || page.Text() != "Only\nthis" {
		t.Errorf("got %q", page.Text())
	}
	if page := read(t, `<meta http-equiv="Refresh" content="0; URL='new'">Moved`, "text/html"); page.Refresh != "https://example.com/docs/new" {
		t.Errorf("got %q", page.Refresh)
	}
}

func TestHostileShapesGiveBoundedResults(t *testing.T) {
	for name, source := range map[string]string{
		"nested 100,000 deep": strings.Repeat("<div>", 100_000) + "core",
		"nested lists":        strings.Repeat("<ul><li>", 200) + strings.Repeat("core<br>", 2000),
		"nested prose":        strings.Repeat("<div>x", 400) + prose("core", 1000),
		"ragged table":        "<table><tr>" + strings.Repeat("<td colspan=9999>a", 2000) + strings.Repeat("<tr><td>core", 2000),
	} {
		if got := read(t, source, "text/html").Markdown(); !strings.Contains(got, "core") || len(got) > 10*len(source) {
			t.Errorf("%s: %d bytes became %d", name, len(source), len(got))
		}
	}
}

func TestPassages(t *testing.T) {
	filler := strings.Repeat("Boats leave the harbour in the morning.\n\n", 100)
	text := filler + "## Refunds\n\nMoney comes back in a week.\n\n## Crew\n\n" + filler + "退款需要七天。\n\n" + filler
	if got := Passages(text, "refund", 500); got != "## Refunds\n\nMoney comes back in a week." {
		t.Errorf("got %q", got)
	}
	if got := Passages(text, "退款", 500); !strings.Contains(got, "七天") || Passages(text, "zebra", 500) != "" {
		t.Errorf("got %q", got)
	}
	if count := tokens.Count(Passages(text, "boats", 500)); count < 200 || count > 500 {
		t.Errorf("got %d tokens", count)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(site("", `<main><div class="post"><a class="user">ab</a>`+prose("a", 3)+`</div><div class="post">`+prose("b", 3)+`</div></main>`))
	f.Add(`<table><td><a href=x><img src=y alt=z></a><td><svg><a href="javascript:x"></svg><math><p>x</table><template shadowrootmode>a</template>`)
	f.Fuzz(func(t *testing.T, source string) {
		page, err := readHTML(t.Context(), []byte(source), &url.URL{Scheme: "https", Host: "example.com"}, false)
		if err != nil {
			return
		}
		page.Markdown()
		cleaned, err := html.Parse(strings.NewReader(page.HTML()))
		if err != nil {
			return
		}
		for node := range cleaned.Descendants() {
			for _, each := range node.Attr {
				if strings.HasPrefix(each.Key, "on") || each.Key == "href" && strings.HasPrefix(each.Val, "javascript:") {
					t.Fatalf("%s survived", each.Key)
				}
			}
			if isInert(node.DataAtom) {
				t.Fatalf("<%s> survived", node.Data)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	page := site(`<style>`+strings.Repeat("a{color:red}", 8000)+`</style>`, `<nav>`+each(600, `<div class="item"><a href="/#N">Item #N</a></div>`)+`</nav><main>`+prose("tides", 150)+`</main>`)
	b.SetBytes(int64(len(page)))
	for b.Loop() {
		read(b, page, "text/html").Markdown()
	}
}
