package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/approval"
	"tokeny/internal/events"
	"tokeny/internal/service"
)

// callOptions routes what a service may ask for during a call to the person or the model.
func (j *job) callOptions(scope *Scope) service.CallOptions {
	options := service.CallOptions{
		Chat: scope.Chat, Workspace: scope.Workspace,
		Progress: func(progress service.Progress) {
			text := progress.Message
			if progress.Total > 0 {
				text = strings.TrimSpace(fmt.Sprintf("%.0f%% %s", 100*progress.Progress/progress.Total, text))
			}
			scope.emit(events.Event{Type: events.Running, CallID: j.id, Text: text})
		},
		Elicit: func(ctx context.Context, params *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			return j.elicit(ctx, scope, params)
		},
		Sample: func(ctx context.Context, params *mcp.CreateMessageParams) (*mcp.CreateMessageResult, error) {
			return j.sample(ctx, scope, params)
		},
	}
	if j.entry.source.origin == "" {
		options.Meta = map[string]any{workspaceKey: scope.Workspace}
	}
	return options
}

func (j *job) elicit(ctx context.Context, scope *Scope, params *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	request := j.request(approval.FormRequest)
	request.Message, request.Offers = approval.Expose(params.Message), []approval.Offer{{Choice: approval.Once, Label: "Send"}}
	if params.URL != "" {
		request.Kind, request.URL, request.Offers[0].Label = approval.LinkRequest, approval.Expose(params.URL), "Open the page"
	} else {
		request.Schema, _ = json.Marshal(params.RequestedSchema) // it was decoded from JSON
	}
	_, answer, err := ask(ctx, scope, request)
	if errors.As(err, new(refusal)) {
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	return &mcp.ElicitResult{Action: "accept", Content: answer.Values}, err
}

// sample always asks: it spends the person's money on a prompt that the service wrote.
func (j *job) sample(ctx context.Context, scope *Scope, params *mcp.CreateMessageParams) (*mcp.CreateMessageResult, error) {
	if scope.Sample == nil {
		return nil, errors.New("no model is available outside a chat")
	}
	if !scope.AssumeYes {
		prompt, err := json.MarshalIndent(params, "", "  ")
		if err != nil {
			return nil, err
		}
		request := j.request(approval.SamplingRequest)
		request.Arguments, request.Offers = approval.Expose(string(prompt)), []approval.Offer{{Choice: approval.Once, Label: "Allow once"}}
		request.Message = fmt.Sprintf("It will get a reply of up to %d tokens, and sees nothing of this chat.", params.MaxTokens)
		if _, _, err := ask(ctx, scope, request); err != nil {
			return nil, err
		}
	}
	return scope.Sample(ctx, params)
}
