package model

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

// A keyed table has histories of its own, since none of the order of files and rows holds for it.
func TestKeyedTableAgreesWithReference(t *testing.T) {
	met := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		hasSequence := !of(rt, rarely)
		var steps []keyedStep
		rt.Repeat(map[string]func(*rapid.T){"add": func(t *rapid.T) { steps = append(steps, of(t, keyedSteps)) }})
		r := &keyedRun{player: player{trial: trial{TB: t}, met: met}}
		if err := r.try(func() { r.play(hasSequence, steps) }); err != nil {
			text := ""
			for i, s := range steps[:min(r.step, len(steps))] {
				text += fmt.Sprintf("\n%3d %s", i+1, laketest.Describe(s))
			}
			rt.Fatalf("%v\nin the history, with a sequence: %t%s", err, hasSequence, text)
		}
	})
	for _, name := range slices.Sorted(maps.Keys(met)) {
		t.Logf("%6d %s", met[name], name)
	}
}

// keyedRun is such a history under way. Each of two consumers feeds a copy of the table.
type keyedRun struct {
	player
	keyedReference
	nodes  [2]*laketest.Lake
	data   [2]*heldStorage
	copies [2]keyedCopy
}

type keyedCopy struct {
	rows map[int]keyedRow
	// daysBehind is the time since it was last fed.
	daysBehind int
}

// heldStorage is one node's way to the data files. It can hold the node up as it opens a file.
type heldStorage struct {
	laketest.Storage
	gate  atomic.Pointer[gate]
	opens atomic.Int64 // that pass before the gate
}

func newHeldStorage(dir string) *heldStorage {
	s := &heldStorage{Storage: laketest.Storage{Backend: stage.Local(dir, nil)}}
	s.Before = func(op, _ string, _ int64) error {
		if g := s.gate.Load(); g != nil && op == "open" && s.opens.Add(-1) < 0 {
			g.pass()
		}
		return nil
	}
	return s
}

func (r *keyedRun) options(on node) penstock.Options {
	return penstock.Options{Workers: 2, Storage: "data://", Backends: []stage.Opener{stage.Mount("data", r.data[on])}}
}

func (r *keyedRun) play(hasSequence bool, steps []keyedStep) {
	r.begin(hasSequence)
	for _, s := range slices.Concat(steps, []keyedStep{foldKeyed{0}, sweepKeyed{1}, consume{0, 0}, consume{1, 1}}) {
		r.step++
		s.play(r)
		r.compare()
	}
	found, err := r.nodes[0].Verify(r.Context())
	r.check(err)
	r.same("what Verify found", found.Problems, []penstock.Problem{})
}

func (r *keyedRun) begin(hasSequence bool) {
	t := &r.trial
	dir, dataDir := t.TempDir(), t.TempDir()
	t.Cleanup(func() { r.check(errors.Join(os.RemoveAll(dir), os.RemoveAll(dataDir))) })
	r.data = [2]*heldStorage{newHeldStorage(dataDir), newHeldStorage(dataDir)}
	r.hasSequence = hasSequence
	r.truncate()
	upsert := &table.Upsert{Key: []string{"id"}, DeleteWhen: fmt.Sprint("a = ", deletingA)}
	if hasSequence {
		upsert.SequenceBy = "seq"
	}
	r.nodes[0] = laketest.Open(t, dir, r.options(0)).Define("id INT, seq INT, a INT, b INT", table.Options{Upsert: upsert})
	r.nodes[1] = r.nodes[0].Peer(r.options(1))
	for i := range r.copies {
		consume{Copy: i}.play(r)
	}
}

func (r *keyedRun) compare() {
	rows := laketest.Collect(r, table.Structs[keyedRow](r.Context(), r.nodes[r.step%len(r.nodes)].T))
	slices.SortFunc(rows, byID)
	r.same("the rows", rows, inOrder(r.rows))
}
