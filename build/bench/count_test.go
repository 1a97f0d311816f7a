package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

type counted struct {
	Tokens  []int
	Seconds float64
}

// goText returns that many bytes of real code and English: Go's own net and go packages.
func goText(b *testing.B, size int) string {
	var text strings.Builder
	source := goSource(b)
	for _, file := range slices.Concat(glob(b, source, "net/*.go"), glob(b, source, "net/*/*.go"), glob(b, source, "go/*/*.go")) {
		text.WriteString(read(b, file))
	}
	return text.String()[:size]
}

// BenchmarkCount sets the whole `tokeny count` process, and a call over stdio, beside gpt-tokenizer's bare
// function. All three must give the same counts. Each run starts afresh, since tokenizers keep caches.
func BenchmarkCount(b *testing.B) {
	const piece, pieces = 500_000, 8
	type row struct{ Tokens int }
	tokeny := newTokeny(b, b.TempDir(), object{})
	var texts, files []string
	for text := range slices.Chunk([]byte(goText(b, piece*(1+pieces))), piece) {
		texts = append(texts, strings.ToValidUTF8(string(text), ""))
		files = append(files, write(b, tokeny.dir, fmt.Sprint(len(texts), ".txt"), texts[len(texts)-1]))
	}
	report(b, func() figures {
		peer := askLibrary[counted](b, "count", files...)
		command := tokeny.with("count", "--model", "gpt-4o", "--json").with(files[1:]...).run(b)
		rows := decode[[]row](b, command.output)
		client := tokeny.with("serve", "tokenometer").connect(b)
		defer client.close()
		client.call(b, "estimate_cost", object{"model": "gpt-4o", "text": texts[0]})
		start := time.Now()
		for i, want := range peer.Tokens {
			got := decode[row](b, client.call(b, "estimate_cost", object{"model": "gpt-4o", "text": texts[i+1]}))
			if got.Tokens != want || rows[i].Tokens != want {
				b.Fatalf("piece %d has %d tokens, but stdio gave %d and the command %d", i, want, got.Tokens, rows[i].Tokens)
			}
		}
		const megabytes = piece * pieces / 1e6
		return figures{
			"stdio-MB/s": megabytes / time.Since(start).Seconds(), "command-MB/s": megabytes / command.wall.Seconds(),
			"gpt-tokenizer-MB/s": megabytes / peer.Seconds,
		}
	})
}
