package tokens

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"tokeny/internal/testkit"
)

const (
	english = "The committee met on Tuesday to discuss whether the old harbour should be rebuilt. Nobody doubted that it was " +
		"needed, but the cost had doubled since spring, and several members wanted an independent estimate first.\n"
	chinese = "委员会周二开会讨论是否应该重建旧港口。没有人怀疑它的必要性，但是成本自春天以来已经翻了一番，几位成员希望先得到独立的估算。\n"
	russian = "Комитет собрался во вторник, чтобы обсудить, следует ли перестроить старую гавань. Никто не сомневался, что это нужно.\n"
)

func mixedText(random *rand.Rand, pieces int) string {
	fragments := []string{"the", " quick", "HTTPServer", "camelCase", "DON'T", "'s", "'LL", "'ſ", "'", " ", "  ", "\t", "\n", "\r\n", "\n\n", "/", "//", "1", "2024",
		"٣", "½", "\u00a0", "\u0085", "\u3000", "\ufeff", "\u200d", "\u0301", "ǅ", "ʰ", "A", "é", "É", "你好", "世界", "、", "こんにちは", "한국어", "Привет",
		"مرحبا", "नमस्ते", "สวัสดี", "😀", "👨‍👩‍👧", "𝐀", "𐐨", "𠀀", "<|endoftext|>", "{\"", "\":", "!!!", "_", "-", ".", "\x00", "aaaaaaaaa"}
	var text strings.Builder
	for range pieces {
		text.WriteString(fragments[random.IntN(len(fragments))])
	}
	return text.String()
}

func source(t testing.TB) string {
	names, _ := filepath.Glob(filepath.Join(testkit.Root(t), "internal", "*", "*.go"))
	var text strings.Builder
	for _, name := range names {
		data, _ := os.ReadFile(name)
		text.Write(data)
	}
	return text.String()
}

func TestAgreesWithAnIndependentTokenizer(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	texts := []string{source(t), mixedText(random, 60_000), strings.Repeat("a", 3001), strings.Repeat(" ", 999), strings.Repeat("你", 700)}
	for range 4000 {
		texts = append(texts, mixedText(random, 1+random.IntN(12)))
	}
	for encoding, model := range map[string]string{O200k: "gpt-4o", CL100k: "gpt-4"} {
		input, _ := json.Marshal(texts)
		peer := exec.Command(testkit.Program(t, "node"), "--input-type=commonjs", "-e", `const t = require("gpt-tokenizer/encoding/`+encoding+`");
			console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0)).map(s => t.countTokens(s, {disallowedSpecial: new Set()}))))`)
		peer.Dir, peer.Stdin, peer.Stderr = testkit.PeersDir(t), bytes.NewReader(input), os.Stderr
		output, err := peer.Output()
		var want []int
		if err != nil || json.Unmarshal(output, &want) != nil {
			t.Fatal(err)
		}
		for i, text := range texts {
			if got := For(model).Count(text); got != want[i] {
				t.Fatalf("%s: %+.80q counts %d, want %d", encoding, text, got, want[i])
			}
		}
	}
}

func TestCounterForModel(t *testing.T) {
	const fox = "The quick brown fox jumps over the lazy dog."
	for _, c := range []struct {
		model, name string
		approximate bool
		text        string
		want        int
	}{
		{"gpt-4o", O200k, false, "你好，世界", 3}, {"openai/gpt-6-sol", O200k, false, "hello", 1}, {"o3", O200k, false, "", 0},
		{"gpt-4-turbo", CL100k, false, "你好，世界", 6}, {"claude-sonnet-4-20250514", CL100k, true, fox, 10},
		{"claude-3-7-sonnet-latest", CL100k, true, fox, 10}, {"claude-opus-4-7", CL100k, true, fox, 13}, {"claude-fable-5", CL100k, true, fox, 13},
		{"gemini-2.5-pro", Heuristic, true, fox, 10}, {"mistral-nemo", Heuristic, true, fox, 10},
		{"open-mistral-7b", SentencePiece, true, "hello", 3}, {"open-mistral-7b", SentencePiece, true, "Hello, world!", 5},
		{"codestral-latest", SentencePiece, true, fox, 13}, {"open-mixtral-8x7b", SentencePiece, true, "你好，世界", 7},
	} {
		counter := For(c.model)
		if got := counter.Count(c.text); got != c.want || counter.Name != c.name || counter.Approximate != c.approximate {
			t.Errorf("%s: %+v counts %q as %d, want %+v", c.model, counter, c.text, got, c)
		}
	}
}

func TestAMegabyteOfOneLetter(t *testing.T) {
	if got := Count(strings.Repeat("a", 1<<20)); got != 1<<17 { // the longest token of them has eight
		t.Errorf("got %d", got)
	}
}

func checkText(t *testing.T, text string, budget int) {
	for _, model := range []string{"gpt-4o", "gpt-4", "open-mistral-7b"} {
		if got, want := For(model).Count(text), For(model).Count(string([]rune(text))); got != want {
			t.Fatalf("%s: %+q counts %d, but %d once made valid", model, text, got, want)
		}
	}
	head, cut := Cut(text, budget)
	if !strings.HasPrefix(text, head) || cut != (head != text) || Count(head) > max(budget, 0) || utf8.ValidString(text) && !utf8.ValidString(head) {
		t.Fatalf("Cut(%+q, %d) = %+q, %v", text, budget, head, cut)
	}
	if _, size := utf8.DecodeRuneInString(text[len(head):]); cut && Count(text[:len(head)+size]) <= budget {
		t.Fatalf("Cut(%+q, %d) = %+q, though more fits", text, budget, head)
	}
}

func TestCutIsWithinBudgetAndFull(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		checkText(t, mixedText(random, random.IntN(30)), random.IntN(30))
	}
	for _, text := range []string{strings.Repeat("a", 100_000), strings.Repeat(" ", 100_000), strings.Repeat(chinese, 100), "a\xff\xfeb\xe4\xbd c"} {
		checkText(t, text, 3)
		checkText(t, text, 200)
	}
}

func FuzzCountAndCut(f *testing.F) {
	f.Add("It's  2024!\n\t你好\xff", 4)
	f.Fuzz(checkText)
}

func TestEstimateIsNearTheCount(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var records []map[string]any
	noise := make([]byte, 3000)
	for i := range noise {
		noise[i] = byte(random.Uint32())
	}
	for i := range 100 {
		records = append(records, map[string]any{"id": random.IntN(1e6), "email": fmt.Sprintf("user%d@example.com", i), "active": i%2 == 0, "score": random.Float32()})
	}
	compact, _ := json.Marshal(records)
	indented, _ := json.MarshalIndent(records, "", "  ")
	for name, text := range map[string]string{"English": english, "Chinese": chinese, "Russian": russian, "code": source(t), "JSON": string(compact),
		"indented JSON": string(indented), "base64": base64.StdEncoding.EncodeToString(noise), "hex": fmt.Sprintf("%x", noise)} {
		ratio := float64(Estimate(text)) / float64(Count(text))
		if t.Logf("%s: %.2f", name, ratio); ratio < 0.8 || ratio > 1.25 {
			t.Errorf("the estimate for %s is %.2f times the count", name, ratio)
		}
	}
}

func BenchmarkCount(b *testing.B) {
	for name, text := range map[string]string{"code": source(b), "mixed": mixedText(rand.New(rand.NewPCG(1, 1)), 100_000), "one letter": strings.Repeat("a", 1<<20)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Count(text)
			}
		})
	}
}

func BenchmarkEstimate(b *testing.B) {
	text := source(b)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Estimate(text)
	}
}

func BenchmarkLoadVocabulary(b *testing.B) {
	for b.Loop() {
		index(o200kFile)
	}
}
