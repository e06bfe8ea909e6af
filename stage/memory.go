package stage

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/durable"
)

// memoryBlock is the unit that files are held in, so that growing one never
// copies more than a block.
const memoryBlock = 1 << 20

// Memory returns a backend that holds its files in memory. Their Modified times
// come from now, or from [time.Now] if that is nil. Versions are never Weak and
// never repeat, even between backends.
//
// It is a [Watcher] that needs no goroutine: by the time a commit returns, its
// Complete event can be received.
func Memory(now func() time.Time) Backend {
	if now == nil {
		now = time.Now
	}
	return &memory{now: now, pageSize: listPage, files: map[string]*memoryFile{}}
}

type memory struct {
	now      func() time.Time
	pageSize int

	mu      sync.Mutex
	files   map[string]*memoryFile
	sorted  []string // the keys of files, or nil once they have changed
	watches []*memoryWatch
}

func (m *memory) List(ctx context.Context, prefix, token string) ([]File, string, error) {
	if err := admit(ctx, prefix, checkPrefix); err != nil {
		return nil, "", err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sorted == nil {
		m.sorted = slices.Sorted(maps.Keys(m.files))
	}
	// The token is the last path listed, and a NUL makes the least string after it.
	start, _ := slices.BinarySearch(m.sorted, max(prefix, token+"\x00"))
	var page []File
	for _, path := range m.sorted[start:] {
		if !strings.HasPrefix(path, prefix) {
			break
		}
		if len(page) == m.pageSize {
			return page, page[len(page)-1].Path, nil
		}
		page = append(page, m.files[path].File)
	}
	return page, "", nil
}

func (m *memory) Stat(ctx context.Context, path string) (File, error) {
	f, err := m.find(ctx, path)
	if err != nil {
		return File{}, err
	}
	return f.File, nil
}

func (m *memory) Open(ctx context.Context, file File) (Reader, error) {
	f, err := m.find(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	return pin(ctx, file, f)
}

func (m *memory) find(ctx context.Context, path string) (*memoryFile, error) {
	if err := admit(ctx, path, CheckPath); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.files[path]; f != nil {
		return f, nil
	}
	return nil, &pathError{path, ErrNotFound, nil}
}

func (m *memory) Create(ctx context.Context, path string, mode CreateMode) (Writer, error) {
	if err := admit(ctx, path, CheckPath); err != nil {
		return nil, err
	}
	version, err := uuid.NewV7()
	if err != nil {
		return nil, classify(path, err)
	}
	draft := &memoryDraft{backend: m, mode: mode, file: &memoryFile{File: File{Path: path, Version: durable.MemoryVersionPrefix + version.String()}}}
	return &draftWriter{ctx: ctx, path: path, draft: draft}, nil
}

func (m *memory) Delete(ctx context.Context, path, version string) error {
	if err := admit(ctx, path, CheckPath); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch f := m.files[path]; {
	case f == nil:
		return &pathError{path, ErrNotFound, nil}
	case version != "" && version != f.Version:
		return &pathError{path, ErrChanged, nil}
	}
	delete(m.files, path)
	m.sorted = nil
	return nil
}

// memoryFile is immutable once published, so it is its own open file.
type memoryFile struct {
	File
	blocks [][]byte // all but the last are full
}

func (f *memoryFile) ReadAt(p []byte, off int64) (int, error) {
	n := 0
	for n < len(p) {
		at := off + int64(n)
		if at >= f.Size {
			return n, io.EOF
		}
		n += copy(p[n:], f.blocks[at/memoryBlock][at%memoryBlock:])
	}
	return n, nil
}

func (f *memoryFile) version() (string, error) { return f.Version, nil }

func (f *memoryFile) Close() error { return nil }

type memoryDraft struct {
	backend *memory
	mode    CreateMode
	file    *memoryFile
}

func (d *memoryDraft) Write(p []byte) (int, error) {
	f := d.file
	for rest := p; len(rest) > 0; {
		if f.Size%memoryBlock == 0 {
			// The first block grows as needed, to keep small files small.
			f.blocks = append(f.blocks, make([]byte, 0, min(f.Size, memoryBlock)))
		}
		last := &f.blocks[len(f.blocks)-1]
		n := min(len(rest), memoryBlock-len(*last))
		*last = append(*last, rest[:n]...)
		f.Size += int64(n)
		rest = rest[n:]
	}
	return len(p), nil
}

func (d *memoryDraft) publish() (File, error) {
	m, f := d.backend, d.file
	f.Modified = m.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.files[f.Path] == nil:
		m.sorted = nil
	case d.mode == IfAbsent:
		return File{}, &pathError{f.Path, ErrExists, nil}
	}
	m.files[f.Path] = f
	m.announce(f.Path)
	return f.File, nil
}

func (d *memoryDraft) release() error { return nil }
