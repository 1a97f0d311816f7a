package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/runtime"
)

const minWidth, minHeight = 820, 560

// geometry is the window's size from one run to the next. Losing it is harmless, so its errors are ignored.
type geometry struct {
	Width     int  `json:"width"`
	Height    int  `json:"height"`
	Maximised bool `json:"maximised"`

	path string
}

func loadGeometry(path string) geometry {
	g := geometry{Width: 1180, Height: 800, path: path}
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &g)
	g.Width, g.Height = max(g.Width, minWidth), max(g.Height, minHeight)
	return g
}

func (g geometry) state() options.WindowStartState {
	if g.Maximised {
		return options.Maximised
	}
	return options.Normal
}

func (d *desktop) rememberGeometry(ctx context.Context) (preventClose bool) {
	g := d.geometry
	if g.Maximised = runtime.WindowIsMaximised(ctx); !g.Maximised {
		g.Width, g.Height = runtime.WindowGetSize(ctx)
	}
	data, _ := json.Marshal(g)
	_ = os.WriteFile(g.path, data, 0o600)
	return false
}
