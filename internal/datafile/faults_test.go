package datafile_test

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"

	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/stage"
)

var errFault = errors.New("injected fault")

// faulty asks fault before each call, and counts what is left open.
type faulty struct {
	stage.Backend
	fault func(call string) error
	open  atomic.Int64
}

func failAt(n int, fail func() error) func(string) error {
	var calls atomic.Int64
	return func(string) error {
		if calls.Add(1) == int64(n) {
			return fail()
		}
		return nil
	}
}

func (b *faulty) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if err := b.fault("create"); err != nil {
		return nil, err
	}
	w, err := b.Backend.Create(ctx, path, mode)
	if err != nil {
		return nil, err
	}
	b.open.Add(1)
	return &faultyWriter{Writer: w, backend: b}, nil
}

type faultyWriter struct {
	stage.Writer
	backend *faulty
}

func (w *faultyWriter) Write(p []byte) (int, error) {
	if err := w.backend.fault("write"); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}

// Commit can fail before it has happened, and after.
func (w *faultyWriter) Commit() (stage.File, error) {
	if err := w.backend.fault("commit"); err != nil {
		return stage.File{}, err
	}
	f, err := w.Writer.Commit()
	if err = errors.Join(err, w.backend.fault("reply")); err == nil {
		w.backend.open.Add(-1)
	}
	return f, err
}

func (w *faultyWriter) Abort() error {
	w.backend.open.Add(-1)
	return w.Writer.Abort()
}

func (b *faulty) Delete(ctx context.Context, path, version string) error {
	if err := b.fault("delete"); err != nil {
		return err
	}
	return b.Backend.Delete(ctx, path, version)
}

func (b *faulty) Open(ctx context.Context, f stage.File) (stage.Reader, error) {
	if err := b.fault("open"); err != nil {
		return nil, err
	}
	r, err := b.Backend.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	b.open.Add(1)
	return &faultyReader{Reader: r, backend: b}, nil
}

type faultyReader struct {
	stage.Reader
	backend *faulty
}

func (r *faultyReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.backend.fault("read"); err != nil {
		return 0, err
	}
	return r.Reader.ReadAt(p, offset)
}

func (r *faultyReader) Close() error {
	r.backend.open.Add(-1)
	return r.Reader.Close()
}

func wantNoFiles(t *testing.T, b stage.Backend) {
	t.Helper()
	files, _, err := b.List(t.Context(), "", "")
	check(t, err)
	if len(files) > 0 {
		t.Errorf("files are left: %v", files)
	}
}

func TestFailureAtEachStepLeavesNothing(t *testing.T) {
	columns := columnsOf(t, "INT!", "VARCHAR!", "FLOAT!")
	rows := randomRows(seeded(3), columns, 3000)
	for _, cancelling := range []bool{false, true} {
		for n := 1; ; n++ {
			ctx, cancel := context.WithCancelCause(t.Context())
			opts, _ := optionsFor(t, math.MaxInt)
			backend := &faulty{Backend: opts.Backend, fault: failAt(n, func() error {
				if cancelling {
					cancel(errFault)
					return nil
				}
				return errFault
			})}
			opts.Backend, opts.Workers, opts.TargetSize = backend, 3, 4000
			w := datafile.NewWriter(ctx, columns, opts)
			written := feed(w, columns, rows, every(300))
			files, err := w.Finish()
			cancel(nil)
			if open := backend.open.Load(); open != 0 {
				t.Errorf("step %d: %d files are open", n, open)
			}
			if err == nil {
				if written != nil || len(files) < 3 || n < 4*len(files) {
					t.Errorf("step %d: Write gave %v, and Finish %d files", n, written, len(files))
				}
				check(t, w.Abort())
				wantRows(t, backend.Backend, columns, files, rows)
				break
			}
			if !errors.Is(err, errFault) && (!cancelling || !errors.Is(err, context.Canceled)) {
				t.Errorf("step %d: %v", n, err)
			}
			wantNoFiles(t, backend)
		}
	}
}

func TestAbort(t *testing.T) {
	columns := columnsOf(t, "INT!")
	rows := randomRows(seeded(1), columns, 1050)
	opts, _ := optionsFor(t, 1)
	failDelete := failAt(1, func() error { return errFault })
	opts.TargetSize, opts.Backend = 20, &faulty{Backend: opts.Backend, fault: func(call string) error {
		if call == "delete" {
			return failDelete(call)
		}
		return nil
	}}
	ctx, cancel := context.WithCancel(t.Context())
	w := datafile.NewWriter(ctx, columns, opts.WithRowGroupBytes(800))
	check(t, feed(w, columns, rows, every(50)))
	cancel()

	if err := w.Abort(); !errors.Is(err, errFault) {
		t.Errorf("a failed delete gave %v", err)
	}
	check(t, w.Abort())
	wantNoFiles(t, opts.Backend)
	if _, err := w.Finish(); err == nil || w.Write(rows) == nil {
		t.Error("the writer still works")
	}
}

func TestTakenPathIsLeftAlone(t *testing.T) {
	columns := columnsOf(t, "INT")
	rows := randomRows(seeded(1), columns, 10)
	opts, _ := optionsFor(t, 1)
	opts.NextPath = func() string { return "same" }
	files := write(t, opts, columns, rows, every(10))

	w := datafile.NewWriter(t.Context(), columns, opts)
	check(t, feed(w, columns, rows, every(10)))
	if _, err := w.Finish(); !errors.Is(err, stage.ErrExists) {
		t.Errorf("got %v", err)
	}
	wantRows(t, opts.Backend, columns, files, rows)
}

func TestFailedReadIsNotDamage(t *testing.T) {
	columns := columnsOf(t, "INT!", "VARCHAR!") // a chunk with no value is not read
	opts, _ := optionsFor(t, 1)
	files := write(t, opts.WithRowGroupBytes(1), columns, randomRows(seeded(1), columns, 100), every(50))
	const calls = 6 // the opening, the footer and four chunks
	for n := 1; n <= calls+1; n++ {
		backend := &faulty{Backend: opts.Backend, fault: failAt(n, func() error { return errFault })}
		_, err := read(t, backend, columns, files...)
		if errors.Is(err, errFault) != (n <= calls) || errors.Is(err, datafile.ErrDamaged) || backend.open.Load() != 0 {
			t.Errorf("call %d: %v, with %d files open", n, err, backend.open.Load())
		}
	}
}
