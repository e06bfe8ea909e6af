package iceberg_test

import (
	"strings"
	"testing"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table/iceberg"
)

func columnsOf(found *icetable.Table) string {
	var names []string
	for _, field := range found.Schema().Fields() {
		names = append(names, strings.ToLower(field.Name))
	}
	return strings.Join(names, " ")
}

func TestASchemaMayReturnToAnEarlierOne(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.exec(`ALTER TABLE t ADD COLUMN a INT`)
		r.publish()
		r.exec(`ALTER TABLE t RENAME COLUMN a TO b`)
		r.publish()
		r.exec(`ALTER TABLE t RENAME COLUMN b TO a`)
		laketest.Equal(t, columnsOf(r.verify()), "id a")
	})
}

func TestTheColumnWithTheHighestIDMayBeDropped(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.exec(`ALTER TABLE t ADD COLUMN a INT, b INT`)
		r.publish()
		r.exec(`ALTER TABLE t DROP COLUMN b`)
		found := r.verify()
		laketest.Equal(t, columnsOf(found), "id a")
		laketest.Equal(t, found.Metadata().LastColumnID(), 3)
	})
}

func TestSeveralSnapshotsMayExpireAtOnce(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		for range 3 {
			r.insert()
			r.publish()
		}
		r.Advance(laketest.Day)
		laketest.Equal(t, len(r.verify().Metadata().Snapshots()), 1)
	})
}

func TestPolarisRefusingTheLocationNamesTheSetting(t *testing.T) {
	server := &restServer{t: t, behind: sqlCatalog(t)}
	server.confinesTables.Store(true)
	r := newRig(t, iceberg.Publisher{}, server.start())
	r.insert()
	laketest.Says(t, laketest.Err(r.T.Publish(t.Context())), "polaris.config.allow.unstructured.table.location")
	server.confinesTables.Store(false)
	r.verify()
}
