package tokenometer

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/embedded"
	"tokeny/internal/models"
	"tokeny/internal/testkit"
)

const key = "plain-test-key-4711"

type rig struct {
	*testing.T
	env      embedded.Env
	session  *mcp.ClientSession
	requests atomic.Int32
}

// start connects a real client. With a handler, every vendor is that server and has a key in the environment.
func start(t *testing.T, handler http.HandlerFunc) *rig {
	r := &rig{T: t}
	vendors := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		handler(w, request)
	}))
	t.Cleanup(vendors.Close)
	r.env = embedded.Env{
		Provider: func(string) (string, string) { return "", vendors.URL },
		Getenv: func(name string) string {
			if handler == nil || name == "GOOGLE_API_KEY" { // an empty one must not hide GEMINI_API_KEY
				return ""
			}
			return key
		},
		Config: func() *config.Config {
			return &config.Config{Providers: map[string]config.Provider{
				"work":  {Type: "openai", Models: map[string]config.Model{"gpt-4.1": {InputPrice: new(7.0), ContextWindow: 3}}},
				"local": {Models: map[string]config.Model{"mine": {ContextWindow: 8000}, "gpt-4o": {ContextWindow: 1}}},
			}}
		},
	}
	server, err := Service().New(r.env)
	if err != nil {
		t.Fatal(err)
	}
	r.session = testkit.Connect(t, server)
	return r
}

func (r *rig) call(tool, args string) gjson.Result {
	r.Helper()
	result, err := r.session.CallTool(r.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		r.Fatal(err)
	}
	reply := gjson.Parse(testkit.TextOf(result))
	if result.IsError != reply.Get("code").Exists() || result.StructuredContent != nil || strings.Contains(reply.Raw, key) {
		r.Errorf("%s: a bad envelope around %s", tool, reply.Raw)
	}
	return reply
}

// expect runs cases of a tool, its arguments, a path into the result, and what is there.
func (r *rig) expect(cases [][4]string) {
	r.Helper()
	for _, c := range cases {
		if reply := r.call(c[0], c[1]); reply.Get(c[2]).Raw != c[3] {
			r.Errorf("%s %.150s\n got %s\nwant %s\n  in %.400s", c[0], c[1], reply.Get(c[2]).Raw, c[3], reply.Raw)
		}
	}
}

func TestOfflineTools(t *testing.T) {
	r := start(t, nil)
	if list, err := r.session.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 10 {
		t.Fatal(list, err)
	}
	r.expect([][4]string{
		{"estimate_cost", `{"text":"hello","model":"gpt-4o","extra":1}`, "@this",
			`{"model":"gpt-4o","format":"text","tokens":1,"inputCost":0.0000025,"approximate":false,"tokenizer":"o200k_base","totalCost":0.0000025}`},
		{"estimate_cost", `{"text":"hello","model":"gpt-4o","outputTokens":1000}`, "[outputCost,totalCost]", `[0.01,0.0100025]`},
		{"estimate_cost", `{"text":"hello","model":"gpt-4o","outputTokens":0}`, "outputCost", `0`},
		{"estimate_cost", `{"text":"Note: see issue #12 for the long explanation","model":"gpt-4"}`, "[tokens,tokenizer]", `[10,"cl100k_base"]`},
		{"estimate_cost", `{"text":"hello","model":"local/mine","outputTokens":1}`, "[inputCost,outputCost,totalCost,approximate]", `[null,null,null,true]`},
		{"estimate_cost_matrix", `{"text":"hello","models":["local/mine","gpt-4o","o1-pro","gpt-4o"],"formats":["text","markdown"]}`,
			"[results.#,results.3.format,cheapest.model,cheapest.format,mostExpensive.model]", `[8,"markdown","gpt-4o","text","o1-pro"]`},
		{"count_tokens_empirical", `{"text":"hello","model":"gpt-4o"}`, "@this",
			`{"approximate":false,"format":"text","inputCost":0.0000025,"inputTokens":1,"model":"gpt-4o","provider":"openai","tokenizer":"o200k_base"}`},
		{"get_model_info", `{"model":"gpt-4o"}`, "[id,provider,contextWindow,maxOutput,ratePer1k]", `["gpt-4o","openai",128000,16384,{"input":0.0025,"output":0.01,"cachedInput":0.00125}]`},
		{"get_model_info", `{"model":"gemini-2.5-pro"}`, "tiers.0.[aboveTokens,input]", `[200000,0.0025]`},
		{"get_model_info", `{"model":"gpt-4.1"}`, "[contextWindow,ratePer1k.input]", `[3,0.007]`},
		{"list_models", `{"provider":"cohere","capability":"x"}`, `[models.#(provider!="cohere"),models.#(id=="command-r")]`,
			`[{"id":"command-r","provider":"cohere","pricingSource":"local","contextWindow":128000,"maxOutputTokens":4096}]`},
		{"get_rates_version", `null`, "ratesVersion", `"` + models.Version() + `"`},
		{"budget_check", `{"text":"hello","model":"gpt-4o","maxTokens":1,"maxCostUsd":1}`, "[pass,headroom,headroomKind,checks.#.kind,reason]", `[true,0,"tokens",["cost","tokens"]]`},
		{"budget_check", `{"text":"hello world","model":"gpt-4o","maxCostUsd":0.01,"outputTokens":2000}`, "[pass,actualTokens,reason]", `[false,2,"The cost of $0.020005 is over the limit of $0.010000"]`},
		{"budget_check", `{"text":"Hello, world!","model":"gpt-4.1","maxTokens":99}`, "[pass,headroom,checks.#.kind]", `[false,-1,["tokens","context"]]`},
	})
}

func TestVision(t *testing.T) {
	var cases [][4]string
	for _, c := range []struct {
		provider, model, detail string
		width, height, want     int
	}{
		{"anthropic", "", "auto", 1000, 1000, 1334}, {"anthropic", "claude-haiku-4-5", "auto", 2000, 2000, 1600}, {"anthropic", "claude-opus-4-7", "auto", 1000, 1000, 1296},
		{"openai", "", "low", 9000, 9000, 85}, {"openai", "gpt-4o", "high", 1024, 1024, 765}, {"openai", "", "auto", 2048, 4096, 1105}, {"openai", "gpt-5.5", "auto", 1024, 1024, 1229},
		{"google", "", "auto", 384, 384, 258}, {"google", "gemini-2.5-pro", "auto", 1024, 1024, 1032}, {"google", "gemini-3.5-flash", "auto", 50, 50, 1120},
	} {
		args := fmt.Sprintf(`{"provider":%q,"model":%q,"images":[{"width":%d,"height":%d,"detail":%q}]}`, c.provider, c.model, c.width, c.height, c.detail)
		cases = append(cases, [4]string{"estimate_vision_cost", strings.Replace(args, `"model":"",`, "", 1), "totalTokens", fmt.Sprint(c.want)})
	}
	start(t, nil).expect(append(cases, [4]string{"estimate_vision_cost", `{"provider":"openai","model":"gpt-4o","images":[{"width":1,"height":1},{"width":1,"height":1}]}`,
		"[images.0,totalCostUsd]", `[{"width":1,"height":1,"tokens":255,"costUsd":0.0006375},0.001275]`}))
}

func TestErrorCodes(t *testing.T) {
	const image = `"images":[{"width":1,"height":1}]`
	start(t, nil).expect([][4]string{
		{"estimate_cost", `{"text":"","format":"csv","outputTokens":1.5}`, "[code,message,issues.#.code,issues.#.path]",
			`["invalid_args",["invalid_type","too_small","invalid_enum_value","invalid_type"],[["model"],["text"],["format"],["outputTokens"]]]`},
		{"estimate_cost", `{"model":"gpt-4o","text":"` + strings.Repeat("😀", 500_001) + `"}`, "issues.0.code", `"too_big"`},
		{"estimate_cost_matrix", `{"text":"a","models":[` + strings.Repeat(`"o3",`, 500) + `"o3"]}`, "issues.0.message", `"Must be at most 500 items"`},
		{"estimate_vision_cost", `{"provider":"openai","images":[{"width":0,"height":1}]}`, "issues.0.path", `["images",0,"width"]`},
		{"get_rates_version", `{"a":1}`, "issues.0.code", `"unrecognized_keys"`},
		{"budget_check", `{"text":"a","model":"o3"}`, "code", `"invalid_args"`},
		{"nope", `{}`, "@this", `{"code":"unknown_tool","name":"nope"}`},
		{"estimate_cost_matrix", `{"text":"a","models":["o3","gpt4o"]}`, `[@this].#(message%"Unknown model \"gpt4o\". The nearest are gpt-4o,*").code`, `"user_error"`},
		{"budget_check", `{"text":"a","model":"local/mine","maxCostUsd":1}`, "code", `"user_error"`},
		{"count_tokens_empirical", `{"text":"a","model":"gemini-2.5-pro"}`, "[code,required]", `["key_missing","GOOGLE_API_KEY"]`},
		{"measure_latency", `{"prompt":"a","model":"mistral-nemo"}`, "[code,required]", `["key_missing","MISTRAL_API_KEY"]`},
		{"estimate_vision_cost", `{"provider":"cohere",` + image + `}`, "code", `"unsupported_provider"`},
		{"estimate_vision_cost", `{"provider":"google","model":"o3",` + image + `}`, "code", `"internal"`},
		{"count_tokens_empirical", `{"text":"a","model":"mistral-nemo"}`, "code", `"internal"`},
		{"count_tokens_empirical_matrix", `{"text":"a","models":["command-r","x","mistral-nemo","o3"]}`, "[results.#.code,results.3.inputTokens]", `[["key_missing","provider_error","provider_error"],1]`},
	})
}

// vendors plays all five providers.
func vendors(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	text := gjson.GetBytes(body, "text").Str
	w.Header().Set("Content-Type", "application/json")
	switch path := r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer "+key && r.Header.Get("X-Goog-Api-Key") != key, utf16Length(text) > 65536:
		w.WriteHeader(http.StatusBadRequest)
	case path == "/v1/messages/count_tokens":
		fmt.Fprint(w, `{"input_tokens":11}`)
	case path == "/v1beta/models/gemini-2.5-pro:countTokens":
		fmt.Fprint(w, `{"totalTokens":12}`)
	case path == "/v1/tokenize":
		_ = json.NewEncoder(w).Encode(map[string]any{"tokens": make([]int, len(strings.Fields(text)))})
	case path == "/v1/chat":
		fmt.Fprint(w, `{"event_type":"text-generation","text":"Hi"}`+"\n"+`{"event_type":"stream-end","response":{"meta":{"tokens":{"output_tokens":7}}}}`)
	case path == "/chat/completions":
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],"usage":{"completion_tokens":7}}`+"\n\n")
	case path == "/v1/messages":
		fmt.Fprint(w, "event: message_delta\n"+`data: {"type":"message_delta","usage":{"output_tokens":7}}`+"\n\nevent: message_stop\n"+`data: {"type":"message_stop"}`+"\n\n")
	case strings.HasSuffix(path, ":streamGenerateContent"):
		fmt.Fprint(w, `data: {"candidates":[{"content":{"parts":[{"text":"Hi"}]},"finishReason":"STOP"}],"usageMetadata":{"candidatesTokenCount":7}}`+"\n\n")
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func TestProviderCounts(t *testing.T) {
	start(t, vendors).expect([][4]string{
		{"count_tokens_empirical_matrix", `{"text":"one two","models":["claude-haiku-4-5","gemini-2.5-pro","command-r"],"formats":["text","json"]}`, "results.#.inputTokens", `[11,11,12,12,2,2]`},
		{"count_tokens_empirical", `{"model":"command-r","text":"` + strings.Repeat("wörd😀 ", 30_000) + `"}`, "[inputTokens,approximate,tokenizer]", `[30000,false,"provider"]`},
	})
}

func TestLatency(t *testing.T) {
	r := start(t, vendors)
	for _, model := range []string{"claude-haiku-4-5", "o3", "mistral-nemo", "gemini-2.5-pro", "command-r"} {
		reply := r.call("measure_latency", `{"prompt":"hi","trials":2,"model":"`+model+`"}`)
		first, second := reply.Get("trials.0.totalMs").Num, reply.Get("trials.1.totalMs").Num
		if reply.Get("trials.#.outputTokens").Raw != "[7,7]" || reply.Get("trials.0.ttftMs").Num <= 0 || reply.Get("trials.0.ttftMs").Num > first ||
			math.Abs(reply.Get("mean.totalMs").Num-(first+second)/2) > 1e-9 ||
			math.Abs(reply.Get("p95.totalMs").Num-(0.05*min(first, second)+0.95*max(first, second))) > 1e-9 {
			t.Errorf("%s: %s", model, reply.Raw)
		}
	}
	r.expect([][4]string{{"measure_latency", `{"prompt":"hi","model":"o1-pro","maxTokens":4096}`, "code", `"user_error"`}})
	if r.requests.Load() != 10 {
		t.Errorf("%d paid requests, want 10", r.requests.Load())
	}
}

func TestOnlyAPassingFailureIsRetried(t *testing.T) {
	for status, want := range map[int]int32{http.StatusUnauthorized: 2, http.StatusServiceUnavailable: 4} {
		r := start(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "No to "+key, status) })
		r.expect([][4]string{
			{"measure_latency", `{"prompt":"hi","model":"gpt-4o"}`, "code", `"provider_error"`},
			{"count_tokens_empirical", `{"text":"hi","model":"claude-haiku-4-5"}`, "code", `"provider_error"`},
		})
		if r.requests.Load() != want {
			t.Errorf("status %d: %d requests, want %d", status, r.requests.Load(), want)
		}
	}
}

func TestEffects(t *testing.T) {
	env := start(t, nil).env
	for _, c := range []struct {
		tool, args string
		kind       approval.Kind
		note       string
	}{
		{"estimate_cost", `{"model":"command-r"}`, approval.Free, ""},
		{"count_tokens_empirical", `{"model":"gpt-4o"}`, approval.Free, ""},
		{"count_tokens_empirical_matrix", `{"models":["gpt-4o","command-r","claude-haiku-4-5"]}`, approval.External, "anthropic, cohere"},
		{"measure_latency", `{"model":"gpt-4o","prompt":"hello"}`, approval.Paid, "at most $0.0123"},
		{"measure_latency", `{"model":"local/mine","prompt":"hello"}`, approval.Paid, "unknown"},
	} {
		if got := Service().Effect(env, c.tool, json.RawMessage(c.args)); got.Kind != c.kind || !strings.Contains(got.Note, c.note) {
			t.Errorf("%s %s: %+v", c.tool, c.args, got)
		}
	}
}
