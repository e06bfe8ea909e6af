package model

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"pgregory.net/rapid"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

type keyedStep interface{ play(*keyedRun) }

// keyedChange is a step that others can overtake: its call to the lake is apart from its effect on the reference.
type keyedChange interface {
	call(*keyedRun, *laketest.Lake) error
	apply(*keyedRun)
}

var (
	keyedRows = rapid.Custom(func(t *rapid.T) keyedRow {
		upTo := func(most int) int { return of(t, rapid.SampledFrom([]int{1, 2, 3, 4, 5, 6, 7, 8}[:most])) }
		return keyedRow{ID: upTo(6), Seq: upTo(8), A: upTo(5) % 5, B: upTo(3)}
	})
	someKeyedRows = rapid.SliceOfN(keyedRows, 1, 5)

	keyedChanges = rapid.Custom(func(t *rapid.T) keyedChange {
		files := loadKeyed{of(t, rapid.SliceOfN(someKeyedRows, 1, 2))}
		edits := editKeyed{of(t, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) edit {
			return edit{of(t, rapid.SampledFrom([]string{"append", "update", "delete"})), of(t, keyedRows)}
		}), 1, 4))}
		return of(t, rapid.SampledFrom([]keyedChange{files, edits, files, edits, compactKeyed{}, deleteKeyed{of(t, keyedRows).B}}))
	})
	keyedRaces = rapid.Custom(func(t *rapid.T) keyedStep {
		rivals := rapid.OneOf(keyedChanges, rapid.SampledFrom([]keyedChange{compactKeyed{}, compactKeyed{}, truncateKeyed{}, widenKeyed{"seq"}}))
		held := rapid.OneOf(keyedChanges, rapid.Just[keyedChange](compactKeyed{}))
		return race{of(t, nodes), of(t, held), of(t, rapid.Int64Range(0, 5)), of(t, rapid.SliceOfN(rivals, 1, 3))}
	})
	keyedUpkeep = rapid.Custom(func(t *rapid.T) keyedStep {
		on := of(t, nodes)
		return of(t, rapid.SampledFrom([]keyedStep{
			consume{on, 0}, sweepKeyed{on}, waitForDeletes{}, consume{on, 0}, consume{on, 1}, foldKeyed{on}, restartKeyed{on},
			alone{on, widenKeyed{"id"}}, alone{on, truncateKeyed{}},
		}))
	})
	keyedAlone = rapid.Custom(func(t *rapid.T) keyedStep { return alone{of(t, nodes), of(t, keyedChanges)} })
	keyedSteps = rapid.OneOf(keyedAlone, keyedRaces, keyedUpkeep)
)

type alone struct {
	On     node
	Change keyedChange
}

func (s alone) play(r *keyedRun) {
	r.check(s.Change.call(r, r.nodes[s.On]))
	s.Change.apply(r)
}

// race holds a change up after it has opened so many files, while the other node makes some. The held change commits last.
type race struct {
	On     node
	Held   keyedChange
	Opens  int64
	Rivals []keyedChange
}

func (s race) play(r *keyedRun) {
	g, data := newGate(), r.data[s.On]
	data.opens.Store(s.Opens)
	data.gate.Store(g)
	defer data.gate.Store(nil)
	before := keyedReference{rows: maps.Clone(r.rows), leastSeq: map[int]int{}}
	var err error
	overlapped := g.around(func() { err = s.Held.call(r, r.nodes[s.On]) }, func() {
		for _, rival := range s.Rivals {
			alone{1 - s.On, rival}.play(r)
			r.same("the count of rows that a reader sees meanwhile", len(laketest.Collect(r, table.Structs[keyedRow](r.Context(), r.nodes[1-s.On].T))), len(r.rows))
		}
	})
	r.check(err)
	if d, isDelete := s.Held.(deleteKeyed); isDelete && before.deleteWhereB(d.B) == 0 {
		return // it had nothing to commit, and so came first
	}
	s.Held.apply(r)
	if overlapped {
		r.met[fmt.Sprintf("%T was overtaken", s.Held)]++
	}
}

type loadKeyed struct{ Files [][]keyedRow }

func (s loadKeyed) call(r *keyedRun, l *laketest.Lake) error {
	load := pipe.Copy{Force: true}
	for i, rows := range s.Files {
		text := ""
		for _, row := range rows {
			text += fmt.Sprintf("%d,%d,%d,%d\n", row.ID, row.Seq, row.A, row.B)
		}
		path := fmt.Sprintf("%p/%d", l, i) // the nodes share their stage
		l.Put(path, text)
		load.Files = append(load.Files, path)
	}
	return laketest.Err(l.Copy(r.Context(), laketest.FromIn(load)))
}

func (s loadKeyed) apply(r *keyedRun) {
	for _, rows := range s.Files {
		for _, row := range rows {
			r.upsert(row)
		}
	}
}

type edit struct {
	Kind string
	Row  keyedRow
}

// editKeyed makes one commit of a channel.
type editKeyed struct{ Edits []edit }

func (s editKeyed) call(r *keyedRun, l *laketest.Lake) error {
	ctx := r.Context()
	ch, err := l.OpenChannel(ctx, l.T, fmt.Sprintf("%p", l), channel.Options{MaxLag: time.Hour})
	if err != nil {
		return err
	}
	for _, e := range s.Edits {
		rows := channel.Structs(e.Row)
		switch e.Kind {
		case "update":
			rows = channel.Update(channel.Maps(map[string]any{"id": e.Row.ID, "seq": e.Row.Seq, "b": e.Row.B}))
		case "delete":
			rows = channel.Delete(channel.Maps(map[string]any{"id": e.Row.ID, "seq": e.Row.Seq}))
		}
		err = errors.Join(err, ch.Append(ctx, "", rows))
	}
	return errors.Join(err, ch.Close(ctx))
}

func (s editKeyed) apply(r *keyedRun) {
	for _, e := range s.Edits {
		switch e.Kind {
		case "update":
			r.updateB(e.Row)
		case "delete":
			r.upsert(keyedRow{ID: e.Row.ID, Seq: e.Row.Seq, A: deletingA})
		default:
			r.upsert(e.Row)
		}
	}
}

type deleteKeyed struct{ B int }

func (s deleteKeyed) call(r *keyedRun, l *laketest.Lake) error {
	return laketest.Err(l.T.Delete(r.Context(), "b = ?", s.B))
}

func (s deleteKeyed) apply(r *keyedRun) { r.met["rows deleted by a condition"] += r.deleteWhereB(s.B) }

type compactKeyed struct{}

func (compactKeyed) call(r *keyedRun, l *laketest.Lake) error { return l.T.Compact(r.Context()) }
func (compactKeyed) apply(*keyedRun)                          {}

type truncateKeyed struct{}

func (truncateKeyed) call(r *keyedRun, l *laketest.Lake) error { return l.T.Truncate(r.Context()) }
func (truncateKeyed) apply(r *keyedRun)                        { r.truncate() }

type widenKeyed struct{ Column string }

func (s widenKeyed) call(r *keyedRun, l *laketest.Lake) error {
	return l.T.WidenColumn(r.Context(), s.Column, format.Type("NUMBER(30,0)"))
}

func (widenKeyed) apply(*keyedRun) {}

// foldKeyed compacts, after which the files have the table's rows and no others.
type foldKeyed struct{ On node }

func (s foldKeyed) play(r *keyedRun) {
	r.check(r.nodes[s.On].T.Compact(r.Context()))
	var rows int64
	for _, f := range r.nodes[s.On].Live() {
		rows += f.Rows
	}
	r.same("the rows of the files", rows, len(r.rows))
}

// sweepKeyed lets the grace period go by first.
type sweepKeyed struct{ On node }

func (s sweepKeyed) play(r *keyedRun) {
	r.nodes[s.On].Advance(61 * time.Minute)
	r.check(r.nodes[s.On].Sweep(r.Context()))
}

// waitForDeletes waits until every deleted key is forgotten.
type waitForDeletes struct{}

func (waitForDeletes) play(r *keyedRun) {
	const days = 8
	r.nodes[0].Advance(days * laketest.Day)
	r.forgetDeletes()
	for i := range r.copies {
		r.copies[i].daysBehind += days
	}
}

type restartKeyed struct{ On node }

func (s restartKeyed) play(r *keyedRun) { r.nodes[s.On].Reopen(r.options(s.On)) }

// consume feeds a copy. Only a consumer that is over 14 days behind may be stale, and it then starts again.
type consume struct {
	On   node
	Copy int
}

func (s consume) play(r *keyedRun) {
	ctx, t, c := r.Context(), r.nodes[s.On].T, &r.copies[s.Copy]
	name := fmt.Sprint("copy", s.Copy)
	if c.rows == nil {
		c.rows = map[int]keyedRow{}
	}
	consumer, err := t.CreateConsumer(ctx, name, table.ConsumerOptions{InitialRows: true})
	r.check(err)
	changes, err := consumer.Changes(ctx)
	if errors.Is(err, table.ErrStale) && c.daysBehind > 14 {
		r.met["stale consumers"]++
		r.check(t.DropConsumer(ctx, name))
		*c = keyedCopy{}
		s.play(r)
		return
	}
	r.check(err)
	r.check(laketest.ApplyChanges(ctx, changes, c.rows, func(row keyedRow) int { return row.ID }))
	r.check(consumer.Advance(ctx, changes.End()))
	c.daysBehind = 0
	r.same("the rows of the "+name, inOrder(c.rows), inOrder(r.rows))
}
