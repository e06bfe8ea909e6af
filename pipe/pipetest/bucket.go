package pipetest

import (
	"context"
	"fmt"
	"sync"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/stage"
)

var schemes = []string{"mem", "s3", "azure", "gcs"}

// family serves s3compat:// and the like as s3://.
type family struct{ stage.Opener }

func (f family) Open(ctx context.Context, url string, a stage.Access) (stage.Backend, error) {
	return f.Opener.Open(ctx, access.NormalizeScheme(url), a)
}

// bucket is the storage of one scheme. It announces each file that is
// committed, whoever writes it, and fails the reads that it is told to.
type bucket struct {
	stage.Backend
	root   string // the URL that its paths follow
	events *events

	mu     sync.Mutex
	broken map[string]readFault // by path
}

type readFault struct {
	times int // left, or UntilMended
	err   error
}

func newBucket(scheme string, c *clock, e *events) *bucket {
	return &bucket{Backend: stage.Memory(c.now), root: scheme + "://", events: e, broken: map[string]readFault{}}
}

func (b *bucket) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	if err := b.takeFault(file.Path); err != nil {
		return nil, fmt.Errorf("%q: %w", b.root+file.Path, err)
	}
	return b.Backend.Open(ctx, file)
}

func (b *bucket) takeFault(path string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	fault := b.broken[path]
	if fault.times == 0 {
		return nil
	}
	if fault.times != UntilMended {
		b.broken[path] = readFault{fault.times - 1, fault.err}
	}
	return fault.err
}

// setFault reports whether the path had a fault before, even one now used up.
func (b *bucket) setFault(path string, fault readFault) (had bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, had = b.broken[path]
	b.broken[path] = fault
	return had
}

func (b *bucket) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	w, err := b.Backend.Create(ctx, path, mode)
	if err != nil {
		return nil, err
	}
	// Once a file is committed, its event no longer depends on its writer.
	return &announcer{w, func() error { return b.events.announce(context.WithoutCancel(ctx), b.root+path) }}, nil
}

type announcer struct {
	stage.Writer
	announce func() error
}

func (w *announcer) Commit() (stage.File, error) {
	file, err := w.Writer.Commit()
	if err != nil {
		return file, err
	}
	return file, w.announce()
}
