package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// headerPatience is how long a connection waits for its optional stream. Some servers, and proxies, hold
// the headers back until the first event.
const headerPatience = 500 * time.Millisecond

// ErrStreamDropped is a line's cause when an SSE server's stream ends.
var ErrStreamDropped = errors.New("the server's event stream ended")

// listen opens an event stream. None has a deadline: a quiet stream is a healthy one.
func (c *carrier) listen(request *http.Request) (*http.Response, error) {
	first := !c.listened.Swap(true)
	if first && !c.SSE {
		return c.listenIfOffered(request), nil
	}
	body, err := c.open(request)
	if err == nil {
		return reply(http.StatusOK, "text/event-stream", body), nil
	}
	refused, _ := errors.AsType[*StatusError](err)
	switch {
	case first:
		recordFailure(request, err)
	case refused != nil && (refused.Code >= 500 || refused.Code == http.StatusConflict || refused.Code == http.StatusTooManyRequests):
		// An empty stream makes the SDK come back later. Its own pauses between errors grow until they overflow.
		c.line.observer.StreamEnded(false)
		return reply(http.StatusOK, "text/event-stream", strings.NewReader("id: "+request.Header.Get("Last-Event-ID")+"\nretry: 5000\n\n")), nil
	case request.Context().Err() == nil:
		c.line.observer.SessionLost(err)
	}
	return nil, err
}

func (c *carrier) open(request *http.Request) (io.ReadCloser, error) {
	ctx, release := c.scope(request.Context(), new(atomic.Bool))
	response, err := c.send(request.WithContext(ctx))
	if err == nil && !isStream(response) {
		if err = ErrNotMCP; response.StatusCode/100 != 2 {
			err, _ = c.refusal(request, response)
		}
		_ = response.Body.Close()
	}
	if err != nil {
		release()
		return nil, err
	}
	return c.events(response.Body, release, new(atomic.Bool), func(broken bool) {
		if c.SSE {
			c.line.Fail(ErrStreamDropped)
		} else if broken {
			c.line.observer.StreamEnded(false)
		}
	}), nil
}

// listenIfOffered opens streamable HTTP's stream for unasked messages. A session works without it.
func (c *carrier) listenIfOffered(request *http.Request) *http.Response {
	late := &lateBody{ready: make(chan struct{}), line: c.line}
	go func() {
		late.body, _ = c.open(request)
		close(late.ready)
	}()
	select {
	case <-late.ready:
		if late.body == nil {
			return reply(http.StatusMethodNotAllowed, "", http.NoBody)
		}
	case <-time.After(headerPatience):
	}
	return reply(http.StatusOK, "text/event-stream", late)
}

// lateBody is a stream that may still be opening. One that fails to open stays silent.
type lateBody struct {
	ready chan struct{}
	body  io.ReadCloser
	line  *Line
}

func (b *lateBody) Read(p []byte) (int, error) {
	if <-b.ready; b.body == nil {
		<-b.line.ctx.Done()
		return 0, io.EOF
	}
	return b.body.Read(p)
}

func (b *lateBody) Close() error {
	if <-b.ready; b.body == nil {
		return nil
	}
	return b.body.Close()
}

// eventFilter passes an event stream through the line. The SDK gets only what it can use: it would end the
// session over a keep-alive event or a malformed one.
type eventFilter struct {
	line     *Line
	sse      bool
	source   io.ReadCloser
	reader   *bufio.Reader
	release  func()
	answered *atomic.Bool
	ended    func(broken bool) // called unless the stream brought its reply

	ready       bytes.Buffer
	hasEndpoint bool
	err         error
}

func (c *carrier) events(body io.ReadCloser, release func(), answered *atomic.Bool, ended func(broken bool)) io.ReadCloser {
	return &eventFilter{line: c.line, sse: c.SSE, source: body, reader: bufio.NewReader(body), release: release, answered: answered, ended: ended}
}

func (f *eventFilter) Read(p []byte) (int, error) {
	for f.ready.Len() == 0 && f.err == nil {
		f.ready = bytes.Buffer{} // lets go of a large event
		f.err = f.next()
	}
	if f.ready.Len() > 0 {
		return f.ready.Read(p)
	}
	if ended := f.ended; ended != nil && (f.sse || !f.answered.Load()) {
		f.ended = nil
		ended(!errors.Is(f.err, io.EOF))
	}
	return 0, f.err
}

func (f *eventFilter) Close() error {
	defer f.release()
	return f.source.Close()
}

// next reads one event.
func (f *eventFilter) next() error {
	var name, id, retry string
	var data frame
	for {
		line, err := readLine(f.reader)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		field, value, _ := bytes.Cut(line.data, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(bytes.TrimPrefix(field, []byte("\ufeff"))) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			retry = string(value)
		case "data":
			if data.data == nil {
				data = frame{data: value, tooLarge: line.tooLarge}
			} else {
				data.add([]byte("\n"))
				data.add(value)
			}
		}
		if err != nil || len(line.data) == 0 {
			f.pass(name, data)
			if !f.sse && (id != "" || retry != "") { // what the SDK needs to resume the stream
				fmt.Fprintf(&f.ready, "id: %s\nretry: %s\n\n", id, retry)
			}
			return err
		}
	}
}

func (f *eventFilter) pass(name string, data frame) {
	if f.sse && !f.hasEndpoint {
		if f.hasEndpoint = name == "endpoint"; f.hasEndpoint {
			fmt.Fprintf(&f.ready, "event: endpoint\ndata: %s\n\n", bytes.ReplaceAll(data.data, []byte("\n"), nil))
		}
		return
	}
	if name != "" && name != "message" {
		return
	}
	messages, verbatim := f.line.accept(data)
	for _, message := range messages {
		encoded := data.data
		if !verbatim || bytes.IndexByte(encoded, '\n') >= 0 {
			encoded, _ = jsonrpc.EncodeMessage(message) // it was decoded a moment ago
		}
		if isResponse(message) {
			f.answered.Store(true)
		}
		f.ready.Grow(len(encoded) + edge)
		f.ready.WriteString("data: ")
		f.ready.Write(encoded)
		f.ready.WriteString("\n\n")
	}
}

// gist picks the words out of an error's body.
func gist(body []byte) string {
	text := strings.TrimSpace(string(body))
	if strings.HasPrefix(text, "<") {
		return ""
	}
	for _, found := range gjson.GetMany(text, "error.message", "error_description", "message", "detail", "error") {
		if found.Type == gjson.String && strings.HasPrefix(text, "{") {
			text = found.Str
			break
		}
	}
	return strings.ToValidUTF8(strings.Join(strings.Fields(text[:min(len(text), 300)]), " "), "")
}
