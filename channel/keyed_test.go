package channel_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var (
	byID         = table.Upsert{Key: []string{"id"}}
	byIDAndOrder = table.Upsert{Key: []string{"id"}, SequenceBy: "seq"}
)

func keyedRig(t *testing.T, columns string, upsert table.Upsert) *rig {
	t.Helper()
	return rigOf(t, laketest.Open(t, "", penstock.Options{}).Define(columns, table.Options{Upsert: &upsert}))
}

func deletes(text string) channel.Rows { return channel.Delete(lines(text)) }
func updates(text string) channel.Rows { return channel.Update(lines(text)) }

// apply commits some appends together.
func (r *rig) apply(c *channel.Channel, appends ...channel.Rows) channel.Commit {
	r.t.Helper()
	for _, rows := range appends {
		r.ok(c.Append(r.ctx, "", rows))
	}
	return r.flush(c)
}

// holds is has, in the order of the rows' text.
func (r *rig) holds(rows string) {
	r.t.Helper()
	laketest.Equal(r.t, strings.Join(slices.Sorted(strings.FieldsSeq(r.Rows())), " "), rows)
}

// causes gives each reject as its operation, row and code.
func causes(rejects []loadmeta.StreamReject) string {
	var all []string
	for _, reject := range rejects {
		all = append(all, fmt.Sprintf("%s:%d:%s", reject.Operation, reject.Row, reject.Code))
	}
	return strings.Join(all, " ")
}

func TestADeleteNeedsOnlyTheKey(t *testing.T) {
	r := keyedRig(t, "n INT NOT NULL, id INT, doc VARIANT NOT NULL", byID)
	c := r.open("c")
	r.apply(c, lines(`{"id":1,"n":1,"doc":1} {"id":2,"n":2,"doc":2} {"id":3,"n":3,"doc":3}`))
	r.ok(c.Append(r.ctx, "7", deletes("{\"id\":\"x\"}\n{\"id\":1}\n{\"n\":2}\n{\"id\":3,\"n\":\"x\",\"other\":1}\n{\"id\":9}")))
	commit := r.apply(c, lines(`{"id":4,"n":4,"doc":4}`))
	r.holds("2|2|2 4|4|4")
	laketest.Equal(t, summary(commit), "token=7 rows=4 rejected=2 replayed=0")
	laketest.Equal(t, causes(commit.Rejects), "delete:1:100038 delete:3:100080")
	laketest.Equal(t, len(commit.Warnings), 0)
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Inserted: 1, Deleted: 2})
	laketest.Equal(t, r.status(c).Upserts, loadmeta.Upserts{Inserted: 4, Deleted: 2})
}

func TestADefaultNeverChoosesTheKeyToChange(t *testing.T) {
	r := keyedRig(t, "id INT DEFAULT 1, n INT", byID)
	commit := r.apply(r.open("c"), lines(`{"n":1}`), deletes(`{}`), updates(`{"n":2}`))
	laketest.Equal(t, causes(commit.Rejects), "delete:1:100072 update:1:100072")
	r.holds("1|1")
}

func TestAnUpdateKeepsTheColumnsThatItDoesNotName(t *testing.T) {
	r := keyedRig(t, "id INT, a STRING NOT NULL, b INT DEFAULT 5, c INT", byID)
	c := r.open("c")
	r.apply(c, lines(`{"id":1,"a":"x","b":1,"c":1} {"id":2,"a":"y","b":2,"c":2}`))
	type change struct {
		ID int
		B  *int
		C  int `penstock:"c,omitzero"`
	}
	commit := r.apply(c,
		updates("{\"id\":9,\"c\":0}\n{\"id\":1,\"a\":null}\n{\"id\":1,\"c\":7}\n{\"id\":8}\n{\"id\":1,\"d\":1}"),
		channel.Update(channel.Structs(slices.Repeat([]change{{ID: 2}}, 10)...)))
	r.holds("1|x|1|7 2|y|NULL|2")
	laketest.Equal(t, causes(commit.Rejects), "update:1:100002 update:2:100072 update:4:100002 update:5:100001")
	laketest.Equal(t, strings.TrimSpace(commit.Rejects[2].Record), `{"id":8}`)
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Updated: 2})
}

func TestLateChangesAreCountedAndIgnored(t *testing.T) {
	r := keyedRig(t, "id INT, seq INT, n INT", byIDAndOrder)
	c := r.open("c")
	r.apply(c, lines(`{"id":1,"seq":5,"n":1}`), deletes(`{"id":2,"seq":5}`))
	commit := r.apply(c, updates(`{"id":1,"seq":4,"n":2} {"id":2,"seq":4,"n":2}`))
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Late: 2})
	commit = r.apply(c, deletes(`{"id":1,"seq":4} {"id":1}`), lines(`{"id":2,"seq":4}`))
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Late: 2})
	laketest.Equal(t, causes(commit.Rejects), "delete:2:100072")
	laketest.Equal(t, r.status(c).Upserts, loadmeta.Upserts{Inserted: 1, Late: 4})
	r.holds("1|5|1")
}

func TestEachAcknowledgementHasItsOwnCounts(t *testing.T) {
	r := keyedRig(t, "id INT, n INT", byID)
	r.apply(r.open("c"), lines(`{"id":1} {"id":2} {"id":3}`))
	e := r.elastic()
	update := r.acked(e.AppendOnce(r.ctx, "a", updates(`{"id":1,"n":1}`)))
	repeat := r.acked(e.AppendOnce(r.ctx, "a", updates(`{"id":1,"n":2}`)))
	whole := r.acked(e.Append(r.ctx, lines(`{"id":"x"} {"id":4} {"id":2,"n":2}`)))
	deletion := r.acked(e.Append(r.ctx, deletes(`{"id":3}`)))
	laketest.Equal(t, r.committed(update.Wait(r.ctx)).Upserts, loadmeta.Upserts{Updated: 1})
	laketest.Equal(t, r.committed(repeat.Wait(r.ctx)).Upserts, loadmeta.Upserts{})
	laketest.Equal(t, r.committed(whole.Wait(r.ctx)).Upserts, loadmeta.Upserts{Inserted: 1, Updated: 1})
	laketest.Equal(t, r.committed(deletion.Wait(r.ctx)).Upserts, loadmeta.Upserts{Deleted: 1})
	laketest.Equal(t, r.status(e).Upserts, loadmeta.Upserts{Inserted: 1, Updated: 2, Deleted: 1})
	r.holds("1|1 2|2 4|NULL")
}

func TestDeletesAndUpdatesNeedAKeyedTableAndNoPipe(t *testing.T) {
	r := inMemory(t)
	c := r.open("c")
	laketest.Says(t, c.Append(r.ctx, "1", channel.Delete(row(1))), "not keyed, so a channel cannot delete")
	laketest.Says(t, laketest.Err(r.elastic().Append(r.ctx, channel.Update(row(1)))), "not keyed, so a channel cannot update")
	laketest.Equal(t, summary(r.apply(c, row(1))), "token= rows=1 rejected=0 replayed=0")

	r = keyedRig(t, "id INT", byID)
	r.ok(laketest.Err(r.CreatePipe(r.ctx, "p", pipe.Copy{Into: "t", From: pipe.Streaming, Select: []string{"$1:key::INT"}})))
	laketest.Says(t, r.open("c", channel.Options{Pipe: "p"}).Append(r.ctx, "1", channel.Delete(row(1))), "with a Pipe cannot delete")
}

func TestStrictChecksARowAsItsOperationReadsIt(t *testing.T) {
	r := keyedRig(t, "id INT, a INT NOT NULL, b INT NOT NULL", byID)
	c := r.open("c", channel.Options{Strict: true, MaxLag: time.Hour})
	laketest.Says(t, c.Append(r.ctx, "", updates(`{"id":1,"a":null}`)), "NOT NULL")
	laketest.Says(t, c.Append(r.ctx, "", deletes(`{"id":null}`)), "NOT NULL")
	r.apply(c, lines(`{"id":1,"a":1,"b":1} {"id":2,"a":2,"b":2}`), updates(`{"id":1,"a":3}`), deletes(`{"id":2}`))
	r.holds("1|3|1")
}

func TestDeleteWhenJudgesTheUpdatedRow(t *testing.T) {
	r := keyedRig(t, "id INT, stock STRING NOT NULL, sold INT", table.Upsert{Key: []string{"id"}, DeleteWhen: "stock::INT = sold"})
	c := r.open("c")
	r.apply(c, lines(`{"id":1,"stock":"2","sold":0} {"id":2,"stock":"2","sold":0} {"id":3,"stock":"2","sold":0}`))
	commit := r.apply(c, updates(`{"id":1,"sold":2} {"id":1,"sold":1} {"id":2,"stock":"x"} {"id":2,"sold":1}`), deletes(`{"id":3}`))
	laketest.Equal(t, causes(commit.Rejects), "update:2:100002 update:3:100038")
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Updated: 1, Deleted: 2})
	r.holds("2|2|1")
}

func TestAnUpdateEvolvesATableAndKeepsItsNotNull(t *testing.T) {
	r := rigOf(t, laketest.Open(t, "", penstock.Options{}).Define("id INT, n INT NOT NULL, m INT NOT NULL", table.Options{Upsert: &byID, Evolve: true}))
	c := r.open("c")
	r.apply(c, lines(`{"id":1,"n":1,"m":1} {"id":2,"n":2,"m":2}`))
	commit := r.apply(c, updates(`{"id":1,"note":"x"} {"id":1,"n":null}`), deletes(`{"id":2,"other":1}`))
	laketest.Equal(t, causes(commit.Rejects), "update:2:100072")
	r.holds("1|1|1|x")
}

func TestAReplayLeavesDeletesAndUpdatesAmongTheRejects(t *testing.T) {
	r := keyedRig(t, "id STRING(1), seq INT", byIDAndOrder)
	r.apply(r.open("c"), deletes(`{"id":"aa","seq":1}`), updates(`{"id":"b","seq":1}`), lines(`{"id":"cc","seq":2}`))
	r.ok(laketest.Err(r.Exec(r.ctx, "ALTER TABLE t ALTER COLUMN id SET DATA TYPE STRING(2)")))
	result, err := r.Replay(r.ctx, r.T)
	r.ok(err)
	r.holds("cc|2")
	laketest.Equal(t, result.RowsKept, 2)
	laketest.Equal(t, strings.Contains(fmt.Sprint(result.Warnings), "deletes and updates were not tried"), true)
	kept := r.rejects()
	laketest.Equal(t, kept[0].Operation+" "+kept[1].Operation, "delete update")
}

func TestTypedRowsUpsertAndANullKeyOrSequenceIsRejected(t *testing.T) {
	r := keyedRig(t, "id INT, seq INT", byIDAndOrder)
	c := r.open("c")
	type version struct{ ID, Seq *int }
	var rows []version
	for i := range 10 {
		rows = append(rows, version{new(i % 2), new(i)})
	}
	withNulls := slices.Concat(rows[:8], []version{{ID: new(1)}, {Seq: new(1)}})
	commit := r.apply(c, channel.Structs(rows...), deletes(`{"id":0,"seq":8}`), channel.Structs(withNulls...))
	laketest.Equal(t, causes(commit.Rejects), ":9:100072 :10:100072")
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Inserted: 1, Late: 8})
	r.holds("1|9")

	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64, Nullable: true}, {Name: "seq", Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema,
		strings.NewReader("["+strings.Repeat(`{"id":1,"seq":10},`, 8)+`{"id":null,"seq":1}]`))
	r.ok(err)
	defer record.Release()
	commit = r.apply(c, channel.Record(record), channel.Record(record.NewSlice(0, 8)))
	laketest.Equal(t, causes(commit.Rejects), ":9:100072")
	r.holds("1|10")
}

func TestAnUpdateFromARecordDoesNotTakeANullVariantForAbsent(t *testing.T) {
	r := keyedRig(t, "id INT, doc VARIANT", byID)
	c := r.open("c")
	r.apply(c, lines(`{"id":1}`))
	scan, err := r.T.Scan(r.ctx)
	r.ok(err)
	defer scan.Release()
	laketest.Equal(t, scan.Next(), true)
	laketest.Says(t, c.Append(r.ctx, "", channel.Update(channel.Record(scan.Record()))), `the VARIANT "doc" has a NULL`)
}

func TestAnUpdateLosesNothingThatAnotherWriterDidMeanwhile(t *testing.T) {
	for _, test := range []struct{ name, statement, want string }{
		{"replaces the row", "INSERT INTO t VALUES (1, 9, 9)", "1|2|9 2|0|0"},
		{"deletes the row", "DELETE FROM t WHERE id = 1", "2|0|0"},
		{"changes another row", "INSERT INTO t VALUES (2, 9, 9)", "1|2|0 2|9|9"},
		{"adds the missing row", "INSERT INTO t VALUES (3, 9, 9)", "1|2|0 2|0|0 3|2|9"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := rigOf(t, laketest.OnDisk(t, "id INT, a INT, b INT", table.Options{Upsert: &byID}))
			peer := r.Peer(penstock.Options{})
			c := r.open("c")
			r.apply(c, lines(`{"id":1,"a":0,"b":0} {"id":2,"a":0,"b":0}`))
			// A load creates its first file after it has read the rows to update.
			r.disk.beforeCreate.Store(new(func() {
				if _, err := peer.Exec(r.ctx, test.statement); err != nil {
					t.Error(err)
				}
			}))
			r.apply(c, updates(`{"id":1,"a":2} {"id":3,"a":2}`))
			r.holds(test.want)
		})
	}
}

func TestLargeAppendsOfEveryOperationShareACommit(t *testing.T) {
	const keys = 30_000
	r := keyedRig(t, "id INT, text STRING, n INT", byID)
	var whole, changes, gone strings.Builder
	for id := range keys {
		fmt.Fprintf(&whole, "{\"id\":%d,\"text\":\"%064d\"}\n", id, id)
		fmt.Fprintf(&changes, "{\"id\":%d,%50s\"n\":%d}\n", id+1, "", id+1)
		fmt.Fprintf(&gone, "{\"id\":%d}%50s\n", id+3, "")
	}
	c := r.open("c")
	commit := r.apply(c, lines(whole.String()), updates(changes.String()))
	laketest.Equal(t, causes(commit.Rejects), fmt.Sprintf("update:%d:100002", keys))
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Inserted: keys})
	commit = r.apply(c, updates(changes.String()), deletes(gone.String()))
	laketest.Equal(t, commit.Upserts, loadmeta.Upserts{Updated: 2, Deleted: keys - 3})
	r.holds(fmt.Sprintf("0|%064d|NULL 1|%064d|1 2|%064d|2", 0, 1, 2))
}

// keyModel is a keyed table that takes one change at a time.
type keyModel struct {
	rows    map[int]map[string]int
	latest  map[int]int // the sequence of each key's row or deletion
	missing int64
}

func (m *keyModel) change(operation string, fields map[string]int) {
	id := fields["id"]
	switch {
	case fields["seq"] < m.latest[id]:
		return
	case operation == "update" && m.rows[id] == nil:
		m.missing++
		return
	case operation == "update":
		maps.Copy(m.rows[id], fields)
	case operation == "delete":
		delete(m.rows, id)
	default:
		m.rows[id] = map[string]int{"a": -1, "b": -1}
		maps.Copy(m.rows[id], fields)
	}
	m.latest[id] = fields["seq"]
	if row := m.rows[id]; row["a"] == 0 && row["b"] == 0 {
		delete(m.rows, id)
	}
}

func (m *keyModel) String() string {
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(m.rows)) {
		rows = append(rows, fmt.Sprintf("%d|%d|%d|%d", id, m.rows[id]["seq"], m.rows[id]["a"], m.rows[id]["b"]))
	}
	return strings.Join(rows, " ")
}

func TestChangesTakeEffectInTheirOrderAcrossChannels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := keyedRig(t, "id INT, seq INT, a INT DEFAULT -1, b INT NOT NULL DEFAULT -1",
		table.Upsert{Key: []string{"id"}, SequenceBy: "seq", DeleteWhen: "a = 0 AND b = 0"})
	channels := []*channel.Channel{r.open("a"), r.open("b")}
	model := &keyModel{rows: map[int]map[string]int{}, latest: map[int]int{}}
	operations := map[string]func(string) channel.Rows{"whole": lines, "delete": deletes, "update": updates}
	for round := range 60 {
		for range random.IntN(20) {
			operation := []string{"whole", "whole", "update", "update", "delete"}[random.IntN(5)]
			var text strings.Builder
			for range random.IntN(4) {
				fields := map[string]int{"id": random.IntN(8), "seq": round + random.IntN(3)}
				fmt.Fprintf(&text, `{"id":%d,"seq":%d`, fields["id"], fields["seq"])
				for _, name := range []string{"a", "b"} {
					if random.IntN(2) == 0 {
						fields[name] = random.IntN(3)
						fmt.Fprintf(&text, `,%q:%d`, name, fields[name])
					}
				}
				text.WriteString("}\n")
				model.change(operation, fields)
			}
			r.ok(channels[random.IntN(2)].Append(r.ctx, "", operations[operation](text.String())))
		}
		r.ok(r.Flush(r.ctx))
		r.holds(model.String())
	}
	a, b := r.status(channels[0]), r.status(channels[1])
	laketest.Equal(t, a.RowsRejected+b.RowsRejected, model.missing)
	laketest.Equal(t, a.Upserts.Inserted+b.Upserts.Inserted-a.Upserts.Deleted-b.Upserts.Deleted, int64(len(model.rows)))
}
