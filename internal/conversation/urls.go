package conversation

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"tokeny/internal/chat"
	"tokeny/internal/results"
)

// knowsURL reports whether the person typed a URL, or a search result or a fetched page gave it. Any other
// URL is the model's own making, and could carry private data out.
func (t *turn) knowsURL(address string) bool {
	t.state.Lock()
	history := slices.Clone(t.history)
	t.state.Unlock()
	if slices.ContainsFunc(history, func(message *chat.Message) bool { return isTyped(message) && mentions(message.Text(), address) }) {
		return true
	}
	// Once the model has written a URL in a call, a tool may only be echoing it, so what follows proves nothing.
	written := plain(bare(address))
	for _, message := range history {
		for _, part := range message.Parts {
			if part.Call != nil && writes(gjson.Parse(part.Call.Arguments), written, 0) {
				return false
			}
			if part.Result != nil && t.gives(part.Result, address) {
				return true
			}
		}
	}
	return false
}

// writes reports whether a call's arguments hold a URL, however it is escaped or wrapped. Asking to fetch it, or a
// page below it, does not count: that asks by itself, and a page's link to its parent is no echo.
func writes(value gjson.Result, written string, depth int) bool {
	const deepest = 16
	if value.Type == gjson.String && gjson.Valid(value.Str) && gjson.Parse(value.Str).IsObject() {
		value = gjson.Parse(value.Str)
	}
	if value.Type != gjson.JSON {
		return strings.Contains(plain(value.String()), written)
	}
	for key, child := range value.ForEach {
		below, starts := strings.CutPrefix(plain(bare(child.Str)), written)
		fetches := key.Str == "url" && starts && (below == "" || strings.ContainsAny(below[:1], "/?#"))
		if depth == deepest || !fetches && writes(child, written, depth+1) {
			return true
		}
	}
	return false
}

// bare is a URL without its scheme and last slash.
func bare(address string) string {
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	return strings.TrimSuffix(address, "/")
}

// plain undoes case and percent escapes, passing over a stray %.
func plain(text string) string {
	for range 3 {
		pieces := strings.Split(text, "%")
		for i, piece := range pieces[1:] {
			pieces[i+1] = unescaped("%" + piece)
		}
		text = strings.Join(pieces, "")
	}
	return strings.ToLower(text)
}

func unescaped(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// gives reports whether one of Tokeny's own web tools found a URL.
func (t *turn) gives(result *chat.Result, address string) bool {
	if result.IsError || len(result.Sources) == 0 {
		return false
	}
	if slices.ContainsFunc(result.Sources, func(source chat.Source) bool { return mentions(source.URL, address) }) {
		return true
	}
	if result.Tool != "web_fetch" {
		return false
	}
	return mentions(result.Text, address) || slices.ContainsFunc(results.Handles(result.Text), func(uri string) bool {
		_, page, _ := t.Toolbox.Env.Results.Get(uri) // a page that is gone gives nothing
		return mentions(string(page), address)
	})
}

// mentions reports whether a text holds the whole of a URL, escaped or not, with or without its scheme or last
// slash. The URL may leave out the text's fragment but not add one, since a page's script can read that.
func mentions(text, address string) bool {
	address = bare(address)
	return holds(text, address) || strings.Contains(address, "%") && holds(text, unescaped(address))
}

func holds(text, address string) bool {
	for from := 0; address != ""; {
		at := strings.Index(text[from:], address)
		if at < 0 {
			break
		}
		before, after := text[:from+at], strings.TrimLeft(strings.TrimPrefix(text[from+at+len(address):], "/"), ".,;:!?")
		previous, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(after)
		if (strings.HasSuffix(before, "://") || endsURL(previous)) && (endsURL(next) || next == '#') {
			return true
		}
		from += at + 1
	}
	return false
}

func endsURL(r rune) bool {
	return r > unicode.MaxASCII || unicode.IsSpace(r) || strings.ContainsRune("()[]<>\"'`*|", r)
}
