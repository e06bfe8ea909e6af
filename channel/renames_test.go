package channel_test

import (
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var unhurried = channel.Options{MaxLag: time.Hour}

func TestBufferedRowsFollowTheirColumns(t *testing.T) {
	for name, c := range map[string]struct{ alter, later, rows string }{
		"a rename":          {"ALTER TABLE t RENAME COLUMN a TO z", `{"z":5,"b":6}`, "1|2 3|NULL 5|6"},
		"two renames":       {"ALTER TABLE t RENAME COLUMN a TO y; ALTER TABLE t RENAME COLUMN y TO z", `{"z":5}`, "1|2 3|NULL 5|NULL"},
		"a name used again": {"ALTER TABLE t RENAME COLUMN a TO z; ALTER TABLE t ADD COLUMN a INT", `{"a":5}`, "1|2|NULL 3|NULL|NULL NULL|NULL|5"},
		"a swap": {
			"ALTER TABLE t RENAME COLUMN a TO z; ALTER TABLE t RENAME COLUMN b TO a; ALTER TABLE t RENAME COLUMN z TO b",
			`{"a":5,"b":6}`, "1|2 3|NULL 6|5",
		},
		"a drop":               {"ALTER TABLE t DROP COLUMN b", `{"a":5}`, "1 3 5"},
		"a drop and an adding": {"ALTER TABLE t DROP COLUMN b; ALTER TABLE t ADD COLUMN b INT", `{"b":5}`, "1|NULL 3|NULL NULL|5"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOf(t, laketest.New(t, "a INT, b INT"))
			ch := r.open("a", unhurried)
			r.ok(ch.Append(r.ctx, "1", lines(`{"A": 1, "\u0062":2}, {"a":3}`+"\n"+`{"a":`)))
			r.ok(laketest.Err(r.Exec(r.ctx, c.alter)))
			r.ok(ch.Append(r.ctx, "2", lines(c.later)))
			commit := r.flush(ch)
			r.has(c.rows)
			laketest.Equal(t, commit.RowsRejected, 1)
			laketest.Equal(t, commit.Rejects[0].Line, 2)
		})
	}
}

func TestARowAppendedAfterARenameNeedsTheNewName(t *testing.T) {
	r := rigOf(t, laketest.New(t, "a INT, b INT"))
	ch := r.open("a", unhurried)
	r.ok(r.T.RenameColumn(r.ctx, "b", "z"))
	r.ok(ch.Append(r.ctx, "1", lines(`{"a":1,"b":2}`)))
	laketest.Says(t, r.flush(ch).Err(), `"b" (is it meant for "z"?)`)
}

func TestBufferedRowsLoseNothingToAnotherProcess(t *testing.T) {
	r := rigOf(t, laketest.OnDisk(t, "a INT, b INT, c INT, d INT"))
	peer := r.Peer(penstock.Options{})
	ch := r.open("a", unhurried)
	r.ok(ch.Append(r.ctx, "1", lines(`{"a":1,"b":2} {"a":3,"c":4}`)))
	r.ok(peer.T.RenameColumn(r.ctx, "b", "z"))
	r.ok(peer.T.DropColumn(r.ctx, "c"))
	r.ok(peer.T.DropColumn(r.ctx, "d"))
	r.ok(peer.T.AddColumn(r.ctx, table.Column{Name: "d", Type: format.Int}))
	r.ok(ch.Append(r.ctx, "2", lines(`{"z":5,"d":6}`)))
	laketest.Says(t, r.flush(ch).Err(), `the field "c"`)
	r.has("1|2|NULL NULL|5|6")
}

func TestARenameLeavesTheKeysOfATransformationAlone(t *testing.T) {
	r := rigOf(t, laketest.New(t, "a INT"))
	r.ok(laketest.Err(r.CreatePipe(r.ctx, "p", pipe.Copy{Into: "t", From: pipe.Streaming, Select: []string{"$1:a::INT"}})))
	ch := r.open("a", channel.Options{Pipe: "p", MaxLag: time.Hour})
	r.ok(ch.Append(r.ctx, "1", lines(`{"a":1}`)))
	r.ok(r.T.RenameColumn(r.ctx, "a", "z"))
	r.flush(ch)
	r.has("1")
}
