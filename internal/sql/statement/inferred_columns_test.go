package statement_test

import (
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var anyFile = pipe.Copy{Format: format.Auto{}}

const fromTemplate = `CREATE FILE FORMAT headed TYPE = CSV PARSE_HEADER = TRUE;
CREATE OR REPLACE TABLE t USING TEMPLATE (
  SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM TABLE(INFER_SCHEMA(LOCATION => '@"in"', FILE_FORMAT => 'headed')))`

func TestColumnsThatWereInferredChangeNoLaterValue(t *testing.T) {
	for _, values := range [][2]string{
		{"2026-01-01", "2026-01-02 13:45:00"},
		{"2026-01-01 10:00:00", "2026-01-01T10:00:00-08:00"},
		{"1.5", "0.000000000123"},
		{"1.5e3", "9007199254740993"},
		{"10115", "01067"},
		{"1", "2.5"},
	} {
		for _, byTemplate := range []bool{false, true} {
			l := laketest.OnDisk(t, "id INT", table.Options{Evolve: true, MaxAddedColumns: 1})
			l.Put("a.csv", "id,v\n1,"+values[0]+"\n")
			if byTemplate {
				lastResultOf(t, l, fromTemplate)
			}
			l.Load(anyFile)
			l.Put("b.csv", "id,v\n2,"+values[1]+"\n")
			load := anyFile
			load.OnError = pipe.Continue
			result := l.Load(load)
			if isWidened := !byTemplate && values[1] == "2.5"; isWidened { // the template's table does not evolve
				laketest.Equal(t, l.Rows(), "1|1.000000000 2|2.500000000")
			} else if result.ErrorsSeen != 1 {
				t.Errorf("after %s, by template %t, %s was not rejected: %s", values[0], byTemplate, values[1], l.Rows())
			}
		}
	}
}

func TestCopiesOfInferredColumnsAreExact(t *testing.T) {
	l := laketest.OnDisk(t, "id INT", table.Options{Evolve: true, MaxAddedColumns: 1})
	l.Put("a.csv", "day,name\n2026-01-01,Ann\n")
	lastResultOf(t, l, fromTemplate+" ENABLE_SCHEMA_EVOLUTION = TRUE")
	l.Put("b.csv", "day,kilos\n2026-01-02,1.5\n")
	l.Load(anyFile)

	_, ddl, _ := strings.Cut(lastResultOf(t, l, "SELECT GET_DDL('TABLE', 't')"), "\n")
	lastResultOf(t, l, "CREATE TABLE alike LIKE t; DROP TABLE t; "+ddl)
	for _, name := range []string{"alike", "t"} {
		copied, err := l.Table(t.Context(), name)
		laketest.Check(t, err)
		columns, err := copied.Columns(t.Context())
		laketest.Check(t, err)
		laketest.Equal(t, len(columns), 3)
		for _, c := range columns {
			laketest.Equal(t, c.Exact, true)
		}
	}
}
