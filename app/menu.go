package main

import (
	goruntime "runtime"

	"github.com/wailsapp/wails/v2/pkg/menu"
	"github.com/wailsapp/wails/v2/pkg/menu/keys"
	"github.com/wailsapp/wails/v2/pkg/runtime"
)

// menu builds the native menus. Their items name actions that the page carries out.
func (d *desktop) menu() *menu.Menu {
	isMac := goruntime.GOOS == "darwin"
	add := func(to *menu.Menu, label, key, action string) {
		var shortcut *keys.Accelerator
		if key != "" {
			shortcut = keys.CmdOrCtrl(key)
		}
		to.AddText(label, shortcut, func(*menu.CallbackData) { d.Emit("menu", action) })
	}
	bar := menu.NewMenu()
	if isMac {
		bar.Append(menu.AppMenu())
	}
	file := bar.AddSubmenu("File")
	add(file, "New Chat", "n", "new")
	file.AddSeparator()
	add(file, "Settings", ",", "settings")
	add(file, "MCP Services", "", "services")
	if isMac {
		bar.Append(menu.EditMenu()) // without it, copy and paste have no keys there
	} else {
		file.AddSeparator()
		file.AddText("Quit", keys.CmdOrCtrl("q"), func(*menu.CallbackData) { runtime.Quit(d.window()) })
	}
	chat := bar.AddSubmenu("Chat")
	add(chat, "Search", "k", "search")
	add(chat, "Stop", ".", "stop")
	chat.AddSeparator()
	add(chat, "Previous Chat", "", "previous")
	add(chat, "Next Chat", "", "next")
	if isMac {
		bar.Append(menu.WindowMenu())
	}
	return bar
}
