package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	quickjson "github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"
)

const edge = 256 // how much of each end of an oversized message is kept

// frame is a line or an event's data. Of one that is too large, only the two ends are left.
type frame struct {
	data     []byte
	tooLarge bool
}

func (f *frame) add(piece []byte) {
	if !f.tooLarge && len(f.data)+len(piece) > MaxMessage+edge {
		ends := append(bytes.Clone(f.data[:min(edge, len(f.data))]), f.data[max(0, len(f.data)-edge):]...)
		f.data, f.tooLarge = ends, true
	}
	if need := len(f.data) + len(piece); need > cap(f.data) { // append would grow in small steps, copying often
		f.data = append(make([]byte, 0, max(need, min(2*cap(f.data), MaxMessage+edge))), f.data...)
	}
	if f.data = append(f.data, piece...); f.tooLarge && len(f.data) > 2*edge {
		f.data = append(f.data[:edge], f.data[len(f.data)-edge:]...)
	}
}

// readLine returns a line without its ending. A last line without one comes with the error.
func readLine(reader *bufio.Reader) (line frame, err error) {
	for {
		piece, err := reader.ReadSlice('\n')
		if line.add(piece); !errors.Is(err, bufio.ErrBufferFull) {
			line.data = bytes.TrimRight(line.data, "\r\n")
			return line, err
		}
	}
}

// accept returns a frame's messages for the SDK. verbatim says that the frame is that one message.
func (l *Line) accept(f frame) (messages []jsonrpc.Message, verbatim bool) {
	all, verbatim := l.decode(f)
	for _, message := range all {
		if response, ok := message.(*jsonrpc.Response); ok && response.Error == nil && !usable(response.Result) {
			response.Result, response.Error, verbatim = nil, ErrMalformed, false
		}
		if l.received(message) {
			messages = append(messages, message)
		}
	}
	return messages, verbatim && len(messages) == 1
}

func (l *Line) decode(f frame) (messages []jsonrpc.Message, verbatim bool) {
	data := bytes.TrimSpace(f.data)
	if len(data) == 0 {
		return nil, false
	}
	if f.tooLarge {
		return l.blame(data, ErrTooLarge), false
	}
	if message, err := decodeMessage(data); err == nil {
		return []jsonrpc.Message{message}, true
	}
	var batch []json.RawMessage
	if data[0] == '[' && json.Unmarshal(data, &batch) == nil {
		for _, item := range batch {
			if message, err := decodeMessage(item); err == nil {
				messages = append(messages, message)
			}
		}
	} else if start := bytes.IndexByte(data, '{'); start > 0 { // a byte order mark, or a banner with no line break
		if message, _ := decodeMessage(data[start:]); isResponse(message) {
			l.observer.Noise(data[:start])
			messages = append(messages, message)
		}
	}
	if len(messages) > 0 {
		return messages, false
	}
	l.observer.Noise(data)
	if bytes.Contains(data, []byte(`"jsonrpc"`)) {
		return l.blame(data, ErrMalformed), false
	}
	return nil, false
}

func decodeMessage(data []byte) (jsonrpc.Message, error) {
	if len(data) == 0 || data[0] != '{' {
		return nil, ErrMalformed
	}
	if response := quickResult(data); response != nil {
		return response, nil
	}
	message, err := jsonrpc.DecodeMessage(data)
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "" {
		return nil, ErrMalformed
	}
	return message, err
}

// quickResult reads the usual message, a result, in one pass and without a copy. All else is left to the
// SDK, and so is anything with enough brackets to be nested too deep.
func quickResult(data []byte) *jsonrpc.Response {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) > 1000 {
		return nil
	}
	var fields struct {
		Version string          `json:"jsonrpc"`
		ID      *float64        `json:"id"`
		Result  json.RawMessage `json:"result"`
		Method  json.RawMessage `json:"method"`
		Error   json.RawMessage `json:"error"`
	}
	rest, err := quickjson.Parse(data, &fields, quickjson.DontCopyRawMessage|quickjson.DontMatchCaseInsensitiveStructFields)
	if err != nil || len(rest) > 0 || fields.Version != "2.0" || fields.ID == nil || fields.Method != nil || fields.Error != nil {
		return nil
	}
	id, _ := jsonrpc.MakeID(*fields.ID)
	return &jsonrpc.Response{ID: id, Result: fields.Result}
}

func isResponse(message jsonrpc.Message) bool {
	_, ok := message.(*jsonrpc.Response)
	return ok
}

// usable rules out a result that is no object, and one on which the SDK would panic out of our reach.
func usable(result json.RawMessage) bool {
	if len(result) == 0 || result[0] != '{' {
		return false
	}
	if !bytes.Contains(result, []byte(`"inputRequests"`)) {
		return true
	}
	for _, request := range gjson.GetBytes(result, "inputRequests").Map() {
		for _, message := range request.Get("params.messages").Array() {
			if !message.IsObject() {
				return false
			}
		}
	}
	return true
}

// An id stands before or after the result, so it is at one end of a reply.
var replyID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{[^{\[]*"id"\s*:\s*"?(\d+)|"id"\s*:\s*"?(\d+)[^}\]]*\}$`)
})

// blame fails the request that an unreadable reply was meant for, so that it need not time out.
func (l *Line) blame(data []byte, fault error) []jsonrpc.Message {
	head, tail := data[:min(edge, len(data))], data[max(0, len(data)-edge):]
	if data[0] != '{' || bytes.Contains(head, []byte(`"method"`)) && !bytes.Contains(head, []byte(`"result"`)) {
		return nil
	}
	var id jsonrpc.ID
	if match := replyID().FindSubmatch(append(bytes.Clone(head), tail...)); match != nil {
		number, _ := strconv.ParseFloat(string(match[1])+string(match[2]), 64)
		id, _ = jsonrpc.MakeID(number)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !id.IsValid() && len(l.pending) == 1 && bytes.Contains(head, []byte(`"result"`)) {
		for id = range l.pending {
		}
	}
	if l.pending[id] == nil {
		return nil
	}
	return []jsonrpc.Message{&jsonrpc.Response{ID: id, Error: fault}}
}
