// Package compat speaks Chat Completions, as local servers and most hosted APIs do.
//
// A round encodes only the messages that are new since the last one, and reuses its connection.
package compat

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"tokeny/internal/chat"
	"tokeny/internal/llm"
	"tokeny/internal/llm/wire"
)

// Provider is one Chat Completions endpoint.
type Provider struct {
	api *wire.API

	mutex  sync.Mutex
	recent []*encoded // the latest last
}

// New returns the provider for an endpoint.
func New(endpoint llm.Endpoint) *Provider {
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimRight(endpoint.BaseURL, "/"), "/chat/completions")
	return &Provider{api: wire.NewAPI(endpoint)}
}

// Stream implements llm.Provider.
func (p *Provider) Stream(ctx context.Context, request *llm.Request, onDelta func(llm.Delta)) (*chat.Message, error) {
	reader := &reader{api: p.api, Reply: wire.Reply{OnDelta: onDelta}}
	err := p.exchange(ctx, request, reader)
	return reader.Finish(p.api.Explain(ctx, request, reader.end(request, err)))
}

func (p *Provider) exchange(ctx context.Context, request *llm.Request, reader *reader) error {
	quirks := quirksOf(p.api.BaseURL, request.Model)
	start, end := p.encode(request, quirks), appendOptions(nil, request, quirks)
	open := func() (io.ReadCloser, error) { return io.NopCloser(&net.Buffers{start, end}), nil }
	body, _ := open()
	post, err := p.api.NewRequest(ctx, http.MethodPost, "/chat/completions", body)
	if err != nil {
		return err
	}
	post.ContentLength, post.GetBody = int64(len(start)+len(end)), open
	response, err := p.api.Client.Do(post)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := p.checkWindow(ctx, request); err != nil {
		return err
	}
	return reader.read(response.Body)
}

// read takes an event stream or one whole reply. It goes by the bytes, since servers mislabel both.
func (r *reader) read(body io.Reader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, wire.MaxEvent)
	var event []byte
	whole := false
	for lines.Scan() && len(event) < wire.MaxEvent {
		line := bytes.TrimSpace(lines.Bytes())
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		switch {
		case whole || !r.streamed && len(event) == 0 && bytes.HasPrefix(line, []byte("{")):
			whole, event = true, append(event, line...)
		case isData && string(bytes.TrimSpace(data)) == "[DONE]":
			return r.last(event, true)
		case isData:
			event = append(event, data...)
		case len(line) == 0 && len(event) > 0:
			if err := r.chunk(event); err != nil {
				return err
			}
			r.streamed, event = true, event[:0]
		}
	}
	return r.last(event, whole)
}

// last takes what is left when the body ends. complete says that the server marked the end itself.
func (r *reader) last(event []byte, complete bool) error {
	if len(event) > 0 {
		if err := r.chunk(event); err != nil {
			return err
		}
	}
	if r.Stop == "" && (!complete || !r.answered) {
		return wire.ErrUnfinished
	}
	if r.Stop == "" {
		r.Stop = chat.StopDone
	}
	return nil
}

// Models implements llm.Provider.
func (p *Provider) Models(ctx context.Context) ([]llm.Model, error) {
	list, err := p.api.JSON(ctx, "/models", nil)
	if err != nil {
		return nil, err
	}
	if !list.IsArray() {
		if list = list.Get("data"); !list.Exists() {
			return nil, &llm.Error{Class: llm.Invalid, Message: p.api.Name + " gave no list of models. Check the base URL in Settings > Models."}
		}
	}
	var models []llm.Model
	windows := p.loadedWindows(ctx)
	for _, entry := range list.Array() {
		id := entry.Get("id").Str
		model := llm.Model{ID: id, ContextWindow: windows[untagged(id)]}
		for _, path := range [...]string{"context_length", "context_window", "max_context_length", "max_model_len", "meta.n_ctx"} {
			if window := entry.Get(path).Int(); window > 0 {
				model.ContextWindow = int(window)
			}
		}
		if model.ID != "" && wire.ForChat(model.ID) {
			models = append(models, model)
		}
	}
	slices.SortFunc(models, func(a, b llm.Model) int { return strings.Compare(a.ID, b.ID) })
	return models, nil
}
