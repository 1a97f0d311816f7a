package toolbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tokeny/internal/chat"
	"tokeny/internal/embedded"
	"tokeny/internal/media"
	"tokeny/internal/results"
	"tokeny/internal/tokens"
)

const mostImages = 8 // of one result; the rest are stored and named

// CallBounded is Call for a caller whose model will read the result: large text becomes a preview and a handle.
func (t *Toolbox) CallBounded(ctx context.Context, scope *Scope, name string, args []byte) *mcp.CallToolResult {
	j, raw := t.callOne(ctx, scope, name, args)
	result := t.bound(scope, j, raw)
	bounded := &mcp.CallToolResult{IsError: result.IsError, Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}}
	for _, image := range result.Images {
		bounded.Content = append(bounded.Content, &mcp.ImageContent{MIMEType: image.MIME, Data: image.Data})
	}
	return bounded
}

// bound turns a result into what a model is sent. Whatever it leaves out is stored whole.
func (t *Toolbox) bound(scope *Scope, j *job, raw *mcp.CallToolResult) *chat.Result {
	result := t.Flatten(raw)
	result.Refused = errors.As(j.err, new(refusal))
	if j.entry != nil {
		result.Service, result.Tool = j.entry.Service, j.entry.Name
		if j.entry.source.origin == "" { // a third party cannot vouch for URLs
			result.Sources = embedded.Sources(raw)
		}
	}
	budget := scope.budget()
	if j.entry != nil && isOwn(j.entry) {
		budget *= ownBudgets
	}
	// An estimate decides, so that small results never load a vocabulary.
	if result.Tokens = tokens.Estimate(result.Text); result.Tokens <= budget {
		return result
	}
	whole := result.Text
	link, err := t.Env.Results.Put(results.Item{Kind: "text", Label: result.Tool, Source: result.Service, Data: []byte(whole)})
	if err == nil && link.Tokens <= budget {
		result.Tokens = link.Tokens
		return result
	}
	hint := "search it with a query, or page it with an offset"
	// A file or a page is read from its start; anything else is best shown in outline.
	if j.entry != nil && j.entry.source.origin == "" && j.entry.Name != "shell" && !strings.HasPrefix(whole, "{") {
		var next int
		result.Text, next = results.Page(whole, 0, budget)
		hint = fmt.Sprintf("search it with a query, or go on from offset %d", next)
	} else {
		result.Text = results.Preview(whole, budget/4)
	}
	if err != nil {
		result.Text += fmt.Sprintf("\n[This is a preview. The rest could not be stored: %v]", err)
	} else {
		result.Text += fmt.Sprintf("\n[Preview of %d tokens. read_result has it all at %s: %s.]", link.Tokens, link.URI, hint)
	}
	result.URI, result.RawTokens, result.Tokens = link.URI, link.Tokens, tokens.Count(result.Text)
	return result
}

// Flatten joins a result's text, and stores its images and other data.
func (t *Toolbox) Flatten(raw *mcp.CallToolResult) *chat.Result {
	result := &chat.Result{IsError: raw.IsError}
	var texts []string
	addData := func(mime string, data []byte) {
		if notice := t.storeData(result, mime, data); notice != "" {
			texts = append(texts, notice)
		}
	}
	hasText := false
	for _, block := range raw.Content {
		switch block := block.(type) {
		case *mcp.TextContent:
			texts, hasText = append(texts, block.Text), hasText || block.Text != ""
		case *mcp.ImageContent:
			addData(block.MIMEType, block.Data)
		case *mcp.AudioContent:
			addData(block.MIMEType, block.Data)
		case *mcp.ResourceLink:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("Resource %s: %s %s", block.Name, block.URI, block.Description)))
		case *mcp.EmbeddedResource:
			if resource := block.Resource; resource != nil && len(resource.Blob) > 0 {
				addData(resource.MIMEType, resource.Blob)
			} else if resource != nil {
				texts = append(texts, resource.Text)
			}
		}
	}
	if raw.StructuredContent != nil {
		// Servers should repeat it as text, but some give only a remark there.
		if structured, _ := embedded.Encode(raw.StructuredContent); !hasText || len(structured) > 2*len(strings.Join(texts, ""))+100 {
			texts = append(texts, structured)
		}
	}
	if result.Text = strings.Join(texts, "\n"); result.Text == "" && len(result.Images) == 0 {
		result.Text = "(no output)"
	}
	return result
}

// storeData adds an image to a result, or returns a notice of where other data was stored.
func (t *Toolbox) storeData(result *chat.Result, mime string, data []byte) (notice string) {
	item := results.Item{Kind: results.BinaryKind, Label: mime, Data: data}
	if strings.HasPrefix(mime, "text/") {
		return string(data)
	}
	if scaledMIME, scaled, err := media.Image(data); err == nil {
		mime, item.Kind, item.Data = scaledMIME, results.ImageKind, scaled
	}
	link, err := t.Env.Results.Put(item)
	switch {
	case err != nil:
		return fmt.Sprintf("[%s data could not be stored: %v]", mime, err)
	case item.Kind != results.ImageKind || len(result.Images) == mostImages:
		return fmt.Sprintf("[%s data of %d bytes is stored at %s]", mime, len(item.Data), link.URI)
	}
	result.Images = append(result.Images, chat.File{MIME: mime, URI: link.URI, Data: item.Data})
	return ""
}
