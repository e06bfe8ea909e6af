package crash

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

var errInjected = errors.New("the injected fault")

// mode is a way to break a call of the storage or the catalog.
type mode struct {
	// points are the kinds of call that count.
	points []callKind
	// takesEffect has the call made before it fails, as when a reply is lost.
	takesEffect bool
	lasts       bool // every later call fails too
	cancels     bool // the context ends, and nothing fails
}

type callKind int

const (
	// A transaction's statements are no points for what does not interrupt one.
	statement callKind = iota
	request
	change // a request that has a lasting effect
)

func TestEachCallFails(t *testing.T) {
	breakEachCall(t, mode{points: []callKind{statement, request, change}})
}

func TestEachReplyIsLost(t *testing.T) {
	breakEachCall(t, mode{points: []callKind{change}, takesEffect: true})
}

func TestAnOutageBeginsAtEachCall(t *testing.T) {
	breakEachCall(t, mode{points: []callKind{request, change}, takesEffect: true, lasts: true})
}

func TestCancellationComesAtEachCall(t *testing.T) {
	breakEachCall(t, mode{points: []callKind{request, change}, cancels: true})
}

func breakEachCall(t *testing.T, m mode) {
	eachStep(t, func(t *testing.T, i int, before func(*testing.T) string) {
		for n, reached := 1, true; reached && !t.Failed(); n += stride() {
			dir := before(t)
			// This fails if a goroutine outlives the DB.
			synctest.Test(t, func(t *testing.T) { reached = breakCall(t, dir, i, &injector{mode: m, target: n}) })
		}
	})
}

func breakCall(t *testing.T, dir string, i int, in *injector) (reached bool) {
	storage := faultyStorage{stage.Local(filepath.Join(dir, "lake"), nil), in}
	p := &program{dir: dir, options: penstock.Options{Storage: "faulty://", Backends: []stage.Opener{stage.Mount("faulty", storage)}}}
	defer func() { laketest.Check(t, p.close()) }()
	ctx := catalog.WithDriver(t.Context(), in.connect)
	if !opens(i) {
		laketest.Check(t, p.open(ctx))
	}
	err := in.during(ctx, func(ctx context.Context) error { return script[i].do(ctx, p) })
	if in.broken == "" {
		laketest.Check(t, err)
		return false
	}
	when, cause := fmt.Sprintf("after call %d, %s", in.target, in.broken), errInjected
	if in.cancels {
		cause = context.Canceled
	}
	if _, isWarning := errors.AsType[warned](err); err != nil && (!isWarning && !errors.Is(err, cause) || !strings.Contains(err.Error(), cause.Error())) {
		t.Fatalf("%s, the error hides its cause: %v", when, err)
	}
	if synctest.Wait(); in.handles.Load() != 0 || p.DB != nil && charged(p.DB) != 0 || p.DB == nil && in.connections.Load() != 0 {
		t.Fatalf("%s, memory, a file or a connection is still held", when)
	}

	if err == nil {
		p.expect(t, when+" and no error", finalState(i))
	} else {
		p.expect(t, fmt.Sprintf("%s and the error %q", when, err), statesOf(i)...)
		if err := script[i].do(ctx, p); err != nil {
			t.Fatalf("%s, the retry failed: %v", when, err)
		}
		p.expect(t, when+" and a retry", finalState(i))
	}
	p.expectSound(t, when)
	laketest.Check(t, p.close())
	laketest.Equal(t, in.connections.Load(), 0)
	return true
}

// charged returns the bytes of the memory budget that are in use.
func charged(db *penstock.DB) int {
	bytes, _ := wiring.Of[penstock.DB]().Lake(db).Budget.Usage()
	return bytes
}

// injector breaks the target among the calls that count.
type injector struct {
	mode
	target               int
	handles, connections atomic.Int64

	mu     sync.Mutex
	cancel context.CancelFunc // nil while calls are left alone
	calls  int
	broken string
}

func (in *injector) during(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	arm := func(cancel context.CancelFunc) {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.cancel = cancel
	}
	arm(cancel)
	defer arm(nil)
	return work(ctx)
}

func (in *injector) call(kind callKind, name string, do func() error) error {
	hit, fails := in.count(kind, name)
	if !fails {
		return do()
	}
	if hit && in.takesEffect && kind == change {
		_ = do() // the reply is lost, whatever it was
	}
	return errInjected
}

func (in *injector) count(kind callKind, name string) (hit, fails bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.cancel == nil || in.broken != "" || !slices.Contains(in.points, kind) {
		return false, in.cancel != nil && in.broken != "" && in.lasts
	}
	if in.calls++; in.calls < in.target {
		return false, false
	}
	if in.broken = strings.Join(strings.Fields(name), " "); in.cancels {
		in.cancel()
	}
	return true, !in.cancels
}

func result[T any](in *injector, kind callKind, name string, do func() (T, error)) (value T, err error) {
	err = in.call(kind, name, func() (err error) {
		value, err = do()
		return err
	})
	return value, err
}
