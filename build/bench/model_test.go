package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// model asks for a number of echo calls, one a round, over Chat Completions, Responses or Gemini's API.
// It notes when each request came and when it was answered, so that its own time is left out.
type model struct {
	mu sync.Mutex
	script
}

type script struct {
	calls    int
	atEnd    func() // runs before the last reply, while the host is still alive
	first    []byte // the first request
	echoed   int    // results that came back right
	arrived  []time.Time
	answered []time.Time
}

// tool is a tool or a group of them, in any of the three formats.
type tool struct {
	Name                        string
	Function                    *tool
	Tools, FunctionDeclarations []tool
}

type call struct{ namespace, name, id, arguments string }

func findEcho(tools []tool, namespace string) (call, bool) {
	for _, each := range tools {
		if each.Function != nil {
			each = *each.Function
		}
		if strings.HasSuffix(each.Name, "echo") {
			return call{namespace: namespace, name: each.Name}, true
		}
		if inner, found := findEcho(slices.Concat(each.Tools, each.FunctionDeclarations), each.Name); found {
			return inner, true
		}
	}
	return call{name: "echo"}, false
}

func marker(round int) string { return fmt.Sprintf("round-%d-end", round) }

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	arrived := time.Now()
	var request struct {
		Tools                     []tool
		Messages, Input, Contents []json.RawMessage
	}
	if json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var next *call
	if round := len(m.arrived); len(request.Tools) > 0 { // one without tools is a side request, such as for a title
		history := slices.Concat(request.Messages, request.Input, request.Contents)
		if last := string(history[len(history)-1]); round == 0 {
			m.first = body
		} else if strings.Contains(last, "Echo:") && strings.Contains(last, marker(round-1)) {
			m.echoed++
		}
		if round < m.calls {
			echo, _ := findEcho(request.Tools, "")
			echo.id, echo.arguments = fmt.Sprint("call_", round), fmt.Sprintf(`{"message":%q}`, marker(round))
			next = &echo
		} else {
			m.atEnd()
		}
		m.arrived, m.answered = append(m.arrived, arrived), append(m.answered, time.Now())
	}
	w.Header().Set("Content-Type", "text/event-stream")
	switch {
	case request.Messages != nil:
		_, _ = io.WriteString(w, completionsReply(next))
	case request.Input != nil:
		_, _ = io.WriteString(w, responsesReply(next))
	default:
		_, _ = io.WriteString(w, geminiReply(next))
	}
}

func completionsReply(next *call) string {
	delta, finish := `"content":"Done."`, "stop"
	if next != nil {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]`, next.id, next.name, next.arguments)
		finish = "tool_calls"
	}
	const opening = `data: {"id":"reply","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,`
	return opening + `"delta":{"role":"assistant",` + delta + "}}]}\n\n" +
		opening + `"delta":{},"finish_reason":"` + finish + `"}],"usage":{"prompt_tokens":20,"completion_tokens":4,"total_tokens":24}}` +
		"\n\ndata: [DONE]\n\n"
}

func responsesReply(next *call) string {
	item := `{"type":"message","id":"last","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if next != nil {
		namespace := "null"
		if next.namespace != "" {
			namespace = fmt.Sprintf("%q", next.namespace)
		}
		item = fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":%[1]q,"namespace":%s,"name":%q,"arguments":%q}`, next.id, namespace, next.name, next.arguments)
	}
	event := func(kind, fields string) string {
		return fmt.Sprintf("event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", kind, fields)
	}
	return event("created", `"response":{"id":"reply"}`) + event("output_item.done", `"output_index":0,"item":`+item) +
		event("completed", `"response":{"id":"reply","usage":{"input_tokens":20,"output_tokens":4,"total_tokens":24}}`)
}

func geminiReply(next *call) string {
	part := `{"text":"Done."}`
	if next != nil {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, next.name, next.arguments)
	}
	return `data: {"candidates":[{"index":0,"finishReason":"STOP","content":{"role":"model","parts":[` + part +
		`]}}],"usageMetadata":{"promptTokenCount":20,"candidatesTokenCount":4,"totalTokenCount":24}}` + "\n\n"
}
