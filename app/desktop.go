package main

import (
	"context"
	"os"

	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/runtime"
)

// desktop is the window, its dialogs and the clipboard.
type desktop struct {
	started  chan struct{}
	ctx      context.Context // set when started is closed
	geometry geometry
}

func (d *desktop) start(ctx context.Context) {
	d.ctx = ctx
	close(d.started)
	steadyCaret()
}

func (d *desktop) window() context.Context {
	<-d.started
	return d.ctx
}

func (d *desktop) comeForward(options.SecondInstanceData) {
	runtime.WindowUnminimise(d.window())
	runtime.WindowShow(d.window())
}

func (d *desktop) Emit(name, data string) { runtime.EventsEmit(d.window(), name, data) }

func (d *desktop) Copy(text string) error { return runtime.ClipboardSetText(d.window(), text) }

func (d *desktop) PickFolder(start string) (string, error) {
	if _, err := os.Stat(start); err != nil {
		start, _ = os.UserHomeDir() // with neither, the dialog picks its own
	}
	return runtime.OpenDirectoryDialog(d.window(), runtime.OpenDialogOptions{Title: "Choose a folder", DefaultDirectory: start, CanCreateDirectories: true})
}

func (d *desktop) PickFiles() ([]string, error) {
	return runtime.OpenMultipleFilesDialog(d.window(), runtime.OpenDialogOptions{Title: "Choose files", ShowHiddenFiles: true})
}

func (d *desktop) PickSavePath(name string) (string, error) {
	return runtime.SaveFileDialog(d.window(), runtime.SaveDialogOptions{DefaultFilename: name, CanCreateDirectories: true})
}
