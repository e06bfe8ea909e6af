package iceberg_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/parquet-go/parquet-go"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table/iceberg"
)

const addInferredColumn = `ALTER TABLE t ADD COLUMN n INT EXACT NOT NULL DEFAULT 1; ALTER TABLE t SET ENABLE_SCHEMA_EVOLUTION = TRUE`

// loadFraction loads a row whose n has that many digits after the point.
func (r *rig) loadFraction(digits int) {
	r.t.Helper()
	r.rows++
	name := fmt.Sprintf("%d.json", r.rows)
	r.Put(name, fmt.Sprintf(`{"id": %d, "n": 0.%0*d}`, r.rows, digits, 5))
	r.Load(pipe.Copy{Files: []string{name}, Format: format.JSON{}})
}

// wantSnapshotsToFitTheirSchemas checks that every file has each column under the id and the scale of its snapshot's schema.
func (r *rig) wantSnapshotsToFitTheirSchemas(found *icetable.Table) {
	r.t.Helper()
	schemas := found.Metadata().Schemas()
	for _, s := range found.Metadata().Snapshots() {
		schema := schemas[slices.IndexFunc(schemas, func(each *ice.Schema) bool { return each.ID == *s.SchemaID })]
		paths, _ := r.files(s)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			laketest.Check(r.t, err)
			file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
			laketest.Check(r.t, err)
			for _, stored := range file.Metadata().Schema[1:] {
				field, _ := schema.FindFieldByName(stored.Name)
				laketest.Equal(r.t, int(stored.FieldID), field.ID)
				decimal, _ := field.Type.(ice.DecimalType)
				laketest.Equal(r.t, int(stored.Scale.V), decimal.Scale())
			}
		}
	}
}

func TestAWideningIsNoAppendAndNoDelete(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.exec(addInferredColumn)
		r.insert()
		f := r.follow()

		r.insert()
		r.exec(`ALTER TABLE t ALTER n NUMBER(21,2)`)
		r.insert()
		laketest.Equal(t, f.next(), "append[2] replace append[3]")

		r.exec(`ALTER TABLE t ALTER n NUMBER(25,2)`)
		laketest.Equal(t, f.next(), "append[]") // which carries the schema

		r.insert()
		r.loadFraction(3)
		r.insert()
		r.compact()
		laketest.Equal(t, f.next(), "append[4] replace append[5 6] replace")
		f.wantEveryRowOnce()
		r.wantSnapshotsToFitTheirSchemas(r.verify())
	})
}

func TestEverySnapshotFitsItsSchemaWhateverTheBacklog(t *testing.T) {
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRig(t, iceberg.Publisher{}, nil)
		r.exec(addInferredColumn)
		f := r.follow()
		scale := 9
		deleted := map[int64]bool{}
		for range 24 {
			switch action := random.IntN(10); {
			case action == 0 && scale < 19:
				scale++
				r.exec(fmt.Sprintf(`ALTER TABLE t ALTER n NUMBER(%d,%d)`, 19+scale, scale))
			case action <= 2 && scale < 19:
				scale++
				r.loadFraction(scale)
			case action == 3:
				r.compact()
			case action == 4:
				id := int64(random.IntN(r.rows + 1))
				deleted[id] = true
				r.exec(fmt.Sprintf(`DELETE FROM t WHERE id = %d`, id))
			case action == 5:
				f.next()
			default:
				r.insert()
			}
		}
		f.next()
		r.wantSnapshotsToFitTheirSchemas(r.verify())
		// A row that comes and goes while a column changes its id is never published.
		for id := range deleted {
			if id > 0 && !slices.Contains(f.ids, id) {
				f.ids = append(f.ids, id)
			}
		}
		f.wantEveryRowOnce()
	}
}

func TestPyIcebergReadsAColumnThatALoadWidened(t *testing.T) {
	python, r := testenv.Python(t), newRig(t, iceberg.Publisher{}, nil)
	var c comparison
	r.exec(addInferredColumn)
	r.insert()
	c.add(r, "before", r.publish().MetadataLocation, nil)
	r.insert()
	r.loadFraction(2)
	c.add(r, "after", r.publish().MetadataLocation, map[string]int{"N < 1.000000000": 1})
	c.run(t, python)
}
