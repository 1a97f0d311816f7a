package secret

import "testing"

func TestRedactReadsConfigurationFiles(t *testing.T) {
	for text, want := range map[string]string{
		"db:\n  password: >-\n    one\n\n    two\n  user: me\n":              "db:\n  password: >-\n    [redacted]\n\n    [redacted]\n  user: me\n",
		"- token: |\r\n    one\r\n  user: me":                                "- token: |\r\n    [redacted]\r\n  user: me",
		"- name: DB_PASSWORD\n  value: 'one two'\n- name: HOST\n  value: db": "- name: DB_PASSWORD\n  value: '[redacted]'\n- name: HOST\n  value: db",
		"\"name\": \"API_KEY\",\n\"value\": \"one\",":                        "\"name\": \"API_KEY\",\n\"value\": \"[redacted]\",",
		"passphrase: correct horse battery # old":                            "passphrase: [redacted] # old",
		"DB_PASSWORD=a,b&c;d":                                                "DB_PASSWORD=[redacted]",
		"curl -s -u bob:one https://example.com":                             "curl -s -u bob:[redacted] https://example.com",
		`{"auth": "Ym9iOmh1bnRlcjI="}`:                                       `{"auth": "[redacted]"}`,
		`Set api\_key=one there`:                                             "Set api_key=[redacted] there",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"script: |\n  make", "password: str or None", "    password: The user's password.", `max\_tokens=5`,
		"curl -u bob:$PASS x", `"auth": "basic"`, "name: token\ntype: string\nvalue: 1"} {
		if got := Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
