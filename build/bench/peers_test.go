package bench

import (
	"fmt"
	"testing"
)

const prompt = "Use the echo tool."

// setup is what every host is given.
type setup struct {
	modelURL  string
	servers   map[string]server
	manyTools bool
}

// A host configures one program, with approvals, updates and telemetry off, to answer the prompt.
type host func(*testing.B, setup) program

func tokenyConfig(baseURL string, servers map[string]server) object {
	provider := object{"type": "openai-compatible", "baseUrl": baseURL, "apiKey": "none", "models": object{"m": object{"contextWindow": 200_000}}}
	return object{"model": "local/m", "providers": object{"local": provider}, "mcpServers": servers}
}

func tokeny(b *testing.B, s setup) program {
	return newTokeny(b, b.TempDir(), tokenyConfig(s.modelURL+"/v1", s.servers)).with("ask", "--yes", prompt)
}

func codex(b *testing.B, s setup) program {
	// Codex holds tools back for a model that it knows. That is its best case for tokens, but hides echo.
	model := "m"
	if s.manyTools {
		model = "gpt-5.5"
	}
	config := fmt.Sprintf(`model = %q
model_provider = "local"
web_search = "disabled"
check_for_update_on_startup = false
analytics = { enabled = false }
feedback = { enabled = false }
features = { plugins = false, apps = false }
model_providers.local = { name = "local", wire_api = "responses", base_url = "%s/v1" }
`, model, s.modelURL)
	for name, each := range s.servers {
		config += fmt.Sprintf("mcp_servers.%s = { command = %q, args = %s, required = true, default_tools_approval_mode = \"approve\" }\n",
			name, each.Command, encode(b, each.Args))
	}
	home := b.TempDir()
	write(b, home, ".codex/config.toml", config)
	return newPeer(b, home, installed(b, "@openai/codex-linux-*/vendor/*/bin/codex"), "exec", "--skip-git-repo-check", prompt)
}

func gemini(b *testing.B, s setup) program {
	servers, home := object{}, b.TempDir()
	for name, each := range s.servers {
		servers[name] = object{"command": each.Command, "args": each.Args, "trust": true}
	}
	write(b, home, ".gemini/settings.json", encode(b, object{
		"mcpServers": servers,
		"model":      object{"disableLoopDetection": true},
		"general":    object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":    object{"usageStatisticsEnabled": false},
		"security":   object{"auth": object{"selectedType": "gemini-api-key"}},
	}))
	return newPeer(b, home, "node", installed(b, ".bin/gemini"), "--model", "gemini-2.5-flash", "--prompt", prompt).setting(
		"GOOGLE_GEMINI_BASE_URL="+s.modelURL, "GEMINI_API_KEY=none", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
}

func opencode(b *testing.B, s setup) program {
	servers, home := object{}, b.TempDir()
	for name, each := range s.servers {
		servers[name] = object{"type": "local", "command": append([]string{each.Command}, each.Args...)}
	}
	provider := object{
		"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": s.modelURL + "/v1", "apiKey": "none"},
		"models": object{"m": object{"tool_call": true, "limit": object{"context": 200_000, "output": 8192}}},
	}
	write(b, home, ".config/opencode/opencode.json", encode(b, object{
		"mcp": servers, "model": "local/m", "provider": object{"local": provider}, "enabled_providers": []string{"local"},
		"autoupdate": false, "share": "disabled", "snapshot": false,
	}))
	peer := newPeer(b, home, installed(b, "opencode-linux-*64/bin/opencode"), "run", "--title", "Echoes", prompt).setting("npm_config_offline=true")
	for _, feature := range []string{"AUTOUPDATE", "CLAUDE_CODE", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH"} {
		peer = peer.setting("OPENCODE_DISABLE_" + feature + "=1")
	}
	return peer
}
