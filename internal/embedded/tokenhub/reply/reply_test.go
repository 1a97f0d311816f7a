package reply

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"tokeny/internal/results"
	"tokeny/internal/tokens"
)

const handle = results.Scheme + "0123456789abcdef0123456789abcdef"

func checkFits(t *testing.T, value any, budget int) string {
	whole, err := parse(map[string]any{"value": value, "warnings": []string{}})
	if err != nil {
		t.Fatal(err)
	}
	text := Envelope{budget, func(sent int) any { return map[string]int{"size": sent} }}.cutDown(whole, handle)
	if size := tokens.Count(text); size > budget || !json.Valid([]byte(text)) || budget >= 50 && !strings.Contains(text, handle) {
		t.Fatalf("%d tokens for a budget of %d: %s", size, budget, text)
	}
	return text
}

func randomValue(random *rand.Rand, depth int) any {
	pieces := []string{"word ", "\"", "\n", "多", "\\", "🙂", "\x00", "a1"}
	switch kind := random.IntN(4); {
	case depth == 0 || kind == 0:
		return strings.Repeat(pieces[random.IntN(len(pieces))], random.IntN(300))
	case kind == 1:
		return random.Float64()
	case kind == 2:
		list := make([]any, random.IntN(8))
		for i := range list {
			list[i] = randomValue(random, depth-1)
		}
		return list
	}
	members := map[string]any{}
	for range random.IntN(6) {
		members[pieces[random.IntN(len(pieces))]] = randomValue(random, depth-1)
	}
	return members
}

func TestAnyValueFitsAnyBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		checkFits(t, randomValue(random, 3), 1+random.IntN(400))
	}
}

func TestOneHugeItemDoesNotCrowdOutTheRest(t *testing.T) {
	text := checkFits(t, [][]any{{strings.Repeat("long ", 9000), 1}, {"short", 2}}, 200)
	if !strings.Contains(text, `[truncated]",1],["short",2]]`) {
		t.Error(text)
	}
}

func FuzzCutDown(f *testing.F) {
	f.Add(`{"a":[{"path":"x","b":"a text that is long enough to be cut somewhere"}],"c":[[1,2]]}`, uint8(60))
	f.Fuzz(func(t *testing.T, text string, budget uint8) {
		if json.Valid([]byte(text)) {
			checkFits(t, json.RawMessage(text), int(budget)+1)
		}
	})
}
