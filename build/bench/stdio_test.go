package bench

// Both ends of MCP over stdio, bare, so that their own cost stays out of the figures.

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"
)

const echoArgument = "echo-server"

// TestMain lets this program be the stdio server that every host is given.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != echoArgument {
		os.Exit(m.Run())
	}
	tools, err := os.ReadFile(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	serveEchoes(tools)
}

type message struct {
	ID, Result, Error json.RawMessage
	Method            string
	Params            struct{ Arguments json.RawMessage }
}

func handshake(role string) object {
	return object{"protocolVersion": "2025-06-18", "capabilities": object{}, role: object{"name": "bench", "version": "1"}}
}

// serveEchoes lists tools, and answers every call with its arguments.
func serveEchoes(tools json.RawMessage) {
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	output.SetEscapeHTML(false)
	for {
		var request message
		if input.Decode(&request) != nil {
			return
		}
		reply := object{"jsonrpc": "2.0", "id": request.ID}
		switch request.Method {
		case "initialize":
			result := handshake("serverInfo")
			result["capabilities"] = object{"tools": object{}}
			reply["result"] = result
		case "ping":
			reply["result"] = object{}
		case "tools/list":
			reply["result"] = object{"tools": tools}
		case "tools/call":
			reply["result"] = object{"content": []object{{"type": "text", "text": "Echo: " + string(request.Params.Arguments)}}}
		default:
			reply["error"] = object{"code": -32601, "message": "no such method"}
		}
		if request.ID != nil {
			_ = output.Encode(reply) // a host that left also ends the input
		}
	}
}

// server is an entry of mcpServers.
type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// echoServers returns an echoing server for each list of tools.
func echoServers(b *testing.B, lists map[string][]object) map[string]server {
	self, err := os.Executable()
	check(b, err)
	servers, dir := map[string]server{}, b.TempDir()
	for name, tools := range lists {
		servers[name] = server{self, []string{echoArgument, write(b, dir, name+".json", encode(b, tools))}}
	}
	return servers
}

type client struct {
	command *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
	stderr  bytes.Buffer
	sent    int
}

func (p program) connect(b *testing.B) *client {
	c := &client{command: p.command(b)}
	output, err := c.command.StdoutPipe()
	check(b, err)
	c.input, err = c.command.StdinPipe()
	check(b, err)
	c.replies, c.command.Stderr = json.NewDecoder(output), &c.stderr
	check(b, c.command.Start())
	b.Cleanup(func() { c.close() })
	c.request(b, "initialize", handshake("clientInfo"))
	c.send(b, object{"method": "notifications/initialized"})
	return c
}

// close ends the server and returns the CPU time that it used.
func (c *client) close() time.Duration {
	_ = c.input.Close()
	defer time.AfterFunc(5*time.Second, func() { _ = c.command.Process.Kill() }).Stop()
	_ = c.command.Wait() // its answers were checked; how it ends is not measured
	return cpuTime(c.command)
}

func (c *client) send(b *testing.B, request object) {
	request["jsonrpc"] = "2.0"
	check(b, json.NewEncoder(c.input).Encode(request))
}

func (c *client) request(b *testing.B, method string, params object) string {
	c.sent++
	c.send(b, object{"id": c.sent, "method": method, "params": params})
	for {
		var reply message
		if err := c.replies.Decode(&reply); err != nil || reply.Error != nil {
			c.close()
			b.Fatalf("%s: %s: %v %s\n%.2000s", c.command, method, err, reply.Error, &c.stderr)
		}
		if reply.Result != nil {
			return string(reply.Result)
		}
	}
}

// try returns the last text of a tool's result, and whether the call worked.
func (c *client) try(b *testing.B, tool string, arguments object) (string, bool) {
	result := decode[struct {
		Content []struct{ Text string }
		IsError bool
	}](b, c.request(b, "tools/call", object{"name": tool, "arguments": arguments}))
	return result.Content[len(result.Content)-1].Text, !result.IsError
}

func (c *client) call(b *testing.B, tool string, arguments object) string {
	b.Helper()
	text, worked := c.try(b, tool, arguments)
	if !worked {
		b.Fatalf("%s: %s", tool, text)
	}
	return text
}
