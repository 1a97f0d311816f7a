package extract

import (
	"bytes"
	"context"
	"net/url"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func readHTML(_ context.Context, source []byte, address *url.URL) (*Page, error) {
	document, err := html.Parse(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	parser := readability.NewParser()
	article, err := parser.ParseAndMutate(document, address)
	page := &Page{Title: article.Title(), Byline: article.Byline(), Content: element(atom.Div)}
	if article.Node != nil {
		detach(article.Node)
		page.Content.AppendChild(article.Node)
	}
	sanitize(page.Content, address, 0)
	return page, err
}
