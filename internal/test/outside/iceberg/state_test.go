package iceberg_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table/iceberg"
)

// editCatalog runs statements on the catalog of the closed lake.
func (r *rig) editCatalog(statements string) {
	r.t.Helper()
	laketest.Check(r.t, r.Close())
	db, err := sql.Open("sqlite", filepath.Join(r.dir, "catalog.db"))
	laketest.Check(r.t, err)
	_, err = db.ExecContext(r.t.Context(), statements)
	laketest.Check(r.t, errors.Join(err, db.Close()))
	r.Reopen(r.options)
}

// asFormatVersion1 removes all that the first release did not store of a publication.
const asFormatVersion1 = `
	DELETE FROM commit_log;
	DELETE FROM publication_faults;
	UPDATE publications SET state = json_set(state, '$.snapshots', json((
		SELECT json_group_array(json(json_remove(value, '$.sequence', '$.retentionNanos', '$.maxVersions')))
		FROM json_each(state, '$.snapshots'))))`

func TestAVersionThatTheFirstReleaseLeftPendingIsPublished(t *testing.T) {
	laketest.SQLiteOnly(t)
	server := &restServer{t: t, behind: sqlCatalog(t)}
	r := newRig(t, iceberg.Publisher{}, server.start())
	r.insert()
	r.publish()
	r.exec(`ALTER TABLE t ADD COLUMN oops INT`)
	r.publish()
	r.insert()
	reader := r.follow()

	// The pending version returns to an earlier schema, and expires two snapshots.
	server.refusesCommits.Store(true)
	r.Advance(laketest.Day)
	r.exec(`ALTER TABLE t DROP COLUMN oops`)
	r.insert()
	laketest.Says(t, laketest.Err(r.T.Publish(t.Context())), "bad request")
	r.insert()
	r.compact()
	r.editCatalog(asFormatVersion1)
	server.refusesCommits.Store(false)

	// Nothing records that the compaction deleted no row, so it cannot be called a replace.
	laketest.Equal(t, reader.next(), "append[3] append[4] overwrite")
	reader.wantEveryRowOnce()
	laketest.Equal(t, columnsOf(r.verify()), "id")
}

func TestAStateOfANewerReleaseIsRefused(t *testing.T) {
	laketest.SQLiteOnly(t)
	for _, path := range []string{"$.later", "$.snapshots[0].later", "$.phase"} {
		r := newRig(t, iceberg.Publisher{}, nil)
		r.publish()
		r.editCatalog(`UPDATE publications SET state = json_set(state, '` + path + `', 'later')`)
		r.insert()
		laketest.Is(t, laketest.Err(r.T.Publish(t.Context())), penstock.ErrNewerFormat)
		laketest.Says(t, laketest.Err(r.T.Republish(t.Context())), `"later"`)
		laketest.Equal(t, len(r.glob("metadata/*.json")), 1)
	}
}
