package iceberg

import (
	"context"
	"errors"
	"slices"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/types"
)

// advance stores the next version in that phase, if anything has changed. A version
// that is made afresh keeps none of the earlier snapshots.
func (j *job) advance(ctx context.Context, next phase, afresh bool) error {
	if err := j.lake.Catalog.Pin(ctx, &j.stored); err != nil {
		return err
	}
	s, table := &j.state, j.stored.Table
	base, err := j.metadata()
	if err != nil {
		return err
	}
	p, err := j.plan(ctx, base, afresh)
	if err != nil {
		return err
	}
	columns := p.columns
	if !p.isComplete(table) {
		// Only the table's present files are sure to have a value for such a column.
		columns = slices.DeleteFunc(slices.Clone(columns), func(c types.Column) bool {
			return (c.NotNull || c.Initial != "") && isNew(c, base)
		})
	} else {
		if err := j.fillDefaults(ctx, p, base); err != nil {
			return err
		}
		s.TableVersion = table.Version
	}
	schema := schemaOf(columns, table.Definition.Upsert)
	if len(p.changes) == 0 && !isSameSchema(schema, base.CurrentSchema()) {
		// Some engines take the schema from the current snapshot.
		p.changes = []difference{newDifference(icetable.OpAppend)}
	}
	if len(p.changes) == 0 && s.expired(j.lake.Now()) == 0 {
		s.Seq = p.upTo
		return j.save(ctx)
	}
	if afresh {
		s.Snapshots, s.Manifests, s.Retired = nil, nil, nil
		s.Deletes = deletes{}
	}
	s.Phase = next

	w := newVersionWriter(j.lake, j.folder, s, numbered(schema, base))
	err = j.propose(ctx, w, p, base)
	if err != nil && !errors.Is(err, catalog.ErrUnknown) {
		return errors.Join(err, j.folder.delete(context.WithoutCancel(ctx), w.written...))
	}
	return err
}

// propose writes the next version's snapshots, and stores it unless another publisher has stored one.
func (j *job) propose(ctx context.Context, w *versionWriter, p plan, base icetable.Metadata) (err error) {
	s := &j.state
	// Republish raises the version past every sequence number of a foreign write.
	sequence := max(base.LastSequenceNumber(), s.Version)
	parent := currentID(base)
	s.Version++
	s.Location = j.folder.location
	s.Supersedes = nil
	if p.restart {
		s.Supersedes, parent = parent, nil
		w.retireAll(sequence + 1)
	}
	if w.deleted, err = j.publishedDeletions(ctx, p); err != nil {
		return err
	}
	var added []icetable.Snapshot
	for i, c := range p.changes {
		sequence++
		written, list, err := w.write(ctx, parent, sequence, c)
		if err != nil {
			return err
		}
		kept := snapshot{ID: written.SnapshotID, Version: s.Version, Sequence: sequence, Seq: p.upTo, At: j.lake.Now(), List: list}
		if i < len(p.changes)-1 {
			kept.Seq = s.Seq // it has files that left the table before p.upTo
		}
		s.Snapshots = append(s.Snapshots, kept)
		added = append(added, written)
		parent = &written.SnapshotID
	}
	s.Seq = p.upTo
	s.extendRetention(j.Publisher)
	s.expire(j.lake.Now())
	if s.Metadata, err = describe(base, s, w.schema, added); err != nil {
		return err
	}
	return j.save(ctx)
}

func isNew(c types.Column, base icetable.Metadata) bool {
	_, isPublished := c.StoredAs(fieldsOf(base))
	return !isPublished
}

// fieldsOf returns a function that reports whether the current schema has a field id.
func fieldsOf(m icetable.Metadata) func(fieldID int) bool {
	return func(fieldID int) bool {
		_, found := m.CurrentSchema().FindFieldByID(fieldID)
		return found
	}
}

// fillDefaults rewrites the files that lack a column with a default, since version 2 of
// Iceberg has no defaults. If there were any, the plan is out of date, and it returns errAgain.
func (j *job) fillDefaults(ctx context.Context, p plan, base icetable.Metadata) (err error) {
	table := j.stored.Table
	suspects := p.newFiles()
	hasNewDefault := slices.ContainsFunc(table.Definition.Columns, func(c types.Column) bool { return c.Initial != "" && isNew(c, base) })
	if hasNewDefault && !p.restart {
		if suspects, err = j.lake.Catalog.FilesAsOf(ctx, table.ID, table.Seq); err != nil {
			return err
		}
	}
	rewritten, err := change.Backfill(ctx, j.lake, table, suspects)
	if rewritten {
		return again(err)
	}
	return err
}

// metadata returns that of the stored version, or of an empty table if there is none.
func (j *job) metadata() (icetable.Metadata, error) {
	if j.state.Metadata != nil {
		return icetable.ParseMetadataBytes(j.state.Metadata)
	}
	id, err := uuid.Parse(j.stored.TableID)
	if err != nil {
		return nil, err
	}
	definition := j.stored.Table.Definition
	schema := schemaOf(definition.Columns, definition.Upsert)
	properties := ice.Properties{ownerProperty: j.stored.TableID}
	return icetable.NewMetadataWithUUID(schema, ice.UnpartitionedSpec, icetable.UnsortedSortOrder, j.folder.location, properties, id)
}
