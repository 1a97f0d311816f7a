package compat

import (
	"bytes"
	"slices"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
)

// keptChats is how many chats that run side by side keep their encoding.
const keptChats = 4

// encoded is a request's body up to the end of its last message. Bytes in it are never overwritten,
// because an earlier request may still be sending them.
type encoded struct {
	model, system string
	tools         []llm.Tool
	messages      []*chat.Message
	ends          []int // ends[i] is the length of body with i messages
	body          []byte
}

// encode returns the body up to the end of the last message, reusing what the chat's last round encoded.
func (p *Provider) encode(request *llm.Request, q quirks) []byte {
	e := p.take(request)
	defer p.keep(e)
	messages := request.Messages
	if kept := e.reusable(messages); kept < len(e.messages) {
		e.messages, e.ends, e.body = e.messages[:kept], e.ends[:kept+1], slices.Clip(e.body[:e.ends[kept]])
	}
	for at := len(e.messages); at < len(messages); {
		end := at + 1
		for continuesUser(messages, end) {
			end++
		}
		if at > 0 && needsBridge(messages[at-1], messages[at], q) {
			e.body = appendBridge(e.body, q)
		}
		e.body = appendTurn(e.body, messages[at:end], q)
		for ; at < end; at++ {
			e.messages, e.ends = append(e.messages, messages[at]), append(e.ends, len(e.body))
		}
	}
	return e.body
}

// reusable returns how many messages need no encoding. Adjacent user messages count as one.
func (e *encoded) reusable(messages []*chat.Message) int {
	n := 0
	for n < len(messages) && n < len(e.messages) && messages[n] == e.messages[n] {
		n++
	}
	for continuesUser(messages, n) || continuesUser(e.messages, n) {
		n--
	}
	return n
}

func continuesUser(messages []*chat.Message, at int) bool {
	return at > 0 && at < len(messages) && messages[at].Role == chat.User && messages[at-1].Role == chat.User
}

// take removes the request's chat from the cache, or starts it.
func (p *Provider) take(request *llm.Request) *encoded {
	p.mutex.Lock()
	var e *encoded
	if at := slices.IndexFunc(p.recent, func(e *encoded) bool {
		return len(e.messages) > 0 && len(request.Messages) > 0 && e.messages[0] == request.Messages[0]
	}); at >= 0 {
		e = p.recent[at]
		p.recent = slices.Delete(p.recent, at, at+1)
	}
	p.mutex.Unlock()
	if e != nil && e.model == request.Model && e.system == request.System && slices.EqualFunc(e.tools, request.Tools, sameTool) {
		return e
	}
	body := appendPreamble(nil, request, quirksOf(p.api.BaseURL, request.Model))
	return &encoded{model: request.Model, system: request.System, tools: slices.Clone(request.Tools), ends: []int{len(body)}, body: body}
}

func (p *Provider) keep(e *encoded) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.recent = append(slices.Delete(p.recent, 0, max(len(p.recent)+1-keptChats, 0)), e)
}

func sameTool(a, b llm.Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.InputSchema, b.InputSchema)
}
