package conversation

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tokeny/internal/chat"
	"tokeny/internal/results"
)

// knowsURL reports whether the person typed a URL, or a search result or a fetched page gave it. Any other
// URL is the model's own making, and could carry private data out.
func (t *turn) knowsURL(url string) bool {
	t.state.Lock()
	history := slices.Clone(t.history)
	t.state.Unlock()
	// Once the model has written a URL in a call, a tool may only be echoing it, so what follows proves nothing.
	_, bare, _ := strings.Cut(url, "://")
	for _, message := range history {
		for _, part := range message.Parts {
			if isTyped(message) && part.Kind == chat.TextPart && mentions(part.Text, url) {
				return true
			}
		}
	}
	for _, message := range history {
		for _, part := range message.Parts {
			if part.Call != nil && strings.Contains(part.Call.Arguments, bare) {
				return false
			}
			if part.Result != nil && t.gives(part.Result, url) {
				return true
			}
		}
	}
	return false
}

// gives reports whether one of Tokeny's own web tools found a URL.
func (t *turn) gives(result *chat.Result, url string) bool {
	if result.IsError || len(result.Sources) == 0 {
		return false
	}
	if slices.ContainsFunc(result.Sources, func(source chat.Source) bool { return mentions(source.URL, url) }) {
		return true
	}
	if result.Tool != "web_fetch" {
		return false
	}
	return mentions(result.Text, url) || slices.ContainsFunc(results.Handles(result.Text), func(uri string) bool {
		_, page, _ := t.Toolbox.Env.Results.Get(uri) // a page that is gone gives nothing
		return mentions(string(page), url)
	})
}

// mentions reports whether a text holds the whole of a URL, with or without its scheme, fragment or last slash.
func mentions(text, url string) bool {
	url, _, _ = strings.Cut(url, "#")
	if _, bare, ok := strings.Cut(url, "://"); ok {
		url = bare
	}
	url = strings.TrimSuffix(url, "/")
	for from := 0; url != ""; {
		at := strings.Index(text[from:], url)
		if at < 0 {
			break
		}
		before, after := text[:from+at], strings.TrimLeft(strings.TrimPrefix(text[from+at+len(url):], "/"), ".,;:!?")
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
