package web

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/andybalholm/brotli"
)

const (
	// MaxBody is the largest body, both as it is sent and once it is decompressed.
	MaxBody = 20 << 20

	maxRedirects = 10
	// minProgress is what a body must bring within each span of the client's patience.
	minProgress = 4 << 10
)

// ErrTooLarge reports a body beyond MaxBody.
var ErrTooLarge = errors.New("the body is larger than the limit of 20 MB")

// Response is a whole reply.
type Response struct {
	URL    *url.URL // after redirects
	Status int
	Header http.Header
	Body   []byte // decompressed
}

// Get fetches a URL as ParseURL reads it. A status other than 2xx is an error.
func (c *Client) Get(ctx context.Context, address, accept string) (*Response, error) {
	parsed, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, parsed.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := c.Do(request)
	if err == nil && response.Status/100 != 2 {
		return nil, statusError(response)
	}
	return response, err
}

func statusError(response *Response) error {
	hint := ""
	switch response.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		hint = "; the page needs a login, or turns programs away. A browser service may reach it"
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		hint = "; try again later"
	}
	return fmt.Errorf("%s answered HTTP %d %s%s", response.URL.Host, response.Status, http.StatusText(response.Status), hint)
}

// Do sends a request and reads its reply, whatever the status. Its errors never hold the URL, which may
// carry a key. A redirect to another host drops every header but those that describe the client.
func (c *Client) Do(request *http.Request) (*Response, error) {
	limit := 6 * c.options.Patience
	timed, cancel := context.WithTimeoutCause(request.Context(), limit, fmt.Errorf("the reply took more than %v", limit))
	defer cancel()
	ctx, stop := context.WithCancelCause(timed)
	defer stop(nil)
	request = request.Clone(ctx)
	request.Header.Set("Accept-Encoding", "gzip, deflate, br")
	if request.UserAgent() == "" {
		request.Header.Set("User-Agent", UserAgent)
	}
	// Some sites redirect until they get their cookie back. No cookie outlives the fetch.
	jar, _ := cookiejar.New(nil) // never fails
	response, err := (&http.Client{Transport: c, Jar: jar, CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return nil, explain(ctx, err)
	}
	defer response.Body.Close()
	watchdog := time.AfterFunc(c.options.Patience, func() { stop(errors.New("the server sends the page too slowly")) })
	defer watchdog.Stop()
	body, err := readBody(response, &pacedBody{source: response.Body, progress: func() { watchdog.Reset(c.options.Patience) }})
	if err != nil {
		return nil, explain(ctx, err)
	}
	return &Response{URL: response.Request.URL, Status: response.StatusCode, Header: response.Header, Body: body}, nil
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("the page redirects more than %d times, probably in a loop", maxRedirects)
	}
	next.Header.Del("Referer")
	if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme && first.Scheme == "https" {
		for name := range next.Header {
			if name != "User-Agent" && name != "Content-Type" && !strings.HasPrefix(name, "Accept") {
				next.Header.Del(name)
			}
		}
	}
	return nil
}

func explain(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// pacedBody counts the bytes as they are sent.
type pacedBody struct {
	source         io.Reader
	progress       func()
	read, reported int
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	length, err := b.source.Read(buffer)
	if b.read += length; b.read > MaxBody {
		return 0, ErrTooLarge
	}
	if b.read-b.reported >= minProgress {
		b.reported = b.read
		b.progress()
	}
	return length, err
}

func readBody(response *http.Response, sent io.Reader) ([]byte, error) {
	if response.ContentLength > MaxBody {
		return nil, ErrTooLarge
	}
	var body bytes.Buffer
	body.Grow(int(max(response.ContentLength, 0)) + bytes.MinRead)
	plain, err := decompress(response.Header.Get("Content-Encoding"), sent)
	if err == nil {
		_, err = body.ReadFrom(io.LimitReader(plain, MaxBody+1))
	}
	switch {
	case body.Len() > MaxBody || errors.Is(err, ErrTooLarge):
		return nil, ErrTooLarge
	case err != nil && !errors.Is(err, io.EOF): // an empty body has no header of its compression either
		return nil, fmt.Errorf("the reply broke off or is damaged: %w", err)
	}
	return body.Bytes(), nil
}

func decompress(encoding string, body io.Reader) (io.Reader, error) {
	switch encoding = strings.ToLower(strings.TrimSpace(encoding)); encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "br":
		return brotli.NewReader(body), nil
	case "deflate":
		// The standard means zlib, but some servers send the bare stream.
		buffered := bufio.NewReader(body)
		if start, _ := buffered.Peek(1); len(start) == 1 && start[0]&0x0f == 8 {
			return zlib.NewReader(buffered)
		}
		return flate.NewReader(buffered), nil
	case "zstd", "compress":
		return nil, fmt.Errorf("it is compressed with %s, which was not asked for", encoding)
	}
	return body, nil // browsers pass over other values too, such as a misplaced "utf-8"
}
