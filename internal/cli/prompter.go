package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
)

// prompter puts requests to the person at the terminal, one at a time.
type prompter struct {
	*program
	mu    sync.Mutex
	lines *bufio.Reader
}

func newPrompter(p *program) *prompter { return &prompter{program: p, lines: bufio.NewReader(p.In)} }

func (p *prompter) answer(request approval.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	answer := approval.Answer{Choice: approval.Refuse, Reason: "It needs approval, and there is no terminal to ask on. `tokeny ask --yes` allows it."}
	if isTerminal(p.In) {
		answer = p.askAbout(request)
	}
	_ = p.host.Chats.Answer(request.ID, answer) // the turn may have been stopped meanwhile
}

func (p *prompter) askAbout(request approval.Request) approval.Answer {
	p.note("\n%s: %s", request.Service, request.Tool)
	if request.Change != "" {
		p.note("This has changed since you allowed it:\n%s", request.Change)
	}
	for _, text := range []string{request.Message, request.Effect.Note, request.URL, cmp.Or(request.Effect.Diff, request.Arguments)} {
		if text != "" {
			p.note("%s", text)
		}
	}
	for i, offer := range request.Offers {
		p.note("  %d  %s", i+1, offer.Label)
	}
	typed := p.read("A number allows it. Anything else refuses, and is passed on as the reason")
	if strings.EqualFold(typed, "y") || strings.EqualFold(typed, "yes") {
		typed = "1"
	}
	number, err := strconv.Atoi(typed)
	if err != nil || number < 1 || number > len(request.Offers) {
		return approval.Answer{Choice: approval.Refuse, Reason: typed}
	}
	if request.Kind == approval.LinkRequest {
		if err := p.host.OpenLink(request.URL); err != nil {
			p.note("%v", err)
		}
	}
	return approval.Answer{Choice: request.Offers[number-1].Choice, Values: p.fill(request.Schema)}
}

func (p *prompter) fill(schema json.RawMessage) map[string]any {
	values := map[string]any{}
	for name, property := range gjson.GetBytes(schema, "properties").ForEach {
		kind := property.Get("type").Str
		typed := p.read(fmt.Sprintf("%s (%s) %s", name.Str, cmp.Or(property.Get("enum").Raw, kind), property.Get("description").Str))
		var value any = typed
		if kind != "string" {
			_ = json.Unmarshal([]byte(typed), &value) // text that is not JSON goes as text, and the service objects
		}
		if typed != "" {
			values[name.Str] = value
		}
	}
	return values
}

func (p *prompter) read(question string) string {
	_, _ = fmt.Fprint(p.Err, inert(strings.TrimSpace(question)), ": ")
	line, _ := p.lines.ReadString('\n') // the end of input is an empty answer
	return strings.TrimSpace(line)
}
