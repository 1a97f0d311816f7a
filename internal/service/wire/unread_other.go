//go:build !linux

package wire

import "os"

// unread is unknown at the writing end here, so all that was written counts as read.
func unread(*os.File) int64 { return 0 }
