package channel

import "github.com/penstock/penstock/internal/lake"

// LakeOf lets tests see the memory budget, and break the storage.
func LakeOf(e *Elastic) *lake.Lake { return e.handle.stream.engine.lake }
