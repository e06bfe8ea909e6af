package load

import (
	"sync"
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

func (p *progress) add(step Progress) {
	if p.report == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.FilesDone += step.FilesDone
	p.now.BytesRead += step.BytesRead
	p.now.RowsParsed += step.RowsParsed
	p.now.ErrorsSeen += step.ErrorsSeen
	p.report(p.now)
}
