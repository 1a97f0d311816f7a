package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// RequestKind is what the person is being asked for.
type RequestKind string

// The kinds of request.
const (
	ToolRequest     RequestKind = "tool"     // may this call run?
	SamplingRequest RequestKind = "sampling" // may this service use the model?
	FormRequest     RequestKind = "form"     // a service wants the values that Schema describes
	LinkRequest     RequestKind = "link"     // a service wants the person to open URL
)

// Request is a question for the person. Its texts have been through Expose.
type Request struct {
	ID           string          `json:"id"`
	Kind         RequestKind     `json:"kind"`
	CallID       string          `json:"callId"`
	Service      string          `json:"service"`
	Tool         string          `json:"tool"`
	Arguments    string          `json:"arguments,omitempty"` // complete, and indented
	Effect       Effect          `json:"effect"`
	ReadOnlyHint bool            `json:"readOnlyHint,omitempty"` // the server's own claim
	Change       string          `json:"change,omitempty"`       // why an earlier grant no longer holds, as a diff
	Message      string          `json:"message,omitempty"`
	Schema       json.RawMessage `json:"schema,omitempty"`
	URL          string          `json:"url,omitempty"`
	Offers       []Offer         `json:"offers"`
}

// Answer is the person's reply: one of the request's offers, or Refuse.
type Answer struct {
	Choice string         `json:"choice"`
	Reason string         `json:"reason,omitempty"` // passed to the model with a refusal
	Values map[string]any `json:"values,omitempty"`
}

// Offer returns the offer that an answer chose.
func (r Request) Offer(answer Answer) (Offer, bool) {
	at := slices.IndexFunc(r.Offers, func(offer Offer) bool { return offer.Choice == answer.Choice })
	if at < 0 {
		return Offer{}, false
	}
	return r.Offers[at], true
}

// Pending holds the requests that await an answer. The zero value is ready to use.
type Pending struct {
	mu      sync.Mutex
	count   int
	waiting map[string]waiter
}

type waiter struct {
	request Request
	answer  chan Answer
}

// Ask gives the request an id, shows it, and waits for its answer.
func (p *Pending) Ask(ctx context.Context, request Request, show func(Request) (hide func())) (Answer, error) {
	answer := make(chan Answer, 1)
	p.mu.Lock()
	p.count++
	request.ID = strconv.Itoa(p.count)
	if p.waiting == nil {
		p.waiting = map[string]waiter{}
	}
	p.waiting[request.ID] = waiter{request, answer}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, request.ID)
	}()
	defer show(request)()
	select {
	case given := <-answer:
		return given, nil
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
}

// Answer answers a request. Only the first answer counts.
func (p *Pending) Answer(id string, answer Answer) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting, ok := p.waiting[id]
	if !ok {
		return errors.New("this request has already been answered or withdrawn")
	}
	if _, offered := waiting.request.Offer(answer); !offered && answer.Choice != Refuse {
		return fmt.Errorf("%q is not one of this request's choices", answer.Choice)
	}
	delete(p.waiting, id)
	waiting.answer <- answer
	return nil
}

// Expose writes characters that cannot be seen, or that reorder or erase text, as ⟨U+202E⟩.
func Expose(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		hidden := !unicode.IsPrint(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if hidden && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, "⟨U+%04X⟩", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
