// Package testkit gives tests real peers and a scripted model. Only tests and benchmarks import it.
package testkit

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the tests must run inside the checkout")
	return ""
}

// PeersDir is the folder whose node_modules holds the npm peers.
func PeersDir(t testing.TB) string { return filepath.Join(Root(t), "build", "peers") }

// Peer returns the script behind an npm peer's program, such as mcp-server-everything. Run it with node.
func Peer(t testing.TB, name string) string {
	t.Helper()
	script, err := filepath.EvalSymlinks(filepath.Join(PeersDir(t), "node_modules", ".bin", name))
	if err != nil {
		t.Fatalf("%s is missing; `make test` installs it: %v", name, err)
	}
	return script
}

// Program returns the path of the first of the named programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("%s is missing; `make test` installs it", names[0])
	return ""
}

// Connect returns a real MCP client's session with a server, in memory.
func Connect(t testing.TB, server *mcp.Server) *mcp.ClientSession {
	t.Helper()
	clientSide, serverSide := mcp.NewInMemoryTransports()
	if _, err := server.Connect(context.Background(), serverSide, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(context.Background(), clientSide, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// TextOf joins the text blocks of a result.
func TextOf(result *mcp.CallToolResult) string {
	var texts []string
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n")
}
