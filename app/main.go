// Command tokeny-desktop is Tokeny's window. It is the only part that imports Wails.
package main

import (
	"context"
	"io/fs"
	"log"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/options/linux"
	"github.com/wailsapp/wails/v2/pkg/options/mac"

	"tokeny/build/icons"
	"tokeny/frontend"
	"tokeny/internal/config"
	"tokeny/internal/host"
	"tokeny/internal/window"
)

// Bridge is what the page can call.
type Bridge struct{ bridge *window.Bridge }

// Call runs one of the window's commands.
func (b *Bridge) Call(name, args string) (string, error) {
	return b.bridge.Call(context.Background(), name, args)
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	assets, err := fs.Sub(frontend.Dist, "dist")
	if err != nil {
		return err
	}
	h := host.New(host.Options{Home: home, Window: true})
	defer h.Close()
	screen := &desktop{started: make(chan struct{}), geometry: loadGeometry(home.Data("window.json"))}
	return wails.Run(&options.App{
		Title: "Tokeny", Width: screen.geometry.Width, Height: screen.geometry.Height, MinWidth: minWidth, MinHeight: minHeight,
		WindowStartState: screen.geometry.state(), BackgroundColour: background(h.Settings.General().Theme),
		AssetServer: &assetserver.Options{Assets: assets},
		Bind:        []any{&Bridge{window.NewBridge(h, screen)}},
		Menu:        screen.menu(), EnableDefaultContextMenu: true,
		DragAndDrop: &options.DragAndDrop{EnableFileDrop: true},
		// One window for each home.
		SingleInstanceLock: &options.SingleInstanceLock{UniqueId: "tokeny-" + h.Mark(), OnSecondInstanceLaunch: screen.comeForward},
		OnStartup:          screen.start,
		OnBeforeClose:      screen.rememberGeometry,
		Linux:              &linux.Options{Icon: icons.PNG, ProgramName: "tokeny", WebviewGpuPolicy: linux.WebviewGpuPolicyNever},
		Mac:                &mac.Options{About: &mac.AboutInfo{Title: "Tokeny", Message: "Version " + host.Version, Icon: icons.PNG}},
	})
}

// background is the page's own colour, so that the window does not flash before the page is drawn.
func background(theme string) *options.RGBA {
	if theme == "dark" {
		return options.NewRGB(0x17, 0x17, 0x1c)
	}
	return options.NewRGB(0xff, 0xff, 0xff)
}
