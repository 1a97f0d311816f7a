// Package arguments checks a tool call's arguments against the tool's JSON Schema.
//
// It never fetches a remote schema. A schema that cannot be compiled checks only that the arguments are an
// object, and leaves the rest to the tool.
package arguments

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Checker checks arguments against one schema, which it compiles on first use.
type Checker struct {
	schema func() *jsonschema.Resolved
}

// NewChecker returns a checker for a schema.
func NewChecker(schema json.RawMessage) *Checker {
	return &Checker{schema: sync.OnceValue(func() *jsonschema.Resolved { return compile(schema) })}
}

func compile(raw json.RawMessage) *jsonschema.Resolved {
	var tree any
	var schema jsonschema.Schema
	if json.Unmarshal(raw, &tree) != nil || json.Unmarshal(raw, &schema) != nil || refersInCircles(tree) {
		return nil
	}
	if !strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = "" // the library refuses dialects that it does not know by name
	}
	resolved, _ := schema.Resolve(nil)
	return resolved
}

// Object returns arguments as a JSON object, with "{}" for empty or null ones.
func Object(raw []byte) (json.RawMessage, map[string]any, error) {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 || string(raw) == "null" {
		return json.RawMessage("{}"), map[string]any{}, nil
	}
	var object map[string]any
	err := json.Unmarshal(raw, &object)
	var mismatch *json.UnmarshalTypeError
	switch {
	case errors.As(err, &mismatch):
		return nil, nil, fmt.Errorf("the arguments must be a JSON object, not a JSON %s", mismatch.Value)
	case err != nil:
		return nil, nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	return raw, object, nil
}

// Check returns the arguments as a JSON object, or says what is wrong with them.
func (c *Checker) Check(raw []byte) (json.RawMessage, error) {
	checked, object, err := Object(raw)
	if err != nil {
		return nil, err
	}
	schema := c.schema()
	if schema == nil {
		return checked, nil
	}
	if err := caseClash(object, schema.Schema()); err != nil {
		return nil, err
	}
	if err := schema.Validate(object); err != nil {
		const longest = 400 // the library quotes the value, however large
		message := strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error())
		if len(message) > longest {
			message = strings.ToValidUTF8(message[:longest/2]+" … "+message[len(message)-longest/2:], "")
		}
		return nil, errors.New(message)
	}
	return checked, nil
}

// caseClash refuses a name that differs from a declared one only in case. Go would decode "PATH" into the
// field for "path", past the schema's checks and unlike what the approval card showed.
func caseClash(object map[string]any, schema *jsonschema.Schema) error {
	for given := range object {
		if schema.Properties[given] != nil {
			continue
		}
		for declared := range schema.Properties {
			if strings.EqualFold(given, declared) {
				return fmt.Errorf("%q must be spelled %q", given, declared)
			}
		}
	}
	return nil
}
