// Package laketest gives tests a lake with a fake clock and a stage that they control.
package laketest

import (
	"fmt"
	"io/fs"
	"iter"
	"math/big"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

// Day is the unit of retention.
const Day = 24 * time.Hour

// Start is the time on a new lake's clock.
var Start = time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC)

// Lake is a DB with a stage named "in". Its own methods fail the test on an error.
type Lake struct {
	*penstock.DB
	Storage *Storage     // under the stage "in", and every test:// URL
	In      *stage.Stage // at test://
	T       *table.Table // the table "t", once Define has made it

	t       testing.TB
	dir     string
	elapsed *atomic.Int64
}

// Open opens a lake in dir, or in memory, until the test ends.
func Open(t testing.TB, dir string, options penstock.Options) *Lake {
	t.Helper()
	l := &Lake{t: t, dir: dir, elapsed: new(atomic.Int64)}
	l.Storage = &Storage{Backend: stage.Memory(l.Now)}
	l.open(options)
	t.Cleanup(func() { Check(t, l.Close()) })
	return l
}

// New returns a lake in memory whose table "t" has those columns.
func New(t testing.TB, columns string) *Lake {
	t.Helper()
	return Open(t, "", penstock.Options{}).Define(columns)
}

// OnDisk is New in a temporary folder.
func OnDisk(t testing.TB, columns string, options ...table.Options) *Lake {
	t.Helper()
	return Open(t, t.TempDir(), penstock.Options{}).Define(columns, options...)
}

func (l *Lake) open(options penstock.Options) {
	l.t.Helper()
	options.Now, options.Backends = l.Now, append([]stage.Opener{stage.Mount("test", l.Storage)}, options.Backends...)
	db, err := OpenDB(l.t, l.dir, options)
	Check(l.t, err)
	l.DB = db
	l.In, err = db.CreateStage(l.t.Context(), "in", "test://")
	Check(l.t, err)
}

// Reopen closes the lake and opens its folder again, with the same clock and storage.
func (l *Lake) Reopen(options penstock.Options) {
	l.t.Helper()
	Check(l.t, l.Close())
	if l.open(options); l.T == nil {
		return
	}
	var err error
	l.T, err = l.Table(l.t.Context(), "t")
	Check(l.t, err)
}

// Peer opens the lake's folder a second time, as another process would, with
// the same clock and storage.
func (l *Lake) Peer(options penstock.Options) *Lake {
	l.t.Helper()
	peer := &Lake{t: l.t, dir: l.dir, elapsed: l.elapsed, Storage: l.Storage}
	peer.open(options)
	l.t.Cleanup(func() { Check(l.t, peer.Close()) })
	var err error
	peer.T, err = peer.Table(l.t.Context(), "t")
	Check(l.t, err)
	return peer
}

// Now is the lake's clock.
func (l *Lake) Now() time.Time { return Start.Add(time.Duration(l.elapsed.Load())) }

// Advance moves the clock.
func (l *Lake) Advance(d time.Duration) { l.elapsed.Add(int64(d)) }

// Define creates the table "t".
func (l *Lake) Define(columns string, options ...table.Options) *Lake {
	l.t.Helper()
	var err error
	l.T, err = l.CreateTable(l.t.Context(), "t", Columns(columns), options...)
	Check(l.t, err)
	return l
}

// Columns reads a list such as "id INT NOT NULL, n NUMBER(5,2) DEFAULT 1".
func Columns(list string) (columns []table.Column) {
	for text := range strings.SplitSeq(list, ", ") {
		text, value, _ := strings.Cut(text, " DEFAULT ")
		text, notNull := strings.CutSuffix(text, " NOT NULL")
		name, kind, _ := strings.Cut(text, " ")
		columns = append(columns, table.Column{Name: name, Type: format.Type(kind), NotNull: notNull, Default: value})
	}
	return columns
}

// Put stages a file in "in".
func (l *Lake) Put(path, content string) {
	l.t.Helper()
	_, err := l.In.Put(l.t.Context(), path, strings.NewReader(content))
	Check(l.t, err)
}

// FromIn points a COPY from the stage "in" to the table "t".
func FromIn(c pipe.Copy) pipe.Copy {
	c.Into, c.From = "t", "in"
	return c
}

// Load runs a COPY from "in" to "t".
func (l *Lake) Load(c pipe.Copy) *pipe.Result {
	l.t.Helper()
	result, err := l.Copy(l.t.Context(), FromIn(c))
	Check(l.t, err)
	return result
}

// Rows renders the table "t" as Render does, with a space between rows.
func (l *Lake) Rows(columns ...string) string {
	l.t.Helper()
	scan, err := l.T.Scan(l.t.Context(), columns...)
	Check(l.t, err)
	return Drain(l.t, scan)
}

// Drain renders the rest of a scan, and releases it.
func Drain(t testing.TB, scan array.RecordReader) string {
	t.Helper()
	defer scan.Release()
	var rows []string
	for scan.Next() {
		rows = append(rows, Render(scan.Record())...)
	}
	Check(t, scan.Err())
	return strings.Join(rows, " ")
}

// Render gives each row as its values with "|" between them.
func Render(record arrow.Record) []string {
	rows, values := make([]string, record.NumRows()), make([]string, record.NumCols())
	for i := range rows {
		for c, column := range record.Columns() {
			values[c] = value(column, i)
		}
		rows[i] = strings.Join(values, "|")
	}
	return rows
}

func value(column arrow.Array, i int) string {
	if column.IsNull(i) {
		return "NULL"
	}
	switch column := column.(type) {
	case *array.Decimal128:
		scale := column.DataType().(*arrow.Decimal128Type).Scale
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		return new(big.Rat).SetFrac(column.Value(i).BigInt(), unit).FloatString(int(scale))
	case *array.Timestamp:
		return time.UnixMicro(int64(column.Value(i))).UTC().Format("2006-01-02T15:04:05.999999")
	case *array.Binary:
		return fmt.Sprintf("%x", column.Value(i))
	default:
		return column.ValueStr(i)
	}
}

// Live returns the data files of the table "t".
func (l *Lake) Live() []table.File {
	l.t.Helper()
	files, err := l.T.Files(l.t.Context())
	Check(l.t, err)
	return files
}

// Stored counts the files in the lake's data folder, unfinished ones too.
func (l *Lake) Stored() (n int) {
	l.t.Helper()
	Check(l.t, filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasPrefix(path, filepath.Join(l.dir, "data")) {
			n++
		}
		return err
	}))
	return n
}

// Charged returns the bytes charged to the memory budget now, and the most that
// ever were. It needs the table "t".
func (l *Lake) Charged() (now, peak int) {
	return wiring.Of[penstock.DB]().Lake(l.DB).Budget.Usage()
}

// Collect gathers a sequence that must have no error.
func Collect[T any](t testing.TB, sequence iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range sequence {
		Check(t, err)
		all = append(all, item)
	}
	return all
}
