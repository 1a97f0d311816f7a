package console

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"tokeny/internal/results"
)

// Page is a screenful of a stored result.
type Page struct {
	Text  string `json:"text"`
	Next  int    `json:"next"` // the next page's offset, or 0
	Bytes int    `json:"bytes"`
}

// ReadStored returns a stored result from an offset, or its passages that match a query.
func (c *Console) ReadStored(uri, query string, offset int) (Page, error) {
	const screenful = 12_000 // tokens
	link, data, err := c.Toolbox.Env.Results.Get(uri)
	page := Page{Bytes: link.Bytes}
	if strings.TrimSpace(query) != "" {
		page.Text = results.Search(string(data), query, screenful)
	} else {
		page.Text, page.Next = results.Page(string(data), offset, screenful)
	}
	return page, err
}

// StoredImage returns a stored image as a data URL.
func (c *Console) StoredImage(uri string) (string, error) {
	link, data, err := c.Toolbox.Env.Results.Get(uri)
	if err != nil {
		return "", err
	}
	if link.Kind != results.ImageKind {
		return "", errors.New("That is not an image.")
	}
	return "data:" + http.DetectContentType(data) + ";base64," + base64.StdEncoding.EncodeToString(data), nil
}

// FetchImage gets an image that the person clicked on, through the guard, as a data URL.
func (c *Console) FetchImage(ctx context.Context, url string) (string, error) {
	result, err := c.Try(ctx, "webfetch__web_fetch", map[string]any{"url": url})
	switch {
	case err != nil:
		return "", err
	case result.IsError:
		return "", errors.New(result.Text)
	case len(result.Images) == 0:
		return "", errors.New("That address is not a PNG, JPEG, GIF or WebP image.")
	}
	return c.StoredImage(result.Images[0].URI)
}
