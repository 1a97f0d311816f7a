package chat

import "slices"

// Mode says how much a chat may do without asking.
type Mode string

// The approval modes. The zero value asks.
const (
	ModeAsk   Mode = "ask"
	ModeEdits Mode = "edits"
	ModeFull  Mode = "full"
)

// Chat describes a conversation; its messages are kept apart.
type Chat struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Created   int64  `json:"created"` // Unix milliseconds
	Updated   int64  `json:"updated"`
	Deleted   int64  `json:"deleted,omitempty"` // set while a deletion can still be undone
	Pinned    bool   `json:"pinned,omitempty"`
	Renamed   bool   `json:"renamed,omitempty"` // the person chose the title
	Model     string `json:"model,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Mode      Mode   `json:"mode,omitempty"`
	// WithoutServices are left out of this chat; a service added later is in.
	WithoutServices []string `json:"withoutServices,omitempty"`

	Head     int     `json:"head"`   // the last message of the branch in use
	Length   int     `json:"length"` // messages on all branches
	Cost     float64 `json:"cost"`
	Unpriced bool    `json:"unpriced,omitempty"` // Cost leaves out replies whose price is unknown
}

// Branch returns the messages from the root to head. log[i] must have the id i+1.
func Branch(log []*Message, head int) []*Message {
	var branch []*Message
	for id := head; id > 0 && id <= len(log); id = min(log[id-1].Parent, id-1) {
		branch = append(branch, log[id-1])
	}
	slices.Reverse(branch)
	return branch
}

// Tip returns the newest message that descends from id, or id itself.
func Tip(log []*Message, id int) int {
	descends := map[int]bool{id: true}
	tip := id
	for _, message := range log[min(id, len(log)):] {
		if descends[message.Parent] {
			descends[message.ID], tip = true, message.ID
		}
	}
	return tip
}
