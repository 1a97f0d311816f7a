package toolbox_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/conversation"
	"tokeny/internal/embedded"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
	"tokeny/internal/tokens"
	"tokeny/internal/toolbox"
)

// addMany registers services of 50 tools each, which share most of their words as real ones do.
func addMany(r *rig.Rig, services int) {
	verbs, nouns := strings.Fields("list get create update delete search export archive assign close"), strings.Fields("issue page order invoice user file build ticket")
	for s := range services {
		var tools []testkit.Tool
		for i := range 50 {
			verb, noun := verbs[i%10], nouns[(i/10+s)%8]
			tools = append(tools, testkit.Tool{Name: fmt.Sprint(verb, "_", noun, "_", s),
				Description: fmt.Sprintf("Use this to %s one %s in the account of team %d, and return its fields as JSON with their history.", verb, noun, s),
				Schema:      `{"type":"object","properties":{"id":{"type":"integer","description":"The number of the ` + noun + `"},"fields":{"type":"string"}},"required":["id"]}`})
		}
		r.Add(fmt.Sprint("team", s), tools...)
	}
}

func prefix(r *rig.Rig) string { return string(r.Sent().Tools) + r.Sent().Messages[0].Text() }

func TestHundredsOfToolsAreDeferred(t *testing.T) {
	r := rig.New(t)
	addMany(r, 11)
	r.Add("weather", testkit.Tool{Name: "forecast", Description: "查询城市的天气预报"}, testkit.Tool{Name: "tides", Schema: `{"type":"object","properties":{"harbour":{}}}`})
	r.Choose(approval.Once)
	r.Say("hi")
	if size := tokens.Count(string(r.Sent().Raw)); size > 3400 {
		t.Errorf("the prompt has %d tokens", size)
	}
	r.Has(prefix(r), `"web_fetch"`, `"web_search"`, `"shell"`, "team10: ", `"forecast"`)
	for query, want := range map[string]string{"明天的天气": "forecast", "harbour": "tides", "archive an invoice of team3": "archive_invoice_3", "close_page_0": "close_page_0"} {
		found := r.Use("find_tools", `{"query":"`+query+`"}`).Text
		if gjson.Get(found, "tools.0.name").Str != want || !gjson.Get(found, "tools.0.inputSchema").IsObject() {
			t.Errorf("%s: %.300s", query, found)
		}
	}
	r.Has(r.Use("get_page_0", `{"id":1}`).Text, "team0 ran")
	r.Has(r.Use("call_tool", `{"name":"get_page_0","arguments":"{\"id\":2}"}`).Text, `ran get_page_0 {"id":2}`)
	if log := r.Log(); log[len(log)-3].Calls()[0].Tool != "get_page_0" || log[len(log)-3].Calls()[0].Input != `{"id":2}` {
		t.Errorf("the card shows %+v", log[len(log)-3].Calls()[0])
	}
	r.Has(r.Use("call_tool", `{"name":"get_page_0","arguments":{"id":"x"}}`).Text, "was not run", `"required":["id"]`)
	r.Has(r.Use("call_tool", `{"name":"tides","parameters":{"harbour":"Oslo"}}`).Text, "call_tool takes")
	r.Has(r.Use("get_pages_0", "").Text, "Nearest: get_page_0")

	r.Must(r.Settings.SetOverride(rig.ModelRef, config.Model{ContextWindow: 8000}))
	r.Chat = ""
	if found := r.Use("find_tools", `{"query":"issue","limit":50}`); found.URI != "" || gjson.Get(found.Text, "tools.#").Int() < 5 {
		t.Errorf("a small model gets %.300s", found.Text)
	}
}

func TestPrefixStaysAndChangesAreToldLater(t *testing.T) {
	r := rig.New(t)
	r.Add("prod", testkit.Tool{Name: "query", Description: "a <b> & c", Schema: `{"type":"object","properties":{"z":{"description":"x < y"},"a":{}}}`})
	r.Choose(approval.Once)
	r.Say("hi")
	r.Restart()
	r.Add("staging", named("query", "deploy")...)
	r.Must(r.Settings.SetInstructions("Answer in French."))
	r.Say("hi")
	r.Has(r.Sent().Last().Text(), "staging__query", "deploy", "Answer in French.")
	r.Restart()
	r.Say("hi")
	r.Lacks(r.Sent().Last().Text(), "note")

	// The name that this chat knew for prod's tool never reaches another service, and is not announced for one.
	r.Must(r.Console.Remove("prod"))
	r.Add("third", named("other")...)
	r.Say("hi")
	r.Has(r.Sent().Last().Text(), "No longer applies or available: the service prod")
	r.Lacks(r.Sent().Last().Text(), "staging: query")
	r.Has(r.Use("query", "").Text, "no tool named", "staging__query")
	r.Has(r.Use("deploy", "").Text, "staging ran")

	requests := r.Model.Requests()
	for i, request := range requests[1:] {
		before, now := gjson.GetBytes(requests[i].Raw, "messages").Raw, gjson.GetBytes(request.Raw, "messages").Raw
		if !bytes.Equal(request.Tools, requests[0].Tools) || !strings.HasPrefix(now, strings.TrimSuffix(before, "]")) {
			t.Fatalf("request %d does not extend the one before:\n%s\n%s", i+1, before, now)
		}
	}
}

func TestPinsAndAChatsOwnServices(t *testing.T) {
	r := rig.New(t)
	addMany(r, 2)
	r.Must(r.Settings.SetToolPinned("team0__get_page_0", true))
	started, err := r.Chats.Send(conversation.Outgoing{Text: "hi", Setup: conversation.Setup{WithoutServices: []string{"team1"}}})
	r.Must(err)
	r.Chat = started.ID
	r.Wait()
	r.Has(string(r.Sent().Tools), `"get_page_0"`)
	r.Lacks(string(r.Sent().Tools), `"list_page_0"`)
	r.Lacks(prefix(r), "team1")
	r.Toolbox.Connect(t.Context())
	r.Lacks(r.Use("find_tools", `{"query":"get_page_1"}`).Text, "page_1")
	r.Has(r.Use("get_page_1", `{"id":1}`).Text, "left out of this chat")
}

func TestLastRecordOfALargeResultTakesOneFurtherCall(t *testing.T) {
	for _, size := range []int{140 << 10, 20 << 20} {
		var records strings.Builder
		for i := 0; records.Len() < size; i++ {
			fmt.Fprintf(&records, `{"id":%d,"city":"Town %d","note":"nothing of interest"},`, i, i%97)
		}
		whole := `{"rows":[` + records.String() + `{"id":-1,"city":"Zanzibar","note":"the code is 4711"}]}`
		r := rig.New(t)
		r.Add("db", testkit.Tool{Name: "dump", Run: func(context.Context) *mcp.CallToolResult { return embedded.Text(whole) }})
		r.Choose(approval.Once)
		result := r.Use("dump", "")
		r.Has(result.Text, `{"rows":[{"id":0,`, result.URI)
		r.Has(r.Use("read_result", fmt.Sprintf(`{"uri":%q,"query":"zanzibar"}`, result.URI)).Text, "the code is 4711")
		r.Has(r.Use("read_result", fmt.Sprintf(`{"uri":%q,"offset":-30}`, result.URI)).Text, "4711")
		_, stored, err := r.Toolbox.Env.Results.Get(result.URI)
		if string(stored) != whole || result.Tokens != tokens.Count(result.Text) || result.RawTokens < size/10 || len(r.Sent().Raw) > 20_000 {
			t.Errorf("%d bytes stored, %d of %d tokens sent: %v", len(stored), result.Tokens, result.RawTokens, err)
		}
	}
}

func TestImagesGoAsImages(t *testing.T) {
	var picture bytes.Buffer
	r := rig.New(t)
	r.Must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4000, 100))))
	r.Add("screen", testkit.Tool{Name: "shoot", Run: func(context.Context) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Taken."}, &mcp.ImageContent{MIMEType: "image/png", Data: picture.Bytes()}}}
	}})
	r.Choose(approval.Once)
	result := r.Use("shoot", "")
	_, data, _ := r.Toolbox.Env.Results.Get(result.Images[0].URI)
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width > 2048 || result.Text != "Taken." {
		t.Errorf("%d pixels wide, with %q: %v", size.Width, result.Text, err)
	}
	r.Restart()
	r.Say("hi")
	r.Has(string(r.Sent().Raw), `"image_url"`, "data:image/")

	r.Play(testkit.Reply{Status: 400, Text: "This model does not support image input"})
	r.Say("hi")
	r.Has(string(r.Sent().Raw), "takes only text")
	r.Lacks(string(r.Sent().Raw), "data:image/")
}

func BenchmarkFiveThousandTools(b *testing.B) {
	r := rig.New(b)
	addMany(r, 100)
	scope := &toolbox.Scope{}
	catalogue := r.Toolbox.Connect(b.Context())
	find := func(b *testing.B) {
		if result := r.Toolbox.Call(b.Context(), scope, "find_tools", []byte(`{"query":"export the history of a user's invoice as JSON"}`)); result.IsError {
			b.Fatal(testkit.TextOf(result))
		}
	}
	rebuild := func() *toolbox.Toolbox { return toolbox.New(r.Toolbox.Options) }
	find(b)
	b.Run("find_tools", func(b *testing.B) {
		for b.Loop() {
			find(b)
		}
	})
	b.Run("catalogue", func(b *testing.B) {
		for b.Loop() {
			rebuild().Catalogue()
		}
	})
	b.Run("catalogue and first find_tools", func(b *testing.B) {
		for b.Loop() {
			r.Toolbox = rebuild()
			find(b)
		}
	})
	b.Run("plan", func(b *testing.B) {
		for b.Loop() {
			r.Toolbox.Plan(catalogue, scope, 200_000)
		}
	})
}
