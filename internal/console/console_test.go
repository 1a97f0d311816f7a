package console_test

import (
	"fmt"
	"testing"

	"tokeny/internal/approval"
	"tokeny/internal/console"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestFormSurvivesAnEdit(t *testing.T) {
	r := rig.New(t)
	name, err := r.Console.Save("", console.Form{Type: "stdio", Line: `API_TOKEN=hunter2hunter2 notes-mcp "My Vault" 'a&b'`})
	r.Must(err)
	form, err := r.Console.Form(name)
	r.Must(err)
	form.Name = "renamed"
	_, err = r.Console.Save(name, form)
	r.Must(err)
	server := r.Settings.Config().Servers[0]
	if token, _ := r.Settings.Expand(server.Env["API_TOKEN"]); token != "hunter2hunter2" || fmt.Sprintf("%s %q", server.Name, server.Args) != `renamed ["My Vault" "a&b"]` {
		t.Errorf("%+v with %q", server, token)
	}
	r.Lacks(fmt.Sprint(form, r.Console.Services()), "hunter2")
	for why, form := range map[string]console.Form{
		"must start with http": {Type: "http", Line: "npx x"}, "cannot be read": {Type: "stdio", Line: `x "open`},
		"Type the command": {Type: "stdio"}, "already a service": {Name: "renamed", Type: "stdio", Line: "x"},
	} {
		_, err := r.Console.Save("", form)
		r.Has(fmt.Sprint(err), why)
	}
}

func TestRemovingAServiceTakesItsGrants(t *testing.T) {
	r := rig.New(t)
	r.Add("s", testkit.Tool{Name: "a"}, testkit.Tool{Name: "b"})
	r.Choose(approval.AlwaysService)
	r.Use("a", "")
	r.Use("b", "")
	if grants, _ := r.Console.Grants(); len(r.Asked()) != 1 || len(grants) != 1 || grants[0].What != "Every tool of s" {
		t.Errorf("%+v", grants)
	}
	r.Must(r.Console.Remove("s"))
	if grants, _ := r.Console.Grants(); len(grants) > 0 {
		t.Errorf("%+v", grants)
	}
}
