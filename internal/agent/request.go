package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
)

const (
	transientRetries = 5
	offlineRetries   = 1
	longestWait      = 2 * time.Minute // a server that asks for more has a quota problem, not a blip
	longestReply     = 32_000          // tokens; some providers count the cap itself against rate limits
	leastUsefulReply = 512             // tokens
)

// nextReply gets the model's next reply, first mending whatever stands in its way.
func (r *run) nextReply(ctx context.Context) (*chat.Message, error) {
	var overflow error // the server's own words may say how to get a larger window
	for {
		if err := r.tellNews(); err != nil {
			return nil, err
		}
		if r.size() > r.room() {
			if err := r.compact(ctx); err != nil {
				return nil, errors.Join(err, overflow)
			}
			continue // the summary may have swallowed earlier news
		}
		request := &llm.Request{Model: r.Model.ID, System: r.Prompt.System, Tools: r.Prompt.Tools,
			Messages: r.outgoing.messages(), CacheKey: r.Chat, NoStream: r.noStream}
		reply, err := r.ask(ctx, request, r.size(), r.OnDelta)
		var refusal *llm.Error
		if !errors.As(err, &refusal) {
			return reply, err
		}
		if refusal.Class == llm.Overflow {
			overflow = refusal
		}
		if mended, err := r.mend(refusal); !mended {
			return reply, errors.Join(refusal, err)
		}
		if err := r.spend(reply); err != nil {
			return nil, err
		}
	}
}

func (r *run) spend(reply *chat.Message) error {
	if reply == nil {
		return nil
	}
	return r.Spend(reply)
}

// mend changes the next request so that a refusal will not repeat, if it can.
func (r *run) mend(refusal *llm.Error) (mended bool, err error) {
	refused := func(tool llm.Tool) bool { return tool.Name == refusal.Tool }
	switch {
	case refusal.Class == llm.Overflow:
		// The real window is smaller than we were told. Compaction fails if it cannot get under this one.
		r.Model.Window = min(r.Model.Window, r.size()) * 3 / 4
	case refusal.Class == llm.GarbledUse && !r.noStream:
		r.noStream = true
		r.OnStatus("The server garbled a tool call while streaming. Asking again without streaming.")
	case refusal.Class == llm.NoImages && r.Model.Vision:
		r.Model.Vision = false
		r.rebuild()
		r.OnStatus("This model takes no images. Asking again without them.")
	case refusal.Class == llm.ToolSchema && slices.ContainsFunc(r.Prompt.Tools, refused):
		r.Prompt.Tools = slices.DeleteFunc(slices.Clone(r.Prompt.Tools), refused)
		note := fmt.Sprintf("The provider refused the definition of %s, so it was set aside. find_tools and call_tool still reach it.", refusal.Tool)
		err := errors.Join(r.SavePrompt(r.Prompt), r.save(&chat.Message{Role: chat.User, Parts: []chat.Part{{Kind: chat.NotePart, Text: note}}}))
		return err == nil, err
	default:
		return false, nil
	}
	return true, nil
}

// ask makes one request within the spending limits, and retries rate limits and outages.
func (r *run) ask(ctx context.Context, request *llm.Request, size int, onDelta func(llm.Delta)) (*chat.Message, error) {
	waits := backoff.NewExponentialBackOff(backoff.WithInitialInterval(500*time.Millisecond), backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0.25))
	for retry := 1; ; retry++ {
		if err := r.limitOutput(request, size); err != nil {
			return nil, err
		}
		reply, err := r.Model.Ask(ctx, request, size, onDelta)
		var failure *llm.Error
		if !errors.As(err, &failure) || ctx.Err() != nil {
			return reply, err
		}
		allowed := map[llm.Class]int{llm.Transient: transientRetries, llm.Offline: offlineRetries}[failure.Class]
		wait := max(waits.NextBackOff(), failure.RetryAfter)
		if retry > allowed || wait > longestWait {
			return reply, err
		}
		if err := r.spend(reply); err != nil {
			return nil, err
		}
		r.OnStatus(fmt.Sprintf("%s Retry %d of %d in %s.", failure.Message, retry, allowed, max(wait.Round(time.Second), time.Second)))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Ask makes one request, and fills in the reply's model, timings and cost. size is the request's estimated tokens.
func (m Model) Ask(ctx context.Context, request *llm.Request, size int, onDelta func(llm.Delta)) (*chat.Message, error) {
	start := time.Now()
	var firstToken time.Duration
	reply, err := m.Provider.Stream(ctx, request, func(delta llm.Delta) {
		if firstToken == 0 {
			firstToken = time.Since(start)
		}
		onDelta(delta)
	})
	if reply == nil || err != nil && len(reply.Parts) == 0 && reply.Usage == nil {
		return nil, err
	}
	reply.Role, reply.Model = chat.Assistant, m.Ref
	if reply.Parts == nil {
		reply.Parts = []chat.Part{}
	}
	if reply.Usage == nil {
		reply.Usage = &chat.Usage{Input: size, Output: estimate(reply), Estimated: true}
	}
	reply.Usage.Millis, reply.Usage.FirstTokenMillis = time.Since(start).Milliseconds(), firstToken.Milliseconds()
	if cost, known := m.Cost(*reply.Usage); known && reply.Usage.Cost == nil {
		reply.Usage.Cost = &cost
	}
	return reply, err
}

// limitOutput caps a reply at what the window has room for and the spending limits can pay for.
func (r *run) limitOutput(request *llm.Request, size int) error {
	if r.Model.MaxOutput > 0 {
		request.MaxOutput = max(min(r.Model.MaxOutput, longestReply, r.Model.Window-size*11/10), leastUsefulReply)
	}
	left, limit, err := r.Allowance()
	if err != nil || limit == "" {
		return err
	}
	// The prompt is priced as if none of it were cached, with a margin for the estimate.
	prompt := chat.Usage{Input: size * 5 / 4}
	base, _ := r.Model.Cost(prompt)
	prompt.Output = leastUsefulReply
	least, known := r.Model.Cost(prompt)
	if !known {
		least, known = r.lastCharge()
		base = least
	}
	switch {
	case !known && !r.warned:
		r.warned = true
		r.OnStatus(fmt.Sprintf("The price of %s is unknown, so %s may not hold. Set its price in Settings > Models.", r.Model.Ref, limit))
	case least == 0:
	case least > left:
		return &Pause{chat.StopLimit, fmt.Sprintf("Paused: the next request could pass %s. Limits are in Settings > Usage, or under \"limits\" in config.json.", limit)}
	case least > base:
		// Where the model's own cap is unknown, one above it would be refused, so none is sent while money is plenty.
		if affordable := (left - base) / (least - base) * leastUsefulReply; affordable < float64(cmp.Or(request.MaxOutput, r.Model.Window)) {
			request.MaxOutput = min(int(affordable), longestReply)
		}
	}
	return nil
}

// lastCharge is what the provider itself said that this model's last reply cost, as some do.
func (r *run) lastCharge() (usd float64, known bool) {
	for _, message := range slices.Backward(r.History) {
		if message.Model == r.Model.Ref && message.Usage != nil && message.Usage.Cost != nil {
			return *message.Usage.Cost, true
		}
	}
	return 0, false
}
