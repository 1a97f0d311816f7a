package console

import (
	"cmp"
	"slices"

	"tokeny/internal/approval"
	"tokeny/internal/events"
	"tokeny/internal/store"
	"tokeny/internal/toolbox"
)

// Grant is a remembered approval, in words.
type Grant struct {
	ID      string `json:"id"`
	What    string `json:"what"`
	Chat    string `json:"chat,omitempty"` // the title of the one chat that it holds in
	Created int64  `json:"created"`
	Change  string `json:"change,omitempty"` // a diff, while it is suspended
}

// Grants lists the grants, newest first.
func (c *Console) Grants() ([]Grant, error) {
	saved, err := c.Toolbox.Grants.List()
	if err != nil {
		return nil, err
	}
	catalogue := c.Toolbox.Catalogue()
	listed := make([]Grant, len(saved))
	for i, grant := range saved {
		listed[i] = Grant{ID: grant.ID, What: approval.Expose(describe(grant)), Created: grant.Created}
		if listed[i].Change, err = c.changeTo(grant, catalogue); err != nil {
			return nil, err
		}
	}
	err = c.DB.View(func(tx store.Tx) error {
		for i, grant := range saved {
			if grant.Chat != "" {
				held, _ := tx.Chat(grant.Chat) // a chat that is gone has no title
				listed[i].Chat = cmp.Or(held.Title, "a deleted chat")
			}
		}
		return nil
	})
	slices.SortStableFunc(listed, func(a, b Grant) int { return cmp.Compare(b.Created, a.Created) })
	return listed, err
}

// changeTo returns the first difference between what a grant trusted and what its service offers now.
func (c *Console) changeTo(grant approval.Grant, catalogue *toolbox.Catalogue) (string, error) {
	for _, entry := range catalogue.Of(grant.Service) {
		trusted, covered := grant.Definitions[entry.Name]
		if call := entry.ApprovalCall(); covered && (trusted != approval.Fingerprint(call.Definition) || grant.Origin != approval.Fingerprint(call.Origin)) {
			return c.Toolbox.Grants.Difference(grant, call)
		}
	}
	return "", nil
}

func describe(grant approval.Grant) string {
	switch {
	case grant.Scope == approval.CommandPrefix:
		return "Commands that start with " + grant.Value
	case grant.Scope == approval.ExactCommand:
		return "The command " + grant.Value
	case grant.Scope == approval.Host:
		return "Pages on " + grant.Value
	case grant.Scope == approval.WholeService:
		return "Every tool of " + grant.Service
	case grant.Service == toolbox.Builtin:
		return grant.Tool
	case grant.Value != "":
		return grant.Tool + " (" + grant.Value + ") of " + grant.Service
	}
	return grant.Tool + " of " + grant.Service
}

// Revoke removes a grant.
func (c *Console) Revoke(id string) error {
	defer c.Events.Publish(events.Event{Type: events.GrantsChanged})
	return c.Toolbox.Grants.Revoke(id)
}
