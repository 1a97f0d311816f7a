// Package icons holds the app's icon. tokeny.png is tokeny.svg at 512 pixels.
package icons

import _ "embed"

// PNG is the icon.
//
//go:embed tokeny.png
var PNG []byte
