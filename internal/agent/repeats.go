package agent

import (
	"crypto/sha256"
	"fmt"

	"tokeny/internal/chat"
)

// A turn is stuck when one round comes up this often among the recent ones, which also catches short cycles.
const (
	mostRepeats  = 5
	recentRounds = 15
)

type repeatWatch struct{ recent [][sha256.Size]byte }

func (w *repeatWatch) stuck(calls []*chat.Call, outcomes map[string]*chat.Result) bool {
	hash := sha256.New()
	for _, call := range calls {
		outcome := outcomes[call.ID]
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00", call.Name, call.Arguments, outcome.Text)
		for _, image := range outcome.Images {
			fmt.Fprint(hash, image.URI)
		}
	}
	round := [sha256.Size]byte(hash.Sum(nil))
	w.recent = append(w.recent[max(len(w.recent)-recentRounds+1, 0):], round)
	repeats := 0
	for _, earlier := range w.recent {
		if earlier == round {
			repeats++
		}
	}
	return repeats >= mostRepeats
}
