package channel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
)

// Status is what a channel has committed, since it was made.
type Status struct {
	Name        string
	OffsetToken string
	Origin      string
	Pipe        string // that a named channel was last opened with; empty for the default one
	Epoch       int64  // how many times it has been opened
	Created     time.Time
	Active      time.Time // its latest commit or open

	RowsLoaded   int64
	RowsRejected int64
	Upserts      loadmeta.Upserts // what the loaded rows did, if the table is keyed
	Replayed     int64            // appends that were dropped, by their token or request id
	// LastReject describes a rejected row of the latest append that had one.
	LastReject      string
	LastRejectToken string
	LastRejectTime  time.Time

	// The rest is about one handle, and is zero in a list of channels.

	// Pending counts its appends that are not committed. OldestPending is when
	// their group began: if that is well beyond MaxLag ago, commits are stalled.
	Pending       int64
	OldestPending time.Time
	// WaitingForMemory says that an append to its table is waiting for room in the DB's MemoryLimit.
	WaitingForMemory bool
	// Err is why a named handle is of no more use, or why an Elastic one's latest commit failed.
	Err error
}

func newStatus(c catalog.Channel) Status {
	return Status{
		Name: c.Name, OffsetToken: c.Token, Origin: c.Origin, Pipe: c.Pipe, Epoch: c.Epoch,
		Created: c.Created, Active: c.Active,
		RowsLoaded: c.Inserted, RowsRejected: c.Rejected, Replayed: c.Replayed, Upserts: loadmeta.Upserts(c.Keys),
		LastReject: c.LastReject, LastRejectToken: c.LastRejectToken, LastRejectTime: c.LastRejectTime,
	}
}

// List is penstock.DB.Channels.
func (e *engine) List(ctx context.Context, table catalog.Table) ([]Status, error) {
	stored, err := e.lake.Catalog.Channels(ctx, table, e.lake.Now())
	if err != nil {
		return nil, err
	}
	return namedStatuses(stored), nil
}

// Find is List for the channels that have one of the names, in any case. It reads no others.
func (e *engine) Find(ctx context.Context, table catalog.Table, names []string) ([]Status, error) {
	stored, err := e.lake.Catalog.ChannelsNamed(ctx, table, e.lake.Now(), names)
	if err != nil {
		return nil, err
	}
	return namedStatuses(stored), nil
}

// ElasticStatus is penstock.DB.ElasticStatus.
func (e *engine) ElasticStatus(ctx context.Context, table catalog.Table) (Status, error) {
	stored, err := e.lake.Catalog.Channels(ctx, table, e.lake.Now(), "")
	if err != nil || len(stored) == 0 {
		return Status{}, err
	}
	return newStatus(stored[0]), nil
}

func namedStatuses(stored []catalog.Channel) []Status {
	var all []Status
	for _, c := range stored {
		if c.Name != "" { // the row with no name counts for Elastic channels
			all = append(all, newStatus(c))
		}
	}
	slices.SortFunc(all, func(a, b Status) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (h *handle) status(ctx context.Context) (Status, error) {
	status, err := h.storedStatus(ctx)
	h.addOwnStatus(&status)
	// A handle that has failed must still say why, though its table is gone or the catalog is broken.
	if err != nil && status.Err != nil {
		status.Err = fmt.Errorf("%w; and the stored status could not be read: %w", status.Err, err)
		return status, nil //nolint:nilerr // the error is in the status
	}
	return status, h.wrap(err)
}

// storedStatus also ends the handle if the catalog shows that it has been fenced.
func (h *handle) storedStatus(ctx context.Context) (Status, error) {
	l := h.stream.engine.lake
	stored, err := l.Catalog.Channels(ctx, h.stream.table, l.Now(), h.name)
	if err != nil {
		return Status{Name: h.name}, err
	}
	isHolder := len(stored) > 0 && stored[0].Holder == h.holder
	if h.isNamed() && !isHolder {
		h.endFenced()
	}
	if len(stored) == 0 {
		return Status{Name: h.name}, nil
	}
	return newStatus(stored[0]), nil
}

// addOwnStatus fills in what only this handle knows.
func (h *handle) addOwnStatus(status *Status) {
	h.stream.mu.Lock()
	defer h.stream.mu.Unlock()
	if h.err != nil {
		status.Err = h.err // and nothing is pending, since its rows are discarded
		return
	}
	status.WaitingForMemory = h.stream.memory.waiting.Load() > 0
	if h.failing {
		status.Err = h.lastFailure
	}
	if h.hasPending() {
		status.Pending = h.buffered - h.finished
		status.OldestPending = h.oldestPending()
	}
}

// oldestPending needs the stream's lock.
func (h *handle) oldestPending() time.Time {
	for _, g := range h.stream.pending() {
		for i := range g.entries {
			if g.entries[i].handle == h {
				return g.began
			}
		}
	}
	return time.Time{}
}
