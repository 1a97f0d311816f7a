package bench

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tokeny/internal/chat"
	"tokeny/internal/store"
	"tokeny/internal/testkit"
	"tokeny/internal/usage"
)

const (
	toolsPerService = 100
	chatsPerService = 400
	rareWord        = "marzipan" // in one chat of 100
	toolQuery       = "take a screenshot of the page"
)

// BenchmarkScale times each feature on a home of the usual size (5 services, 500 tools, 2,000 chats) and of ten
// times that. A command is timed as a whole process, and its CPU time includes its services'.
// `services` runs first, so the rest meet a home that has seen its tools before.
func BenchmarkScale(b *testing.B) {
	lists := realTools(b)
	var tools []object
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		tools = append(tools, lists[name]...)
	}
	for _, services := range []int{5, 50} {
		b.Run(fmt.Sprint(services/5, "x"), func(b *testing.B) {
			// Calls go to the last service, since it is the one that waits on all the others for its name.
			servers, target := manyServices(b, tools, services)
			arguments := object{"name": target, "arguments": object{"message": "hello"}}
			model := testkit.NewModel(b, func(request testkit.Request) testkit.Reply {
				if last := request.Last(); last.Role == "tool" {
					return testkit.Reply{Text: last.Text()}
				}
				return testkit.Calling("call_tool", encode(b, arguments))
			})
			home := b.TempDir()
			saveChats(b, home, services*chatsPerService)
			tokeny := newTokeny(b, home, tokenyConfig(model.URL, servers))
			timeCommands(b, tokeny, services, target)
			timeGateway(b, tokeny.with("serve"), arguments)
		})
	}
}

// manyServices deals the real tools out, numbered so that no two share a name. It also returns the last one's name.
func manyServices(b *testing.B, tools []object, services int) (map[string]server, string) {
	lists, total, last := map[string][]object{}, services*toolsPerService, ""
	for i := range total {
		tool, service := maps.Clone(tools[i%len(tools)]), fmt.Sprintf("service%02d", i/toolsPerService)
		if i == total-1 {
			tool = object{"name": "echo", "description": "Repeats a message", "inputSchema": object{"type": "object"}}
		}
		last = fmt.Sprint(tool["name"], "_", i)
		tool["name"] = last
		lists[service] = append(lists[service], tool)
	}
	return echoServers(b, lists), last
}

// saveChats fills a home with chats of ten messages of 80 words, ten chats a day.
func saveChats(b *testing.B, home string, chats int) {
	db, words, random := store.Open(home), strings.Fields(goText(b, 1_000_000)), rand.New(rand.NewPCG(1, 1))
	passage := func(length int) string { return strings.Join(words[random.IntN(len(words)-length):][:length], " ") }
	save := func(tx store.Tx, number int) error {
		id, day := store.NewChatID(), time.Now().AddDate(0, 0, -number/10)
		err := tx.PutChat(chat.Chat{ID: id, Title: passage(5), Created: day.UnixMilli(), Model: "local/m"})
		for i := 0; i < 10 && err == nil; i++ {
			message := chat.Text(chat.User, passage(80))
			if message.Parent = i; i%2 == 1 {
				message.Role, message.Model, message.Usage = chat.Assistant, "local/m", &chat.Usage{Input: 2000, Output: 100}
			}
			if number%100 == 0 && i == 9 {
				message.Parts[0].Text += " " + rareWord
			}
			_, err = tx.Append(id, message)
			err = errors.Join(err, usage.Record(tx, message, day))
		}
		return err
	}
	const batch = 200
	for first := 0; first < chats; first += batch {
		check(b, db.Update(func(tx store.Tx) (err error) {
			for number := first; number < first+batch && err == nil; number++ {
				err = save(tx, number)
			}
			return err
		}))
	}
}

func timeCommands(b *testing.B, tokeny program, services int, target string) {
	for _, each := range []struct {
		name  string
		args  []string
		mark  string // the output holds this
		times int    // at least this often
	}{
		{"services", []string{"services", "--json"}, `"connected"`, services},
		{"tools", []string{"tools", "--json"}, `"service"`, services * toolsPerService},
		{"call", []string{"call", target, `{"message":"hello"}`}, "Echo:", 1},
		{"ask", []string{"ask", "--yes", prompt}, "Echo:", 1},
		{"chats", []string{"chats", "--json"}, `"id"`, services * chatsPerService},
		{"chats-search", []string{"chats", "search", "--json", rareWord}, rareWord, 20},
		{"usage", []string{"usage", "--days", "365"}, "local/m", 1},
	} {
		b.Run(each.name, func(b *testing.B) {
			report(b, func() figures {
				done := tokeny.with(each.args...).run(b)
				if found := strings.Count(done.output, each.mark); found < each.times {
					b.Fatalf("%s is there %d times, not %d: %.500s", each.mark, found, each.times, done.output)
				}
				return figures{"ms": millis(done.wall), "CPU-ms": millis(done.cpu)}
			})
		})
	}
}

func timeGateway(b *testing.B, serve program, arguments object) {
	mean := func(times int, work func()) float64 {
		start := time.Now()
		for range times {
			work()
		}
		return millis(time.Since(start)) / float64(times)
	}
	b.Run("gateway", func(b *testing.B) {
		report(b, func() figures {
			var gateway *client
			find := func() {
				if names := findTools(b, gateway, toolQuery); !strings.Contains(strings.Join(names, " "), "screenshot") {
					b.Fatalf("find_tools gave %v", names)
				}
			}
			result := figures{"start-ms": mean(1, func() { gateway = serve.connect(b) })}
			defer gateway.close()
			result["first-find-ms"] = mean(1, find)
			result["find-ms"] = mean(20, find)
			result["call-ms"] = mean(20, func() { gateway.call(b, "call_tool", arguments) })
			result["peak-MiB"] = peakMiB(gateway.command.Process.Pid)
			return result
		})
	})
}
