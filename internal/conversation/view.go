package conversation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tokeny/internal/agent"
	"tokeny/internal/chat"
	"tokeny/internal/tokens"
	"tokeny/internal/workspace"
)

// View is the branch in use, as it is shown.
type View struct {
	Chat    chat.Chat `json:"chat"`
	Earlier int       `json:"earlier"` // rows that come before Rows
	Rows    []Row     `json:"rows"`
}

// Row is a message with the results of its calls.
type Row struct {
	Message  *chat.Message           `json:"message"`
	Results  map[string]*chat.Result `json:"results,omitempty"`  // by call id
	Branches []int                   `json:"branches,omitempty"` // this message and its alternatives, if it has any
	Undo     *Undoable               `json:"undo,omitempty"`     // on the last row of a turn that changed files
}

// Undoable is the file changes that follow one of the person's messages.
type Undoable struct {
	MessageID int                `json:"messageId"`
	Changes   []workspace.Change `json:"changes"`
}

// Open returns the last rows of a chat; all of them if last is 0.
func (m *Manager) Open(chatID string, last int) (View, error) {
	c, log, err := m.load(chatID)
	if err != nil {
		return View{}, err
	}
	children := map[int][]int{}
	for _, message := range log {
		children[message.Parent] = append(children[message.Parent], message.ID)
	}
	view := View{Chat: c, Rows: []Row{}}
	wrote := map[int]int{} // for each turn that used a file tool, its last row
	turn := 0
	for _, message := range chat.Branch(log, c.Head) {
		if isTyped(message) {
			turn = message.ID
		}
		if message.Role == chat.Tool {
			row, result := &view.Rows[len(view.Rows)-1], message.Parts[0].Result
			if row.Results == nil {
				row.Results = map[string]*chat.Result{}
			}
			row.Results[result.CallID] = result
			continue
		}
		row := Row{Message: message}
		if siblings := children[message.Parent]; len(siblings) > 1 {
			row.Branches = siblings
		}
		if _, writes := wrote[turn]; writes || slices.ContainsFunc(message.Calls(), changesFiles) {
			wrote[turn] = len(view.Rows)
		}
		view.Rows = append(view.Rows, row)
	}
	if last > 0 {
		view.Earlier = max(len(view.Rows)-last, 0)
	}
	for turn, row := range wrote {
		if row < view.Earlier {
			continue
		}
		// A record that cannot be read offers no undo, and must not hide the chat.
		if changes, _ := m.Toolbox.Journal.Changes(turnKey(chatID, turn)); len(changes) > 0 {
			view.Rows[row].Undo = &Undoable{MessageID: turn, Changes: changes}
		}
	}
	view.Rows = view.Rows[view.Earlier:]
	return view, nil
}

func changesFiles(call *chat.Call) bool { return call.Tool == "write_file" || call.Tool == "edit_file" }

// Gauge is how full a model's window is, in tokens.
type Gauge struct {
	Window       int  `json:"window"`
	WindowKnown  bool `json:"windowKnown"`
	Instructions int  `json:"instructions"`
	Tools        int  `json:"tools"`
	History      int  `json:"history"`
	Vision       bool `json:"vision"`
}

// Gauge measures what the next request of a chat would hold. With no chatID it is for a new chat with a setup.
func (m *Manager) Gauge(chatID string, setup Setup) (Gauge, error) {
	c, err := m.chatWith(setup)
	var log []*chat.Message
	if chatID != "" {
		c, log, err = m.load(chatID)
	}
	if err != nil {
		return Gauge{}, err
	}
	model := m.describe(c.Model)
	prompt, _, err := m.newBriefing(c, scopeOf(c, model), model).prompt(m.Toolbox.Catalogue())
	if err != nil {
		return Gauge{}, err
	}
	definitions, err := json.Marshal(prompt.Tools)
	counter := tokens.For(c.Model)
	gauge := Gauge{Window: model.Window, WindowKnown: m.Settings.Info(c.Model).ContextWindow > 0, Vision: model.Vision,
		Instructions: counter.Count(prompt.System), Tools: counter.Count(string(definitions))}
	gauge.History = agent.HistoryTokens(chat.Branch(log, c.Head), model, gauge.Instructions+gauge.Tools)
	return gauge, err
}

// CountTokens counts a text as a model would.
func CountTokens(model, text string) int { return tokens.For(model).Count(text) }

func joinFew(names []string) string {
	const few = 20
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
