package table_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
)

var everyType = []struct{ declared, field, value, arrow, pyarrow, duckdb, python string }{
	{"INT", "-9223372036854775808", "-9223372036854775808", "int64", "int64", "BIGINT", ""},
	{"NUMBER(9,2)", "-1234567.885", "-1234567.89", "decimal(9, 2)", "decimal128(9, 2)", "DECIMAL(9,2)", ""},
	{"NUMBER(18,4)", "1.5", "1.5000", "decimal(18, 4)", "decimal128(18, 4)", "DECIMAL(18,4)", ""},
	{"NUMBER", "-" + strings.Repeat("9", 38), "-" + strings.Repeat("9", 38), "decimal(38, 0)", "decimal128(38, 0)", "DECIMAL(38,0)", ""},
	{"FLOAT", "25e-2", "0.25", "float64", "double", "DOUBLE", ""},
	{"BOOLEAN", "yes", "true", "bool", "bool", "BOOLEAN", "True"},
	{"VARCHAR(5)", "héllo", "héllo", "utf8", "string", "VARCHAR", ""},
	{"BINARY", "00FF", "00ff", "binary", "binary", "BLOB", `b'\x00\xff'`},
	{"DATE", "1969-12-31", "1969-12-31", "date32", "date32[day]", "DATE", ""},
	{"TIME", "23:59:59.123456", "23:59:59.123456", "time64[us]", "time64[us]", "TIME", ""},
	{"TIMESTAMP", "9999-12-31 23:59:59", "9999-12-31T23:59:59", "timestamp[us]", "timestamp[us]", "TIMESTAMP", "9999-12-31 23:59:59"},
	{"TIMESTAMP_TZ", "2025-01-01T09:00:00+09:00", "2025-01-01T00:00:00", "timestamp[us, tz=UTC]", "timestamp[us, tz=UTC]", "TIMESTAMP WITH TIME ZONE", "2025-01-01 00:00:00+00:00"},
	{"TIMESTAMP_LTZ", "2025-01-01 09:00:00", "2025-01-01T09:00:00", "timestamp[us, tz=UTC]", "timestamp[us, tz=UTC]", "TIMESTAMP WITH TIME ZONE", "2025-01-01 09:00:00+00:00"},
	{"VARIANT", "1.10", "1.10", "utf8", "string", "VARCHAR", ""},
	{"OBJECT", `"{""a"":1}"`, `{"a":1}`, "utf8", "string", "VARCHAR", ""},
	{"ARRAY", "[null]", "[null]", "utf8", "string", "VARCHAR", ""},
}

// loadEveryType loads a row of values and a row of NULLs, each into a data file of its own.
func loadEveryType(t *testing.T) *laketest.Lake {
	t.Helper()
	var columns, fields []string
	for i, c := range everyType {
		columns, fields = append(columns, fmt.Sprintf("c%d %s", i, c.declared)), append(fields, c.field)
	}
	l := laketest.OnDisk(t, strings.Join(columns, ", "))
	for _, row := range []string{strings.Join(fields, ","), strings.Repeat(",", len(fields)-1)} {
		l.Put("a", row)
		l.Load(pipe.Copy{})
	}
	return l
}

func TestEveryType(t *testing.T) {
	l := loadEveryType(t)
	l.Reopen(penstock.Options{})
	for i, c := range everyType {
		scan, err := l.T.Scan(t.Context(), fmt.Sprint("c", i))
		laketest.Check(t, err)
		laketest.Equal(t, scan.Schema().Field(0).Type.String(), c.arrow)
		laketest.Equal(t, laketest.Drain(t, scan), c.value+" NULL")
	}
}

const readWithPeers = `
import sys, duckdb, pyarrow.parquet
paths = sys.argv[1:]
db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.execute("SET TimeZone = 'UTC'")
duck = db.read_parquet(paths)
types = duck.types
for kind, theirs, ours in zip(types, duck.to_arrow_table().columns, pyarrow.parquet.read_table(paths).columns):
    print(ours.type, *ours.to_pylist(), kind, *theirs.to_pylist(), sep="|")
`

func TestPeersReadTheLiveFiles(t *testing.T) {
	command := exec.CommandContext(t.Context(), testenv.Python(t), "-X", "utf8", "-c", readWithPeers)
	for _, f := range loadEveryType(t).Live() {
		command.Args = append(command.Args, f.Path)
	}
	command.Stderr = os.Stderr
	out, err := command.Output()
	laketest.Check(t, err)
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(lines) != len(everyType) {
		t.Fatalf("the peers printed:\n%s", out)
	}
	for i, c := range everyType {
		values := "|" + cmp.Or(c.python, c.value) + "|None"
		laketest.Equal(t, lines[i], c.pyarrow+values+"|"+c.duckdb+values)
	}
}
