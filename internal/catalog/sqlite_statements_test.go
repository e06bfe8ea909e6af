package catalog

import (
	"database/sql"
	"fmt"
	"reflect"
	"testing"
)

func withScratchTable(t *testing.T, f func(tx) error) {
	t.Helper()
	c, err := OpenMemory(t.Context())
	check(t, err)
	defer func() { check(t, c.Close()) }()
	check(t, c.writeStatement(t.Context(), `CREATE TABLE scratch (id BIGINT PRIMARY KEY, a, b, c)`))
	check(t, c.write(t.Context(), f))
}

func TestRowsThatAreInsertedTogetherKeepTheirOwnValues(t *testing.T) {
	const n = 5*rowsPerInsert + 3
	// Each column is the same in all rows but one, and those lie in different groups.
	values := func(i int) []any {
		row := []any{int64(i), "same", []byte("same"), nil}
		switch i {
		case rowsPerInsert + 1:
			row[1] = int64(7)
		case 2 * rowsPerInsert:
			row[2] = []byte("other")
		case 4*rowsPerInsert - 1:
			row[3] = "set"
		}
		return row
	}
	withScratchTable(t, func(x tx) error {
		const insert = `INSERT INTO scratch (id, a, b, c) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`
		for _, want := range []int64{n, 0} {
			added, err := x.countEach(insert, n, values)
			check(t, err)
			if added != want {
				t.Errorf("%d rows were added, want %d", added, want)
			}
		}
		return x.forEachRow(func(row scanner) error {
			got := make([]any, 4)
			check(t, row.Scan(&got[0], &got[1], &got[2], &got[3]))
			if want := values(int(got[0].(int64))); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			return nil
		}, `SELECT * FROM scratch`)
	})
}

func TestAGroupOfRowsThatFailsIsReported(t *testing.T) {
	withScratchTable(t, func(x tx) error {
		repeatsOne := func(i int) []any { return []any{int64(max(i, 1)), sql.NullInt64{}} }
		if err := x.execEach(`INSERT INTO scratch (id, a) VALUES ($1, $2)`, 20*rowsPerInsert, repeatsOne); err == nil {
			t.Error("a repeated key was taken")
		}
		return nil
	})
}

func TestAKeptStatementCanRunWithinItself(t *testing.T) {
	withScratchTable(t, func(x tx) error {
		check(t, x.exec(`INSERT INTO scratch (id) VALUES (1), (2)`))
		const query = `SELECT id FROM scratch WHERE id >= $1 ORDER BY id`
		var got [][]int64
		for range 2 {
			check(t, x.forEachRow(func(row scanner) error {
				id, err := scanNumber(row)
				check(t, err)
				later, err := collect(x, scanNumber, query, id)
				got = append(got, later)
				return err
			}, query, 1))
			for i := range 2 * mostPreparedText / 1000 { // enough to overflow the cache
				check(t, x.exec(fmt.Sprintf(`SELECT %1000d`, i)))
			}
		}
		if want := "[[1 2] [2] [1 2] [2]]"; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

func TestAKeptStatementSeesANewSchema(t *testing.T) {
	withScratchTable(t, func(x tx) error {
		check(t, x.exec(`INSERT INTO scratch (id) VALUES (1)`))
		check(t, x.row(`SELECT * FROM scratch`).Scan(new(any), new(any), new(any), new(any)))
		check(t, x.exec(`ALTER TABLE scratch DROP COLUMN c`))
		return x.row(`SELECT * FROM scratch`).Scan(new(any), new(any), new(any))
	})
}
