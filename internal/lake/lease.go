package lake

import (
	"context"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/wake"
)

// KeepLease renews a lease until end is called, which gives it up. A failure is
// of no account, since a lease only saves work.
func (l *Lake) KeepLease(ctx context.Context, lease func(ctx context.Context, lasting time.Duration)) (end func()) {
	lasting := l.Catalog.LeaseTime()
	if lasting == 0 {
		return func() {}
	}
	renewing, stop := context.WithCancel(ctx)
	var renewal sync.WaitGroup
	renewal.Go(func() {
		for wake.Sleep(renewing, nil, lasting/3) {
			lease(renewing, lasting)
		}
	})
	return func() {
		stop()
		renewal.Wait()
		// Even on the way out, so that others need not wait for it to expire.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		lease(ctx, 0)
	}
}

// RunExclusive does a job unless another process is at it, and reports whether it did.
// The job must still be right if two do it at once.
func (l *Lake) RunExclusive(ctx context.Context, job string, do func() error) (done bool, err error) {
	held, err := l.Catalog.Lease(ctx, job, l.Catalog.LeaseTime())
	if err != nil || !held {
		return false, err
	}
	release := l.KeepLease(ctx, func(ctx context.Context, lasting time.Duration) {
		_, _ = l.Catalog.Lease(ctx, job, lasting) // a lost lease only wastes work
	})
	defer release()
	return true, do()
}
