package config

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// Document is a config file being edited, comments and all.
type Document struct {
	Config *Config // the contents before this edit
	root   hujson.Value
}

// Set puts a value at a path of keys, creating the objects on the way. Where an object replaces an
// object, the members that both have keep their place and their comments.
func (d *Document) Set(value any, path ...string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	parsed, err := hujson.Parse(text.Bytes())
	if err != nil {
		return err
	}
	at := &d.root
	for _, key := range path {
		at = member(at, key)
	}
	replace(at, parsed.Value)
	return nil
}

// Remove deletes the member at a path, if there is one.
func (d *Document) Remove(path ...string) {
	if object := d.object(path[:len(path)-1]); object != nil {
		object.Members = slices.DeleteFunc(object.Members, named(path[len(path)-1]))
	}
}

// Rename changes the last key of a path, keeping the member's place.
func (d *Document) Rename(to string, path ...string) {
	if object := d.object(path[:len(path)-1]); object != nil {
		if at := slices.IndexFunc(object.Members, named(path[len(path)-1])); at >= 0 {
			object.Members[at].Name.Value = hujson.String(to)
		}
	}
}

// Reorder sorts the members of the object at a path. Those not in order go last.
func (d *Document) Reorder(order []string, path ...string) {
	place := func(m hujson.ObjectMember) int {
		if at := slices.Index(order, nameOf(m)); at >= 0 {
			return at
		}
		return len(order)
	}
	if object := d.object(path); object != nil {
		slices.SortStableFunc(object.Members, func(a, b hujson.ObjectMember) int { return place(a) - place(b) })
	}
}

func named(key string) func(hujson.ObjectMember) bool {
	return func(m hujson.ObjectMember) bool { return nameOf(m) == key }
}

func (d *Document) object(path []string) *hujson.Object {
	object, _ := d.root.Value.(*hujson.Object)
	for _, key := range path {
		if object == nil {
			break
		}
		at := slices.IndexFunc(object.Members, named(key))
		if at < 0 {
			return nil
		}
		object, _ = object.Members[at].Value.Value.(*hujson.Object)
	}
	return object
}

// member returns the value of parent's member key, adding the member if need be.
func member(parent *hujson.Value, key string) *hujson.Value {
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		object = &hujson.Object{}
		parent.Value = object
	}
	at := slices.IndexFunc(object.Members, named(key))
	if at < 0 {
		// A comment after the last member belongs to that member, so the new one goes behind it.
		before := append(bytes.TrimRight(object.AfterExtra, " \t\r\n"), '\n')
		object.AfterExtra = hujson.Extra("\n")
		at = len(object.Members)
		object.Members = append(object.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: before, Value: hujson.String(key)},
			Value: hujson.Value{Value: hujson.Literal("null")},
		})
	}
	return &object.Members[at].Value
}

func replace(target *hujson.Value, with hujson.ValueTrimmed) {
	old, wasObject := target.Value.(*hujson.Object)
	next, isObject := with.(*hujson.Object)
	if !wasObject || !isObject {
		current, wanted := target.Clone(), hujson.Value{Value: with}.Clone()
		current.Minimize()
		wanted.Minimize()
		if current.String() != wanted.String() { // an unchanged array keeps its comments
			target.Value = with
		}
		return
	}
	old.Members = slices.DeleteFunc(old.Members, func(m hujson.ObjectMember) bool {
		return !slices.ContainsFunc(next.Members, named(nameOf(m)))
	})
	for _, m := range next.Members {
		replace(member(target, nameOf(m)), m.Value.Value)
	}
}
