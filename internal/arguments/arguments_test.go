package arguments

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	checker := NewChecker([]byte(`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"n":{"type":"integer"}}}`))
	for _, empty := range []string{"", " null", "{}"} {
		if got, err := checker.Check([]byte(empty)); string(got) != "{}" || err != nil {
			t.Errorf("%q: got %s, %v", empty, got, err)
		}
	}
	for bad, want := range map[string]string{`{"n":1`: "not valid JSON", "[1]": "not a JSON array", `{"n":"x"}`: "integer", `{"N":"x"}`: `spelled "n"`} {
		if _, err := checker.Check([]byte(bad)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestRecursiveSchemas(t *testing.T) {
	tree := NewChecker([]byte(`{"properties":{"child":{"$ref":"#"},"n":{"type":"integer"}}}`))
	if _, err := tree.Check([]byte(`{"child":{"child":{"n":"x"}}}`)); err == nil {
		t.Error("a sound recursive schema was not applied")
	}
	for _, endless := range []string{`{"$ref":"#"}`, `{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"}]}}}`,
		`{"properties":{"a":{"$ref":"https://example.invalid/schema"}}}`, `{"type":7}`} {
		if _, err := NewChecker([]byte(endless)).Check([]byte(`{"a":1}`)); err != nil {
			t.Errorf("%s: %v", endless, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(`{"allOf":[{"$ref":"#/allOf/1"},{"not":{"$ref":"#/allOf/0"}}]}`, `{"a":1}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		if got, err := NewChecker([]byte(schema)).Check([]byte(args)); err == nil && got[0] != '{' {
			t.Fatalf("accepted %s", got)
		}
	})
}
