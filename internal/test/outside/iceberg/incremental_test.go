package iceberg_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/parquet-go/parquet-go"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table/iceberg"
)

// follower reads a table as Java's incremental scan does: of the snapshots between the last
// one that it saw and the current one, it takes the files that the appends added.
type follower struct {
	r   *rig
	at  *int64
	ids []int64
}

var errNotAnAncestor = errors.New("the reader's snapshot is not an ancestor of the current one")

// follow publishes, and returns a reader that has read the table.
func (r *rig) follow() *follower {
	r.t.Helper()
	f := &follower{r: r}
	f.next()
	return f
}

// unseen returns the snapshots that came after the reader's, oldest first.
func (f *follower) unseen(found *icetable.Table) (all []*icetable.Snapshot, err error) {
	id := &found.CurrentSnapshot().SnapshotID
	for id != nil && (f.at == nil || *id != *f.at) {
		s := found.SnapshotByID(*id)
		if s == nil {
			return nil, errNotAnAncestor
		}
		all = append(all, s)
		id = s.ParentSnapshotID
	}
	if id == nil && f.at != nil {
		return nil, errNotAnAncestor
	}
	slices.Reverse(all)
	return all, nil
}

// next publishes and reads on. It returns each new snapshot's operation, with the ids of an append.
func (f *follower) next() string {
	t := f.r.t
	t.Helper()
	found := f.r.verify()
	snapshots, err := f.unseen(found)
	laketest.Check(t, err)
	var steps []string
	for _, s := range snapshots {
		added, deleted := f.r.changedIDs(s, ice.EntryStatusADDED), f.r.changedIDs(s, ice.EntryStatusDELETED)
		step := string(s.Summary.Operation)
		switch s.Summary.Operation {
		case icetable.OpAppend:
			laketest.Equal(t, len(deleted), 0)
			f.ids = append(f.ids, added...)
			step += fmt.Sprint(added)
		case icetable.OpReplace:
			laketest.Equal(t, fmt.Sprint(added), fmt.Sprint(deleted))
		case icetable.OpDelete:
			laketest.Equal(t, len(added), 0)
		}
		steps = append(steps, step)
		f.at = &s.SnapshotID
	}
	return strings.Join(steps, " ")
}

// changedIDs returns, in order, the first column of the files that a snapshot added or deleted.
func (r *rig) changedIDs(s *icetable.Snapshot, status ice.ManifestEntryStatus) (ids []int64) {
	r.t.Helper()
	manifests, err := s.Manifests(iceio.LocalFS{})
	laketest.Check(r.t, err)
	for _, m := range manifests {
		if m.SnapshotID() != s.SnapshotID {
			continue
		}
		for _, e := range laketest.Collect(r.t, m.Entries(iceio.LocalFS{}, false)) {
			if e.Status() == status && e.SnapshotID() == s.SnapshotID {
				ids = append(ids, r.readIDs(e.DataFile().FilePath(), e.DataFile().Count())...)
			}
		}
	}
	slices.Sort(ids)
	return ids
}

func (r *rig) readIDs(path string, count int64) (ids []int64) {
	r.t.Helper()
	file, err := os.Open(path)
	laketest.Check(r.t, err)
	defer func() { laketest.Check(r.t, file.Close()) }()
	reader := parquet.NewReader(file)
	rows := make([]parquet.Row, count)
	if n, err := reader.ReadRows(rows); n != len(rows) {
		r.t.Fatalf("%s has %d rows of %d: %v", path, n, count, err)
	}
	for _, row := range rows {
		ids = append(ids, row[0].Int64())
	}
	return ids
}

// wantEveryRowOnce compares what the reader has with all the rows that were ever inserted.
func (f *follower) wantEveryRowOnce() {
	f.r.t.Helper()
	var want []int64
	for id := range f.r.rows {
		want = append(want, int64(id+1))
	}
	laketest.Equal(f.r.t, fmt.Sprint(slices.Sorted(slices.Values(f.ids))), fmt.Sprint(want))
}

func (r *rig) compact() {
	r.t.Helper()
	laketest.Check(r.t, r.T.Compact(r.t.Context()))
}

// reload deletes rows and loads a new one, in one commit.
func (r *rig) reload(where string) {
	r.t.Helper()
	r.rows++
	name := fmt.Sprintf("%d.csv", r.rows)
	r.Put(name, fmt.Sprintln(r.rows))
	r.Load(pipe.Copy{Files: []string{name}, DeleteWhere: where})
}

func TestEachKindOfCommitHasItsOperation(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.insert()
		reader := r.follow()

		r.insert()
		r.compact()
		r.insert()
		laketest.Equal(t, reader.next(), "append[2 3] replace")

		r.compact()
		laketest.Equal(t, reader.next(), "replace")

		r.exec(`DELETE FROM t WHERE id = 1`)
		laketest.Equal(t, reader.next(), "overwrite")

		r.reload("id = 2")
		laketest.Equal(t, reader.next(), "overwrite append[4]")

		r.insert()
		r.exec(`DELETE FROM t WHERE id = 4; TRUNCATE t`)
		r.insert()
		laketest.Equal(t, reader.next(), "append[5] delete append[6]")

		r.exec(`ALTER TABLE t ADD COLUMN plain INT`)
		laketest.Equal(t, reader.next(), "append[]")

		r.exec(`ALTER TABLE t ADD COLUMN filled INT DEFAULT 1`)
		laketest.Equal(t, reader.next(), "replace")
	})
}

func TestNewRowsAreAppendedWithTheDefaultsOfLaterColumns(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil)
	reader := r.follow()
	r.insert()
	r.exec(`ALTER TABLE t ADD COLUMN n INT NOT NULL DEFAULT 7`)
	// With no replace after it, the append has the file that was rewritten to hold the default.
	laketest.Equal(t, reader.next(), "append[1]")
}

func TestUnpublishedLoadsOutlastTheGracePeriod(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.insert()
		reader := r.follow()
		r.insert()
		r.compact()
		r.insert()
		r.exec(`DELETE FROM t WHERE id = 3`)
		r.sweepAfterADay()
		laketest.Equal(t, reader.next(), "append[2 3] replace delete")

		r.Advance(laketest.Day)
		r.verify()
		r.sweepAfterADay()
		laketest.Equal(t, len(r.glob("*.parquet")), 1)
	})
}

func TestAnIncrementalReaderGetsEveryRowOnce(t *testing.T) {
	// The limit is lower than the number of snapshots that are published together.
	everywhere(t, iceberg.Publisher{MaxSnapshots: 1}, func(t *testing.T, r *rig) {
		random := rand.New(rand.NewPCG(17, 17))
		reader := r.follow()
		for range 80 {
			recent := fmt.Sprint("id = ", r.rows-random.IntN(4))
			switch n := random.IntN(20); {
			case n == 0:
				r.exec(`TRUNCATE t`)
			case n == 1:
				r.sweepAfterADay()
			case n < 5:
				r.compact()
			case n < 7:
				r.exec(`DELETE FROM t WHERE ` + recent)
			case n < 9:
				r.reload(recent)
			case n < 12:
				reader.next()
			default:
				r.insert()
			}
		}
		reader.next()
		reader.wantEveryRowOnce()
	})
}

func TestALongBacklogTakesSeveralVersions(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil)
	r.insert()
	reader := r.follow()
	for range 20 {
		r.reload(fmt.Sprint("id = ", r.rows))
	}
	r.exec(`ALTER TABLE t ADD COLUMN n INT DEFAULT 7`)
	reader.next()
	reader.wantEveryRowOnce()

	// The version between has a file that lacks the default, and so does not show the column.
	between, err := os.ReadFile(r.glob("metadata/v2.metadata.json")[0])
	laketest.Check(t, err)
	metadata, err := icetable.ParseMetadataBytes(between)
	laketest.Check(t, err)
	laketest.Equal(t, metadata.CurrentSchema().NumFields(), 1)
	laketest.Equal(t, columnsOf(r.verify()), "id n")
}

func TestStartingAfreshStopsAnIncrementalReader(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.insert()
		reader := r.follow()
		laketest.Check(t, laketest.Err(r.T.Republish(t.Context())))
		laketest.Is(t, laketest.Err(reader.unseen(r.verify())), errNotAnAncestor)

		reader = r.follow()
		laketest.Check(t, os.Remove(r.verify().CurrentSnapshot().ManifestList))
		laketest.Is(t, laketest.Err(reader.unseen(r.verify())), errNotAnAncestor)
		r.follow().wantEveryRowOnce()
	})
}

func TestSnapshotsHaveTimesAndNumbersOfTheirOwn(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.publish()
		r.insert()
		r.reload("TRUE")
		all := r.verify().Metadata().Snapshots()
		laketest.Equal(t, len(all), 4)
		for i := 1; i < len(all); i++ {
			laketest.Equal(t, all[i].TimestampMs > all[i-1].TimestampMs, true)
			laketest.Equal(t, all[i].SequenceNumber, all[i-1].SequenceNumber+1)
		}
	})
}
