package conversation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/config"
	"tokeny/internal/events"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
	"tokeny/internal/usage"
)

// busy plays a model that never stops calling tools, and writes as much as it is allowed to.
func busy(request testkit.Request) testkit.Reply {
	reply := testkit.Calling("read_file", fmt.Sprintf(`{"path":"%d"}`, len(request.Messages)))
	reply.Input, reply.Output = 1000, 3000
	if most := int(gjson.GetBytes(request.Raw, "max_tokens").Int()); most > 0 {
		reply.Output = min(reply.Output, most)
	}
	return reply
}

func total(r *rig.Rig) usage.Row {
	report, err := usage.Read(r.DB, 2, time.Now())
	r.Must(err)
	return report.Total
}

func TestSpendingPausesBeforeALimitIsPassed(t *testing.T) {
	for name, limits := range map[string]config.Limits{"this chat's limit of $1": {Chat: 1, Day: 9}, "today's limit of $1": {Chat: 9, Day: 1}} {
		r := rig.New(t)
		r.Must(r.Settings.SetOverride(rig.ModelRef, config.Model{InputPrice: new(10.0), OutputPrice: new(100.0)}))
		r.Must(r.Settings.SetLimits(limits))
		r.Script(busy)
		r.Send("hi")
		r.Has(r.Wait(), name)
		if log, spent := r.Log(), total(r).Cost; spent > 1 || spent < 0.9 || log[len(log)-1].Stop != chat.StopLimit {
			t.Errorf("%s: paused at $%v", name, spent)
		}
		r.Play()
		paused := r.Chat
		r.Chat = ""
		r.Send("A new chat")
		if why := r.Wait(); (why != "") != (limits.Day == 1) {
			t.Errorf("%s: a new chat ends with %q", name, why)
		}
		_, err := r.Chats.Continue(paused)
		r.Must(err)
		if why := r.Wait(); why != "" {
			t.Errorf("%s: going on ends with %q", name, why)
		}
	}
}

func TestUnknownPriceIsNeverZeroAndSaysSoUnderALimit(t *testing.T) {
	r := rig.New(t)
	r.Must(r.Settings.SetLimits(config.Limits{Chat: 1}))
	r.Play(testkit.Reply{Text: "Half", Break: true}, testkit.Reply{Text: "Whole", Input: 1000, Output: 10})
	var statuses string
	r.Watch(func(event events.Event) {
		if event.Type == events.Status {
			statuses += event.Text
		}
	})
	r.Say("hi")
	r.Has(statuses, "price of local/m is unknown")
	view, _ := r.Chats.Open(r.Chat, 1)
	if sum := total(r); sum.Unpriced != 2 || sum.Input <= 1000 || !view.Chat.Unpriced || view.Rows[0].Message.Usage.Cost != nil {
		t.Errorf("%+v in %+v", sum, view.Chat)
	}
}
