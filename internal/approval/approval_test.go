package approval

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/store"
)

func shell(command string) Call {
	return Call{Service: "builtin", Tool: "shell", Effect: Effect{Kind: Command, Command: command}}
}

func offered(call Call, choice string) []Grant {
	definitions := func() map[string]string { return map[string]string{call.Tool: call.Definition, "other": "same"} }
	policy := Policy{Chat: "a"}
	offer, _ := Request{Offers: Offers(call, policy, Decide(call, policy, nil), definitions)}.Offer(Answer{Choice: choice})
	return offer.Grants
}

func TestDefaultsAndModes(t *testing.T) {
	for _, c := range []struct {
		effect           Effect
		ask, edits, full Verdict
	}{
		{Effect{Kind: Free}, Allow, Allow, Allow},
		{Effect{Kind: Write}, Ask, Allow, Allow},
		{Effect{Kind: Write, Sensitive: true}, Ask, Ask, Ask},
		{Effect{Kind: Command, Command: "ls"}, Ask, Ask, Allow},
		{Effect{Kind: Command, Command: "nslookup example.com"}, Ask, Ask, Allow},
		{Effect{Kind: Paid}, Ask, Ask, Allow},
		{Effect{Kind: External}, Ask, Ask, Allow},
		{Effect{}, Ask, Ask, Allow},
	} {
		for mode, want := range map[chat.Mode]Verdict{"": c.ask, chat.ModeEdits: c.edits, chat.ModeFull: c.full} {
			if got := Decide(Call{Effect: c.effect}, Policy{Mode: mode}, nil).Verdict; got != want {
				t.Errorf("%+v in mode %q: got %v", c.effect, mode, got)
			}
		}
	}
}

func TestPrefixMustCoverEveryPart(t *testing.T) {
	grants := offered(shell("git status && ls"), Always)
	for _, command := range []string{"git status -s", "ls -la *.go | ls 2>&1", `ls "a\|b" >/dev/null`, "'git' \"status\""} {
		if Decide(shell(command), Policy{}, grants).Verdict != Allow {
			t.Errorf("%q asked", command)
		}
	}
	for _, command := range []string{"git push", "git -c core.pager=x status", "lsof", "./ls", "ls > out", "ls < /etc/passwd", "ls >& out", "X=1 ls",
		"export X=1; ls", "cd / && ls", "ls `rm x`", "ls <(rm x)", "$X status", "l? x", "ls ${x:=y}", "ls $((x))", "ls() { rm x; }; ls", "ls 'open",
		"for x in 1; do ls; done", "ls <<E\nx\nE", "", "git $'status'"} {
		if Decide(shell(command), Policy{}, grants).Verdict != Ask {
			t.Errorf("%q did not ask", command)
		}
	}
	if Decide(shell("ls (Remove-Item x)"), Policy{PowerShell: true}, grants).Verdict != Ask || Decide(shell("ls '‘; rm x ‘'"), Policy{PowerShell: true}, grants).Verdict != Ask {
		t.Error("PowerShell syntax was judged as sh")
	}
}

func TestAnUncoveredPartAlwaysAsks(t *testing.T) {
	grants, random := offered(shell("echo hi"), Always), rand.New(rand.NewPCG(5, 6))
	wrappers := []string{"echo a; %", "% && echo a", "echo a || %", "echo a | %", "( % )", "{ %; }", "echo a\n%", "echo a & %"}
	deny := Policy{Mode: chat.ModeFull, Deny: []config.DenyRule{{Command: "rm"}}}
	for range 500 {
		template := "%"
		for range 1 + random.IntN(5) {
			template = strings.Replace(wrappers[random.IntN(len(wrappers))], "%", template, 1)
		}
		safe, unsafe := shell(strings.Replace(template, "%", "echo b", 1)), shell(strings.Replace(template, "%", "rm b", 1))
		if hidden := shell("echo $( " + unsafe.Effect.Command + " )"); Decide(hidden, deny, grants).Verdict != Deny {
			t.Fatalf("a substitution hid %q", template)
		}
		if Decide(safe, Policy{}, grants).Verdict != Allow || Decide(unsafe, Policy{}, grants).Verdict != Ask || Decide(unsafe, deny, grants).Verdict != Deny {
			t.Fatalf("wrong verdict for %q", template)
		}
	}
}

func TestNoAlwaysForWhatRunsOtherCode(t *testing.T) {
	for _, command := range []string{"bash x", "/usr/bin/python3.11 x", "node x", "ls | sh", "env rm x", "sudo ls", "tokeny call shell", "./build/bin/tokeny ask",
		"npx x", "go run .", "git", "npm run", "find . -delete", "xargs rm", "eval x", ". ./x", "PowerShell.exe x", "A=1 ls",
		"docker compose exec db sh", "conda run x", "bundle exec x", "uv run x", "gh api repos/x"} {
		if grants := offered(shell(command), Always); grants != nil {
			t.Errorf("%q offers %+v", command, grants)
		}
	}
	exact := offered(shell("python x.py"), ThisChat)
	if Decide(shell("python x.py"), Policy{Chat: "a"}, exact).Verdict != Allow || Decide(shell("python y.py"), Policy{Chat: "a"}, exact).Verdict != Ask ||
		Decide(shell("python x.py"), Policy{Chat: "b"}, exact).Verdict != Ask {
		t.Error("an exact grant must cover its own command, in its own chat, and no more")
	}
}

func TestAPrefixCoversOnlyEverydayUse(t *testing.T) {
	for everyday, others := range map[string][]string{
		"cat a/b.txt *.md":       {"cat /etc/passwd", "cat ../x", "cat ~/.ssh/id", "cat ~root/x", "cat $HOME/x", "cat $(cat list)", `cat \/etc/x`, "cat {/etc/x,y}", "cat .?/x"},
		"sort -u -k2,3 a":        {"sort -uo/tmp/x a", "sort --output=../x a", "sort --compress-prog=sh a"},
		"rg --pretty -e x":       {"rg --pre sh x", "rg '--pre'=sh x"},
		"go test -run X ./...":   {"go test -exec sh", "go test --toolexec=sh"},
		"git push -u origin a:b": {"git push -uf", "git push --force", "git push origin +main", "git push origin :main"},
		"git fetch --all":        {"git fetch --upload-pack=sh ."},
		"git stash":              {"git stash drop", "git stash clear"},
		"tar -xzf a.tgz":         {"tar -xI sh -f a", "tar -xf a --to-command=sh"},
		"make -j4 test":          {"make SHELL=x", "make -f -", "make --eval x"},
		"cd sub":                 {"cd", "cd -", "cd .."},
		"curl -s example.com":    {"curl -d @/etc/passwd example.com", "curl file:///etc/passwd"},
		"docker container ls":    {"docker container rm x", "docker container run x"},
		"az group list -o json":  {"az group delete -n x"},
		"npm run build":          {"npm run deploy", "npm run build --script-shell x"},
	} {
		grants := offered(shell(everyday), Always)
		if Decide(shell(everyday), Policy{}, grants).Verdict != Allow {
			t.Errorf("%q asked again", everyday)
		}
		for _, command := range others {
			if Decide(shell(command), Policy{}, grants).Verdict != Ask {
				t.Errorf("allowing %q allowed %q", everyday, command)
			}
		}
	}
}

func TestDenyRules(t *testing.T) {
	policy := Policy{Mode: chat.ModeFull, Deny: []config.DenyRule{{Command: "git push"}, {Tool: "prod__drop*"}}}
	for command, want := range map[string]Verdict{"git -C . push": Deny, "sudo /usr/bin/git push": Deny, `sh -c "git push"`: Deny, `g\it pu''sh`: Deny,
		"$G push": Ask, "git status": Allow} {
		if got := Decide(shell(command), policy, nil).Verdict; got != want {
			t.Errorf("%q: got %v", command, got)
		}
	}
	if Decide(Call{Service: "prod", Tool: "drop/table", Effect: Effect{Kind: Free}}, policy, nil).Verdict != Deny ||
		Decide(Call{Service: "staging", Tool: "drop"}, policy, nil).Verdict != Allow {
		t.Error("a tool rule must hold for its own service only")
	}
}

func TestMadeUpURLsAskOnceForEachHost(t *testing.T) {
	fetch := func(url string) Call { return Call{Effect: Effect{Kind: Fetch, URLs: []string{url}}} }
	policy := Policy{Chat: "a", KnownURL: func(url string) bool { return url == "https://a.test/given" }}
	grants := offered(fetch("https://b.test/1"), ThisChat)
	for url, want := range map[string]Verdict{"https://a.test/given": Allow, "https://a.test/given?data=x": Ask, "https://B.test/2": Allow,
		"https://b.test@c.test/": Ask, "https://x.b.test/": Ask} {
		if got := Decide(fetch(url), policy, grants).Verdict; got != want {
			t.Errorf("%s: got %v", url, got)
		}
	}
}

func TestChangeSuspendsAGrantAndShowsTheDifference(t *testing.T) {
	call := Call{Service: "db", Tool: "query", Effect: Effect{Kind: External}, Origin: "npx db@1", Definition: "Reads rows."}
	for _, choice := range []string{Always, AlwaysService} {
		saved := Grants{DB: store.Open(t.TempDir())}
		if err := saved.Save(offered(call, choice)); err != nil {
			t.Fatal(err)
		}
		grants, _ := saved.List()
		if Decide(call, Policy{Chat: "another"}, grants).Verdict != Allow {
			t.Fatalf("%s was forgotten", choice)
		}
		moved, redefined := call, call
		moved.Origin, redefined.Definition = "npx other", "Drops rows."
		for want, changed := range map[string]Call{"+npx other": moved, "-Reads rows.\n+Drops rows.": redefined} {
			decision := Decide(changed, Policy{}, grants)
			if decision.Verdict != Ask || decision.Suspended == nil {
				t.Fatalf("%s still holds for %+v", choice, changed)
			}
			if diff, err := saved.Difference(*decision.Suspended, changed); !strings.Contains(diff, want) {
				t.Errorf("got %q, %v", diff, err)
			}
		}
		_ = saved.Revoke(grants[0].ID)
		if grants, _ = saved.List(); len(grants) != 0 {
			t.Error("a revoked grant is still listed")
		}
	}
}

func TestOnlyTheFirstOfferedAnswerCounts(t *testing.T) {
	var pending Pending
	answer, err := pending.Ask(context.Background(), Request{Offers: []Offer{{Choice: Once}}}, func(request Request) func() {
		if pending.Answer(request.ID, Answer{Choice: Always}) == nil || pending.Answer(request.ID, Answer{Choice: Refuse}) != nil ||
			pending.Answer(request.ID, Answer{Choice: Once}) == nil {
			t.Error("the wrong answer was taken")
		}
		return func() {}
	})
	if answer.Choice != Refuse || err != nil {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestExpose(t *testing.T) {
	if got := Expose("a\u202eb\u200b\x1b[2K\r\U000E0041\ufe0f 好\n"); got != "a⟨U+202E⟩b⟨U+200B⟩⟨U+001B⟩[2K⟨U+000D⟩⟨U+E0041⟩⟨U+FE0F⟩ 好\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzShellRules(f *testing.F) {
	f.Add("echo a | echo $(echo b) >/dev/null")
	grants := offered(shell("echo"), Always)
	f.Fuzz(func(t *testing.T, command string) {
		if Decide(shell(command), Policy{}, grants).Verdict != Allow {
			return
		}
		for _, words := range parseScript(command, false).commands {
			if words[0] != "echo" {
				t.Fatalf("%q runs %q unasked", command, words[0])
			}
		}
	})
}
