package toolbox

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	separator   = "__"
	longestName = 64 // what every model API accepts
	hashLength  = 6
)

// alias returns a name that every model API accepts, of at most limit characters. A name that needs changing
// gets a hash of the original, so its alias is the same whatever other tools exist.
func alias(name string, limit int) string {
	safe := strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if safe == "" || safe[0] == '-' || '0' <= safe[0] && safe[0] <= '9' {
		safe = "_" + safe
	}
	if safe == name && len(name) <= limit {
		return name
	}
	return withHash(safe, name, limit)
}

func withHash(safe, original string, limit int) string {
	sum := sha256.Sum256([]byte(original))
	for strings.Contains(safe, separator) {
		safe = strings.ReplaceAll(safe, separator, "_")
	}
	return strings.TrimRight(safe[:min(len(safe), limit-hashLength-1)], "_") + "_" + hex.EncodeToString(sum[:])[:hashLength]
}

// qualifiedAlias is service__tool for a model. The service's part gives way first, as the tool's says more.
func qualifiedAlias(service, tool string) string {
	const shortestService = 12
	if plain := service + separator + tool; alias(plain, longestName) == plain {
		return plain
	}
	tool = alias(tool, longestName-len(separator)-min(len(alias(service, longestName)), shortestService))
	return alias(service, longestName-len(separator)-len(tool)) + separator + tool
}
