package iceberg_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table/iceberg"
)

func TestABackupRestoredInPlaceGoesOnPublishing(t *testing.T) {
	laketest.SQLiteOnly(t)
	r := newRig(t, iceberg.Publisher{}, nil)
	r.insert()
	r.insert()
	r.publish()
	r.exec(`DELETE FROM t WHERE id = 1`) // only the snapshots keep its file
	before := r.publish()
	dir := filepath.Join(t.TempDir(), "copy")
	laketest.Check(t, r.Backup(t.Context(), dir))
	r.insert()
	r.publish()
	laketest.Check(t, r.Close())
	laketest.Check(t, os.RemoveAll(r.dir))
	laketest.Check(t, os.Rename(dir, r.dir))
	r.Reopen(r.options)
	laketest.Equal(t, r.verify().CurrentSnapshot().SnapshotID, before.SnapshotID)
	r.insert()
	r.verify()
}

func TestADropInABackupLeavesTheOriginalsTable(t *testing.T) {
	laketest.SQLiteOnly(t)
	r := newRig(t, iceberg.Publisher{}, sqlCatalog(t))
	r.insert()
	before := r.publish()
	dir := t.TempDir()
	laketest.Check(t, r.Backup(t.Context(), dir))
	rows, err := laketest.Open(t, dir, r.options).Exec(t.Context(), `DROP TABLE t`)
	laketest.Check(t, err)
	rows.Release()
	laketest.Equal(t, r.open(before.Location).MetadataLocation(), before.MetadataLocation)
}
