package pipe_test

import (
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

func keyedTracedRig(t *testing.T) *rig {
	t.Helper()
	r := tracedRig(t, "")
	r.ok(r.T.SetOptions(t.Context(), table.Options{Upsert: &table.Upsert{Key: []string{"id"}}}))
	return r
}

func TestRowsThatAnotherFileUpdatedDoNotCountAsReplaced(t *testing.T) {
	r := keyedTracedRig(t).create(traced(), replaceRows)
	r.Put("a", "1\n2\n3\n")
	r.Put("z", "9\n")
	r.insert("a", "z")
	r.drainTo("1|a 2|a 3|a 9|z")
	r.send("b", "1\n") // its name is within the first data file's bounds, so that file's names are indexed
	r.drainTo("2|a 3|a 9|z 1|b")
	r.send("a", "4\n")
	r.drainTo("9|z 1|b 4|a")
	laketest.Equal(t, r.lastEntry(), "a LOADED +1 -2")
}

func TestADeletedRowWithNoNameRaisesNoDoubt(t *testing.T) {
	r := keyedTracedRig(t).create(traced(), replaceRows)
	r.send("a", "1\n")
	r.drainTo("1|a")
	rows, err := r.Exec(t.Context(), `INSERT INTO t (id, origin) VALUES (1, NULL), (1, 'other')`)
	r.ok(err)
	rows.Release()
	r.send("a", "2\n")
	r.drainTo("1|other 2|a")
}
