package model

import (
	"maps"
	"slices"
)

type keyedRow struct{ ID, Seq, A, B int }

// deletingA is the value for which the table's DeleteWhen holds.
const deletingA = 0

// keyedReference is a keyed table as docs/keyed.md tells it, a row at a time.
type keyedReference struct {
	hasSequence bool
	rows        map[int]keyedRow
	// leastSeq is the lowest sequence that can bring a deleted key back.
	leastSeq map[int]int
}

func (k *keyedReference) truncate() {
	k.rows = map[int]keyedRow{}
	k.forgetDeletes()
}

func (k *keyedReference) forgetDeletes() { k.leastSeq = map[int]int{} }

func (k *keyedReference) isLate(row keyedRow) bool {
	return k.hasSequence && row.Seq < max(k.rows[row.ID].Seq, k.leastSeq[row.ID])
}

func (k *keyedReference) upsert(row keyedRow) {
	switch {
	case k.isLate(row):
	case row.A == deletingA:
		delete(k.rows, row.ID)
		k.leastSeq[row.ID] = row.Seq
	default:
		k.rows[row.ID] = row
	}
}

// updateB keeps the row's A. An update of a key with no row is rejected.
func (k *keyedReference) updateB(row keyedRow) {
	if old, hasRow := k.rows[row.ID]; hasRow {
		row.A = old.A
		k.upsert(row)
	}
}

func (k *keyedReference) deleteWhereB(b int) (deleted int) {
	for id, row := range k.rows {
		if row.B == b {
			delete(k.rows, id)
			k.leastSeq[id] = row.Seq + 1
			deleted++
		}
	}
	return deleted
}

func byID(a, b keyedRow) int { return a.ID - b.ID }

func inOrder(rows map[int]keyedRow) []keyedRow { return slices.SortedFunc(maps.Values(rows), byID) }
