package lake

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// Drop removes an object and all that is in it, in one transaction.
func Drop[D catalog.Definition](ctx context.Context, l *Lake, o catalog.Object[D]) error {
	tables, err := catalog.Drop(ctx, l.Catalog, o, l.Now())
	if err != nil {
		return err
	}
	l.CleanUp(ctx, tables...)
	return nil
}

// DropStage removes a named stage, with its files if it is internal.
func (l *Lake) DropStage(ctx context.Context, name string) error {
	stored, err := Find[catalog.StageDefinition](ctx, l, name)
	if err != nil {
		return err
	}
	return Drop(ctx, l, stored)
}

// CleanUp deletes what a change of definitions has left in storage, given the tables
// that it dropped or changed. The change is committed and the catalog lists what is
// left, so a failure is only logged: a sweep, or any publisher, tries again.
func (l *Lake) CleanUp(ctx context.Context, tableIDs ...string) {
	for _, id := range tableIDs {
		if err := l.withdraw(ctx, id); err != nil {
			l.Logger.WarnContext(ctx, "an Iceberg table and its files stay until a publisher removes them", "table", id, "error", err)
		}
	}
	if err := l.EmptyDroppedStages(ctx); err != nil {
		l.Logger.WarnContext(ctx, "the files of a dropped stage stay until the next sweep", "error", err)
	}
	l.Reclaim(ctx)
}

// ErrNoPublisher means that this process cannot change what Iceberg's readers see.
var ErrNoPublisher = errors.New("this process has no publisher; open the DB with Options{Iceberg: iceberg.Publisher{}}")

// withdraw takes down what was published of a table that is gone, or is no longer an Iceberg table.
func (l *Lake) withdraw(ctx context.Context, tableID string) error {
	p, err := l.Catalog.Publication(ctx, tableID)
	if err != nil {
		return err
	}
	isWanted := p.Table != nil && p.Table.Definition.Iceberg != nil
	hasRemains := p.Pinned || p.Fault.Message != ""
	if !hasRemains || isWanted {
		return nil
	}
	if l.Publisher == nil {
		return ErrNoPublisher
	}
	_, err = l.Publisher.Publish(ctx, l, tableID, false)
	return err
}

// EmptyDroppedStages deletes the files of the internal stages that were dropped.
func (l *Lake) EmptyDroppedStages(ctx context.Context) error {
	ids, err := l.Catalog.DroppedStages(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := l.emptyStage(ctx, id); err != nil {
			return fmt.Errorf("delete the files of a dropped stage: %w", err)
		}
		if err := l.Catalog.ForgetStage(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lake) emptyStage(ctx context.Context, id string) error {
	s, err := l.Access.InternalStage(ctx, id, id)
	if err != nil {
		return err
	}
	for file, err := range s.List(ctx, "") {
		if errors.Is(err, stage.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if err := s.Remove(ctx, file.Path); err != nil && !errors.Is(err, stage.ErrNotFound) {
			return err
		}
	}
	return nil
}
