package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrPipeClosed is a line's cause when the server closes its input or output, as it does by exiting.
var ErrPipeClosed = errors.New("the server closed its connection")

// Pipe is the stdio transport, and its connection.
type Pipe struct {
	line     *Line
	in, out  *os.File
	incoming chan jsonrpc.Message
	outgoing chan outgoing
	stopped  chan struct{}
	consumed atomic.Int64 // bytes written, less those known never to have been read
}

type outgoing struct {
	data   []byte
	offset *atomic.Int64 // gets the place in the stream
}

// NewPipe speaks to a process through its standard input and output. Release it after use.
func NewPipe(line *Line, stdin, stdout *os.File) *Pipe {
	p := &Pipe{line: line, in: stdin, out: stdout, incoming: make(chan jsonrpc.Message),
		outgoing: make(chan outgoing), stopped: make(chan struct{})}
	go p.readAll()
	go p.writeAll()
	return p
}

// readAll goes on after the line has failed, so that a server that is leaving is not held by its output.
func (p *Pipe) readAll() {
	defer p.line.Fail(ErrPipeClosed)
	reader := bufio.NewReaderSize(p.out, 16<<10)
	for {
		line, err := readLine(reader)
		messages, _ := p.line.accept(line)
		for _, message := range messages {
			select {
			case p.incoming <- message:
			case <-p.line.ctx.Done():
			}
		}
		if err != nil {
			return
		}
	}
}

// writeAll does the writing, so that a server that stops reading cannot hold a caller.
func (p *Pipe) writeAll() {
	defer close(p.stopped)
	for {
		select {
		case <-p.line.ctx.Done():
			return
		case message := <-p.outgoing:
			message.offset.Store(p.consumed.Load())
			written, err := p.in.Write(message.data)
			if p.consumed.Add(int64(written)); err != nil {
				p.line.Fail(ErrPipeClosed)
				return
			}
		}
	}
}

// Connect implements mcp.Transport.
func (p *Pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }

// SessionID implements mcp.Connection.
func (p *Pipe) SessionID() string { return "" }

// Read implements mcp.Connection.
func (p *Pipe) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-p.incoming:
		return message, nil
	case <-p.line.ctx.Done():
		return nil, io.EOF
	}
}

// Write implements mcp.Connection.
func (p *Pipe) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	offset := new(atomic.Int64)
	offset.Store(-1)
	if !p.line.sending(ctx, message, func() bool { return offset.Load() >= 0 && p.consumed.Load() > offset.Load() }) {
		return nil
	}
	select {
	case p.outgoing <- outgoing{append(data, '\n'), offset}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.line.ctx.Done():
		return context.Cause(p.line.ctx)
	}
}

// Close implements mcp.Connection. The pipes stay open until Release.
func (p *Pipe) Close() error {
	p.line.Fail(ErrPipeClosed)
	return nil
}

// EndInput tells a live server to leave.
func (p *Pipe) EndInput() { _ = p.in.Close() }

// Release closes the pipes once the line has failed and the process has gone. What still lies in the
// server's input was never read, so those requests are safe to send again.
func (p *Pipe) Release() {
	left := unread(p.in)
	_, _ = p.in.Close(), p.out.Close()
	<-p.stopped
	p.consumed.Add(-left)
}
