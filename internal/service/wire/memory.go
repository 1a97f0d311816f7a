package wire

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Memory returns the two ends of an in-memory transport. The SDK's own pair encodes each message a second
// time and ends the session at 16 MiB; this one hands messages over as they are.
func Memory(line *Line) (client, server mcp.Transport) {
	up, down := make(chan jsonrpc.Message), make(chan jsonrpc.Message)
	return &memoryEnd{line: line, in: down, out: up, client: true}, &memoryEnd{line: line, in: up, out: down}
}

type memoryEnd struct {
	line    *Line
	in, out chan jsonrpc.Message
	client  bool
}

func (m *memoryEnd) Connect(context.Context) (mcp.Connection, error) { return m, nil }

func (m *memoryEnd) SessionID() string { return "" }

func (m *memoryEnd) Read(context.Context) (jsonrpc.Message, error) {
	for {
		select {
		case message := <-m.in:
			if !m.client || m.line.received(message) {
				return message, nil
			}
		case <-m.line.ctx.Done():
			return nil, io.EOF
		}
	}
}

func (m *memoryEnd) Write(ctx context.Context, message jsonrpc.Message) error {
	if m.client && !m.line.sending(ctx, message, func() bool { return true }) {
		return nil
	}
	// Each side gets its own copy, and an error in the form that it would have on a wire.
	switch original := message.(type) {
	case *jsonrpc.Request:
		request := *original
		message = &request
	case *jsonrpc.Response:
		if original.Error != nil {
			data, err := jsonrpc.EncodeMessage(original)
			if err == nil {
				message, err = jsonrpc.DecodeMessage(data)
			}
			if err != nil {
				return err
			}
		}
	}
	select {
	case m.out <- message:
		return nil
	case <-m.line.ctx.Done():
		return io.ErrClosedPipe
	}
}

func (m *memoryEnd) Close() error {
	m.line.Fail(ErrPipeClosed)
	return nil
}
