package service

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"tokeny/internal/config"
	"tokeny/internal/proc"
	"tokeny/internal/secret"
	"tokeny/internal/store"
	"tokeny/internal/testkit"
)

// The test binary also plays stdio servers: the SDK's own, and an older one with the faults that its
// arguments name.
func TestMain(m *testing.M) {
	switch {
	case slices.Contains(os.Args, "sdk-server"):
		_ = sdkServer().Run(context.Background(), &mcp.StdioTransport{})
	case slices.Contains(os.Args, "fake-server"):
		fakeServer(func(fault string) bool { return slices.Contains(os.Args, fault) })
	default:
		os.Exit(m.Run())
	}
}

func text(value string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: value}}}
}

func sdkServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, &mcp.ServerOptions{PageSize: 2, Instructions: "Be kind."})
	add := func(name string, handler mcp.ToolHandler) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, handler)
	}
	add("echo", func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return text(string(request.Params.Arguments)), nil
	})
	add("grow", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		add("grown", nil)
		return text("ok"), nil
	})
	add("ask", func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer, ok := request.Params.InputResponses["form"].(*mcp.ElicitResult); ok {
			return text(answer.Action), nil
		}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"form": &mcp.ElicitParams{Message: "Sure?"}}}, nil
	})
	return server
}

// record appends a line to the file in which a fake server tells what happened to it.
func record(line string) {
	if file, err := os.OpenFile(os.Getenv("RECORD"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, line)
		file.Close()
	}
}

func fakeServer(has func(string) bool) {
	record(fmt.Sprint("start ", os.Getpid()))
	if has("banner") {
		fmt.Print("Server ready\r\n{\"status\":200}\n[1,2]\n{oops\n\xff\xfe\n\n")
	}
	for i := 0; has("download") && i < 15; i++ {
		fmt.Fprintf(os.Stderr, "\x1b[32mfetching %d\x1b[0m\r", i)
		time.Sleep(100 * time.Millisecond)
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		message := gjson.Parse(lines.Text())
		id, method := message.Get("id").Raw, message.Get("method").Str
		reply := func(result string) { fmt.Printf(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\n", result, id) }
		record(method + " " + message.Get("params.name").Str)
		switch {
		case method == "" && strings.HasPrefix(id, `"for `):
			id = strings.Trim(id, `"for `)
			reply(`{"content":[{"type":"text","text":"` + message.Get("result.action").Str + `"}]}`)
		case has("mute"), id == "", method == "", method == "server/discover" && has("ignore-probe"):
		case method == "server/discover" && has("die-on-probe"):
			os.Exit(1)
		case method == "server/discover" && has("hang-on-probe"):
			fmt.Fprintln(os.Stderr, "ValidationError: input_value='server/discover'")
			time.Sleep(time.Hour)
		case method == "initialize":
			reply(`{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`)
		case method == "tools/list" && has("endless"):
			reply(`{"tools":[],"nextCursor":"` + id + `"}`)
		case method == "tools/list" && has("many"):
			reply(manyTools(1000))
		case method == "tools/list":
			reply(`{"tools":[{"name":"pid","inputSchema":{"type":"object", "properties":{"z":{},"a":{}}}},{"name":"bare"}]}`)
		case method == "ping" && has("slow-ping"):
			time.Sleep(300 * time.Millisecond)
			reply(`{}`)
		case method == "tools/call":
			fakeTool(message, reply)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"Method not found"}}`+"\n", id)
		}
	}
}

func manyTools(count int) string {
	tools := make([]string, count)
	for i := range tools {
		const property = `{"type": "string", "description": "A parameter that says which one to use"}`
		tools[i] = fmt.Sprintf(`{"name": "t%d", "description": %q, "inputSchema": {"type": "object", "properties": {"a": %[3]s, "b": %[3]s, "c": %[3]s, "d": %[3]s}}}`,
			i, strings.Repeat("Does a thing with the records. ", 5), property)
	}
	return `{"tools":[` + strings.Join(tools, ",") + `]}`
}

func fakeTool(message gjson.Result, reply func(string)) {
	say := func(text string) { reply(`{"content":[{"type":"text","text":"` + text + `"}]}`) }
	args := message.Get("params.arguments")
	switch message.Get("params.name").Str {
	case "pid":
		say(fmt.Sprint(os.Getpid()))
	case "later":
		time.AfterFunc(time.Duration(args.Get("ms").Int())*time.Millisecond, func() {
			if form := args.Get("form").Str; form != "" {
				fmt.Printf(`{"jsonrpc":"2.0","id":"for %s","method":"elicitation/create","params":{"message":%q}}`+"\n", message.Get("id").Raw, form)
			} else {
				say("done")
			}
		})
	case "die":
		os.Exit(3)
	case "last words":
		say("farewell")
		os.Exit(0)
	case "hang":
		time.Sleep(time.Hour)
	case "sleep":
		time.Sleep(time.Duration(args.Get("ms").Int()) * time.Millisecond)
		say("rested")
	case "progress":
		for i := range args.Get("steps").Int() {
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`+"\n", message.Get("params._meta.progressToken").Raw, i)
			time.Sleep(50 * time.Millisecond)
		}
		say("done")
	case "size":
		say(strings.Repeat("x", int(args.Get("bytes").Int())))
	case "raw":
		reply(args.Get("result").Str)
	case "flood":
		fmt.Fprint(os.Stderr, strings.Repeat("noise noise noise\n", 20_000), strings.Repeat("y", 5<<20), "\n")
		say("flooded")
	case "leak":
		fmt.Fprintln(os.Stderr, "using", os.Getenv("OWN"), strings.Repeat(" ", maxEntry-30), os.Getenv("OWN"))
		say(os.Getenv("OWN") + "|" + os.Getenv("HOST_API_KEY") + "|" + os.Args[len(os.Args)-1])
	}
}

// rig is a manager in a home of its own.
type rig struct {
	*Manager
	t    testing.TB
	home string
}

func newRig(t testing.TB, specs ...Spec) *rig { return rigAt(t, t.TempDir(), specs...) }

func rigAt(t testing.TB, home string, specs ...Spec) *rig {
	secrets := secret.NewStore(home, nil)
	m := NewManager(Options{DB: store.Open(home), Secrets: secrets, Launcher: sharedLauncher(), LockDir: home,
		Expand: config.Expander{Env: os.LookupEnv, Secret: secrets.Get}.Expand})
	t.Cleanup(m.Close)
	m.Apply(specs)
	return &rig{m, t, home}
}

var sharedLauncher = sync.OnceValue(proc.NewLauncher)

func fake(t testing.TB, faults ...string) Spec {
	return Spec{Server: config.Server{Name: "s", Command: os.Args[0], Args: append([]string{"fake-server"}, faults...),
		Env: map[string]string{"RECORD": t.TempDir() + "/record"}}}
}

// seen counts what a fake server has recorded.
func seen(spec Spec, what string) int {
	data, _ := os.ReadFile(spec.Env["RECORD"])
	return strings.Count(string(data), what)
}

func (r *rig) try(tool, args string) (string, error) {
	result, err := r.Call(r.t.Context(), "s", tool, []byte(args), CallOptions{})
	if err != nil {
		return "", err
	}
	return testkit.TextOf(result), nil
}

func (r *rig) call(tool, args string) string {
	r.t.Helper()
	got, err := r.try(tool, args)
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", tool, err, r.logText())
	}
	return got
}

func (r *rig) status() Status {
	status, _ := r.Status("s")
	return status
}

func (r *rig) settle() Status {
	r.Start()
	r.Wait(r.t.Context())
	return r.status()
}

func (r *rig) logText() string {
	var all strings.Builder
	for _, entry := range r.Logs("s") {
		all.WriteString(entry.Kind + " " + entry.Text + "\n")
	}
	return all.String()
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("no %s: %+v\n%s", what, r.status(), r.logText())
		}
	}
}

func (r *rig) connections() int { return strings.Count(r.logText(), "host Connected over") }

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
