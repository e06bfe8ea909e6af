package ahead_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

const mib = 1 << 20

// distant is storage whose every read takes a second of a synctest's clock.
type distant struct {
	laketest.Storage
	reads, bytes, open atomic.Int64
}

func newDistant() *distant {
	return &distant{Storage: laketest.Storage{Backend: stage.Memory(nil)}}
}

func (*distant) CloseIdleConnections() {}

func (d *distant) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	r, err := d.Storage.Open(ctx, file)
	d.open.Add(1)
	return distantReader{r, d}, err
}

type distantReader struct {
	stage.Reader
	*distant
}

func (r distantReader) ReadAt(p []byte, offset int64) (int, error) {
	r.reads.Add(1)
	r.bytes.Add(int64(len(p)))
	time.Sleep(time.Second)
	return r.Reader.ReadAt(p, offset)
}

func (r distantReader) Close() error {
	r.open.Add(-1)
	return r.Reader.Close()
}

func (d *distant) put(t *testing.T, path string, size int) (stage.File, []byte) {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	file, err := stage.New("", "", d.Backend).Put(t.Context(), path, bytes.NewReader(data))
	laketest.Check(t, err)
	return file, data
}

func open(t *testing.T, backend stage.Backend, file stage.File) stage.Reader {
	r, err := backend.Open(t.Context(), file)
	laketest.Check(t, err)
	return r
}

func wantRange(t *testing.T, r io.ReaderAt, data []byte, offset, length int) {
	got, want := make([]byte, length), data[min(offset, len(data)):min(offset+length, len(data))]
	n, err := r.ReadAt(got, int64(offset))
	if !bytes.Equal(got[:n], want) || err != nil && (err != io.EOF || offset+length < len(data)) || err == nil && n < length {
		t.Errorf("%d bytes at %d: got %d, and the error %v", length, offset, n, err)
	}
}

func TestSmallFilesShareRoundTrips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, contents := newDistant(), map[string][]byte{}
		var files []stage.File
		for i := range 1000 {
			file, data := d.put(t, fmt.Sprint(i), 1+i)
			files, contents[file.Path] = append(files, file), data
		}
		began := time.Now()
		backend, stop := ahead.Read(t.Context(), d, budget.New(64*mib), files...)
		defer stop()
		for _, file := range files {
			r := open(t, backend, file)
			wantRange(t, r, contents[file.Path], 0, 2000)
			laketest.Check(t, r.Close())
		}
		laketest.Equal(t, d.reads.Load(), 1000)
		laketest.Equal(t, time.Since(began), 8*time.Second)
	})
}

func TestALargeFileIsReadOnceAndAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistant()
		file, data := d.put(t, "large", 64*mib+5)
		began := time.Now()
		backend, stop := ahead.Read(t.Context(), d, budget.New(128*mib), file)
		defer stop()
		r := open(t, backend, file)
		for offset := 0; offset < len(data); offset += mib {
			wantRange(t, r, data, offset, mib)
		}
		laketest.Check(t, r.Close())
		laketest.Equal(t, d.bytes.Load(), file.Size)
		if trips := time.Since(began) / time.Second; trips > 5 {
			t.Errorf("17 blocks took %d round trips", trips)
		}
	})
}

func TestAnyReadsGiveTheFileWithinTheBudget(t *testing.T) {
	for _, limit := range []int{1, mib, 20 * mib, 128 * mib} {
		synctest.Test(t, func(t *testing.T) {
			d, memory := newDistant(), budget.New(limit)
			file, data := d.put(t, "large", 30*mib+5)
			unopened, _ := d.put(t, "unopened", 5)
			backend, stop := ahead.Read(t.Context(), d, memory, file, unopened)
			r := open(t, backend, file)
			var readers sync.WaitGroup
			var asked atomic.Int64
			for seed := range uint64(3) {
				readers.Go(func() {
					random, offset := rand.New(rand.NewPCG(seed, 0)), 0
					for range 30 {
						if random.IntN(6) == 0 || offset > len(data) {
							offset = random.IntN(len(data))
						}
						length := 1 + random.IntN(2*mib)
						wantRange(t, r, data, offset, length)
						offset += length
						asked.Add(int64(length))
					}
				})
			}
			readers.Wait()
			laketest.Check(t, r.Close())
			stop()
			now, peak := memory.Usage()
			laketest.Equal(t, fmt.Sprint(now, peak <= limit/4, d.open.Load(), d.bytes.Load() < 3*asked.Load()), "0 true 0 true")
		})
	}
}

func TestAFaultOfABlockReachesItsReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistant()
		file, data := d.put(t, "large", 9*mib)
		d.Before = func(_, _ string, offset int64) error {
			return map[bool]error{true: stage.ErrTransient}[offset >= 4*mib]
		}
		backend, stop := ahead.Read(t.Context(), d, budget.New(128*mib), file)
		defer stop()
		r := open(t, backend, file)
		wantRange(t, r, data, 0, 4*mib)
		laketest.Is(t, laketest.Err(r.ReadAt(make([]byte, 2), 4*mib-1)), stage.ErrTransient)
		laketest.Check(t, r.Close())
	})
}

// halting is storage whose reads stop halfway, and give no reason.
type halting struct{ *distant }

func (h halting) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	r, err := h.Storage.Open(ctx, file)
	return haltingReader{r}, err
}

type haltingReader struct{ stage.Reader }

func (r haltingReader) ReadAt(p []byte, offset int64) (int, error) {
	return r.Reader.ReadAt(p[:len(p)/2], offset)
}

func TestAShortReadIsNotPaddedWithZeros(t *testing.T) {
	storage := halting{newDistant()}
	file, data := storage.put(t, "a", 100)
	backend, stop := ahead.Read(t.Context(), storage, budget.New(64*mib), file)
	defer stop()
	r := open(t, backend, file)
	laketest.Is(t, laketest.Err(r.ReadAt(data, 0)), io.ErrUnexpectedEOF)
	laketest.Check(t, r.Close())
}
