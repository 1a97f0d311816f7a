package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/service/wire"
)

// drainPatience is how long requests may still take after the input has ended.
const drainPatience = 30 * time.Second

// stdio is a server's side of a pipe. The SDK's own ends the session at one bad line, and drops the replies
// to a script that writes its requests and then closes the pipe.
type stdio struct {
	incoming chan jsonrpc.Message // closed at the end of the input, after failure is set
	failure  error
	closed   context.Context
	close    context.CancelFunc
	answered chan struct{}

	mu      sync.Mutex
	output  io.Writer
	pending map[jsonrpc.ID]bool
}

func newStdio(input io.Reader, output io.Writer) *stdio {
	s := &stdio{incoming: make(chan jsonrpc.Message), answered: make(chan struct{}, 1), output: output, pending: map[jsonrpc.ID]bool{}}
	s.closed, s.close = context.WithCancel(context.Background())
	go s.scan(input)
	return s
}

func (s *stdio) scan(input io.Reader) {
	defer close(s.incoming)
	lines := bufio.NewScanner(input)
	lines.Buffer(make([]byte, 64<<10), wire.MaxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))) // PowerShell pipes one in
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			s.refuse(err)
			continue
		}
		// A subscription is open for as long as the session, so it is not waited for.
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
			s.mu.Lock()
			s.pending[request.ID] = true
			s.mu.Unlock()
		}
		select {
		case s.incoming <- message:
		case <-s.closed.Done():
			return
		}
	}
	if err := lines.Err(); err != nil {
		s.failure = fmt.Errorf("cannot read a request, which may have at most %d MiB: %w", wire.MaxMessage>>20, err)
	}
	s.drain()
}

func (s *stdio) refuse(cause error) {
	reply, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": nil, "error": jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: cause.Error()}})
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.output.Write(append(reply, '\n')) // the next real reply meets the same failure
}

func (s *stdio) drain() {
	for late := time.After(drainPatience); ; {
		s.mu.Lock()
		left := len(s.pending)
		s.mu.Unlock()
		if left == 0 {
			return
		}
		select {
		case <-s.answered:
		case <-late:
			return
		case <-s.closed.Done():
			return
		}
	}
}

func (s *stdio) Connect(context.Context) (mcp.Connection, error) { return s, nil }

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, open := <-s.incoming:
		if !open {
			return nil, cmp.Or(s.failure, io.EOF)
		}
		return message, nil
	case <-s.closed.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(s.pending, response.ID)
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	_, err = s.output.Write(append(data, '\n'))
	return err
}

func (s *stdio) Close() error {
	s.close()
	return nil
}

func (s *stdio) SessionID() string { return "" }
