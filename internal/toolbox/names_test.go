package toolbox_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
	"tokeny/internal/toolbox"
)

func TestMain(m *testing.M) { rig.Main(m) }

func named(names ...string) (tools []testkit.Tool) {
	for _, name := range names {
		tools = append(tools, testkit.Tool{Name: name})
	}
	return tools
}

func call(t *testing.T, r *rig.Rig, name string) string {
	result, err := r.Console.Call(t.Context(), name, "")
	r.Must(err)
	return testkit.TextOf(result)
}

func TestNamesFollowRegistrationWhateverHappens(t *testing.T) {
	pool := []string{"query", "a.b", "a_b", "Create Share", "查询", "read_file", "call_tool", "web_fetch", "estimate_cost", "9lives", strings.Repeat("long", 20)}
	acceptable := regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)
	for seed := range uint64(6) {
		random, r := rand.New(rand.NewPCG(seed, 9)), rig.New(t)
		r.Toolbox.Connect(t.Context())
		own := map[string]string{}
		for _, entry := range slices.Backward(r.Toolbox.Catalogue().Entries) {
			own[entry.Name] = entry.Service
		}
		var order []string
		services, offered := map[string]*testkit.Service{}, map[string][]string{}
		listed, down := map[string]bool{}, map[string]bool{}
		for step := range 40 {
			name := []string{"prod", "staging", "my server", "x.y", strings.Repeat("s", 30)}[random.IntN(5)]
			switch action := random.IntN(6); {
			case services[name] == nil:
				offered[name] = slices.DeleteFunc(slices.Clone(pool), func(string) bool { return random.IntN(2) == 0 })
				services[name], order = r.Add(name, named(offered[name]...)...), append(order, name)
			case action == 0:
				r.Must(r.Console.Remove(name))
				order = slices.DeleteFunc(order, func(each string) bool { return each == name })
				services[name], listed[name], down[name] = nil, false, false
			case action == 1:
				services[name].SetGate(testkit.Down)
				r.Services.Restart(name)
				down[name] = true
			default:
				services[name].SetGate(nil)
				r.Services.Restart(name)
				r.Services.Wait(t.Context(), name)
				listed[name], down[name] = true, false
			}
			callNames := map[string]bool{}
			for _, entry := range r.Toolbox.Catalogue().Entries {
				owner := own[entry.Name]
				for _, each := range order {
					if owner == "" && listed[each] && slices.Contains(offered[each], entry.Name) {
						owner = each
					}
				}
				if owner == entry.Service {
					owner = ""
				}
				if entry.ShadowedBy != owner || callNames[entry.CallAs] || !acceptable.MatchString(entry.CallAs) {
					t.Fatalf("seed %d, step %d: %+v should be shadowed by %q", seed, step, entry, owner)
				}
				callNames[entry.CallAs] = true
				if entry.Service == name && !down[name] {
					r.Has(call(t, r, entry.Qualified()), name+" ran "+entry.Name+" ")
				}
			}
			if got := len(r.Toolbox.Catalogue().Of(name)); listed[name] && got != len(offered[name]) {
				t.Fatalf("seed %d, step %d: %s has %d of %d tools", seed, step, name, got, len(offered[name]))
			}
		}
	}
}

func TestAliasesAreAcceptableStableAndReversible(t *testing.T) {
	r, long := rig.New(t), strings.Repeat("t", 39)
	names := []string{"a.b", "a_b", "Create Share", long + "1", long + "2"}
	r.Add("first", named(long+"1", long+"2")...)
	server := strings.Repeat("s", 30)
	r.Add(server, named(names...)...)
	aliases := func() (all []string) {
		for _, entry := range r.Toolbox.Connect(t.Context()).Of(server) {
			all = append(all, entry.CallAs)
		}
		return all
	}
	before := aliases()
	r.Choose(approval.Once)
	for i, alias := range before {
		if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(alias) {
			t.Errorf("%q would be refused", alias)
		}
		r.Has(r.Use(alias, "").Text, server+" ran "+names[i]+" ")
	}
	r.Add("later", named(append(names, before...)...)...)
	if r.Restart(); !slices.Equal(before, aliases()) {
		t.Errorf("%v became %v", before, aliases())
	}
}

func TestStartDelaysNeverMatter(t *testing.T) {
	for slow := range 2 {
		r := rig.New(t)
		services := []*testkit.Service{r.Add("prod", named("query")...), r.Add("staging", named("query")...)}
		services[slow].SetGate(func(http.ResponseWriter, *http.Request) bool { time.Sleep(50 * time.Millisecond); return true })
		r.Has(call(t, r, "query"), "prod ran")
		r.Has(call(t, r, "staging__query"), "staging ran")
		r.Has(call(t, r, "prod__query"), "prod ran")
		r.Has(r.Use("find_tools", `{"query":"query"}`).Text, `"name":"query"`, `"name":"staging__query"`)
		r.Lacks(string(r.Sent().Tools), "staging__query")

		services[0].SetGate(testkit.Down)
		r.Restart()
		r.Has(call(t, r, "query"), "prod")
		r.Lacks(call(t, r, "query"), "ran query")
	}
}

func TestACallWaitsOnlyForWhatItNeeds(t *testing.T) {
	for name, needed := range map[string][]string{
		"list_files": nil, "get_rates_version": nil, "two__b": {"two"}, "a": {"one", "hung", "two"},
	} {
		r := rig.New(t)
		r.Toolbox.Patience = time.Hour
		r.Add("one", named("a")...)
		r.Add("hung").SetGate(func(http.ResponseWriter, *http.Request) bool { <-t.Context().Done(); return false })
		r.Add("two", named("b")...)
		r.Lacks(call(t, r, name), "no tool named")
		for _, status := range r.Services.Statuses() {
			if !status.Embedded && status.Started != slices.Contains(needed, status.Name) {
				t.Errorf("%s: %s started: %v", name, status.Name, status.Started)
			}
		}
	}
}

func TestReservedNamesWaitForTheirService(t *testing.T) {
	r := rig.New(t)
	howto, _ := r.Toolbox.EmbeddedService("howto")
	r.Add("other", named(howto.Reserved[0])...)
	r.Has(call(t, r, howto.Reserved[0]), "no tool named", "howto is not connected")
	r.Has(call(t, r, "other__"+howto.Reserved[0]), "other ran")
}

func TestBadDefinitionsNeverBreakTheChat(t *testing.T) {
	r := rig.New(t)
	r.Add("odd",
		testkit.Tool{Name: "text", Schema: `{"type":"string"}`},
		testkit.Tool{Name: "invalid", Schema: `{"type":"object","properties":{"a":{"type":7,"pattern":"("}},"required":"a"}`},
		testkit.Tool{Name: "tree", Schema: `{"type":"object","properties":{"child":{"$ref":"#"}}}`},
		testkit.Tool{Name: "circle", Schema: `{"type":"object","$ref":"#/$defs/a","$defs":{"a":{"$ref":"#/$defs/a"}}}`},
		testkit.Tool{Name: "remote", Schema: `{"type":"object","properties":{"a":{"$ref":"` + r.Model.URL + `/schema"}}}`})
	r.Add("large", testkit.Tool{Name: "wordy", Description: strings.Repeat("词", 1<<20)},
		testkit.Tool{Name: "enormous", Schema: fmt.Sprintf(`{"type":"object","description":%q}`, strings.Repeat("x ", 1<<20))})
	r.Choose(approval.Once)
	for _, name := range []string{"text", "invalid", "tree", "circle", "remote", "wordy"} {
		r.Has(r.Use(name, `{"child":{"child":{}}}`).Text, "ran "+name)
	}
	r.Has(r.Use("enormous", "").Text, "set aside", "past the limit")
	r.Lacks(r.Use("find_tools", `{"query":"enormous"}`).Text, "enormous")
	shown, _ := json.Marshal(r.Console.Tools(""))
	r.Has(string(shown), `"setAside":"Its schema`, `"repaired":"Its description`, `"repaired":"Its schema`)
	if size := len(r.Sent().Raw); size > 30_000 {
		t.Errorf("a request has %d bytes", size)
	}
}

func TestSwitchedOffAndDeniedToolsAreNeitherOfferedNorRun(t *testing.T) {
	r := rig.New(t)
	service := r.Add("s", named("off_one", "drop_table", "wipe.all")...)
	alias := r.Toolbox.Connect(t.Context()).Of("s")[2].CallAs
	r.Must(r.Settings.SetToolEnabled("s", "off_one", false))
	r.Must(r.Settings.SetDenied(config.DenyRule{Tool: "s__drop_*"}, true))
	r.Must(r.Settings.SetDenied(config.DenyRule{Tool: alias}, true))
	r.Choose(approval.Once)
	r.Say("hi")
	r.Lacks(string(r.Sent().Raw), "off_one", "drop_table", "wipe")
	r.Has(r.Use("s__off_one", "").Text, "switched off")
	for _, name := range []string{"drop_table", "s__drop_table", alias, "wipe.all"} {
		r.Has(r.Use("call_tool", `{"name":"`+name+`"}`).Text, "deny rule")
		r.Has(call(t, r, name), "deny rule")
	}
	r.Must(r.Settings.ReplaceService("s", config.Server{Name: "renamed", URL: service.URL}))
	if r.Has(call(t, r, "drop_table"), "deny rule"); service.Calls() > 0 {
		t.Error("a forbidden tool ran")
	}
	r.Has(call(t, r, toolbox.Builtin+"__nothing"), "no tool named")
}
