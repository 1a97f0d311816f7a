package schema

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func awkward(t testing.TB) []string {
	data, err := os.ReadFile("testdata/awkward.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(data), "\n")
}

func TestAdapt(t *testing.T) {
	schemas := awkward(t)
	for _, c := range []struct {
		line       int
		dialect    Dialect
		path, want string
	}{
		{1, Gemini, "@this", `{"type":"object","properties":{"const":{"nullable":true,"type":"string"},"$ref":{"enum":["x"],"type":"string"},"type":{"description":"One of [1,2]."}},"required":["const"]}`},
		{1, Standard, "[additionalProperties,properties.const]", `[false,{"type":["string","null"]}]`},
		{2, Standard, "properties.list.items", `{"type":"string","format":"uri"}`},
		{2, Gemini, "properties.list.items", `{"type":"string","description":"Format: uri."}`},
		{3, Standard, "properties.children.items", `{"type":"object"}`},
		{4, Standard, "properties.grid", `{"type":"array","items":{"type":"array","items":{}}}`},
		{5, Standard, "[properties.@keys,required,properties.kind.anyOf.#.const]", `[["kind","x","y"],["kind"],["a","b","c"]]`},
		{6, Gemini, "[properties,required]", `[{"a":{"type":"string","minLength":1},"b":{"nullable":true,"type":"integer"}},["a"]]`},
		{7, Standard, "properties", `{"far":{},"lost":{},"old":{"type":"number","exclusiveMinimum":0}}`},
		{8, Standard, "properties.pair.items", `{"anyOf":[{"type":"string"},{"type":"array","items":{}}]}`},
		{9, Standard, "properties", `{"a":{"type":"boolean"},"loop":{}}`},
		{10, Standard, "@this", `{"type":"object","properties":{}}`},
	} {
		if got := gjson.GetBytes(Adapt([]byte(schemas[c.line-1]), c.dialect), c.path).Raw; got != c.want {
			t.Errorf("line %d:\n got %s\nwant %s", c.line, got, c.want)
		}
	}
}

func TestReferencesCannotBlowASchemaUp(t *testing.T) {
	var definitions []string
	for i := range 40 {
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	tuples := strings.Repeat(`{"type":"array","prefixItems":[`, 40) + "{}" + strings.Repeat("]}", 40)
	for _, schema := range []string{`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(definitions, ",") + "}}", `{"properties":{"a":` + tuples + "}}"} {
		if size := len(Adapt([]byte(schema), Standard)); size > 2*maxInlined {
			t.Errorf("%.40s grew to %d bytes", schema, size)
		}
	}
}

func FuzzAdapt(f *testing.F) {
	for _, schema := range awkward(f) {
		f.Add(schema)
	}
	f.Fuzz(func(t *testing.T, schema string) {
		for _, dialect := range []Dialect{Standard, Gemini} {
			adapted := Adapt([]byte(schema), dialect)
			if !json.Valid(adapted) || gjson.GetBytes(adapted, "type").Str != "object" {
				t.Fatalf("got %s", adapted)
			}
		}
	})
}
