package endurance

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/settings"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

func TestNoSecretLeaks(t *testing.T) {
	// None looks like a key, so only knowing it as a secret can hide it.
	const model, variable, child, header, query, flag, search = "plum-tree-0001", "plum-tree-0002", "plum-tree-0003", "plum-tree-0004", "plum-tree-0005", "plum-tree-0006", "plum-tree-0007"
	t.Setenv("ANTHROPIC_API_KEY", variable)
	r := rig.New(t)
	r.Must(r.Settings.SaveProvider(settings.Provider{Name: "local", BaseURL: r.Model.URL, APIKey: model}, false))
	r.Must(r.Settings.SaveEmbedded("websearch", map[string]string{"braveApiKey": search}))
	remote := testkit.NewService(t, "remote")
	remote.SetGate(func(w http.ResponseWriter, request *http.Request) bool {
		http.Error(w, fmt.Sprint("Refused ", request.URL, " with ", request.Header.Get("Authorization")), http.StatusBadRequest)
		return false
	})
	var shown strings.Builder
	run := func(status int, args ...string) {
		outcome := r.Run(status, args...)
		shown.WriteString(outcome.Out + outcome.Err)
	}
	run(0, "services", "add", "remote", remote.URL+"?api_key="+query, "-H", "Authorization: Bearer "+header)
	run(0, "services", "add", "loud", "-e", "SERVICE_TOKEN="+child, "--", "node", "-e",
		`console.error("Failed with", process.env.SERVICE_TOKEN, process.argv.at(-1)); process.exit(1)`, "--", "--token", flag)
	r.AddPeer("everything", "mcp-server-everything")

	r.Play(testkit.Reply{Calls: []testkit.Call{{Name: "shell", Arguments: `{"command":"env"}`}, {Name: "get-env"}, {Name: "loud__act"}, {Name: "remote__act"}}},
		testkit.Reply{Status: 401, Text: "Incorrect key " + model})
	run(1, "ask", "--yes", "--json", "hi")
	r.Has(string(r.Sent().Raw), "PATH=", "TOKENY_PARENTS", "Failed with", "remote is not connected")
	r.Has(r.Sent().Header.Get("Authorization"), model)
	id := gjson.Get(r.Run(0, "chats", "--json").Out, "0.id").Str
	for _, line := range []string{"services --json", "services logs loud", "services logs remote", "services export", "doctor --json", "usage --csv",
		"chats export " + id, "chats export --json " + id} {
		run(0, strings.Fields(line)...)
	}
	r.Choose(approval.Always)
	r.Use("echo", `{"message":"so that a grant is stored"}`)
	r.Lacks(fmt.Sprint(shown.String(), string(r.Sent().Raw), r.Console.Services(), r.Settings.Providers()), "plum-tree")

	r.Restart()
	r.Must(filepath.WalkDir(r.Home.ConfigDir, func(path string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); entry.Name() != "secrets.json" && strings.Contains(string(data), "plum-tree") {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}))
}
