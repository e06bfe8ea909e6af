package channel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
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
	Replayed     int64 // appends that were dropped, by their token or request id
	// LastReject describes a rejected row of the latest append that had one.
	LastReject      string
	LastRejectToken string
	LastRejectTime  time.Time

	// The rest is about one handle, and is zero in a list of channels.

	// Pending counts its appends that are not committed. OldestPending is when
	// their group began: if that is well beyond MaxLag ago, commits are stalled.
	Pending       int64
	OldestPending time.Time
	// Err is why a named handle is of no more use, or why an Elastic one's latest commit failed.
	Err error
}

func newStatus(c catalog.Channel) Status {
	return Status{
		Name: c.Name, OffsetToken: c.Token, Origin: c.Origin, Pipe: c.Pipe, Epoch: c.Epoch, Created: c.Created, Active: c.Active,
		RowsLoaded: c.Inserted, RowsRejected: c.Rejected, Replayed: c.Replayed,
		LastReject: c.LastReject, LastRejectToken: c.LastRejectToken, LastRejectTime: c.LastRejectTime,
	}
}

// List is penstock.DB.Channels.
func (e *engine) List(ctx context.Context, table catalog.Table) (all []Status, err error) {
	stored, err := e.lake.Catalog.Channels(ctx, table, e.lake.Now())
	for _, c := range stored {
		if c.Name != "" {
			all = append(all, newStatus(c))
		}
	}
	slices.SortFunc(all, func(a, b Status) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

func (s *sender) status(ctx context.Context) (Status, error) {
	l := s.stream.engine.lake
	stored, err := l.Catalog.Channels(ctx, s.stream.table, l.Now(), s.name)
	status := Status{Name: s.name}
	if len(stored) > 0 {
		status = newStatus(stored[0])
	}

	if err == nil && s.isNamed() && (len(stored) == 0 || stored[0].Holder != s.holder) {
		s.endFenced()
	}

	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	status.Err = s.err
	if s.err == nil {
		status.Pending = s.taken - s.done
		if s.failing {
			status.Err = s.fault
		}
	}
	for _, g := range s.stream.pending() {
		for i := 0; i < len(g.entries) && status.Pending > 0 && status.OldestPending.IsZero(); i++ {
			if g.entries[i].sender == s {
				status.OldestPending = g.began
			}
		}
	}
	// A dropped table or a broken catalog is what a failed handle is asked about.
	if status.Err != nil && err != nil {
		status.Err = fmt.Errorf("%w; and the stored status could not be read: %w", status.Err, err)
		return status, nil
	}
	return status, s.wrap(err)
}
