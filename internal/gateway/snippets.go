package gateway

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tokeny/internal/host"
)

// Snippets returns what to paste into another host's settings, as "json" and as Codex's "toml".
func Snippets(h *host.Host) map[string]string {
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text) // a JSON string is a TOML string too
		return quoted
	}
	// The other host may lack the PATH that would find the program, which is installed beside this one.
	program := "tokeny"
	if self, err := os.Executable(); err == nil {
		beside := filepath.Join(filepath.Dir(self), "tokeny")
		if strings.EqualFold(filepath.Ext(self), ".exe") {
			beside += ".exe"
		}
		if _, err := os.Stat(beside); err == nil {
			program = beside
		}
	}
	var jsonEnv, tomlEnv string
	if os.Getenv("TOKENY_HOME") != "" {
		jsonEnv = fmt.Sprintf(`, "env": { "TOKENY_HOME": %s }`, quote(h.Home.ConfigDir))
		tomlEnv = fmt.Sprintf("\nenv = { TOKENY_HOME = %s }", quote(h.Home.ConfigDir))
	}
	return map[string]string{
		"json": fmt.Sprintf("{\n  \"mcpServers\": {\n    \"tokeny\": { \"command\": %s, \"args\": [\"serve\"]%s }\n  }\n}", quote(program), jsonEnv),
		"toml": fmt.Sprintf("[mcp_servers.tokeny]\ncommand = %s\nargs = [\"serve\"]%s", quote(program), tomlEnv),
	}
}
