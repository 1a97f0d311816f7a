package extract

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const maxFactLength = 300

// facts are what a page says about itself, in its head, its microdata and its JSON-LD.
type facts struct {
	title, byline, published string
	description, body        string
	base                     *url.URL
	site                     string // the host by which the page links to its neighbours
	refresh                  string

	isArticle, isDiscussion, isProduct bool
	hasScripts                         bool
}

func readFacts(document *html.Node, address *url.URL) *facts {
	f := &facts{base: address, site: address.Host}
	metas := map[string]string{}
	for node := range document.Descendants() {
		if node.Type != html.ElementNode {
			continue
		}
		switch node.DataAtom {
		case atom.Meta:
			name := strings.ToLower(cmp.Or(attribute(node, "property"), attribute(node, "name"), attribute(node, "http-equiv")))
			if metas[name] == "" {
				metas[name] = attribute(node, "content")
			}
		case atom.Title:
			if node.Namespace == "" {
				f.title = cmp.Or(f.title, Text(node))
			}
		case atom.Link:
			if attribute(node, "rel") == "canonical" {
				if canonical, err := address.Parse(attribute(node, "href")); err == nil {
					f.site = canonical.Host
				}
			}
		case atom.Base:
			if base, err := address.Parse(attribute(node, "href")); err == nil && f.base == address {
				f.base = base
			}
		case atom.Script:
			if attribute(node, "type") != "application/ld+json" {
				f.hasScripts = true
			} else if node.FirstChild != nil && json.Valid([]byte(node.FirstChild.Data)) {
				f.readLinkedData(gjson.Parse(node.FirstChild.Data), 0)
			}
		default:
			if kind := attribute(node, "itemtype"); kind != "" {
				f.noteKind(kind[strings.LastIndexByte(kind, '/')+1:])
			}
		}
	}
	f.useMetas(metas)
	return f
}

func (f *facts) useMetas(metas map[string]string) {
	short := func(text string) string {
		text = oneLine(text)
		return strings.ToValidUTF8(text[:min(len(text), maxFactLength)], "")
	}
	f.title = short(cmp.Or(f.title, metas["og:title"]))
	f.byline = short(cmp.Or(f.byline, metas["author"]))
	f.description = cmp.Or(f.description, metas["description"], metas["og:description"])
	date := cmp.Or(f.published, metas["article:published_time"])
	f.published = date[:min(len(date), len(time.DateOnly))]
	if _, err := time.Parse(time.DateOnly, f.published); err != nil {
		f.published = ""
	}
	f.isArticle = f.isArticle || date != "" || metas["og:type"] == "article"
	f.isProduct = f.isProduct || strings.HasPrefix(metas["og:type"], "product")
	if _, target, found := strings.Cut(metas["refresh"], "="); found {
		if next := absolute(f.base, strings.Trim(target, `'" `)); strings.HasPrefix(next, "http") && next != f.base.String() {
			f.refresh = next
		}
	}
}

func (f *facts) noteKind(kind string) {
	switch kind {
	case "Article", "NewsArticle", "BlogPosting", "TechArticle", "ReportageNewsArticle", "ScholarlyArticle":
		f.isArticle = true
	case "DiscussionForumPosting", "QAPage":
		f.isDiscussion = true
	case "Product", "ProductGroup":
		f.isProduct = true
	}
}

func (f *facts) readLinkedData(data gjson.Result, depth int) {
	if depth > 3 {
		return
	}
	if graph := data.Get(`\@graph`); graph.Exists() {
		data = graph
	}
	if data.IsArray() {
		for _, item := range data.Array() {
			f.readLinkedData(item, depth+1)
		}
		return
	}
	for _, kind := range data.Get(`\@type`).Array() {
		if f.noteKind(kind.Str); strings.HasPrefix(kind.Str, "Product") {
			f.description = cmp.Or(f.description, data.Get("description").Str)
		}
	}
	if data.Get("headline").Exists() {
		f.byline = cmp.Or(f.byline, data.Get("author.name").Str, data.Get("author.0.name").Str)
		f.published = cmp.Or(f.published, data.Get("datePublished").Str)
		f.body = cmp.Or(f.body, data.Get("articleBody").Str)
	}
}

// summary is the best text to be had of a page whose body has next to none. Sites often put HTML in these fields.
func (f *facts) summary() string {
	document, err := parse([]byte(strings.ReplaceAll(cmp.Or(f.body, f.description), "\n", "<br>")))
	if err != nil {
		return ""
	}
	dropInert(document)
	return Text(document)
}
