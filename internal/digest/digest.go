// Package digest identifies a staged file by its content.
//
// The digest is the 128-bit XXH3 of the XXH3s of the file's 1 MiB blocks, so
// the blocks can be hashed in any order by whoever reads them. It is stored, so
// it must never change. It tells accidents apart, not forgeries.
package digest

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/penstock/penstock/stage"
)

// BlockSize is the unit of hashing.
const BlockSize = 1 << 20

// Reader hashes the blocks that its reads cover. It is safe for concurrent use.
type Reader struct {
	source io.ReaderAt
	size   int64

	mu     sync.Mutex
	hashes blockHashes
	read   atomic.Int64

	small    sync.Once // loads a file of one block that is read in parts
	whole    []byte
	wholeErr error
}

// blockHashes has the hashes of a file's blocks, by offset. Most files have one block, and need no map.
type blockHashes struct {
	first    [16]byte
	hasFirst bool
	later    map[int64][16]byte
}

func (h *blockHashes) at(offset int64) (hash [16]byte, ok bool) {
	if offset == 0 {
		return h.first, h.hasFirst
	}
	hash, ok = h.later[offset]
	return hash, ok
}

func (h *blockHashes) set(offset int64, hash [16]byte) {
	if offset == 0 {
		h.first, h.hasFirst = hash, true
		return
	}
	if h.later == nil {
		h.later = map[int64][16]byte{}
	}
	h.later[offset] = hash
}

// NewReader wraps a file of that size.
func NewReader(source io.ReaderAt, size int64) *Reader {
	return &Reader{source: source, size: size}
}

// ReadAt implements io.ReaderAt. All parts of a file of one block come from one
// read, so that its digest is that of the very bytes which were given out.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	if r.size > BlockSize || offset == 0 && int64(len(p)) >= r.size {
		return r.readAndHash(p, offset)
	}
	r.small.Do(func() {
		r.whole = make([]byte, r.size)
		n, err := r.readAndHash(r.whole, 0)
		if r.whole = r.whole[:n]; !errors.Is(err, io.EOF) {
			r.wholeErr = err
		}
	})
	if r.wholeErr != nil {
		return 0, r.wholeErr
	}
	return bytes.NewReader(r.whole).ReadAt(p, offset)
}

func (r *Reader) readAndHash(p []byte, offset int64) (int, error) {
	n, err := r.source.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	r.read.Add(int64(n))
	for start := (offset + BlockSize - 1) &^ (BlockSize - 1); start < r.size; start += BlockSize {
		end := min(start+BlockSize, r.size)
		if end > offset+int64(n) {
			break
		}
		hash := xxh3.Hash128(p[start-offset : end-offset]).Bytes()
		r.mu.Lock()
		earlier, again := r.hashes.at(start)
		r.hashes.set(start, hash)
		r.mu.Unlock()
		if again && earlier != hash {
			return n, stage.ErrChanged
		}
	}
	return n, err
}

// BytesRead returns how much has been read, up to the file's size.
func (r *Reader) BytesRead() int64 { return min(r.read.Load(), r.size) }

// Sum reads the blocks that no read has covered, and returns the digest. No
// other read may be under way.
func (r *Reader) Sum() (string, error) {
	var all, block []byte
	for start := int64(0); start < r.size; start += BlockSize {
		if _, ok := r.hashes.at(start); !ok {
			if block == nil {
				block = make([]byte, min(BlockSize, r.size))
			}
			if _, err := r.ReadAt(block[:min(BlockSize, r.size-start)], start); err != nil && !errors.Is(err, io.EOF) {
				return "", err
			}
		}
		hash, ok := r.hashes.at(start)
		if !ok {
			return "", fmt.Errorf("the file is shorter than its listed size: %w", stage.ErrChanged)
		}
		all = append(all, hash[:]...)
	}
	return ofHashes(all), nil
}

// sumOfStart returns the digest that the first bytes would have as a file of
// their own. Sum must have been called.
func (r *Reader) sumOfStart(size int64) (string, error) {
	var all []byte
	whole := size &^ (BlockSize - 1)
	for start := int64(0); start < whole; start += BlockSize {
		hash, _ := r.hashes.at(start)
		all = append(all, hash[:]...)
	}
	if whole < size {
		// The whole block is read, so that ReadAt compares it with what Sum saw.
		block := make([]byte, min(BlockSize, r.size-whole))
		if _, err := r.ReadAt(block, whole); err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		hash := xxh3.Hash128(block[:size-whole]).Bytes()
		all = append(all, hash[:]...)
	}
	return ofHashes(all), nil
}

func ofHashes(all []byte) string {
	sum := xxh3.Hash128(all).Bytes()
	return hex.EncodeToString(sum[:])
}

// Of reads one version of a file for its digest.
func Of(ctx context.Context, backend stage.Backend, file stage.File) (string, error) {
	sum, _, err := WithStart(ctx, backend, file, 0)
	return sum, err
}

// WithStart is Of, and also returns the digest of that many of the file's first bytes.
func WithStart(ctx context.Context, backend stage.Backend, file stage.File, size int64) (sum, start string, err error) {
	source, err := backend.Open(ctx, file)
	if err != nil {
		return "", "", err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	r := NewReader(source, file.Size)
	if sum, err = r.Sum(); err != nil {
		return "", "", err
	}
	start, err = r.sumOfStart(size)
	return sum, start, err
}
