package gateway

import (
	"context"
	"io"
	"strings"
	"testing"

	"tokeny/internal/config"
	"tokeny/internal/host"
)

func TestAScriptThatPipesItsRequestsGetsEveryReply(t *testing.T) {
	t.Setenv("TOKENY_KEYCHAIN", "off")
	const opening = "\uFEFF" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"x","version":"1"}}}` +
		"\r\n\nnot json\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	const estimate = `{"name":"tokenometer__estimate_cost","arguments":{"text":"hello","model":"gpt-4o"}}`
	for name, params := range map[string]string{
		"tokenometer": strings.Replace(estimate, "tokenometer__", "", 1),
		"":            `{"name":"call_tool","arguments":` + estimate + `}`,
	} {
		h := host.New(host.Options{Home: config.HomeAt(t.TempDir()), Root: t.TempDir()})
		var output strings.Builder
		err := Serve(context.Background(), h, name, strings.NewReader(opening+`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":`+params+`}`), &output, io.Discard)
		h.Close()
		for _, want := range []string{"serverInfo", "-32700", `\"tokens\":1`} {
			if err != nil || !strings.Contains(output.String(), want) {
				t.Errorf("serve %s: %v, and no %s in %s", name, err, want, &output)
			}
		}
	}
}
