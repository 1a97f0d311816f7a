//go:build !linux || !desktop

package main

import "tokeny/internal/window"

func steadyCaret() {}

// Pasted has nothing to add: these webviews give pasted files and images to the page itself.
func (d *desktop) Pasted() window.Pasted { return window.Pasted{} }
