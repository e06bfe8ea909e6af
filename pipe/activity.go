package pipe

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
)

// activity is what this process is doing with one pipe.
type activity struct {
	changed     wake.Signal // the pipe's queue or its state
	watchStats  sourceStats
	memoryWaits atomic.Int32              // of its batches
	halted      atomic.Pointer[haltError] // as the latest try to resolve the pipe found it

	mu      sync.Mutex
	claimed map[string]bool // the paths that batches are working on
}

// noteResolution takes the error of resolving the pipe. One that is no halt says nothing of the pipe.
func (a *activity) noteResolution(err error) {
	halted, isHalted := errors.AsType[*haltError](err)
	if err == nil || isHalted {
		a.halted.Store(halted)
	}
}

// claim returns an item for each entry that no other batch of this process has.
func (a *activity) claim(entries []catalog.QueueEntry) []*item {
	a.mu.Lock()
	defer a.mu.Unlock()
	var items []*item
	for _, entry := range entries {
		if a.claimed[entry.Path] {
			continue
		}
		a.claimed[entry.Path] = true
		items = append(items, &item{entry: entry})
	}
	return items
}

func (a *activity) release(items []*item) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, it := range items {
		delete(a.claimed, it.entry.Path)
	}
}

func (a *activity) countClaimed() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.claimed)
}

// dropClaimed filters entries in place.
func (a *activity) dropClaimed(entries []catalog.QueueEntry) []catalog.QueueEntry {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(entries, func(entry catalog.QueueEntry) bool { return a.claimed[entry.Path] })
}
