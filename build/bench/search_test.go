package bench

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// BenchmarkSearch sets search_files beside ripgrep, as whole processes. They must find the same lines.
func BenchmarkSearch(b *testing.B) {
	b.Run("go-source", func(b *testing.B) { searchTree(b, goSource(b)) })
	b.Run("100000-files", func(b *testing.B) { searchTree(b, madeTree(b, 100_000)) })
}

// madeTree holds files of 40 lines of real code, 20 to a folder. One in 500 has a line for each pattern.
func madeTree(b *testing.B, files int) string {
	lines, dir, random := strings.SplitAfter(goText(b, 4_000_000), "\n"), b.TempDir(), rand.New(rand.NewPCG(1, 1))
	for i := range files {
		at := random.IntN(len(lines) - 40)
		text := strings.Join(lines[at:at+40], "")
		if i%500 == 0 {
			text += "// Copy On Write\nfunc NewBlockDecoder() error {\n\treturn io.ErrNoProgress\n}\n"
		}
		write(b, dir, fmt.Sprintf("area%d/part%d/file%d.go", i/2000, i/20%100, i%20), text)
	}
	return dir
}

func searchTree(b *testing.B, tree string) {
	place := regexp.MustCompile(`(?m)^[^\s:]+:\d+:`)
	places := func(o outcome) []string { return slices.Sorted(slices.Values(place.FindAllString(o.output, -1))) }
	for _, each := range [][2]string{{"word", "ErrNoProgress"}, {"any-case", "(?i)copy.on.write"}, {"regexp", `func New\w+coder\(`}} {
		b.Run(each[0], func(b *testing.B) {
			tokeny := newTokeny(b, b.TempDir(), object{}).with("call", "search_files", encode(b, object{"pattern": each[1], "limit": 1000}))
			ripgrep := newPeer(b, b.TempDir(), "rg", "--line-number", each[1])
			tokeny.dir, ripgrep.dir = tree, tree
			want := places(ripgrep.run(b)) // which also brings the tree into memory
			report(b, func() figures {
				ours, theirs := tokeny.run(b), ripgrep.run(b)
				if got := places(ours); !slices.Equal(got, want) {
					b.Fatalf("search_files found %d lines and ripgrep %d, or other ones", len(got), len(want))
				}
				return figures{"tokeny-ms": millis(ours.wall), "ripgrep-ms": millis(theirs.wall), "hits": float64(len(want))}
			})
		})
	}
}
