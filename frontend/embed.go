// Package frontend holds the built window. `make build` fills dist.
package frontend

import "embed"

// Dist is the built page and its assets.
//
//go:embed all:dist
var Dist embed.FS
