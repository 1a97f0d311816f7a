package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

type deaf struct{}

func (deaf) Traffic(bool, string, []byte)       {}
func (deaf) Noise([]byte)                       {}
func (deaf) Notification(*jsonrpc.Request) bool { return false }
func (deaf) StreamEnded(bool)                   {}
func (deaf) SessionLost(error)                  {}

// awaiting returns a line on which requests 7 and 8 are in flight, and the exchange of 7.
func awaiting() (line *Line, exchange *Exchange) {
	line = NewLine(context.Background(), deaf{})
	for _, number := range []float64{8, 7} {
		var ctx context.Context
		ctx, exchange = line.Follow(context.Background())
		id, _ := jsonrpc.MakeID(number)
		line.sending(ctx, &jsonrpc.Request{ID: id, Method: "m"}, nil)
	}
	return line, exchange
}

func TestWhatALineMeansForItsRequest(t *testing.T) {
	const answer = `{"jsonrpc":"2.0","id":7,"result":{}}`
	for text, want := range map[string]string{
		answer: "answered", "\ufeff" + answer: "answered", "Loading..." + answer: "answered", "[" + answer + "]": "answered",
		`{"jsonrpc":"2.0","id":7,"result":{"a":NaN}}`:        "failed",
		`{"result":{"id":8,"a":NaN},"jsonrpc":"2.0","id":7}`: "failed",
		`{"jsonrpc":"2.0","id":7}`:                           "failed",
		`{"jsonrpc":"2.0","result":{"id":7,NaN},"id":8}`:     "waiting",
		`got {"jsonrpc":"2.0","id":7,"method":"m"}`:          "waiting",
		`{"id":7,"level":"info"}`:                            "waiting",
	} {
		line, exchange := awaiting()
		line.accept(frame{data: []byte(text)})
		got := "waiting"
		if exchange.Answered() {
			got = "answered"
		} else if errors.Is(exchange.Failure(), ErrMalformed) {
			got = "failed"
		}
		if got != want {
			t.Errorf("%s: %s, want %s", text, got, want)
		}
	}
}

func TestAFloodOfRequestsIsBounded(t *testing.T) {
	line, _ := awaiting()
	passed := 0
	for range 1000 {
		messages, _ := line.accept(frame{data: []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)})
		passed += len(messages)
	}
	if passed != maxServerRequests {
		t.Error(passed)
	}
}

// Whatever a server streams, the SDK gets only messages that it can decode.
func FuzzEventFilter(f *testing.F) {
	f.Add("id: 1\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":7,\"result\":{}}\r\n\r\n")
	f.Add("event: ping\ndata: x\n\n: comment\ndata: [{\"jsonrpc\":\"2.0\",\"method\":\"a\"},1]\n\ndata: {\"jsonrpc\":\"2.0\",\"id\":7,")
	f.Fuzz(func(t *testing.T, stream string) {
		line, _ := awaiting()
		filtered, _ := io.ReadAll((&carrier{line: line}).events(io.NopCloser(strings.NewReader(stream)), func() {}, new(atomic.Bool), func(bool) {}))
		for text := range bytes.Lines(filtered) {
			if data, ok := bytes.CutPrefix(text, []byte("data: ")); ok {
				if _, err := jsonrpc.DecodeMessage(data); err != nil {
					t.Errorf("%q: %v", data, err)
				}
			}
		}
		first, _ := readLine(bufio.NewReaderSize(strings.NewReader(stream), 16))
		if want, _, _ := strings.Cut(stream, "\n"); string(first.data) != strings.TrimRight(want, "\r") {
			t.Errorf("the first line is %q", first.data)
		}
	})
}
