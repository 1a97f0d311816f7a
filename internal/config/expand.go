package config

import (
	"fmt"
	"os"
	"strings"
)

// MissingError reports a reference that has no value.
type MissingError struct {
	Kind string // variable, secret or input
	Name string
}

func (e *MissingError) Error() string { return fmt.Sprintf("the %s %s is not set", e.Kind, e.Name) }

// Expander fills in the references in config values.
type Expander struct {
	Env    func(name string) (string, bool)
	Secret func(name string) (value string, found bool, err error)
}

// SecretRef is what config.json holds in place of a secret.
func SecretRef(name string) string { return "${secret:" + name + "}" }

// SecretNames lists the secrets that a value refers to.
func SecretNames(value string) []string {
	var names []string
	for _, piece := range strings.Split(value, "${secret:")[1:] {
		if name, _, closed := strings.Cut(piece, "}"); closed {
			names = append(names, name)
		}
	}
	return names
}

// Expand replaces ${VAR}, ${VAR:-default}, ${env:VAR}, ${input:key}, ${secret:name}, ${userHome} and a
// leading ~. What it inserts is not expanded again. A bare $VAR is left alone, as passwords hold dollars.
func (e Expander) Expand(value string) (string, error) {
	if value == "~" || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, `~\`) {
		value = "${userHome}" + value[1:]
	}
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(value, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + value, nil
		}
		filled, err := e.resolve(reference)
		if err != nil {
			return "", err
		}
		out.WriteString(before + filled)
		value = after
	}
}

func (e Expander) resolve(reference string) (string, error) {
	reference, fallback, hasFallback := strings.Cut(reference, ":-")
	if reference == "userHome" {
		return os.UserHomeDir()
	}
	kind, name, qualified := strings.Cut(reference, ":")
	if !qualified {
		kind, name = "env", reference
	}
	var value string
	var found bool
	if kind == "secret" || kind == "input" {
		var err error
		if value, found, err = e.Secret(name); err != nil {
			return "", err
		}
	} else {
		kind = "variable"
	}
	if !found && kind != "secret" {
		value, found = e.Env(name)
	}
	switch {
	case hasFallback && value == "":
		return fallback, nil
	case !found:
		return "", &MissingError{Kind: kind, Name: name}
	}
	return value, nil
}
