// Command empty is a Wails app that does nothing: the floor that the window's start time and memory are measured against.
package main

import (
	"log"
	"testing/fstest"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
)

const page = `<!doctype html><html><head></head><body>Empty<script>
go.main.Bridge.Call().then(() => requestAnimationFrame(() => setTimeout(() => performance.mark("usable"))))
</script></body></html>`

// Bridge gives the page one call to make.
type Bridge struct{}

// Call does nothing.
func (*Bridge) Call() {}

func main() {
	assets := fstest.MapFS{"index.html": {Data: []byte(page)}}
	if err := wails.Run(&options.App{Width: 1180, Height: 800, AssetServer: &assetserver.Options{Assets: assets}, Bind: []any{&Bridge{}}}); err != nil {
		log.Fatal(err)
	}
}
