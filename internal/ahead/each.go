// Package ahead hides the latency of remote storage, by making calls before
// their results are wanted. It leaves any other storage as it is.
package ahead

import (
	"sync"
	"sync/atomic"

	"github.com/penstock/penstock/stage"
)

// mostRequests is how many calls one job has under way on remote storage.
const mostRequests = 128

// Deleters is how many deletions to make at once, so that local ones share their syncs.
const Deleters = 32

// Each calls do for 0 to n-1, which each make a small call on the backend: as
// many at once as suit it, or as there are workers if it is not remote.
func Each(backend stage.Backend, workers, n int, do func(i int)) {
	if _, isRemote := backend.(stage.Remote); isRemote {
		workers = max(workers, mostRequests)
	}
	var next atomic.Int64
	var tasks sync.WaitGroup
	for range min(workers, n) {
		tasks.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	tasks.Wait()
}
