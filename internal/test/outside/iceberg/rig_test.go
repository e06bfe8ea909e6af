package iceberg_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	icecatalog "github.com/apache/iceberg-go/catalog"
	icesql "github.com/apache/iceberg-go/catalog/sql"
	iceio "github.com/apache/iceberg-go/io"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
	"github.com/penstock/penstock/table/iceberg"
)

// rig is a lake on disk whose table "t" is published.
type rig struct {
	*laketest.Lake
	t       testing.TB
	dir     string
	options penstock.Options
	catalog icecatalog.Catalog // nil if the table is published beside its data
	rows    int
}

func newRig(t testing.TB, p iceberg.Publisher, c icecatalog.Catalog) *rig {
	t.Helper()
	r, options := &rig{t: t, dir: t.TempDir(), catalog: c}, table.Options{Iceberg: true}
	if c != nil {
		p.Catalogs, options.IcebergCatalog = map[string]icecatalog.Catalog{"main": c}, "Main"
	}
	r.options = penstock.Options{Iceberg: p}
	r.Lake = laketest.Open(t, r.dir, r.options).Define("id INT", options)
	return r
}

func sqlCatalog(t testing.TB) icecatalog.Catalog {
	t.Helper()
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "iceberg.db")+"?_pragma=synchronous(OFF)")
	laketest.Check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { laketest.Check(t, db.Close()) })
	c, err := icesql.NewCatalog("main", db, icesql.SQLite, ice.Properties{"warehouse": dir})
	laketest.Check(t, err)
	return c
}

// everywhere runs a test on a table beside its data, and on one in each kind of catalog.
func everywhere(t *testing.T, p iceberg.Publisher, test func(t *testing.T, r *rig)) {
	t.Run("folder", func(t *testing.T) { test(t, newRig(t, p, nil)) })
	inCatalogs(t, p, test)
}

func inCatalogs(t *testing.T, p iceberg.Publisher, test func(t *testing.T, r *rig)) {
	t.Run("sql", func(t *testing.T) { test(t, newRig(t, p, sqlCatalog(t))) })
	t.Run("rest", func(t *testing.T) { test(t, newRig(t, p, restCatalog(t))) })
}

func (r *rig) exec(script string) {
	r.t.Helper()
	rows, err := r.Exec(r.t.Context(), script)
	laketest.Check(r.t, err)
	rows.Release()
}

// insert commits a file with one row.
func (r *rig) insert() {
	r.t.Helper()
	r.rows++
	r.exec(fmt.Sprintf("INSERT INTO t (id) VALUES (%d)", r.rows))
}

func (r *rig) publish() table.Publication {
	r.t.Helper()
	published, err := r.T.Publish(r.t.Context())
	laketest.Check(r.t, err)
	return published
}

// open finds the Iceberg table as a reader would.
func (r *rig) open(location string) *icetable.Table {
	r.t.Helper()
	if r.catalog != nil {
		found, err := r.catalog.LoadTable(r.t.Context(), icetable.Identifier{"public", strings.ToLower(r.T.Name())})
		laketest.Check(r.t, err)
		return found
	}
	hint, err := os.ReadFile(filepath.Join(location, "metadata", "version-hint.text"))
	laketest.Check(r.t, err)
	path := filepath.Join(location, "metadata", "v"+string(hint)+".metadata.json")
	found, err := icetable.NewFromLocation(r.t.Context(), icetable.Identifier{"t"}, path, iceio.LoadFSFunc(nil, path), nil)
	laketest.Check(r.t, err)
	return found
}

// files returns the data files of a snapshot, which must exist, and its Avro files and delete files.
func (r *rig) files(s icetable.Snapshot) (data, others []string) {
	r.t.Helper()
	manifests, err := s.Manifests(iceio.LocalFS{})
	laketest.Check(r.t, err)
	for _, m := range manifests {
		others = append(others, m.FilePath())
		for _, entry := range laketest.Collect(r.t, m.Entries(iceio.LocalFS{}, true)) {
			if m.ManifestContent() == ice.ManifestContentData {
				data = append(data, entry.DataFile().FilePath())
			} else {
				others = append(others, entry.DataFile().FilePath())
			}
			laketest.Check(r.t, laketest.Err(os.Stat(entry.DataFile().FilePath())))
		}
	}
	return data, append(others, s.ManifestList)
}

// verify publishes. Readers must then have the table's files, every snapshot must
// be whole, and no manifest may be left over.
func (r *rig) verify() *icetable.Table {
	r.t.Helper()
	published := r.publish()
	found := r.open(published.Location)
	laketest.Equal(r.t, found.MetadataLocation(), published.MetadataLocation)
	laketest.Equal(r.t, found.CurrentSnapshot().SnapshotID, published.SnapshotID)
	var want []string
	var rows int64
	for _, f := range r.Live() {
		want, rows = append(want, f.Path), rows+f.Rows
	}
	got, _ := r.files(*found.CurrentSnapshot())
	slices.Sort(got)
	laketest.Equal(r.t, strings.Join(got, " "), asSet(want))
	laketest.Equal(r.t, found.CurrentSnapshot().Summary.Properties["total-records"], strconv.FormatInt(rows, 10))
	r.wantOnlyItsManifests(found)
	return found
}

func (r *rig) wantOnlyItsManifests(found *icetable.Table) {
	r.t.Helper()
	var needed []string
	for _, s := range found.Metadata().Snapshots() {
		_, others := r.files(s)
		needed = append(needed, others...)
	}
	laketest.Equal(r.t, asSet(append(r.glob("metadata/*.avro"), r.glob("metadata/*.parquet")...)), asSet(needed))
}

func asSet(paths []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(paths))), " ")
}

// glob matches within the tables' folders.
func (r *rig) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(r.dir, "data", "*", pattern))
	laketest.Check(r.t, err)
	return paths
}

func (r *rig) sweepAfterADay() {
	r.t.Helper()
	r.Advance(laketest.Day)
	laketest.Check(r.t, r.Sweep(r.t.Context()))
}

// hooked calls a function before and after each change to a backend.
type hooked struct {
	stage.Backend
	hook *func() error
}

func (h hooked) around(change func() error) error {
	if err := (*h.hook)(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	return (*h.hook)()
}

func (h hooked) Delete(ctx context.Context, path, version string) error {
	return h.around(func() error { return h.Backend.Delete(ctx, path, version) })
}

func (h hooked) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	w, err := h.Backend.Create(ctx, path, mode)
	return hookedWriter{w, h}, err
}

type hookedWriter struct {
	stage.Writer
	backend hooked
}

func (w hookedWriter) Commit() (file stage.File, err error) {
	err = w.backend.around(func() error {
		file, err = w.Writer.Commit()
		return err
	})
	return file, err
}

// hookedCatalog does the same for an Iceberg catalog.
type hookedCatalog struct {
	icecatalog.Catalog
	hooks hooked
}

func (c hookedCatalog) CommitTable(ctx context.Context, name icetable.Identifier, needs []icetable.Requirement, updates []icetable.Update) (m icetable.Metadata, at string, err error) {
	err = c.hooks.around(func() error {
		m, at, err = c.Catalog.CommitTable(ctx, name, needs, updates)
		return err
	})
	return m, at, err
}

func (c hookedCatalog) CreateTable(ctx context.Context, name icetable.Identifier, schema *ice.Schema, options ...icecatalog.CreateTableOpt) (t *icetable.Table, err error) {
	err = c.hooks.around(func() error {
		t, err = c.Catalog.CreateTable(ctx, name, schema, options...)
		return err
	})
	return t, err
}

// hookedPeer returns the table in another process, which calls the hook around each change that it makes.
func (r *rig) hookedPeer(hook func() error) *table.Table {
	r.t.Helper()
	current := func() error { return nil }
	p := r.options.Iceberg.(iceberg.Publisher)
	if r.catalog != nil {
		p.Catalogs = map[string]icecatalog.Catalog{"main": hookedCatalog{r.catalog, hooked{hook: &current}}}
	}
	peer := r.Peer(penstock.Options{Iceberg: p})
	// A mounted backend would change the table's location, so the lake's own is wrapped.
	inner := wiring.Of[penstock.DB]().Lake(peer.DB)
	inner.Data = hooked{inner.Data, &current}
	current = hook
	return peer.T
}

func (r *rig) reopenTable(name string) {
	r.t.Helper()
	var err error
	r.T, err = r.Table(r.t.Context(), name)
	laketest.Check(r.t, err)
}
