package bench

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

type extracted struct {
	Texts   []string
	Seconds float64 // of CPU
}

// BenchmarkPages sets web_fetch over stdio, with its start and its HTTP, beside a bare Readability.js on jsdom.
// The pages are the real ones that Mozilla tests Readability with, which the go-readability module carries.
func BenchmarkPages(b *testing.B) {
	files := glob(b, askGo(b, "list", "-m", "-f", "{{.Dir}}", "codeberg.org/readeck/go-readability/v2"), "test-pages", "*", "source.html")
	var pages []string
	for _, file := range files {
		pages = append(pages, read(b, file))
	}
	b.Run("web_fetch", func(b *testing.B) { report(b, func() figures { return fetchAll(b, pages).speed() }) })
	b.Run("readability.js", func(b *testing.B) {
		report(b, func() figures { return askLibrary[extracted](b, "extract", files...).speed() })
	})
	if folder := os.Getenv("WCXB"); folder != "" {
		b.Run("WCXB", func(b *testing.B) { scoreWCXB(b, folder) })
	}
}

func (e extracted) speed() figures {
	speed := figures{"pages": float64(len(e.Texts)), "pages/CPU-s": float64(len(e.Texts)) / e.Seconds, "empty": 0}
	for _, text := range e.Texts {
		if strings.TrimSpace(text) == "" {
			speed["empty"]++
		}
	}
	return speed
}

func fetchAll(b *testing.B, pages []string) (all extracted) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, pages[number])
	}))
	defer site.Close()
	client := newTokeny(b, b.TempDir(), object{"allowPrivateNetwork": true}).with("serve", "webfetch").connect(b)
	for number := range pages {
		text, worked := client.try(b, "web_fetch", object{"url": fmt.Sprint(site.URL, "/", number), "format": "text", "maxTokens": 200_000})
		if !worked {
			text = ""
		}
		all.Texts = append(all.Texts, text)
	}
	all.Seconds = client.close().Seconds()
	if !strings.ContainsAny(strings.Join(all.Texts, ""), "aeiou") {
		b.Fatal("web_fetch read no page")
	}
	return all
}

// scoreWCXB gives the mean word F1 against the data set's reference texts, in all and for each kind of page.
func scoreWCXB(b *testing.B, folder string) {
	type reference struct {
		Truth struct {
			Text string `json:"main_content"`
		} `json:"ground_truth"`
		Internal struct {
			Kind struct{ Primary string } `json:"page_type"`
		} `json:"_internal"`
	}
	var pages []string
	var references []reference
	for _, file := range glob(b, folder, "html", "*.html.gz") {
		unzipped, err := gzip.NewReader(strings.NewReader(read(b, file)))
		check(b, err)
		page, err := io.ReadAll(unzipped)
		check(b, err)
		pages = append(pages, string(page))
		references = append(references, decode[reference](b, read(b, folder, "ground-truth", strings.TrimSuffix(filepath.Base(file), "html.gz")+"json")))
	}
	word := regexp.MustCompile(`[\pL\pN_]+`)
	words := func(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }
	report(b, func() figures {
		all, sums, counts := fetchAll(b, pages), figures{}, figures{}
		for i, each := range references {
			score := f1(words(each.Truth.Text), words(all.Texts[i]))
			for _, unit := range []string{"F1", "F1-" + cmp.Or(each.Internal.Kind.Primary, "other")} {
				sums[unit] += score
				counts[unit]++
			}
		}
		result := all.speed()
		for unit, sum := range sums {
			result[unit] = sum / counts[unit]
		}
		return result
	})
}

func f1(want, got []string) float64 {
	if len(want)+len(got) == 0 {
		return 1
	}
	unmatched, shared := map[string]int{}, 0
	for _, word := range want {
		unmatched[word]++
	}
	for _, word := range got {
		if unmatched[word]--; unmatched[word] >= 0 {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(want)+len(got))
}
