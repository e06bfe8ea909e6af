package load

import (
	"sync"

	"github.com/penstock/penstock/internal/panics"
)

// Progress is how far Prepare has got. pipe.Progress documents the fields.
type Progress struct {
	Files, FilesDone       int
	Bytes, BytesRead       int64
	RowsParsed, ErrorsSeen int64
}

type progress struct {
	mu     sync.Mutex
	now    Progress
	report func(Progress)
}

// add fails if the user's callback panics.
func (p *progress) add(step Progress) error {
	if p.report == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.FilesDone += step.FilesDone
	p.now.BytesRead += step.BytesRead
	p.now.RowsParsed += step.RowsParsed
	p.now.ErrorsSeen += step.ErrorsSeen
	return panics.Call("Progress", func() { p.report(p.now) })
}
