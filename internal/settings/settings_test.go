package settings

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"tokeny/internal/config"
	"tokeny/internal/secret"
)

func open(t *testing.T, text string) *Settings {
	home := config.HomeAt(t.TempDir())
	s := New(home, secret.NewStore(home.ConfigDir, nil), nil, func() {})
	write(t, s, text)
	return s
}

func write(t *testing.T, s *Settings, text string) {
	must(t, os.WriteFile(s.path, []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSecretGoesOnlyWhenNothingRefersToIt(t *testing.T) {
	for other, kept := range map[string]bool{
		``: false,
		`"b": {"command": "x", "env": {"K": "${secret:shared}"}}`:               true,
		`"b": {"command": "x", "env": {"K": "${secret:shared:-none}"}}`:         true,
		`"b": {"command": "x", "env": {"K": "${input:shared}"}}`:                true,
		`"b": {"command": "x", "env": ["K=${secret:shared}"]}`:                  true,
		`"b": {"command": "x", "headres": {"K": "${secret:shared}"}}`:           true,
		`"b": {"url": "u"}, "b": {"url": "u?k=${secret:shared}"}`:               true,
		`"b": {"url": "u" /* "headers": {"K": "${secret:shared}"} */}`:          true,
		`"b": {"url": "u", "oauth": {"clientSecret": "\u0024{secret:shared}"}}`: true,
	} {
		s := open(t, `{"mcpServers": {"a": {"command": "x", "env": {"K": "${secret:shared}"}}, `+other+`}}`)
		must(t, s.secrets.Set("shared", "value"))
		must(t, s.RemoveService("a"))
		if _, found, _ := s.secrets.Get("shared"); found != kept {
			t.Errorf("%s: kept is %v", other, found)
		}
	}
}

func TestKeyIsHiddenReplacedAndForgotten(t *testing.T) {
	s := open(t, "{ // mine\n}")
	for i, key := range []string{"first-key", "second-key"} {
		must(t, s.SaveProvider(Provider{Name: "R&D", BaseURL: "http://models.test", APIKey: key}, i == 0))
	}
	must(t, s.SaveProvider(s.Providers()[0], false))
	file, _ := os.ReadFile(s.path)
	if key, _ := s.Expand(s.Providers()[0].APIKey); key != "second-key" || strings.Contains(string(file), "-key") || !strings.Contains(string(file), "// mine") {
		t.Errorf("%q from %s", key, file)
	}
	must(t, s.RemoveProvider("R&D"))
	if left, _ := os.ReadFile(strings.Replace(s.path, "config.json", "secrets.json", 1)); strings.Contains(string(left), "-key") {
		t.Errorf("%s is left", left)
	}
}

func TestBrokenFileKeepsItsLastRulesAndIsNotOverwritten(t *testing.T) {
	const broken = "{\n  \"deny\": [,\n"
	s := open(t, `{"deny": [{"tool": "shell"}]}`)
	s.Config()
	write(t, s, broken)
	if len(s.Config().Deny) != 1 || s.Usable() != nil || !strings.Contains(fmt.Sprint(s.Problem()), "line 2") {
		t.Errorf("%+v: %v", s.Config(), s.Problem())
	}
	err := s.SetTheme("dark")
	if file, _ := os.ReadFile(s.path); err == nil || string(file) != broken || open(t, broken).Usable() == nil {
		t.Errorf("%s: %v", file, err)
	}
}

func TestWhoseWindowWins(t *testing.T) {
	for entry, want := range map[string]int{
		`{"baseUrl": "http://models.test/v1"}`:                                                8000,
		`{"type": "openai", "baseUrl": "http://models.test/v1"}`:                              8000,
		`{"baseUrl": "http://localhost:11434/v1"}`:                                            8000,
		`{"baseUrl": "http://models.test/v1", "models": {"gpt-4o": {"contextWindow": 4000}}}`: 4000,
		`{"type": "openai"}`: 128_000,
	} {
		s := open(t, `{"providers": {"p": `+entry+`}}`)
		if must(t, s.SetDefaultModel("p/gpt-4o", 8000)); s.Info("p/gpt-4o").ContextWindow != want {
			t.Errorf("%s: %d", entry, s.Info("p/gpt-4o").ContextWindow)
		}
	}
}

func TestVendorsVariableGoesOnlyToTheVendor(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "from-variable")
	s := open(t, `{"providers": {"work": {"type": "openai"}, "proxy": {"type": "openai", "baseUrl": "http://models.test/v1"}}}`)
	for name, want := range map[string]string{"openai": "from-variable", "work": "from-variable", "proxy": ""} {
		if endpoint, err := s.endpoint(name, s.Config().Providers[name]); endpoint.APIKey != want || err != nil {
			t.Errorf("%s gets %q: %v", name, endpoint.APIKey, err)
		}
	}
}
