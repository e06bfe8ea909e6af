package table

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// Publisher publishes tables for other engines. Package table/iceberg has the only one.
type Publisher interface{ sealed }

type sealed = lake.PublisherOptions

// Publication says where other engines find a table.
type Publication struct {
	// Location is the table's folder, as a path or a URL. It is all that a
	// reader needs, unless the table is in an [Options.IcebergCatalog].
	Location string
	// MetadataLocation is the file that describes this version of the table.
	MetadataLocation string
	// SnapshotID is that of Iceberg's current snapshot.
	SnapshotID int64
}

// PublishStatus says whether publishing a table fails. It is zero if the latest attempt
// succeeded, or none was made.
type PublishStatus struct {
	// Error is why the latest attempt failed, in any process. Without such a failure, it is
	// what keeps this process's publisher from the table, such as a catalog that it lacks.
	Error string
	// FailingSince is the time of the first attempt that failed, and zero if none has.
	FailingSince time.Time
}

var errNotIceberg = errors.New("it is not an Iceberg table; set its option Iceberg, or its CATALOG in a statement")

// Publish returns once Iceberg readers can see every commit made before the call.
// penstock.DB.Run publishes in the background, and its failures show in [Table.PublishStatus].
func (t *Table) Publish(ctx context.Context) (Publication, error) { return t.publish(ctx, false) }

// Republish is Publish from scratch, which is the way on after iceberg.ErrForeignWrite or
// a move of the lake. It discards what others wrote to the Iceberg table, and the earlier
// snapshots, so an incremental reader has to start again.
func (t *Table) Republish(ctx context.Context) (Publication, error) { return t.publish(ctx, true) }

// PublishStatus publishes nothing, and works in a process with no publisher too.
func (t *Table) PublishStatus(ctx context.Context) (PublishStatus, error) {
	stored, err := t.lake.Catalog.Publication(ctx, t.stored.ID)
	switch {
	case err != nil:
		return PublishStatus{}, err
	case stored.Table == nil:
		return PublishStatus{}, fmt.Errorf("table %q %w", t.Name(), catalog.ErrNotFound)
	}
	return PublishStatus{Error: t.lake.PublishError(stored), FailingSince: stored.Fault.Time}, nil
}

func (t *Table) publish(ctx context.Context, force bool) (Publication, error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	var published lake.Publication
	switch {
	case err != nil:
		return Publication{}, err
	case state.Definition.Iceberg == nil:
		err = errNotIceberg
	case t.lake.Publisher == nil:
		err = lake.ErrNoPublisher
	default:
		published, err = t.lake.Publisher.Publish(ctx, t.lake, t.stored.ID, force)
		if err == nil && published == (lake.Publication{}) {
			err = errors.New("it was dropped, or stopped being an Iceberg table, meanwhile")
		}
	}
	if err != nil {
		return Publication{}, fmt.Errorf("publish table %q: %w", t.Name(), err)
	}
	return Publication(published), nil
}
