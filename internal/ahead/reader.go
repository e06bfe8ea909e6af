package ahead

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/penstock/penstock/stage"
)

// mostBlocks is how far one file is read ahead.
const mostBlocks = 6

// reader keeps a window of blocks ahead of reads that go through a file in
// order. Any other read goes straight to the storage, and so does one for which
// there is no room: nothing ever waits for memory.
type reader struct {
	*fetcher
	file    stage.File
	ctx     context.Context
	cancel  context.CancelFunc
	open    func() (stage.Reader, error)
	fetches sync.WaitGroup

	blocks map[int64]*block // by number
	front  int64            // the furthest block that the window has served
	window int64
	// The latest reads outside the window, as far as each began where the one before ended.
	runStart, runEnd int64
}

type block struct {
	size int64
	done chan struct{}
	data []byte
	err  error
}

func (f *fetcher) newReader(file stage.File) *reader {
	r := &reader{fetcher: f, file: file, blocks: map[int64]*block{}, window: 1}
	r.ctx, r.cancel = context.WithCancel(f.ctx)
	r.open = sync.OnceValues(func() (stage.Reader, error) { return f.Backend.Open(r.ctx, file) })
	return r
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= r.file.Size {
			return n, io.EOF
		}
		var b *block
		if at >= 0 {
			r.locked(func() { b = r.blockAt(at, int64(len(p)-n)) })
		}
		if b == nil {
			more, err := r.readDirectly(p[n:], at)
			return n + more, err
		}
		if <-b.done; b.err != nil {
			return n, b.err
		}
		n += copy(p[n:], b.data[at%blockSize:])
	}
	return n, nil
}

func (r *reader) readDirectly(p []byte, offset int64) (int, error) {
	source, err := r.open()
	if err != nil {
		return 0, err
	}
	return source.ReadAt(p, offset)
}

// blockAt moves the window for a read, and returns nil if that starts outside it.
func (r *reader) blockAt(at, length int64) *block {
	number := at / blockSize
	switch {
	case r.blocks[number] != nil, number == r.front, number == r.front+1:
		if number > r.front {
			r.front, r.window = number, min(2*r.window, mostBlocks)
		}
	case at == 0, at == r.runEnd && r.runEnd-r.runStart >= blockSize:
		r.front, r.window = number, 1
		r.runStart = at
	default:
		if at != r.runEnd {
			r.runStart = at
		}
		r.runEnd = at + length
		return nil
	}
	for held := range r.blocks {
		// Workers read neighbouring chunks at once, so one may still want the block before.
		if held < r.front-1 || held > r.front+mostBlocks {
			r.drop(held)
		}
	}
	for next := r.front; next <= r.front+r.window && r.fetch(next); {
		next++
	}
	return r.blocks[number]
}

// fetch reports whether a block is held, or now on its way.
func (r *reader) fetch(number int64) bool {
	size := min(r.file.Size-number*blockSize, blockSize)
	if r.blocks[number] != nil || size <= 0 || r.used+size+blockCost > r.room {
		return r.blocks[number] != nil
	}
	b := &block{size: size, done: make(chan struct{})}
	r.blocks[number] = b
	r.used += size + blockCost
	r.requests++
	r.fetches.Add(1)
	r.tasks.Go(func() {
		defer r.fetches.Done()
		b.data = make([]byte, size)
		n, err := r.readDirectly(b.data, number*blockSize)
		isShort := n < len(b.data)
		if isShort && err == nil {
			b.err = io.ErrUnexpectedEOF // or the rest of the block would read as zeros
		} else if isShort || !errors.Is(err, io.EOF) {
			b.err = err
		}
		close(b.done)
		r.locked(func() { r.requests-- })
	})
	return true
}

func (r *reader) drop(number int64) {
	r.used -= r.blocks[number].size + blockCost
	delete(r.blocks, number)
}

func (r *reader) Close() error {
	r.cancel()
	r.fetches.Wait()
	r.locked(func() {
		for number := range r.blocks {
			r.drop(number)
		}
	})
	if source, err := r.open(); err == nil {
		return source.Close()
	}
	return nil
}
