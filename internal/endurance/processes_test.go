package endurance

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/approval"
	"tokeny/internal/config"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"

	_ "tokeny/internal/cli" // so that a change to it runs these tests again
)

func TestMain(m *testing.M) { rig.MainWithProgram(m) }

// working plays a model that answers a message with two rounds of calls, one of which has a large result.
func working(request testkit.Request) testkit.Reply {
	switch {
	case request.Last().Role == "user":
		return testkit.Reply{Text: "Looking.", Calls: []testkit.Call{{Name: "list_files"}, {Name: "read_file", Arguments: `{"path":"large.txt"}`}}}
	case request.Messages[len(request.Messages)-2].Role == "tool":
		return testkit.Calling("write_file", fmt.Sprintf(`{"path":"notes.txt","content":"%d"}`, len(request.Raw)))
	}
	return testkit.Reply{Text: "Done."}
}

func TestTwoHundredKills(t *testing.T) {
	r, random := rig.New(t), rand.New(rand.NewPCG(11, 200))
	r.Write("large.txt", strings.Repeat("a line of several ordinary words\n", 1000))
	r.Script(func(request testkit.Request) testkit.Reply { r.Model.Forget(); return working(request) })
	start := time.Now()
	events := strings.Count(r.Run(0, "ask", "--json", "--yes", "A whole turn").Out, "\n")
	step, cutShort := time.Since(start)/time.Duration(events), 0
	for kill := range 200 {
		if kill%20 == 0 {
			r.Chat = ""
		}
		command := r.Command("ask", "--json", "--yes", "--chat", r.Chat, fmt.Sprint("Message ", kill))
		output, err := command.StdoutPipe()
		r.Must(err)
		r.Must(command.Start())
		// The kill comes a random time after a random event, so that it is spread over the turn on any machine.
		lines, after, delay := bufio.NewScanner(output), random.IntN(events), time.Duration(random.Int64N(int64(step)))
		lines.Buffer(nil, 1<<20)
		shown, finished := map[int]string{}, false
		for seen := 0; ; seen++ {
			if seen == after {
				time.Sleep(delay)
				_ = command.Process.Kill()
			}
			if !lines.Scan() || !gjson.Valid(lines.Text()) {
				break
			}
			event := gjson.Parse(lines.Text())
			r.Chat, finished = event.Get("chatId").Str, event.Get("type").Str == "done"
			if message := event.Get("message"); message.Exists() {
				shown[int(message.Get("id").Int())] = message.Get("role").Str + " " + message.Get("parts.#(kind==text).text").Str
			}
			if why := event.Get("error").Str; why != "" {
				t.Fatalf("kill %d: %s", kill, why)
			}
		}
		if _ = command.Wait(); command.ProcessState.ExitCode() > 0 && len(shown) == 0 && after > 0 {
			t.Fatalf("kill %d: the turn did not start", kill)
		}
		if !finished {
			cutShort++
		}
		if r.Chat == "" {
			continue
		}
		log := r.Log()
		for id, want := range shown {
			if id > len(log) || string(log[id-1].Role)+" "+log[id-1].Text() != want {
				t.Fatalf("kill %d: message %d, %q, is lost", kill, id, want)
			}
		}
		if kill%20 == 19 {
			r.Has(r.Run(0, "ask", "--yes", "--chat", r.Chat, "hi").Out, "Done.")
		}
	}
	if t.Logf("%d kills cut a turn short", cutShort); cutShort < 100 {
		t.Error("too few kills came in time")
	}
}

func TestAHostAndTwentyProcessesLoseNoWrite(t *testing.T) {
	const processes = 20
	r := rig.New(t)
	r.KeepRunning()
	var tools []testkit.Tool
	for i := range processes {
		tools = append(tools, testkit.Tool{Name: fmt.Sprint("tool", i)})
	}
	r.Add("kept", tools...)
	r.Script(func(request testkit.Request) testkit.Reply {
		if len(request.Messages) < 4 {
			return testkit.Calling(regexp.MustCompile(`call (\w+) now`).FindStringSubmatch(request.Last().Text())[1], "")
		}
		return testkit.Reply{Text: "Done."}
	})
	// Each process removes a service with a grant, adds one with a secret, and runs a chat.
	r.Choose(approval.Always)
	for i := range processes {
		r.Add(fmt.Sprint("old", i), testkit.Tool{Name: fmt.Sprint("old_tool", i)})
		r.Chat = ""
		r.Say(fmt.Sprint("call old_tool", i, " now"))
	}
	fresh := testkit.NewService(t, "new")
	var all sync.WaitGroup
	for i := range processes {
		all.Go(func() {
			for _, args := range [][]string{
				{"services", "remove", fmt.Sprint("old", i)}, {"ask", "--yes", fmt.Sprint("call tool", i, " now")},
				{"services", "add", fmt.Sprint("new", i), fresh.URL, "-H", fmt.Sprint("X-Api-Key: secret-number-", i)},
			} {
				if outcome := rig.Finish(r.Command(args...)); outcome.Status != 0 || strings.Contains(outcome.Err, "✗") {
					t.Errorf("%v: %+v", args, outcome)
				}
			}
		})
	}
	for i := range processes {
		r.Chat = ""
		r.Say(fmt.Sprint("call tool", i, " now"))
		r.Must(r.Settings.SetDenied(config.DenyRule{Command: fmt.Sprint("program", i)}, true))
	}
	all.Wait()

	current := r.Settings.Config()
	grants, err := r.Toolbox.Grants.List()
	r.Must(err)
	chats, err := r.Chats.List(0)
	r.Must(err)
	if len(current.Servers) != 1+processes || len(current.Deny) != processes || len(grants) != processes || len(chats) != 3*processes {
		t.Errorf("%d services, %d rules, %d grants, %d chats", len(current.Servers), len(current.Deny), len(grants), len(chats))
	}
	for i := range processes {
		server, _ := current.Server(fmt.Sprint("new", i))
		if key, err := r.Settings.Expand(server.Headers["X-Api-Key"]); key != fmt.Sprint("secret-number-", i) {
			t.Errorf("new%d has the key %q: %v", i, key, err)
		}
	}
	r.Lacks(fmt.Sprint(grants), "old_tool")
	for _, c := range chats {
		text, err := r.Chats.Export(c.ID, "markdown")
		r.Must(err)
		r.Has(text, " ran ", "Done.")
	}
}
