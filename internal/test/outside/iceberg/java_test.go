package iceberg_test

import (
	"errors"
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
)

// sentUpdate is one update of a commit, as a REST catalog receives it.
type sentUpdate struct {
	Action       string      `json:"action"`
	Schema       *ice.Schema `json:"schema"`
	LastColumnID *int        `json:"last-column-id"`
	SchemaID     int         `json:"schema-id"`
	SnapshotIDs  []int64     `json:"snapshot-ids"`
}

// checkAsJavaDoes refuses the commits that iceberg-go accepts and Java's iceberg-core does
// not. Most REST catalogs run that library, so each rule holds in at least one of its
// releases from 1.4 on: see TableMetadata.Builder and MetadataUpdateParser.
func checkAsJavaDoes(base icetable.Metadata, updates []sentUpdate) error {
	schemas := base.Schemas()
	lastColumnID := base.LastColumnID()
	hasAddedSchema := false
	for _, u := range updates {
		switch u.Action {
		case icetable.UpdateAddSchema:
			// Up to 1.8, a missing last-column-id is the new schema's highest field id.
			stated := u.Schema.HighestFieldID()
			if u.LastColumnID != nil {
				stated = *u.LastColumnID
			}
			if stated < lastColumnID {
				return fmt.Errorf("invalid last column ID: %d < %d", stated, lastColumnID)
			}
			lastColumnID = stated
			// A schema that the table has already does not count as added.
			hasAddedSchema = !slices.ContainsFunc(schemas, u.Schema.Equals)
			schemas = append(schemas, u.Schema)
		case icetable.UpdateSetCurrentSchema:
			if u.SchemaID == -1 && !hasAddedSchema {
				return errors.New("cannot set last added schema: no schema has been added")
			}
		case icetable.UpdateRemoveSnapshots:
			if len(u.SnapshotIDs) != 1 { // up to 1.8
				return fmt.Errorf("expected one snapshot to remove, but received %d", len(u.SnapshotIDs))
			}
		}
	}
	return nil
}
