package secret

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestKeychainHoldsTheValue(t *testing.T) {
	keyring.MockInit()
	dir := t.TempDir()
	store := NewStore(dir, System{})
	if err := store.Set("key", "hunter2"); err != nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(filepath.Join(dir, "secrets.json"))
	if value, found, err := store.Get("key"); value != "hunter2" || !found || err != nil || strings.Contains(string(file), "hunter2") {
		t.Fatalf("got %q, %v, %v; file %s", value, found, err, file)
	}
	keyring.MockInitWithError(errors.New("locked"))
	if _, _, err := store.Get("key"); err == nil || !strings.Contains(err.Error(), "unlock") {
		t.Errorf("a locked keychain read as %v", err)
	}
}

func TestWithoutKeychainTheFileIsPrivate(t *testing.T) {
	keyring.MockInitWithError(errors.New("no keychain"))
	dir := t.TempDir()
	store := NewStore(dir, System{})
	if err := store.Set("key", "hunter2"); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(filepath.Join(dir, "secrets.json"))
	if value, _, _ := store.Get("key"); value != "hunter2" || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %q with mode %v", value, info.Mode())
	}
	if err := store.Delete("key"); err != nil {
		t.Fatal(err)
	}
	if _, found, _ := store.Get("key"); found {
		t.Error("the secret outlived its deletion")
	}
}

func TestRedactMasksSecrets(t *testing.T) {
	for _, text := range []string{
		"DB_PASSWORD=hunter2", "export API_KEY='hunter2'", `{"password": "hunter2", "user": "me"}`, `"{\"apiKey\":\"hunter2\"}"`,
		"password: hunter2", "password = hunter2", `const token = "hunter2";`, "Authorization: Bearer hunter2hunter2",
		"> Authorization: Token hunter2", "Cookie: id=hunter2; b=c", "postgres://me:hunter2@db/x", "redis://:p@hunter2@db",
		"https://x.test/?q=1&access_token=hunter2&b=2", "X-Api-Key: hunter2", "--client-secret=hunter2",
		"-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----", "use sk-hunter2" + strings.Repeat("a", 30),
		"ghp_hunter2" + strings.Repeat("a", 30), "Server=db;Password=hunter2;User=me",
		"<password>hunter2</password>", "mysql --password hunter2 db", "AccountName=a;AccountKey=hunter2==;", "Server=a;Pwd=hunter2;", "DB_PASSWORD_PROD=hunter2",
		`curl -H "Authorization: token hunter2hunter2" x`, `const apiKey: string = "hunter2";`, `var password string = "hunter2"`,
		"whsec_hunter2" + strings.Repeat("a", 30), "https://hooks.slack.com/services/T0000/B0000/hunter2hunter2", `say "x" token="hunter2"`,
		"load(`-----BEGIN PRIVATE KEY-----\nhunter2" + strings.Repeat("A", 57) + "\n`)",
	} {
		if got := Redact(text); strings.Contains(got, "hunter2") || !strings.Contains(got, Mask) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestRedactLeavesCodeReadable(t *testing.T) {
	for _, text := range []string{
		"token := lexer.Next()", "token = nextToken()", "if password == other {", "password: string;", "maxTokens: 4096",
		"func f(token string) {", `apiKey = os.environ["KEY"]`, "self.token = token", "login(password=password)",
		"const secret = process.env.SECRET", "API_KEY=${API_KEY}", "Basic authentication is simple", "https://user@example.com/a:b",
		"Token: tok,", `"Authorization": "Bearer ${TOKEN}"`, "the task-management-and-planning-tool", "primary_key=True",
		`url := "/?token=" + token + "&a"`, `{"x-api-key": p.Key}`, `{"Authorization": "Bearer " + key}`, "const bytesPerToken = 16",
		`raise Error("Invalid token: %r" % value)`, "use --token to log in", "<token>${TOKEN}</token>", "PWD=/home/me",
		"if has(text, \"-----BEGIN PRIVATE KEY-----\") {\n\treturn parse(text)\n}",
	} {
		if got := Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("token=\"a\\\"b\"\r\nhttp://a:b@c\n-----BEGIN PRIVATE KEY-----\nx")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Redact(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q became %q, with other line numbers", text, got)
		}
	})
}
