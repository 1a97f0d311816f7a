package console

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"tokeny/internal/chat"
	"tokeny/internal/llm/providers"
	"tokeny/internal/models"
	"tokeny/internal/tokens"
	"tokeny/internal/workspace"
)

const largestCounted = 512 << 20

// Count is the size and price of a file as a prompt.
type Count struct {
	File        string   `json:"file"`
	Tokens      int      `json:"tokens"`
	InputCost   *float64 `json:"inputCost"` // nil when the price is unknown
	Approximate bool     `json:"approximate"`
}

// CountFiles counts files for a model: an id, or provider/model, or the default. The file "-" is input.
func (c *Console) CountFiles(model string, files []string, input io.Reader) ([]Count, error) {
	named := model != ""
	model = cmp.Or(model, c.Settings.DefaultModel(), "gpt-4o")
	provider, id, qualified := strings.Cut(model, "/")
	info, known := models.Lookup("", model)
	if qualified {
		_, configured := c.Settings.Config().Providers[provider]
		preset, _ := providers.Find(provider)
		info = c.Settings.Info(model)
		known = configured || preset.Local || info.Provider != ""
	}
	if named && !known {
		return nil, fmt.Errorf("Unknown model %q. The nearest are %s.", model, strings.Join(models.Nearest(cmp.Or(id, model)), ", "))
	}
	counter, counts := tokens.For(model), make([]Count, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range files {
		group.Go(func() error {
			text, err := readText(name, input)
			counts[i] = Count{File: name, Tokens: counter.Count(text), Approximate: counter.Approximate}
			if cost, priced := info.Cost(chat.Usage{Input: counts[i].Tokens}); priced {
				counts[i].InputCost = &cost
			}
			return err
		})
	}
	return counts, group.Wait()
}

func readText(name string, input io.Reader) (string, error) {
	var text strings.Builder
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() <= largestCounted {
			text.Grow(int(info.Size()))
		} else if err == nil {
			return "", tooLargeToCount(name)
		}
		input = file
	}
	size, err := io.Copy(&text, io.LimitReader(workspace.NewTextReader(input), largestCounted+1))
	if size > largestCounted {
		return "", tooLargeToCount(name)
	}
	return text.String(), err
}

func tooLargeToCount(name string) error {
	return fmt.Errorf("%s is larger than the limit of %d MB", name, largestCounted>>20)
}
