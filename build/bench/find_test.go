package bench

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// findTools returns the names that the gateway's find_tools gives, without any service's prefix.
func findTools(b *testing.B, gateway *client, query string) (names []string) {
	type found struct{ Tools []struct{ Name string } }
	for _, each := range decode[found](b, gateway.call(b, "find_tools", object{"query": query, "limit": 5})).Tools {
		parts := strings.Split(each.Name, "__")
		names = append(names, parts[len(parts)-1])
	}
	return names
}

// BenchmarkFind gives the share of a LiveMCPBench task's tools that are in the top five for one of its steps.
func BenchmarkFind(b *testing.B) {
	folder := os.Getenv("LIVEMCPBENCH")
	if folder == "" {
		b.Fatal("LIVEMCPBENCH must name a folder with that data set's tools.json and tasks.json")
	}
	type entry struct {
		Tools map[string]struct{ Tools []object }
	}
	type task struct {
		Labels struct{ Steps, Tools string } `json:"Annotator Metadata"`
	}
	lists, exists := map[string][]object{}, map[string]bool{}
	for _, each := range decode[[]entry](b, read(b, folder, "tools.json")) {
		for service, listed := range each.Tools {
			lists[service] = listed.Tools
			for _, tool := range listed.Tools {
				exists[tool["name"].(string)] = true
			}
		}
	}
	tasks := decode[[]task](b, read(b, folder, "tasks.json"))
	gateway := newTokeny(b, b.TempDir(), object{"mcpServers": echoServers(b, lists)}).with("serve").connect(b)
	report(b, func() figures {
		var recall, scored float64
		for _, each := range tasks {
			wanted := slices.DeleteFunc(listItems(each.Labels.Tools), func(name string) bool { return !exists[name] })
			if wanted = slices.Compact(slices.Sorted(slices.Values(wanted))); len(wanted) == 0 {
				continue
			}
			var found []string
			for _, step := range listItems(each.Labels.Steps) {
				found = append(found, findTools(b, gateway, step)...)
			}
			for _, name := range wanted {
				if slices.Contains(found, name) {
					recall += 1 / float64(len(wanted))
				}
			}
			scored++
		}
		return figures{"recall": recall / scored, "tasks": scored}
	})
}

// listItems reads a numbered list.
func listItems(list string) (items []string) {
	for _, line := range strings.Split(regexp.MustCompile(`(?m)^ *\d+\.`).ReplaceAllString(list, ""), "\n") {
		if item := strings.TrimSpace(line); item != "" {
			items = append(items, item)
		}
	}
	return items
}
