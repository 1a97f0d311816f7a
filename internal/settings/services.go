package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"tokeny/internal/config"
	"tokeny/internal/embedded"
	"tokeny/internal/importer"
)

// AddServices adds services at the end of the order: all of them, or none.
func (s *Settings) AddServices(servers ...config.Server) error {
	return s.update(func(c *change) error {
		for i, server := range servers {
			taken := func(other config.Server) bool { return other.Name == server.Name }
			if slices.ContainsFunc(c.Config.Servers, taken) || slices.ContainsFunc(servers[:i], taken) {
				return nameTaken(server.Name)
			}
			if err := c.setServer(server); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReplaceService changes a service, and perhaps its name, keeping its place in the order.
func (s *Settings) ReplaceService(name string, server config.Server) error {
	return s.update(func(c *change) error {
		if _, taken := c.Config.Server(server.Name); taken && server.Name != name {
			return nameTaken(server.Name)
		}
		c.Rename(server.Name, "mcpServers", name)
		c.followRename(name+"__", server.Name+"__")
		return c.setServer(server)
	})
}

// followRename keeps a renamed service's tools pinned and, above all, denied.
func (c *change) followRename(oldPrefix, newPrefix string) {
	renamed := func(name string) string {
		if tool, ok := strings.CutPrefix(name, oldPrefix); ok {
			return newPrefix + tool
		}
		return name
	}
	pins, rules := slices.Clone(c.Config.PinnedTools), slices.Clone(c.Config.Deny)
	for i := range pins {
		pins[i] = renamed(pins[i])
	}
	for i := range rules {
		rules[i].Tool = renamed(rules[i].Tool)
	}
	if !slices.Equal(pins, c.Config.PinnedTools) {
		c.set(pins, "pinnedTools")
	}
	if !slices.Equal(rules, c.Config.Deny) {
		c.set(rules, "deny")
	}
}

func nameTaken(name string) error {
	return fmt.Errorf("There is already a service named %q. Choose another name, or edit that one.", name)
}

func (c *change) setServer(server config.Server) error {
	if err := server.Validate(); err != nil {
		return fmt.Errorf("The service cannot be saved: %w.", err)
	}
	name := server.Name
	server.Name = fresh(name) // Protect names the secrets after it
	server, secrets := importer.Protect(server)
	for secretName, value := range secrets {
		c.store(secretName, value)
	}
	return c.Set(server, "mcpServers", name)
}

// RemoveService removes one of the person's services and its secrets.
func (s *Settings) RemoveService(name string) error {
	return s.editService(name, func(c *change, section string, _ []string) error {
		if section != "mcpServers" {
			return fmt.Errorf("%s is embedded, so it cannot be removed. Disable it instead.", name)
		}
		c.Remove(section, name)
		return nil
	})
}

// SetServiceEnabled switches a service on or off.
func (s *Settings) SetServiceEnabled(name string, enabled bool) error {
	return s.editService(name, func(c *change, section string, _ []string) error {
		if enabled {
			c.Remove(section, name, "disabled")
			return nil
		}
		return c.Set(true, section, name, "disabled")
	})
}

// SetToolEnabled switches one of a service's tools on or off.
func (s *Settings) SetToolEnabled(name, tool string, enabled bool) error {
	return s.editService(name, func(c *change, section string, off []string) error {
		return c.Set(toggle(off, tool, !enabled), section, name, "disabledTools")
	})
}

// SetToolPinned says whether service__tool is always sent whole.
func (s *Settings) SetToolPinned(qualified string, pinned bool) error {
	return s.update(func(c *change) error { return c.Set(toggle(c.Config.PinnedTools, qualified, pinned), "pinnedTools") })
}

// ReorderServices sets the order of registration, which is the order of priority.
func (s *Settings) ReorderServices(names []string) error {
	return s.update(func(c *change) error {
		c.Reorder(names, "mcpServers")
		return nil
	})
}

// editService gives an edit the section that holds a service, and the tools that it has switched off.
func (s *Settings) editService(name string, edit func(c *change, section string, off []string) error) error {
	return s.update(func(c *change) error {
		if server, ok := c.Config.Server(name); ok {
			return edit(c, "mcpServers", server.DisabledTools)
		}
		if slices.ContainsFunc(s.embedded, func(each embedded.Service) bool { return each.Name == name }) {
			return edit(c, "embedded", c.Config.Embedded[name].DisabledTools())
		}
		return fmt.Errorf("There is no service named %q.", name)
	})
}

func (s *Settings) fields(service string) []embedded.Field {
	for _, each := range s.embedded {
		if each.Name == service {
			return each.Fields
		}
	}
	return nil
}

// Setting returns a setting of an embedded service: the file's value, or else its variable's.
func (s *Settings) Setting(service, key string) (string, error) {
	value, err := s.Expand(s.Config().Embedded[service].Setting(key))
	if err != nil {
		return "", fmt.Errorf("the setting %s of %s cannot be used: %w", key, service, err)
	}
	for _, field := range s.fields(service) {
		if field.Key == key && value == "" && field.EnvVar != "" {
			value = os.Getenv(field.EnvVar)
		}
	}
	return value, nil
}

// SaveEmbedded saves an embedded service's form. An empty value removes its setting.
func (s *Settings) SaveEmbedded(service string, values map[string]string) error {
	return s.update(func(c *change) error {
		for _, field := range s.fields(service) {
			value, given := values[field.Key]
			switch value = strings.TrimSpace(value); {
			case !given:
			case value == "":
				c.Remove("embedded", service, field.Key)
			case field.Switch:
				c.set(value == "true", "embedded", service, field.Key)
			case field.Secret:
				c.set(c.hide(service+"."+field.Key, value), "embedded", service, field.Key)
			default:
				c.set(value, "embedded", service, field.Key)
			}
		}
		return nil
	})
}
