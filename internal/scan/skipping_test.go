package scan_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// A domain is a column with its values in order, and other constants to compare it with.
type domain struct {
	name, declared    string
	values, constants []string
	terms             []string // besides the column itself
}

var long = strings.Repeat("é", 40) // its bounds are cut

var domains = []domain{
	{"i", "INT", []string{"-9223372036854775807", "-1", "0", "3", "9007199254740992", "9007199254740993"},
		[]string{"2.5", "'3'", "9007199254740992e0", "1e30"}, nil},
	{"n", "NUMBER(5,2)", []string{"-999.99", "-1.28", "0", "1.28", "2.56"}, []string{"1.275", "1", "'1.28'", "1e0"}, nil},
	{"w", "NUMBER(38,0)", []string{"-" + strings.Repeat("9", 38), "-129", "128", strings.Repeat("9", 20)}, []string{"0", "1e19"}, nil},
	{"f", "FLOAT", []string{"'-inf'::FLOAT", "-1e0", "-0e0", "0e0", "1.5e0", "'inf'::FLOAT", "'NaN'::FLOAT"}, []string{"0", "1.5"}, nil},
	{"b", "BOOLEAN", []string{"FALSE", "TRUE"}, []string{"'yes'"}, nil},
	{"s", "VARCHAR", []string{"''", "'a'", "'ab'", "'b'", "'" + long + "a'", "'" + long + "b'"}, []string{"'" + long + "'", "'é'"}, nil},
	{"digits", "VARCHAR", []string{"'10'", "'5'", "'9'"}, []string{"6", "10"}, nil},
	{"x", "BINARY", []string{"TO_BINARY('')", "TO_BINARY('00')", "TO_BINARY('" + strings.Repeat("FF", 70) + "')"}, nil, nil},
	{"d", "DATE", []string{"'1969-12-31'::DATE", "'2026-03-08'::DATE", "'2026-04-01'::DATE"},
		[]string{"'2026-03-08'", "'2026-03-08 01:00'::TIMESTAMP"}, []string{"DATE_TRUNC('month', d)"}},
	{"ts", "TIMESTAMP_NTZ(9)", []string{
		"'2026-03-08 01:59:59'", "'2026-03-08 02:30:00'", "'2026-03-08 03:00:00'", "'2026-03-08 03:00:00.000000500'::TIMESTAMP_NTZ(9)", "'2026-03-09'",
	}, []string{"'2026-03-08 07:15:00Z'::TIMESTAMP_TZ", "'2026-03-08'::DATE"}, []string{"ts::DATE", "DATE_TRUNC(hour, ts)"}},
	{"tz", "TIMESTAMP_TZ", []string{"'2026-01-02 00:30:00+05:00'", "'2026-01-01 20:00:00Z'", "'2026-01-01 23:00:00-08:00'"},
		[]string{"'2026-01-02'::DATE"}, []string{"tz::DATE"}},
	{"ltz", "TIMESTAMP_LTZ", []string{"'2026-11-01 03:00:00Z'", "'2026-11-01 05:30:00Z'", "'2026-11-01 06:10:00Z'"},
		[]string{"'2026-11-01'::DATE"}, []string{"TO_DATE(ltz)"}},
	{"late", "INT", []string{"1", "5", "9"}, nil, nil},
	{"filled", "INT DEFAULT 5", []string{"1", "5", "9"}, nil, nil},
}

const addedColumns = 2

type dice struct{ *rand.Rand }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) condition(depth int) string {
	if depth > 0 && d.IntN(2) == 0 {
		return fmt.Sprintf("%s(%s %s %s)", d.pick("", "NOT "), d.condition(depth-1), d.pick("AND", "OR"), d.condition(depth-1))
	}
	c := domains[d.IntN(len(domains))]
	term := d.pick(append([]string{c.name, c.name}, c.terms...)...)
	constant := func() string { return d.pick(append(append([]string{"NULL"}, c.values...), c.constants...)...) }
	operator, negation := d.pick("=", "<>", "<", "<=", ">", ">="), d.pick("", "NOT ")
	return d.pick(
		fmt.Sprint(term, operator, constant()),
		fmt.Sprint(term, operator, constant()),
		fmt.Sprint(constant(), operator, term),
		fmt.Sprintf("%s IS %sNULL", term, negation),
		fmt.Sprintf("%s %sBETWEEN %s AND %s", term, negation, constant(), constant()),
		fmt.Sprintf("%s %sIN (%s, %s)", term, negation, constant(), constant()),
		fmt.Sprintf("%s %sIN (%s, %s, %s, %s)", term, negation, constant(), constant(), constant(), constant()),
		d.pick("s LIKE 'a%'", "s NOT LIKE 'é%'", "s LIKE '_%'", "STARTSWITH(s, '"+long+"a')", "b", "id % 2 = 0", "TRUE", "i < late"),
	)
}

// insert makes one file, whose values of each column are near each other.
func (d dice) insert(t *testing.T, l *laketest.Lake, columns []domain, firstID int) {
	rows := make([]string, 1+d.IntN(3))
	starts := d.Perm(len(columns))
	for row := range rows {
		values := []string{fmt.Sprint(firstID + row)}
		for i, c := range columns {
			value := c.values[(starts[i]+d.IntN(2))%len(c.values)] + "::" + strings.Fields(c.declared)[0]
			values = append(values, d.pick(value, value, value, value, "NULL"))
		}
		rows[row] = "SELECT " + strings.Join(values, ", ")
	}
	run(t, l, "INSERT INTO t "+strings.Join(rows, " UNION ALL "))
}

func (d dice) fill(t *testing.T) *laketest.Lake {
	l := laketest.Open(t, "", penstock.Options{})
	first := domains[:len(domains)-addedColumns]
	declared := []string{"id INT"}
	for _, c := range first {
		declared = append(declared, c.name+" "+c.declared)
	}
	run(t, l, "CREATE TABLE t ("+strings.Join(declared, ", ")+")")
	for file := range 6 {
		d.insert(t, l, first, 10*file)
	}
	for _, c := range domains[len(first):] {
		run(t, l, "ALTER TABLE t ADD COLUMN "+c.name+" "+c.declared)
	}
	for file := range 6 {
		d.insert(t, l, domains, 100+10*file)
	}
	return l
}

func run(t testing.TB, l *laketest.Lake, script string) string {
	t.Helper()
	rows, err := l.Exec(t.Context(), script)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return laketest.Drain(t, rows)
}

// opaque is a condition of the same rows that bounds cannot judge.
func opaque(condition string) string { return "IFF(" + condition + ", TRUE, FALSE)" }

func TestSkippingNeverChangesAResult(t *testing.T) {
	for seed := range uint64(12) {
		d := dice{rand.New(rand.NewPCG(seed, 16))}
		l := d.fill(t)
		zone := "ALTER SESSION SET TIMEZONE = '" + d.pick("UTC", "America/New_York") + "'; "
		for round := range 100 {
			condition := d.condition(2)
			want := run(t, l, zone+"SELECT id FROM t WHERE "+opaque(condition))
			if got := run(t, l, zone+"SELECT id FROM t WHERE "+condition); got != want {
				t.Fatalf("seed %d: %s%s gave %q, not %q", seed, zone, condition, got, want)
			}
			if round%10 != 9 {
				continue
			}
			want = run(t, l, zone+"SELECT id FROM t WHERE NOT "+opaque(condition))
			if got := run(t, l, zone+"DELETE FROM t WHERE "+condition+"; SELECT id FROM t"); got != want {
				t.Fatalf("seed %d: %sdeleting %s left %q, not %q", seed, zone, condition, got, want)
			}
			for file := range 6 {
				d.insert(t, l, domains, 1000*round+10*file)
			}
		}
	}
}

func scanWith(t *testing.T, l *laketest.Lake, options table.ScanOptions) string {
	t.Helper()
	rows, err := l.T.ScanWith(t.Context(), options)
	laketest.Check(t, err)
	return laketest.Drain(t, rows)
}

func TestBoundTimesSkipAsTheyCompare(t *testing.T) {
	l := laketest.New(t, "id INT, at TIMESTAMP")
	run(t, l, "INSERT INTO t VALUES (1, '2026-01-31 10:00:00'); INSERT INTO t VALUES (2, '2026-02-01 10:00:00')")
	args := []any{time.Date(2026, 1, 31, 10, 0, 0, 500, time.UTC)}
	for _, condition := range []string{"at = ?", "at < ?", "at NOT IN (?)", "at NOT IN (?, '2020-01-01 00:00:00.000000001Z'::TIMESTAMP_TZ(9))"} {
		want := scanWith(t, l, table.ScanOptions{Where: opaque(condition), Args: args})
		laketest.Equal(t, scanWith(t, l, table.ScanOptions{Where: condition, Args: args}), want)
	}
}

// The files are deleted from the disk, so that to read one is an error.
func TestFilesAreSkippedAndDroppedUnread(t *testing.T) {
	l := laketest.OnDisk(t, "at TIMESTAMP, origin VARCHAR")
	for day := 1; day <= 3; day++ {
		run(t, l, fmt.Sprintf("INSERT INTO t VALUES ('2026-01-0%[1]d 09:00', 'day%[1]d/a'), ('2026-01-0%[1]d 17:00', 'day%[1]d/b')", day))
	}
	files := l.Live()
	laketest.Check(t, os.Remove(files[0].Path))
	laketest.Check(t, os.Remove(files[2].Path))

	laketest.Equal(t, run(t, l, "SELECT origin FROM t WHERE at::DATE = '2026-01-02'"), "day2/a day2/b")
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	afternoon := table.ScanOptions{Columns: []string{"origin"}, Where: "at BETWEEN ? AND ?", Args: []any{noon, noon.Add(6 * time.Hour)}}
	laketest.Equal(t, scanWith(t, l, afternoon), "day2/b")
	deleted, err := l.T.Delete(t.Context(), "origin LIKE 'day1/%' OR at >= '2026-01-03'")
	laketest.Check(t, err)
	laketest.Equal(t, deleted, 4)
	laketest.Equal(t, l.Rows("origin"), "day2/a day2/b")
}

// The middle of the file is damaged, so that to read the row groups there is an error.
func TestRowGroupsAreSkipped(t *testing.T) {
	const rows, padding = 40_000, 1000
	l := laketest.OnDisk(t, "id NUMBER(9,0), padding VARCHAR")
	var text strings.Builder
	for id := range rows {
		fmt.Fprintf(&text, "%d,%s\n", id, strings.Repeat("x", padding))
	}
	l.Put("a.csv", text.String())
	l.Load(pipe.Copy{})
	path := l.Live()[0].Path
	stored, err := os.ReadFile(path)
	laketest.Check(t, err)
	stored[len(stored)/2]++
	laketest.Check(t, os.WriteFile(path, stored, 0o600))

	ends := table.ScanOptions{Columns: []string{"id"}, Where: "(id < 2 OR id >= 39999) AND padding <> ''"}
	laketest.Equal(t, scanWith(t, l, ends), "0 1 39999")
	all, err := l.T.Scan(t.Context())
	laketest.Check(t, err)
	defer all.Release()
	for all.Next() { // only the error matters
	}
	laketest.Says(t, all.Err(), "damaged")
}

func TestAFilterSeesFilesThatAnotherProcessRemovedLongAgo(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	run(t, l, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
	positive := table.ScanOptions{Where: "id > 0"}
	laketest.Equal(t, scanWith(t, l, positive), "1 2")
	peer := l.Peer(penstock.Options{})
	run(t, peer, "DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3)")
	l.Advance(48 * time.Hour)
	laketest.Check(t, peer.Sweep(t.Context()))
	laketest.Equal(t, scanWith(t, l, positive), "2 3")
}

func TestABadConditionIsRefused(t *testing.T) {
	l := laketest.New(t, "id INT")
	for where, want := range map[string]string{"id": "must be BOOLEAN", "idd = ?": "did you mean", "id = 1": "more values", "": "needs Where", "id = ? OR id = ?": "no value"} {
		options := table.ScanOptions{Where: where, Args: []any{1}}
		if where == "id" {
			options.Args = nil
		}
		laketest.Says(t, laketest.Err(l.T.ScanWith(t.Context(), options)), want)
	}
}

func TestAStatementReadsOneSnapshot(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	written := make(chan error, 1)
	go func() {
		_, err := l.Exec(t.Context(), strings.Repeat("INSERT INTO t VALUES (1);", 100))
		written <- err
	}()
	for len(written) == 0 {
		counts := strings.Fields(run(t, l, "WITH c AS (SELECT COUNT(*) n FROM t) SELECT n FROM c"+strings.Repeat(" UNION ALL SELECT n FROM c", 9)))
		if counts[0] != counts[len(counts)-1] {
			t.Errorf("one statement counted %v", counts)
		}
	}
	laketest.Check(t, <-written)
}
