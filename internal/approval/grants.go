package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"tokeny/internal/secret"
	"tokeny/internal/store"
)

const (
	grantsBucket = "grants"
	textsBucket  = "granted-texts" // what each fingerprint stood for, to show a change
)

// Scope is what a grant covers.
type Scope string

// The scopes.
const (
	OneTool       Scope = "tool"
	WholeService  Scope = "service"
	CommandPrefix Scope = "prefix"
	ExactCommand  Scope = "command"
	Host          Scope = "host"
)

// Grant is a remembered approval.
type Grant struct {
	ID      string `json:"id"`
	Scope   Scope  `json:"scope"`
	Chat    string `json:"chat,omitempty"` // empty for always
	Service string `json:"service,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Value   string `json:"value,omitempty"` // the prefix, command, host or tool's action
	Created int64  `json:"created"`         // Unix milliseconds
	// Origin and Definitions are fingerprints of what the person trusted.
	Origin      string            `json:"origin,omitempty"`
	Definitions map[string]string `json:"definitions,omitempty"`

	texts []string
}

// Fingerprint identifies a text; that of "" is "".
func Fingerprint(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (g Grant) tiedTo(origin string, definitions map[string]string) Grant {
	if origin == "" {
		return g
	}
	g.Origin, g.Definitions, g.texts = Fingerprint(origin), map[string]string{}, []string{origin}
	for tool, definition := range definitions {
		g.Definitions[tool] = Fingerprint(definition)
		g.texts = append(g.texts, definition)
	}
	return g
}

// Grants is the durable list of grants. It caches nothing, so a revocation holds at once in every process.
type Grants struct{ DB *store.DB }

// List returns every grant.
func (s Grants) List() ([]Grant, error) { return store.All[Grant](s.DB, grantsBucket, "") }

// Save adds grants. One for the same thing replaces the older.
func (s Grants) Save(grants []Grant) error {
	return s.DB.Update(func(tx store.Tx) error {
		for _, grant := range grants {
			grant.ID = Fingerprint(strings.Join([]string{string(grant.Scope), grant.Chat, grant.Service, grant.Tool, grant.Value}, "\x00"))
			grant.Created = time.Now().UnixMilli()
			for _, text := range grant.texts {
				if err := tx.Put(textsBucket, Fingerprint(text), secret.Redact(text)); err != nil {
					return err
				}
			}
			if err := tx.Put(grantsBucket, grant.ID, grant); err != nil {
				return err
			}
		}
		return nil
	})
}

// Revoke removes a grant.
func (s Grants) Revoke(id string) error { return s.DB.Delete(grantsBucket, id) }

// RevokeWhere removes the grants that match, inside a transaction.
func RevokeWhere(tx store.Tx, matches func(Grant) bool) error {
	grants, err := store.List[Grant](tx, grantsBucket, "")
	for _, grant := range grants {
		if err == nil && matches(grant) {
			err = tx.Delete(grantsBucket, grant.ID)
		}
	}
	return err
}

// Difference shows, as a unified diff, how a call's origin and definition differ from what a grant trusted.
// It is empty when they do not.
func (s Grants) Difference(grant Grant, call Call) (string, error) {
	var diff strings.Builder
	err := s.DB.View(func(tx store.Tx) error {
		for _, pair := range [][3]string{
			{call.Service, grant.Origin, call.Origin},
			{call.Tool, grant.Definitions[call.Tool], call.Definition},
		} {
			name, trusted, current := pair[0], pair[1], pair[2]
			if trusted == Fingerprint(current) {
				continue
			}
			var before string
			if _, err := tx.Get(textsBucket, trusted, &before); err != nil {
				return err
			}
			after := secret.Redact(current)
			if after == before {
				after += "\n(a secret in it changed)"
			}
			diff.WriteString(udiff.Unified(name+" as allowed", name+" now", before+"\n", after+"\n"))
		}
		return nil
	})
	return Expose(diff.String()), err
}
