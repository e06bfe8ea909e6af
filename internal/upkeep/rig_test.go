package upkeep_test

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

// rig is a lake whose table has the ids from 1, in order.
type rig struct {
	*laketest.Lake
	t    *testing.T
	dir  string
	last int
}

func newRig(t *testing.T, options ...table.Options) *rig {
	t.Helper()
	dir := t.TempDir()
	return &rig{Lake: laketest.Open(t, dir, penstock.Options{}).Define("id INT", options...), t: t, dir: dir}
}

func (r *rig) ok(err error) {
	r.t.Helper()
	laketest.Check(r.t, err)
}

// commit adds a file of the next ids for each number of rows.
func (r *rig) commit(sizes ...int) {
	r.t.Helper()
	c, err := r.OpenChannel(r.t.Context(), r.T, "a")
	r.ok(err)
	for _, size := range sizes {
		for range size {
			r.last++
			r.ok(c.Append(r.t.Context(), strconv.Itoa(r.last), row(r.last)))
		}
		r.ok(laketest.Err(c.Flush(r.t.Context())))
	}
}

func row(id int) channel.Rows { return channel.Structs(struct{ ID int }{id}) }

func upTo(last int) string {
	ids := make([]string, last)
	for i := range ids {
		ids[i] = strconv.Itoa(i + 1)
	}
	return strings.Join(ids, " ")
}

// has checks the rows, and how many of them each file has.
func (r *rig) has(sizes ...int64) {
	r.t.Helper()
	laketest.Equal(r.t, r.Rows(), upTo(r.last))
	var got []int64
	for _, f := range r.Live() {
		got = append(got, f.Rows)
	}
	laketest.Equal(r.t, fmt.Sprint(got), fmt.Sprint(sizes))
}

// interrupted opens the folder as another process would, one that pauses once,
// with a data file written and not yet committed.
func (r *rig) interrupted(meanwhile func()) (*lake.Lake, *table.Table) {
	r.t.Helper()
	config := lake.Config{
		Now: r.Now, Logger: slog.New(slog.DiscardHandler), MemoryLimit: 64 << 20, Workers: 1,
	}
	if testenv.OnPostgres() {
		config.Postgres = &catalog.Postgres{DB: testenv.Postgres(r.t), Schema: laketest.SchemaOf(r.t, r.dir), Lease: time.Minute}
	}
	l, err := lake.Open(r.t.Context(), r.dir, config)
	r.ok(err)
	r.t.Cleanup(func() { r.ok(l.Close()) })
	l.Data = &pausing{Backend: l.Data, meanwhile: meanwhile}
	t, err := wiring.Of[table.Table]().Open(r.t.Context(), l, "t")
	r.ok(err)
	return l, t
}

type pausing struct {
	stage.Backend
	meanwhile func()
}

func (p *pausing) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	w, err := p.Backend.Create(ctx, path, mode)
	if err != nil || p.meanwhile == nil {
		return w, err
	}
	w, p.meanwhile = pausingWriter{w, p.meanwhile}, nil
	return w, nil
}

type pausingWriter struct {
	stage.Writer
	meanwhile func()
}

func (w pausingWriter) Commit() (stage.File, error) {
	defer w.meanwhile()
	return w.Writer.Commit()
}
