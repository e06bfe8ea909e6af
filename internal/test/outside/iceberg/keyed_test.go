package iceberg_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
	"github.com/penstock/penstock/table/iceberg"
)

const filePathID = 2147483546

// setUpsert takes nil to make the table ordinary.
func (r *rig) setUpsert(u *table.Upsert) {
	r.t.Helper()
	options, err := r.T.Options(r.t.Context())
	laketest.Check(r.t, err)
	options.Upsert = u
	laketest.Check(r.t, r.T.SetOptions(r.t.Context(), options))
}

// makeKeyed gives the table the key id, and a column v in which 'gone' deletes the key.
func (r *rig) makeKeyed() *rig {
	r.t.Helper()
	r.exec(`ALTER TABLE t ADD COLUMN v VARCHAR`)
	r.setUpsert(&table.Upsert{Key: []string{"id"}, DeleteWhen: "v = 'gone'"})
	return r
}

// upsert commits one file, with the same value for each key.
func (r *rig) upsert(value string, ids ...int) {
	r.t.Helper()
	var rows []string
	for _, id := range ids {
		rows = append(rows, fmt.Sprintf("(%d, '%s')", id, value))
	}
	r.exec(`INSERT INTO t (id, v) VALUES ` + strings.Join(rows, ", "))
}

func sortedRows(rows []string) string { return strings.Join(slices.Sorted(slices.Values(rows)), " ") }

func (r *rig) ownRows() string { return sortedRows(strings.Fields(r.Rows())) }

// rowsAt reads a snapshot with iceberg-go.
func (r *rig) rowsAt(found *icetable.Table, snapshotID int64) string {
	r.t.Helper()
	_, records, err := found.Scan(icetable.WithSnapshotID(snapshotID)).ToArrowRecords(r.t.Context())
	laketest.Check(r.t, err)
	var rows []string
	for record, err := range records {
		laketest.Check(r.t, err)
		for row := range int(record.NumRows()) {
			var values []string
			for _, column := range record.Columns() {
				values = append(values, strings.ReplaceAll(column.ValueStr(row), "(null)", "NULL"))
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		record.Release()
	}
	return sortedRows(rows)
}

// deleteFiles returns those of a snapshot. Each must be the only one of a data file that the snapshot has.
func (r *rig) deleteFiles(s icetable.Snapshot) (files []ice.DataFile) {
	r.t.Helper()
	unclaimed, _ := r.files(s)
	manifests, err := s.Manifests(iceio.LocalFS{})
	laketest.Check(r.t, err)
	for _, m := range manifests {
		if m.ManifestContent() == ice.ManifestContentData {
			continue
		}
		live := laketest.Collect(r.t, m.Entries(iceio.LocalFS{}, true))
		laketest.Equal(r.t, len(live) > 0, true)
		for _, entry := range live {
			f := entry.DataFile()
			laketest.Equal(r.t, f.ContentType(), ice.EntryContentPosDeletes)
			path := string(f.LowerBoundValues()[filePathID])
			laketest.Equal(r.t, string(f.UpperBoundValues()[filePathID]), path)
			laketest.Equal(r.t, slices.Contains(unclaimed, path), true)
			unclaimed = slices.DeleteFunc(unclaimed, func(other string) bool { return other == path })
			files = append(files, f)
		}
	}
	return files
}

func (r *rig) total(s icetable.Snapshot, name string) int {
	r.t.Helper()
	n, err := strconv.Atoi(s.Summary.Properties["total-"+name])
	laketest.Check(r.t, err)
	return n
}

// verifyKeyed is verify for a table whose files may have deleted rows.
func (r *rig) verifyKeyed() *icetable.Table {
	r.t.Helper()
	found := r.open(r.publish().Location)
	current := *found.CurrentSnapshot()
	rows := r.rowsAt(found, current.SnapshotID)
	laketest.Equal(r.t, rows, r.ownRows())
	laketest.Equal(r.t, r.total(current, "records")-r.total(current, "position-deletes"), len(strings.Fields(rows)))
	laketest.Equal(r.t, r.total(current, "delete-files"), len(r.deleteFiles(current)))
	r.wantOnlyItsManifests(found)
	return found
}

// nextKeyed publishes, and returns the operation and the rows of each new snapshot.
func (f *follower) nextKeyed() (steps []string) {
	f.r.t.Helper()
	found := f.r.verifyKeyed()
	snapshots, err := f.unseen(found)
	laketest.Check(f.r.t, err)
	for _, s := range snapshots {
		f.r.deleteFiles(*s)
		steps = append(steps, fmt.Sprintf("%s(%s)", s.Summary.Operation, f.r.rowsAt(found, s.SnapshotID)))
		f.at = &s.SnapshotID
	}
	return steps
}

func (f *follower) want(steps string) {
	f.r.t.Helper()
	laketest.Equal(f.r.t, strings.Join(f.nextKeyed(), " "), steps)
}

func TestTheSnapshotsOfAKeyedTable(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		reader := r.makeKeyed().follow()
		r.upsert("a", 1, 2, 3)
		reader.want("append(1|a 2|a 3|a)")
		r.exec(`INSERT INTO t VALUES (4, 'a'), (4, 'b')`) // an insert and an update of one key in one commit
		reader.want("overwrite(1|a 2|a 3|a 4|b)")
		r.upsert("c", 1)
		r.upsert("d", 1, 5)
		reader.want("overwrite(1|d 2|a 3|a 4|b 5|d)")
		r.upsert("gone", 2)
		r.exec(`DELETE FROM t WHERE id = 5`)
		reader.want("delete(1|d 3|a 4|b)")

		r.upsert("e", 6)
		r.compact()
		r.upsert("f", 3)
		reader.want("append(1|d 3|a 4|b 6|e) replace(1|d 3|a 4|b 6|e) overwrite(1|d 3|f 4|b 6|e)")

		r.compact()
		reader.want("replace(1|d 3|f 4|b 6|e)")
		laketest.Equal(t, len(r.deleteFiles(*r.verify().CurrentSnapshot())), 0)
		r.upsert("g", 3)
		r.exec(`TRUNCATE t`)
		reader.want("delete()")
	})
}

func TestAKeyedTableIsPublishedAfreshWithItsDeletes(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.makeKeyed().upsert("a", 1, 2, 3)
		r.upsert("b", 1)
		r.sweepAfterADay()
		(&follower{r: r}).want("overwrite(1|b 2|a 3|a)")

		r.upsert("c", 2)
		laketest.Check(t, laketest.Err(r.T.Republish(t.Context())))
		(&follower{r: r}).want("overwrite(1|b 2|c 3|a)")

		laketest.Check(t, os.Remove(r.glob("metadata/*.parquet")[0]))
		(&follower{r: r}).want("overwrite(1|b 2|c 3|a)")

		r.exec(`ALTER TABLE t UNSET CATALOG`)
		laketest.Equal(t, len(r.glob("metadata/*.parquet")), 0)
	})
}

func TestDeleteFilesStayFewUnderSteadyUpdates(t *testing.T) {
	r := newRig(t, iceberg.Publisher{MaxSnapshots: 2}, nil).makeKeyed()
	r.upsert("a", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	for id := range 9 {
		r.upsert("b", id)
		laketest.Equal(t, len(r.deleteFiles(*r.verifyKeyed().CurrentSnapshot())), 1)
		laketest.Equal(t, len(r.glob("metadata/*.parquet")), min(id+1, 2))
	}
	r.sweepAfterADay()
	found, err := r.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(found.Problems), "[]")
	laketest.Equal(t, len(r.verifyKeyed().Metadata().Snapshots()), 1)
}

func TestALongKeyedBacklogTakesSeveralVersions(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	r.upsert("a", 1, 2, 3)
	reader := &follower{r: r}
	reader.nextKeyed()
	var want []string
	for i := range 18 {
		r.upsert(strconv.Itoa(i), 1)
		r.compact()
		want = append(want, fmt.Sprintf("overwrite(%[1]s) replace(%[1]s)", r.ownRows()))
	}
	r.upsert("b", 2)
	reader.want(strings.Join(want, " ") + " overwrite(1|17 2|b 3|a)")
}

// The hook commits an update while the compaction writes its file.
func TestADeleteThatRacesACompactionIsPublished(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	r.upsert("a", 1, 2)
	r.upsert("a", 3, 4)
	reader := r.follow()
	calls := 0
	peer := r.hookedPeer(func() error {
		if calls++; calls == 1 {
			r.upsert("gone", 3)
		}
		return nil
	})
	laketest.Check(t, peer.Compact(t.Context()))
	reader.want("delete(1|a 2|a 4|a) replace(1|a 2|a 4|a)")
}

func TestEveryKeyedSnapshotIsTheTableAtACommit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	reader := r.follow()
	states := []string{""} // since the last snapshot, oldest first
	for step := range 80 {
		keys := []int{random.IntN(12), random.IntN(12), random.IntN(12), random.IntN(12)}
		switch n := random.IntN(20); {
		case n < 13:
			r.upsert(strconv.Itoa(step), keys...)
		case n < 15:
			r.upsert("gone", keys[:2]...)
		case n < 17:
			r.exec(fmt.Sprintf(`DELETE FROM t WHERE id = %d`, keys[0]))
		default:
			r.compact()
		}
		states = append(states, r.ownRows())
		if random.IntN(4) > 0 {
			continue
		}
		for _, snapshot := range reader.nextKeyed() {
			operation, rows, _ := strings.Cut(strings.TrimSuffix(snapshot, ")"), "(")
			at := slices.Index(states, rows)
			if at < 0 || operation == "replace" && at > 0 {
				t.Fatalf("step %d: the snapshot %s does not fit the states %q", step, snapshot, states)
			}
			states = states[at:]
		}
	}
}

func TestIdentifierFieldsFollowTheKey(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		identifiers := func() string {
			schema := r.verifyKeyed().Schema()
			var fields []string
			for _, id := range schema.IdentifierFieldIDs {
				field, _ := schema.FindFieldByID(id)
				laketest.Equal(t, field.Required, true)
				fields = append(fields, fmt.Sprint(field.Name, " ", field.Type))
			}
			return strings.ToLower(strings.Join(fields, "; "))
		}
		r.exec(`ALTER TABLE t ADD COLUMN gone INT, v VARCHAR, w INT; ALTER TABLE t DROP COLUMN gone`)
		r.setUpsert(&table.Upsert{Key: []string{"v", "id"}})
		r.upsert("a", 1, 2, 3)
		r.upsert("a", 1)
		laketest.Equal(t, identifiers(), "v string; id long")
		r.exec(`ALTER TABLE t RENAME COLUMN v TO region`)
		laketest.Equal(t, identifiers(), "region string; id long")
		r.exec(`INSERT INTO t VALUES (2, 'a', 7); ALTER TABLE t ALTER id NUMBER(25,0); INSERT INTO t VALUES (3, 'a', 8)`)
		laketest.Equal(t, identifiers(), "region string; id decimal(25, 0)")
		r.exec(`TRUNCATE t`)
		r.setUpsert(nil)
		laketest.Equal(t, identifiers(), "")
	})
}

func TestATableThatLosesItsKeyAppendsAgain(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	r.upsert("a", 1, 2)
	reader := r.follow()
	r.upsert("b", 1)
	r.exec(`TRUNCATE t`)
	r.setUpsert(nil)
	r.upsert("c", 1, 1)
	reader.want("delete() append(1|c 1|c)")
}

func TestALoadThatWidensAKeyedTable(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	r.exec(addInferredColumn)
	r.upsert("a", 1, 2, 3)
	reader := r.follow()
	r.upsert("b", 1)
	r.Put("wider.json", `{"id": 2, "v": "c", "n": 0.5}`)
	r.Load(pipe.Copy{Format: format.JSON{}})
	found := r.open(r.publish().Location)
	snapshots, err := reader.unseen(found)
	laketest.Check(t, err)
	laketest.Equal(t, len(snapshots), 2)
	laketest.Equal(t, r.rowsAt(found, snapshots[0].SnapshotID), "1|b|1 2|a|1 3|a|1")
	laketest.Equal(t, r.rowsAt(found, snapshots[1].SnapshotID), "1|b|1 2|c|0.5 3|a|1")
	r.wantSnapshotsToFitTheirSchemas(found)
}

func TestADefaultIsFilledIntoTheLiveRowsOnly(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	r.exec(`INSERT INTO t VALUES (1, NULL), (1, 'a'), (2, 'a'), (3, 'a')`)
	r.upsert("b", 2)
	r.publish()
	r.exec(`ALTER TABLE t ADD PRIMARY KEY (v)`) // v becomes NOT NULL, though a deleted row has a NULL
	r.verifyKeyed()
	r.exec(`ALTER TABLE t ADD COLUMN region VARCHAR DEFAULT 'eu'`)
	laketest.Equal(t, len(r.deleteFiles(*r.verifyKeyed().CurrentSnapshot())), 0)
	r.upsert("c", 1)
	r.verifyKeyed()
	laketest.Equal(t, r.ownRows(), "1|c|eu 2|b|eu 3|a|eu")
}

func TestACrashAtEveryStepOfAKeyedTable(t *testing.T) {
	crash := errors.New("crash")
	r := newRig(t, iceberg.Publisher{MaxSnapshots: 1}, nil).makeKeyed()
	r.upsert("a", 1, 2, 3)
	location := r.publish().Location
	var before string
	update := func() {
		before = r.ownRows()
		r.rows++
		r.upsert(strconv.Itoa(r.rows), 2, 2)
	}
	atEveryStep(r, update, func(bool) error { return crash }, func(err error) {
		if err != nil {
			laketest.Is(t, err, crash)
		}
		r.sweepAfterADay()
		found := r.open(location)
		if rows := r.rowsAt(found, found.CurrentSnapshot().SnapshotID); rows != before {
			laketest.Equal(t, rows, r.ownRows())
		}
		r.verifyKeyed()
	})
}

func TestErasureReachesTheDeletedRowsOfSnapshots(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.setUpsert(&table.Upsert{Key: []string{"id"}})
		r.insertSecret()
		r.publish()
		r.exec(`INSERT INTO t VALUES (3, 'changed')`) // the text is now only in a deleted row
		r.verifyKeyed()
		laketest.Check(t, laketest.Err(r.Erase(t.Context(), eraseSecret)))
		laketest.Equal(t, fmt.Sprint(r.filesWithSecret()), "[]")
		laketest.Equal(t, len(r.verifyKeyed().Metadata().Snapshots()), 1)
		laketest.Equal(t, r.ownRows(), "1|ann 2|bob 3|changed")
	})
}

func TestABackupHasTheDeleteFiles(t *testing.T) {
	laketest.SQLiteOnly(t)
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	r.upsert("a", 1, 2, 3)
	r.upsert("b", 1)
	before := r.publish()
	dir := filepath.Join(t.TempDir(), "copy")
	laketest.Check(t, r.Backup(t.Context(), dir))
	laketest.Check(t, r.Close())
	laketest.Check(t, os.RemoveAll(r.dir))
	laketest.Check(t, os.Rename(dir, r.dir))
	r.Reopen(r.options)
	laketest.Equal(t, r.verifyKeyed().CurrentSnapshot().SnapshotID, before.SnapshotID)
	r.upsert("c", 2)
	r.verifyKeyed()
	laketest.Equal(t, r.ownRows(), "1|b 2|c 3|a")
}

func TestPyIcebergReadsAKeyedTable(t *testing.T) {
	python := testenv.Python(t)
	r := newRig(t, iceberg.Publisher{}, nil).makeKeyed()
	var c comparison
	add := func(name string) { c.add(r, name, r.publish().MetadataLocation, nil) }

	// So many positions give a delete file several row groups.
	var lines strings.Builder
	for i := range 150_000 {
		fmt.Fprintf(&lines, "%d,%d\n", i%1000, i)
	}
	r.Put("many.csv", lines.String())
	r.Load(pipe.Copy{Format: format.CSV{}})
	add("a load with many rows for each key")
	for _, script := range []string{
		`INSERT INTO t VALUES (1, 'b'), (2, 'gone'), (3, NULL), (3, 'b'), (5000, 'b')`,
		`DELETE FROM t WHERE id BETWEEN 10 AND 900`,
		`ALTER TABLE t ADD PRIMARY KEY (v)`,
		`ALTER TABLE t RENAME COLUMN id TO k; INSERT INTO t VALUES (4, 'c')`,
		`ALTER TABLE t ALTER k NUMBER(25,0); INSERT INTO t VALUES (5, 'd')`,
	} {
		r.exec(script)
		add(script)
	}
	r.compact()
	add("compact")
	c.run(t, python)
}
