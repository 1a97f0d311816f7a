package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/config"
	"tokeny/internal/service/wire"
)

func sdkHandler(kind string) http.Handler {
	server := sdkServer()
	get := func(*http.Request) *mcp.Server { return server }
	if kind == SSE {
		return mcp.NewSSEHandler(get, nil)
	}
	return mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: kind == "stateless", JSONResponse: kind == "json"})
}

// serve runs a real server behind a filter, which reports whether it has answered in the server's place.
func serve(t testing.TB, kind string, filter func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool) (*httptest.Server, Spec) {
	handler := sdkHandler(kind)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if filter == nil || !filter(w, r, gjson.ParseBytes(body)) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server, Spec{Server: config.Server{Name: "s", URL: server.URL + "/path"}}
}

func TestABareURLFindsItsTransportAndProtocol(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]string{SSE: "sse 2025-11-25", "stateful": "http 2025-11-25", "json": "http 2025-11-25", "stateless": "http 2026-07-28"} {
		t.Run(kind, func(t *testing.T) {
			_, spec := serve(t, kind, func(w http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
				if r.Header.Get("X-Team") != "blue" {
					t.Error("a request lacks the header:", r.Method)
				}
				return false
			})
			spec.Headers = map[string]string{"x-team": "blue"}
			r := newRig(t, spec)
			if status := r.settle(); status.Transport+" "+status.Protocol != want || status.Tools != 3 {
				t.Fatalf("%+v\n%s", status, r.logText())
			}
			r.call("grow", "")
			r.await("new tool", func() bool { return len(r.Tools("s")) == 4 })
			result, err := r.Call(t.Context(), "s", "ask", nil, CallOptions{Elicit: func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept"}, nil
			}})
			if err != nil || result.Content[0].(*mcp.TextContent).Text != "accept" {
				t.Error(result, err)
			}
		})
	}
}

func TestAForgottenSessionIsRenewedHoweverItIsWorded(t *testing.T) {
	t.Parallel()
	for _, wording := range []struct {
		status int
		body   string
	}{
		{404, "not found"}, {410, ""}, {400, "nope"}, {403, "who are you?"}, {500, "Unknown session"},
		{400, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`},
		{200, `{"jsonrpc":"2.0","id":ID,"error":{"code":-32000,"message":"Server not initialized"}}`},
	} {
		var current, forgotten atomic.Value
		var runs atomic.Int32
		_, spec := serve(t, "stateful", func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
			id := r.Header.Get("Mcp-Session-Id")
			if id == forgotten.Load() && r.Method == http.MethodPost {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(wording.status)
				fmt.Fprint(w, strings.Replace(wording.body, ":ID", ":"+message.Get("id").Raw, 1))
				return true
			}
			if message.Get("method").Str == "tools/call" {
				current.Store(id)
				runs.Add(1)
			}
			return false
		})
		r := newRig(t, spec)
		r.call("echo", "")
		forgotten.Store(current.Load())
		var calls sync.WaitGroup
		for range 5 {
			calls.Go(func() {
				if _, err := r.try("echo", ""); err != nil {
					t.Error(wording, err)
				}
			})
		}
		if calls.Wait(); runs.Load() != 6 || r.connections() != 2 || r.status().Transport != HTTP {
			t.Error(wording, runs.Load(), r.connections())
		}
	}
}

func TestAFailedCallOverHTTPIsNeverRepeated(t *testing.T) {
	t.Parallel()
	stream := func(w http.ResponseWriter, events string) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, events)
		w.(http.Flusher).Flush()
	}
	faults := map[string]func(w http.ResponseWriter, id string){
		"outcome is unknown: the":  func(http.ResponseWriter, string) { panic(http.ErrAbortHandler) },
		"502 Bad Gateway. The out": func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusBadGateway) },
		"without response. The ou": func(w http.ResponseWriter, _ string) { stream(w, ": hello\n\n") },
		"refused the request":      func(w http.ResponseWriter, _ string) { http.Error(w, "bad arguments", http.StatusBadRequest) },
		"but the reply is not a": func(w http.ResponseWriter, id string) {
			stream(w, `data: {"jsonrpc":"2.0","id":`+id+",\"result\":{]\n\n")
		},
		"answered, but": func(w http.ResponseWriter, _ string) { fmt.Fprint(w, "<html>") },
		"limit of 64 MiB": func(w http.ResponseWriter, id string) {
			stream(w, `data: {"jsonrpc":"2.0","id":`+id+`,"result":{"x":"`+strings.Repeat("x", wire.MaxMessage+1000)+"\"}}\n\n")
		},
		"browser session not found": func(w http.ResponseWriter, id string) {
			stream(w, "event: ping\ndata: 12:00\n\ndata: noise\n\n"+`data: {"jsonrpc":"2.0","id":`+id+",\r\ndata: "+`"error":{"code":1,"message":"browser session not found"}}`+"\n\n")
		},
	}
	var runs atomic.Int32
	_, spec := serve(t, "stateful", func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		fault := faults[message.Get("params.name").Str]
		if fault != nil {
			runs.Add(1)
			fault(w, message.Get("id").Raw)
		}
		return fault != nil
	})
	r := newRig(t, spec)
	for want := range faults {
		_, err := r.try(want, "")
		wantError(t, err, want)
		r.call("echo", "")
	}
	if int(runs.Load()) != len(faults) || r.connections() != 1 {
		t.Error(runs.Load(), r.logText())
	}
}

func TestAFailedResumeDoesNotRepeatItsCall(t *testing.T) {
	t.Parallel()
	var runs, resumes atomic.Int32
	_, spec := serve(t, "stateful", func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
		switch {
		case message.Get("params.name").Str == "write":
			runs.Add(1)
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 10\ndata:\n\n")
		case r.Header.Get("Last-Event-ID") != "1":
			return false
		case resumes.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			http.Error(w, "session not found", http.StatusNotFound)
		}
		return true
	})
	if _, err := newRig(t, spec).try("write", ""); !errors.Is(err, ErrOutcomeUnknown) || runs.Load() != 1 || resumes.Load() < 2 {
		t.Error(err, runs.Load(), resumes.Load())
	}
}

func TestADroppedStreamIsReopenedUnaided(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{SSE, "stateless"} {
		server, spec := serve(t, kind, nil)
		r := newRig(t, spec)
		r.limits.idle, r.limits.silence = time.Second, time.Second
		r.settle()
		if time.Sleep(1200 * time.Millisecond); r.connections() != 1 {
			t.Error("a quiet stream was given up")
		}
		server.CloseClientConnections()
		r.await("reconnection", func() bool { return r.connections() == 2 })
		r.call("grow", "")
		r.await("new tool", func() bool { return len(r.Tools("s")) == 4 })
	}
}

func TestAnOlderHTTPServerMayMishandleTheProbe(t *testing.T) {
	t.Parallel()
	for name, mishandle := range map[string]http.HandlerFunc{
		"empty stream": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("Mcp-Session-Id", "stillborn")
		},
		"accepted": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) },
		"crash":    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"silence":  func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		var probes atomic.Int32
		_, spec := serve(t, "stateful", func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
			if r.Method == http.MethodGet && name == "silence" { // and it holds its stream's headers back
				<-r.Context().Done()
				return true
			}
			probe := message.Get("method").Str == wire.Discover
			if probe {
				probes.Add(1)
				mishandle(w, r)
			}
			return probe
		})
		r := newRig(t, spec)
		r.limits.probe = 500 * time.Millisecond
		if status := r.settle(); status.State != Connected {
			t.Fatalf("%s: %+v\n%s", name, status, r.logText())
		}
		r.Restart("s")
		if r.call("echo", ""); probes.Load() != 1 {
			t.Error(name, probes.Load())
		}
	}
}

func TestHeadersStayWithTheirSiteAndUseTheProxy(t *testing.T) {
	t.Parallel()
	other, _ := serve(t, "stateless", func(_ http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		if r.Header.Get("X-Api-Key") != "" {
			t.Error("the key followed a redirect to another site")
		}
		return false
	})
	proxy, spec := serve(t, "stateless", func(w http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		if r.Host != "only-the-proxy-knows.test" || r.Header.Get("X-Api-Key") == "" {
			t.Error(r.Host, r.Header)
		}
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		return true
	})
	spec.URL, spec.Headers = "http://only-the-proxy-knows.test/mcp", map[string]string{"X-Api-Key": "k"}
	r := newRig(t, spec)
	r.base.Proxy = func(request *http.Request) (*url.URL, error) {
		if strings.HasSuffix(request.URL.Host, ".test") {
			return url.Parse(proxy.URL)
		}
		return nil, nil
	}
	r.call("echo", "")
}

func TestDiagnosesOfRemoteFailures(t *testing.T) {
	t.Parallel()
	answering := func(status int) string {
		_, spec := serve(t, "", func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) bool {
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>")
			return true
		})
		return spec.URL
	}
	_, sse := serve(t, SSE, nil)
	_, streamable := serve(t, "stateful", nil)
	untrusted := httptest.NewUnstartedServer(sdkHandler("stateful"))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	for want, server := range map[string]config.Server{
		"did not accept the key": {URL: answering(401), Headers: map[string]string{"Authorization": "Bearer stale"}},
		"or log in instead":      {URL: answering(401), Headers: map[string]string{"X-API-Key": "stale"}},
		"needs you to log in":    {URL: answering(401)},
		"refuses access":         {URL: answering(403)},
		"No MCP server answers":  {URL: answering(200)},
		"check its path":         {URL: answering(404)},
		"switch the type to SSE": {URL: sse.URL, Type: HTTP},
		"switch the type to HTT": {URL: streamable.URL, Type: SSE},
		"is not trusted":         {URL: untrusted.URL},
		"does not use TLS":       {URL: strings.Replace(sse.URL, "http", "https", 1)},
		"Nothing answers at 127": {URL: gone.URL + "?token=hush-hush-123"},
		"must start with https":  {URL: "example.test/mcp"},
		"HTTP does not allow":    {URL: sse.URL, Headers: map[string]string{"A": "b\r\nC: d"}},
	} {
		server.Name = "s"
		r := newRig(t, Spec{Server: server})
		status := r.settle()
		if status.Diagnosis == nil || !strings.Contains(status.Diagnosis.Summary, want) || strings.Contains(status.Error+r.logText(), "hush") {
			t.Errorf("want %q, got %+v %+v", want, status, status.Diagnosis)
		}
		if _, err := r.try("echo", ""); !errors.As(err, new(*UnavailableError)) {
			t.Error(want, err)
		}
		r.Close()
	}
}

func TestAHealthCheckIsNotAnsweredFromACache(t *testing.T) {
	server, spec := serve(t, "stateless", func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		if message.Get("method").Str != "tools/list" {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":`+message.Get("id").Raw+`,"result":{"tools":[],"ttlMs":3600000}}`)
		return true
	})
	r := newRig(t, spec)
	l, _, err := r.acquire(t.Context(), "s")
	if err != nil || !l.modern() {
		t.Fatal(err)
	}
	before := l.line.Heard()
	if err := l.ping(t.Context()); err != nil || l.line.Heard() == before {
		t.Errorf("the check did not reach %s: %v", server.URL, err)
	}
}
