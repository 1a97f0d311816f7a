package web

import (
	"context"
	"net/url"

	"tokeny/internal/web/extract"
)

const maxRefreshes = 3

// Page is a document that was fetched and read.
type Page struct {
	*extract.Page
	URL  *url.URL // after redirects
	Body []byte   // as the server sent it
}

// ReadPage fetches a URL and extracts its content. It follows a page that only forwards its reader.
func (c *Client) ReadPage(ctx context.Context, address string) (*Page, error) {
	for refreshes := 0; ; refreshes++ {
		response, err := c.Get(ctx, address, extract.Accept)
		if err != nil {
			return nil, err
		}
		page, err := extract.Read(ctx, response.Body, response.Header.Get("Content-Type"), response.URL)
		if err != nil {
			return nil, err
		}
		if page.Refresh == "" || refreshes == maxRefreshes {
			return &Page{Page: page, URL: response.URL, Body: response.Body}, nil
		}
		address = page.Refresh
	}
}
