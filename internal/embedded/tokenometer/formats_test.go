package tokenometer

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	const data = `{"z":1.0,"b":["x","true"],"a b":{"n":null},"rows":[{"p":1},{"q":"<"}]}`
	for _, c := range [][3]string{
		{data, "text", data},
		{"\uFEFF" + data + "\r\n", "json", strings.Replace(data, "1.0", "1", 1)},
		{data, "yaml", "z: 1\nb:\n  - x\n  - \"true\"\na b:\n  n: null\nrows:\n  - p: 1\n  - q: <\n"},
		{data, "xml", "<root><z>1</z><item>x</item><item>true</item><a_b><n/></a_b><item><p>1</p></item><item><q>&lt;</q></item></root>"},
		{data, "markdown", "**z**: 1\n\n# b\n\n- x\n- true\n\n# a b\n\n**n**: _null_\n\n# rows\n\n| p | q |\n| --- | --- |\n| 1 |  |\n|  | < |"},
		{"a: &x [1, no, 2024-01-01]\r\nb: *x\r\n", "json", `{"a":[1,"no","2024-01-01"],"b":[1,"no","2024-01-01"]}`},
		{"a: 1\n---\nb: 2", "json", `"a: 1\n---\nb: 2"`},
		{`say "<hi>"`, "json", `"say \"<hi>\""`},
		{`a & "b"`, "xml", `<root>a &amp; &quot;b&quot;</root>`},
		{"hello", "yaml", "hello\n"},
		{"{broken", "markdown", "{broken"},
	} {
		if got, err := newDocument(c[0]).as(c[1]); err != nil || got != c[2] {
			t.Errorf("%q as %s: got %q, %v", c[0], c[1], got, err)
		}
	}
}

func TestTextsThatWouldExplodeAreRefused(t *testing.T) {
	aliases, sparse := "a0: &a0 [x, x]\n", "[{}"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for i := range 4000 {
		sparse += fmt.Sprintf(`,{"k%d":1}`, i)
	}
	for _, text := range []string{aliases, sparse + "]", "&a [*a]", strings.Repeat("[", 500) + strings.Repeat("]", 500)} {
		if _, err := newDocument(text).as("markdown"); err == nil || !strings.Contains(err.Error(), "cannot be converted") {
			t.Errorf("%.30q: %v", text, err)
		}
	}
}

func FuzzFormats(f *testing.F) {
	f.Add(`{"a":[1e999,{"b":null}],"c":"d"}`)
	f.Add("- &a {? [x]: .inf}\n- *a\n- !!binary aGk=\n")
	f.Fuzz(func(t *testing.T, text string) {
		document := newDocument(strings.ToValidUTF8(text, ""))
		for _, format := range []string{"json", "yaml", "xml", "markdown"} {
			converted, err := document.as(format)
			if err != nil && !strings.Contains(err.Error(), "cannot be converted") || err == nil && format == "json" && !json.Valid([]byte(converted)) {
				t.Fatalf("%s: %q, %v", format, converted, err)
			}
		}
	})
}
