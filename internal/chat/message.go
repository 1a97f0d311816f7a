// Package chat defines conversations and their messages. It imports nothing of ours.
//
// A chat is an append-only tree: editing or regenerating adds a sibling and moves the head, so no
// branch is lost. A message is never changed once it is saved.
package chat

import (
	"encoding/json"
	"strings"
)

// Role says who wrote a message.
type Role string

// The three roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Stop says why a reply ended.
type Stop string

// Reasons for a reply to end. A stopped or failed reply is still a message.
const (
	StopDone    Stop = "done"
	StopLength  Stop = "length"
	StopAborted Stop = "stopped"
	StopFailed  Stop = "failed"
	StopLimit   Stop = "limit" // paused at a spending limit
	StopLoop    Stop = "loop"  // paused because it kept repeating itself
)

// Message is one step of a chat.
type Message struct {
	ID      int    `json:"id"`     // position in the chat's log, from 1
	Parent  int    `json:"parent"` // 0 at the root
	Role    Role   `json:"role"`
	Parts   []Part `json:"parts"`
	Created int64  `json:"created"`         // Unix milliseconds
	Model   string `json:"model,omitempty"` // the provider/model that wrote a reply
	Usage   *Usage `json:"usage,omitempty"`
	Stop    Stop   `json:"stop,omitempty"`
	Error   string `json:"error,omitempty"`
}

// PartKind says which fields of a Part are in use.
type PartKind string

// Kinds that model adapters send and receive.
const (
	TextPart      PartKind = "text"
	ReasoningPart PartKind = "reasoning"
	ImagePart     PartKind = "image"
	CallPart      PartKind = "call"
	ResultPart    PartKind = "result"
)

// Kinds that are only stored: the agent turns them into text before a request.
const (
	FilePart       PartKind = "file"       // an attachment; Text is what the model reads of it
	NotePart       PartKind = "note"       // told to the model, not typed by the person
	CheckpointPart PartKind = "checkpoint" // a compaction of the messages before it
)

// Part is a piece of a message.
type Part struct {
	Kind       PartKind    `json:"kind"`
	Text       string      `json:"text,omitempty"`
	File       *File       `json:"file,omitempty"`
	Call       *Call       `json:"call,omitempty"`
	Result     *Result     `json:"result,omitempty"`
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
	// Meta is an adapter's own data, such as a signature. It goes back only to the model that made it.
	Meta json.RawMessage `json:"meta,omitempty"`
}

// File is an image or attachment, kept in the result store.
type File struct {
	Name string `json:"name,omitempty"`
	MIME string `json:"mime"`
	URI  string `json:"uri"`
	Data []byte `json:"-"` // loaded for a request
}

// Call is a model's request to run a tool.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them, so possibly not JSON

	// For the person: the real tool behind any alias or wrapper, and its arguments if they were wrapped.
	Service string `json:"service,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Input   string `json:"input,omitempty"`
}

// Result answers a Call. The model sees Text, Images and IsError; the rest is for the person.
type Result struct {
	CallID  string `json:"callId"`
	Name    string `json:"name"` // as called
	Text    string `json:"text"`
	Images  []File `json:"images,omitempty"`
	IsError bool   `json:"isError,omitempty"`

	Service   string   `json:"service,omitempty"`
	Tool      string   `json:"tool,omitempty"` // the real tool, behind any alias or wrapper
	Refused   bool     `json:"refused,omitempty"`
	URI       string   `json:"uri,omitempty"` // the whole result, when Text is a preview
	Tokens    int      `json:"tokens,omitempty"`
	RawTokens int      `json:"rawTokens,omitempty"` // of the whole result, when Text is a preview
	Millis    int64    `json:"millis,omitempty"`
	Sources   []Source `json:"sources,omitempty"`
}

// Source is a web page that a tool found or read.
type Source struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet,omitempty"`
}

// Checkpoint says how much of the history before it is sent in short form.
type Checkpoint struct {
	Summarised int `json:"summarised"` // messages up to this id are replaced by the part's Text
	Shrunk     int `json:"shrunk"`     // tool results up to this id are replaced by handles
}

// Usage is what a reply took, by the provider's own figures.
type Usage struct {
	Input      int `json:"input"` // the whole prompt, cached tokens included
	CacheRead  int `json:"cacheRead,omitempty"`
	CacheWrite int `json:"cacheWrite,omitempty"`
	Output     int `json:"output"` // reasoning included
	Reasoning  int `json:"reasoning,omitempty"`

	Estimated        bool     `json:"estimated,omitempty"` // the provider gave no figures
	Cost             *float64 `json:"cost,omitempty"`      // US dollars; nil when the price is unknown
	FirstTokenMillis int64    `json:"firstTokenMillis,omitempty"`
	Millis           int64    `json:"millis,omitempty"`
}

// Text returns a message with one text part.
func Text(role Role, text string) *Message {
	return &Message{Role: role, Parts: []Part{{Kind: TextPart, Text: text}}}
}

// Text joins the message's text parts.
func (m *Message) Text() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Kind == TextPart {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Calls lists the message's tool calls in order.
func (m *Message) Calls() []*Call {
	var calls []*Call
	for _, part := range m.Parts {
		if part.Kind == CallPart {
			calls = append(calls, part.Call)
		}
	}
	return calls
}
