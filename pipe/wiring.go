package pipe

import (
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/loadmeta"
)

// inside has, as its methods, the constructors that the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Pipe).accessor // only other packages use it, which a linter cannot see

// ledgers has the constructors of package loadmeta.
var ledgers = wiring.Of[loadmeta.LoadMetadata]()
