package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"

	"tokeny/internal/chat"
)

// UnsignedCall is what Google documents for a call that Gemini did not make and so did not sign.
const UnsignedCall = "skip_thought_signature_validator"

// Arguments returns a past call's arguments as a JSON object. Malformed ones are wrapped, because
// an API that parses the history would refuse this and every later request.
func Arguments(call *chat.Call) json.RawMessage {
	if text := strings.TrimSpace(call.Arguments); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return Marshal(map[string]string{"invalid_json": call.Arguments})
}

// ResultText is never blank, which some APIs refuse.
func ResultText(result *chat.Result) string {
	if strings.TrimSpace(result.Text) == "" {
		return "(no text)"
	}
	return result.Text
}

// DataURL returns an image as a URL.
func DataURL(image *chat.File) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Marshal encodes a value that is known to be encodable.
func Marshal(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// ShortID maps any call id to nine letters and digits, which every API accepts.
func ShortID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])[:9]
}

// CallIDs makes the call ids of one request plain and unique. Those of other providers need not be.
type CallIDs map[string]string

// Call returns the id to send for the next call in the history.
func (c CallIDs) Call(id string) string {
	const longest = 64
	sent := id
	if id == "" || len(id) > longest || c[id] != "" || strings.ContainsFunc(id, notPlain) {
		sent = "call_" + ShortID(id+c[id])
	}
	c[id] = sent
	return sent
}

// Result returns the id that was last sent for a call.
func (c CallIDs) Result(id string) string { return cmp.Or(c[id], id) }

func notPlain(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// ForChat reports whether a listed model's name suggests that it can chat.
func ForChat(id string) bool {
	return !mentions(strings.ToLower(id), "embed", "rerank", "moderation", "whisper", "tts", "transcribe", "realtime",
		"audio", "dall-e", "image", "sora", "-ocr", "davinci", "babbage")
}

// Reasons reports whether a model is one of OpenAI's reasoning models.
func Reasons(model string) bool {
	generation, isGPT := strings.CutPrefix(model, "gpt-")
	if isGPT {
		return generation >= "5" && generation < ":" && !strings.Contains(model, "chat")
	}
	return len(model) > 1 && model[0] == 'o' && '1' <= model[1] && model[1] <= '9' || strings.HasPrefix(model, "codex-")
}
