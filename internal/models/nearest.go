package models

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns the five known ids that are most like id, the likest first.
func Nearest(id string) []string {
	const suggestions, longestID = 5, 100
	id = strings.ToLower(id[:min(len(id), longestID)])
	var ids []string
	distances := map[string]int{}
	for _, info := range List() {
		ids = append(ids, info.ID)
		distances[info.ID] = editDistance(id, info.ID)
		if strings.Contains(info.ID, id) {
			distances[info.ID] = min(distances[info.ID], 2) // a part of a name, such as "sonnet"
		}
	}
	slices.SortFunc(ids, func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], strings.Compare(b, a)) // later versions first
	})
	return slices.Compact(ids)[:suggestions]
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
