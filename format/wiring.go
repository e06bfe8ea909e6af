package format

import (
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Reader).accessor // only other packages use it, which a linter cannot see
