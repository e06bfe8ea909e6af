package ahead

import (
	"context"
	"sync"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/stage"
)

const (
	blockSize = 4 << 20 // large enough that a request's latency is not most of its time
	blockCost = 4 << 10 // beside its bytes
)

// fetcher is a backend that has the first blocks of the coming files on their way.
type fetcher struct {
	stage.Backend
	ctx   context.Context
	room  int64
	tasks sync.WaitGroup

	mu       sync.Mutex // of the readers too
	used     int64
	requests int
	coming   []stage.File
	early    map[string]*reader // by path: begun and not opened yet, or nil once opened
}

// Read returns a backend on which the files, opened roughly in that order, are
// read ahead under this context. It takes up to a quarter of the budget, if that
// is free, until stop is called.
func Read(ctx context.Context, backend stage.Backend, memory *budget.Budget, files ...stage.File) (_ stage.Backend, stop func()) {
	if _, isRemote := backend.(stage.Remote); !isRemote {
		return backend, func() {}
	}
	var total int64
	for _, file := range files {
		total += file.Size + blockCost
	}
	share := memory.Account()
	for room := min(2*total, int64(memory.Limit()/4)); room >= blockCost; room /= 2 {
		if share.TryTake(int(room)) {
			ctx, cancel := context.WithCancel(ctx)
			f := &fetcher{Backend: backend, ctx: ctx, room: room, coming: files, early: map[string]*reader{}}
			f.locked(func() {})
			return f, func() {
				f.locked(func() { f.coming = nil })
				cancel()
				f.tasks.Wait()
				f.closeUnopened()
				share.Give(int(room))
			}
		}
	}
	return backend, func() {}
}

// locked makes a change, and then begins as many of the coming files as it has
// left room for. Half of all room is kept for the files that are open.
func (f *fetcher) locked(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for change(); len(f.coming) > 0 && f.requests < mostRequests; f.coming = f.coming[1:] {
		file := f.coming[0]
		if _, known := f.early[file.Path]; known || file.Size == 0 {
			continue
		}
		if f.used+min(file.Size, blockSize)+blockCost > f.room/2 {
			return
		}
		f.early[file.Path] = f.newReader(file)
		f.early[file.Path].fetch(0)
	}
}

func (f *fetcher) Open(_ context.Context, file stage.File) (stage.Reader, error) {
	var r *reader
	f.locked(func() {
		if r = f.early[file.Path]; r == nil || r.file.Version == file.Version {
			f.early[file.Path] = nil
		}
	})
	if r == nil || r.file.Version != file.Version {
		r = f.newReader(file)
	}
	if _, err := r.open(); err != nil {
		_ = r.Close() // it has nothing open
		return nil, err
	}
	return r, nil
}

func (f *fetcher) closeUnopened() {
	for _, r := range f.early {
		if r != nil {
			_ = r.Close() // nothing was written, so nothing can be lost
		}
	}
}
