// Package window is the Go side of the window, without the toolkit: its commands, and its stream of events.
//
// The page calls a command by name with JSON arguments. TypeScript types are generated from the same table.
package window

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"tokeny/internal/events"
	"tokeny/internal/host"
)

// frame is how long events gather before they go to the page together.
const frame = 30 * time.Millisecond

// Bridge connects a page to a host.
type Bridge struct {
	commands map[string]any
	desktop  Desktop

	mu      sync.Mutex
	batch   []events.Event
	sending sync.Mutex // keeps batches in order
}

// NewBridge returns a bridge that sends the host's events to the desktop's page.
func NewBridge(h *host.Host, desktop Desktop) *Bridge {
	b := &Bridge{desktop: desktop}
	b.commands = Commands(h, desktop)
	b.commands["snapshot"] = func() events.Snapshot {
		snapshot := h.Events.Snapshot()
		b.flush() // a later piece of text must not be joined to one that the snapshot holds
		return snapshot
	}
	h.Events.Subscribe(b.gather)
	return b
}

func (b *Bridge) gather(event events.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.batch) == 0 {
		time.AfterFunc(frame, b.flush)
	}
	b.batch = events.Join(b.batch, event)
}

func (b *Bridge) flush() {
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	batch := b.batch
	b.batch = nil
	b.mu.Unlock()
	if text, err := encode(batch); err == nil && len(batch) > 0 {
		b.desktop.Emit("events", text)
	}
}

// Call runs a command. args is a JSON array, and the reply is JSON.
func (b *Bridge) Call(ctx context.Context, name, args string) (reply string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the page must get an answer, and running chats must go on
			err = fmt.Errorf("%s failed unexpectedly: %v", name, cause)
		}
	}()
	command := reflect.ValueOf(b.commands[name])
	if !command.IsValid() {
		return "", fmt.Errorf("there is no command named %q", name)
	}
	var given []jsontext.Value
	if err := json.Unmarshal([]byte(args), &given, jsontext.AllowInvalidUTF8(true)); err != nil {
		return "", err
	}
	var values []reflect.Value
	for parameter := range command.Type().Ins() {
		if parameter == reflect.TypeFor[context.Context]() {
			values = append(values, reflect.ValueOf(ctx))
			continue
		}
		if len(given) == 0 {
			return "", errors.New(name + " was given too few arguments")
		}
		value := reflect.New(parameter)
		if err := json.Unmarshal(given[0], value.Interface(), jsontext.AllowInvalidUTF8(true)); err != nil {
			return "", err
		}
		values, given = append(values, value.Elem()), given[1:]
	}
	var result any
	for _, returned := range command.Call(values) {
		if returned.Type() != reflect.TypeFor[error]() {
			result = returned.Interface()
		} else if !returned.IsNil() {
			return "", returned.Interface().(error)
		}
	}
	return encode(result)
}

// encode writes an empty list as [] and never as null, as the generated types promise.
func encode(value any) (string, error) {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsonv1.OmitEmptyWithLegacySemantics(true))
	return string(data), err
}
