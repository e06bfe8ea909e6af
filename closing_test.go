package penstock_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

var errGivenUp = errors.New("the request was given up")

// stalling is storage that, once told to, waits out each request's context, and
// then fails with an error of its own.
type stalling struct {
	stage.Backend
	stalls  *atomic.Bool
	reached func()
}

func (s stalling) wait(ctx context.Context) error {
	if !s.stalls.Load() {
		return nil
	}
	s.reached()
	<-ctx.Done()
	return errGivenUp
}

func (s stalling) Stat(ctx context.Context, path string) (stage.File, error) {
	if err := s.wait(ctx); err != nil {
		return stage.File{}, err
	}
	return s.Backend.Stat(ctx, path)
}

func (s stalling) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if err := s.wait(ctx); err != nil {
		return nil, err
	}
	return s.Backend.Create(ctx, path, mode)
}

func TestACallThatCloseInterruptsReturnsErrClosed(t *testing.T) {
	statement := func(text string) func(context.Context, *laketest.Lake) error {
		return func(ctx context.Context, l *laketest.Lake) error { return laketest.Err(l.Exec(ctx, text)) }
	}
	for name, call := range map[string]func(context.Context, *laketest.Lake) error{
		"Delete":  func(ctx context.Context, l *laketest.Lake) error { return laketest.Err(l.T.Delete(ctx, "id = 1")) },
		"Compact": func(ctx context.Context, l *laketest.Lake) error { return l.T.Compact(ctx) },
		"Verify":  func(ctx context.Context, l *laketest.Lake) error { return laketest.Err(l.Verify(ctx)) },
		"Copy": func(ctx context.Context, l *laketest.Lake) error {
			return laketest.Err(l.Copy(ctx, laketest.FromIn(pipe.Copy{Force: true})))
		},
		"Unload": func(ctx context.Context, l *laketest.Lake) error {
			return laketest.Err(l.Unload(ctx, pipe.Unload{From: "t", Into: "in", Prefix: "out/"}))
		},
		"DELETE": statement("DELETE FROM t WHERE id = 1"),
		"INSERT": statement("INSERT INTO t VALUES (5)"),
	} {
		t.Run(name, func(t *testing.T) {
			running, stalled := context.WithCancel(t.Context())
			defer stalled()
			bucket := stalling{Backend: stage.Memory(nil), stalls: new(atomic.Bool), reached: stalled}
			l := laketest.Open(t, t.TempDir(), inBucket(bucket, "b/lake")).Define("id INT")
			for _, path := range []string{"a", "b"} {
				l.Put(path, "1\n2\n")
				l.Load(pipe.Copy{})
			}

			bucket.stalls.Store(true)
			failure := make(chan error, 1)
			go func() {
				failure <- call(t.Context(), l)
				stalled() // if the call never came to the storage
			}()
			<-running.Done()
			laketest.Check(t, l.Close())
			laketest.Is(t, <-failure, penstock.ErrClosed)
		})
	}
}
