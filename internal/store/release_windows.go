package store

import "os"

// release frees a file that bbolt left open in a panic.
func release(file *os.File) {
	if file != nil {
		_ = file.Close()
	}
}
