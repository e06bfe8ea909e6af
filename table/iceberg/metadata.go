package iceberg

import (
	"encoding/json"
	"slices"
	"time"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
)

const formatVersion = 2

// schemaOf takes a nil Upsert for an ordinary table.
func schemaOf(columns []types.Column, upsert *catalog.Upsert) *ice.Schema {
	fields := make([]ice.NestedField, len(columns))
	for i, c := range columns {
		fields[i] = ice.NestedField{ID: c.ID, Name: c.Name, Type: typeOf(c.Type), Required: c.NotNull, Doc: c.Comment}
	}
	return ice.NewSchemaWithIdentifiers(0, identifiersOf(columns, upsert), fields...)
}

// identifiersOf returns the field ids of a key. It returns none for the columns of an
// earlier commit if those lack a part of the key.
func identifiersOf(columns []types.Column, upsert *catalog.Upsert) []int {
	ids := []int{}
	if upsert == nil {
		return ids
	}
	for _, name := range upsert.Key {
		i := slices.IndexFunc(columns, func(c types.Column) bool { return types.Fold(c.Name) == types.Fold(name) })
		if i < 0 {
			return []int{}
		}
		ids = append(ids, columns[i].ID)
	}
	return ids
}

// isSameSchema takes the identifier fields for a set, which a catalog may return in any order.
func isSameSchema(a, b *ice.Schema) bool {
	sorted := func(s *ice.Schema) *ice.Schema {
		return ice.NewSchemaWithIdentifiers(s.ID, slices.Sorted(slices.Values(s.IdentifierFieldIDs)), s.Fields()...)
	}
	return sorted(a).Equals(sorted(b))
}

func typeOf(t types.Type) ice.Type {
	switch t.Kind {
	case types.Int:
		return ice.PrimitiveTypes.Int64
	case types.Number:
		return ice.DecimalTypeOf(t.Precision, t.Scale)
	case types.Float:
		return ice.PrimitiveTypes.Float64
	case types.Boolean:
		return ice.PrimitiveTypes.Bool
	case types.Binary:
		return ice.PrimitiveTypes.Binary
	case types.Date:
		return ice.PrimitiveTypes.Date
	case types.Time:
		return ice.PrimitiveTypes.Time
	case types.TimestampNTZ:
		return ice.PrimitiveTypes.Timestamp
	case types.TimestampLTZ, types.TimestampTZ:
		return ice.PrimitiveTypes.TimestampTz
	default:
		return ice.PrimitiveTypes.String
	}
}

func currentID(m icetable.Metadata) *int64 {
	if current := m.CurrentSnapshot(); current != nil {
		return &current.SnapshotID
	}
	return nil
}

// numbered returns a schema under the id that it has, or would be given, in a table.
func numbered(schema *ice.Schema, in icetable.Metadata) *ice.Schema {
	id := 0
	for _, known := range in.Schemas() {
		if isSameSchema(known, schema) {
			return known
		}
		id = max(id, known.ID+1)
	}
	return ice.NewSchemaWithIdentifiers(id, schema.IdentifierFieldIDs, schema.Fields()...)
}

// updatesFor returns what takes a table to a state, which has that schema and those new snapshots.
func updatesFor(base icetable.Metadata, s *state, schema *ice.Schema, added []icetable.Snapshot) (updates []icetable.Update) {
	if base.Location() != s.Location {
		updates = append(updates, icetable.NewSetLocationUpdate(s.Location))
	}
	schema = numbered(schema, base)
	updates = append(updates, schemaUpdates(base, schema)...)
	// By the wall clock and not the DB's, since catalogs hold it against their own.
	timestamp := max(time.Now().UnixMilli(), base.LastUpdatedMillis())
	if current := base.CurrentSnapshot(); current != nil {
		timestamp = max(timestamp, current.TimestampMs+1)
	}
	for _, each := range added {
		each.SchemaID = &schema.ID
		each.TimestampMs = timestamp
		timestamp++ // a reader that starts from a time could not order equal ones
		updates = append(updates,
			icetable.NewAddSnapshotUpdate(&each),
			icetable.NewSetSnapshotRefUpdate(icetable.MainBranch, each.SnapshotID, icetable.BranchRef, 0, 0, 0))
	}
	for _, old := range base.Snapshots() {
		if !slices.ContainsFunc(s.Snapshots, func(kept snapshot) bool { return kept.ID == old.SnapshotID }) {
			// Up to 1.8, Java's library takes only one id in an update.
			updates = append(updates, icetable.NewRemoveSnapshotsUpdate([]int64{old.SnapshotID}, false))
		}
	}
	return updates
}

// schemaUpdates makes a numbered schema the current one.
func schemaUpdates(base icetable.Metadata, schema *ice.Schema) []icetable.Update {
	if schema.ID == base.CurrentSchema().ID {
		return nil
	}
	// Java's library does not count a schema that the table had before as added.
	if slices.ContainsFunc(base.Schemas(), func(known *ice.Schema) bool { return isSameSchema(known, schema) }) {
		return []icetable.Update{icetable.NewSetCurrentSchemaUpdate(schema.ID)}
	}
	const lastAdded = -1
	add := addSchema{
		Update:       icetable.NewAddSchemaUpdate(schema),
		schema:       schema,
		lastColumnID: max(base.LastColumnID(), schema.HighestFieldID()),
	}
	return []icetable.Update{add, icetable.NewSetCurrentSchemaUpdate(lastAdded)}
}

// addSchema sends the optional last-column-id, which iceberg-go leaves out. Up to 1.8, Java's
// library then takes the schema's highest id, and refuses it once the last column is dropped.
type addSchema struct {
	icetable.Update
	schema       *ice.Schema
	lastColumnID int
}

func (u addSchema) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"action": u.Action(), "schema": u.schema, "last-column-id": u.lastColumnID})
}

// describe returns the content of a state's metadata file. Old schemas stay in it, since
// some engines look up the one that a manifest was written with.
func describe(base icetable.Metadata, s *state, schema *ice.Schema, added []icetable.Snapshot) ([]byte, error) {
	next, err := icetable.UpdateTableMetadata(base, updatesFor(base, s, schema, added), "")
	if err != nil {
		return nil, err
	}
	return json.Marshal(next)
}
