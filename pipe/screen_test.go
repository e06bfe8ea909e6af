package pipe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// Data files here hold CSV whatever their names, since only their paths are judged.

const someUUID = "0f3c8a1e-77aa-4b1c-9d2e-0123456789ab"

// tableLogs has the kind of table that each file shows.
var tableLogs = map[string]string{
	"_delta_log/00000000000000000000.json":          "a Delta table",
	".hoodie/hoodie.properties":                     "a Hudi table",
	"metadata/v2.metadata.json":                     "an Iceberg table",
	"metadata/00001-" + someUUID + ".metadata.json": "an Iceberg table",
}

// query returns the rows of a statement.
func query(t *testing.T, l *laketest.Lake, text string) (string, error) {
	rows, err := l.Exec(t.Context(), text)
	if err != nil {
		return "", err
	}
	defer rows.Release()
	var all []string
	for rows.Next() {
		all = append(all, laketest.Render(rows.Record())...)
	}
	return strings.Join(all, " "), rows.Err()
}

func putSidecars(r *rig) (paths []string) {
	for path, content := range map[string]string{
		"a.csv.md5": "x", "a.csv.SHA256": "x", "a.csv.crc": "x", "SHA256SUMS": "x", ".DS_Store": "x", "_spark_metadata/0": "x",
		someUUID + "-manifest.csv": "x", someUUID + ".csv.metadata": "x", "AWSDynamoDB/01-ab/manifest-files.json": "x",
		"hive/dt=2026-01-01-01-00/symlink.txt": "x", "2026-01-01T01-00Z/manifest.checksum": "x",
		"2026-01-01T01-00Z/manifest.json": "{\n  \"sourceBucket\" : \"a\",\n  \"destinationBucket\" : \"arn:aws:s3:::b\"}",
		"venue_manifest":                  "{\n  \"entries\": [\n    {\"url\":\"s3://b/venue_0000_part_00\"}]}",
	} {
		r.Put(path, content)
		paths = append(paths, path)
	}
	for i, path := range []string{"a.csv", "cargo_manifest", "manifest.json", "ship-manifest.csv", "x.md5/a.csv"} {
		r.Put(path, fmt.Sprint(i+1))
	}
	return paths
}

func TestChecksumsAndManifestsAreSkipped(t *testing.T) {
	r := newRig(t, "")
	sidecars := putSidecars(r)
	result := brief(r.Load(pipe.Copy{}))
	for _, path := range sidecars {
		contains(t, result, path+"=job")
	}
	laketest.Equal(t, r.Rows(), "1 2 3 4 5")

	schema, err := r.Infer(t.Context(), pipe.Copy{From: "in"}, 0)
	r.ok(err)
	laketest.Equal(t, len(schema.Columns()), 1)
	laketest.Equal(t, schema.Columns()[0].Type, "INT")

	rows, err := query(t, r.Lake, `SELECT $1 FROM @in`)
	r.ok(err)
	laketest.Equal(t, rows, "1 2 3 4 5")

	for _, c := range []pipe.Copy{{Pattern: ".*_manifest"}, {Prefix: "venue_manifest"}} {
		c.OnError = pipe.SkipFile
		contains(t, brief(r.Load(c)), "venue_manifest=LOAD_FAILED")
	}
}

func TestAPipeSkipsChecksumsAndManifests(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Minute})
	sidecars := putSidecars(r)
	r.drainTo("1 2 3 4 5")
	r.told("")
	for _, path := range sidecars {
		laketest.Equal(t, r.wait(path), path+"=job")
	}
}

func TestATablesFolderIsRefused(t *testing.T) {
	for log, kind := range tableLogs {
		l := laketest.New(t, "id INT")
		l.Put("db/sales/"+log, "{}")
		l.Put("db/sales/Year=1/a.parquet", "1")
		l.Put("db/sales_2/b.parquet", "2")
		for _, c := range []pipe.Copy{
			{}, {Prefix: "db/sales"}, {Pattern: ".*[.]parquet"}, {Prefix: "db/sales/Year=1/"}, {Prefix: "db/sales/Year=1/a"},
			{OnError: pipe.Continue, Force: true, Purge: true},
		} {
			c = laketest.FromIn(c)
			laketest.Says(t, laketest.Err(l.Copy(t.Context(), c)), kind)
			laketest.Says(t, laketest.Err(l.Infer(t.Context(), c, 0)), kind)
			laketest.Says(t, laketest.Err(l.Preview(t.Context(), c, 1)), kind)
		}
		for _, from := range []string{"@in", "@in/db/sales/Year=1/", "@in (PATTERN => '.*[.]parquet')"} {
			laketest.Says(t, laketest.Err(query(t, l, "SELECT $1 FROM "+from+" LIMIT 1")), kind)
		}
		laketest.Equal(t, l.Rows(), "")

		rows, err := query(t, l, "SELECT $1 FROM @in/db/sales/Year=1/a.parquet")
		laketest.Check(t, err)
		laketest.Equal(t, rows, "1")
		l.Load(pipe.Copy{Files: []string{"db/sales/Year=1/a.parquet"}})
		l.Load(pipe.Copy{Prefix: "db/sales/Year=1/a.parquet", Force: true})
		l.Load(pipe.Copy{Pattern: ".*b[.]parquet"})
		laketest.Equal(t, l.Rows(), "1 1 2")
	}
}

func TestFoldersThatOnlyResembleTablesLoad(t *testing.T) {
	l := laketest.New(t, "id INT")
	for i, path := range []string{"a.parquet", "metadata/a.metadata.json", "my_delta_log/a", "x_metadata/v1.metadata.json"} {
		l.Put(path, fmt.Sprint(i+1))
	}
	l.Load(pipe.Copy{Prefix: "a"})
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "1 2 3 4")
}

func TestALocalStageWithinATableIsRefused(t *testing.T) {
	for log, kind := range tableLogs {
		r := newRig(t, "")
		dir := t.TempDir()
		for _, path := range []string{log, "data/year=1/a.parquet"} {
			r.ok(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
			r.write(filepath.Join(dir, path), "1")
		}
		for _, folder := range []string{"", "data", "data/year=1"} {
			_, err := r.Copy(t.Context(), pipe.Copy{Into: "t", From: "file://" + filepath.ToSlash(filepath.Join(dir, folder))})
			laketest.Says(t, err, kind)
		}
	}
}

func TestAPlainPartitionOfAHudiTableIsRefused(t *testing.T) {
	r := newRig(t, "")
	dir := t.TempDir()
	for _, path := range []string{".hoodie/hoodie.properties", "2026/01/a.parquet"} {
		r.ok(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		r.write(filepath.Join(dir, path), "1")
	}
	_, err := r.Copy(t.Context(), pipe.Copy{Into: "t", From: "file://" + filepath.ToSlash(filepath.Join(dir, "2026", "01"))})
	laketest.Says(t, err, "a Hudi table")
}

func TestAPipeFailsTheFilesOfATable(t *testing.T) {
	for log, kind := range tableLogs {
		for _, options := range []pipe.Options{{Events: "queue"}, {Poll: time.Minute}, {AutoIngest: true}} {
			r := piped(t, pipe.Copy{Pattern: ".*[.]parquet"}, options)
			arrive := func(path, content string) {
				r.Put(path, content)
				r.events.announce(path)
			}
			arrive("sales/k=1/early.parquet", "1")
			r.drainTo("1")
			r.Put("sales/"+log, "{}")
			arrive("sales/k=1/a.parquet", "2")
			arrive("plain/b.parquet", "3")
			r.drainTo("1 3")
			contains(t, r.told("sales/k=1/a.parquet"), kind)

			r.events.announce("sales/k=1/a.parquet")
			r.drainTo("1 3")
			r.told("")
			r.ok(r.p.Retry(t.Context(), "sales/k=1/a.parquet"))
			r.drainTo("1 3 2")
		}
	}
}

func TestLookingForTablesCostsNothingForEachFile(t *testing.T) {
	const files = 200
	for name, c := range map[string]struct {
		path     string
		listings int64
	}{
		"CSV":               {"a/%d/b.csv", 0},
		"one folder":        {"a/%d.parquet", 6},
		"a folder for each": {"a/%d/b.parquet", 4},
	} {
		r := piped(t, pipe.Copy{}, pipe.Options{Events: "queue"})
		for i := range files {
			r.Put(fmt.Sprintf(c.path, i), "1")
			r.events.announce(fmt.Sprintf(c.path, i))
		}
		var listings atomic.Int64
		r.Storage.Before = func(op, _ string, _ int64) error {
			if op == "list" {
				listings.Add(1)
			}
			return nil
		}
		r.ok(r.p.Drain(t.Context()))
		laketest.Equal(t, strings.Count(r.Rows(), "1"), files)
		r.Load(pipe.Copy{}) // its one listing shows every log
		laketest.Equal(t, fmt.Sprint(name, listings.Load()), fmt.Sprint(name, c.listings+1))
	}
}

func TestATableAmongManyFoldersIsFound(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Events: "queue"})
	r.Put("a/7/_delta_log/0.json", "{}")
	for i := range 30 {
		r.Put(fmt.Sprintf("a/%d/b.parquet", i), "1")
		r.events.announce(fmt.Sprintf("a/%d/b.parquet", i))
	}
	r.ok(r.p.Drain(t.Context()))
	laketest.Equal(t, strings.Count(r.Rows(), "1"), 29)
	r.told("a/7/b.parquet")
}

func TestAPipeWaitsWhileItCannotLookForTables(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Events: "queue"})
	r.Put("a.parquet", "1")
	r.events.announce("a.parquet")
	failure := stage.ErrTransient
	r.Storage.Before = func(op, _ string, _ int64) error {
		if op == "list" {
			return failure
		}
		return nil
	}
	laketest.Is(t, r.p.Drain(t.Context()), stage.ErrTransient)
	laketest.Equal(t, r.Rows(), "")
	failure = stage.ErrDenied // events need no right to list
	r.drainTo("1")
}

func TestNoPartitionMakesATable(t *testing.T) {
	l := filled(t, "s VARCHAR", "_delta_log\n.hoodie\n")
	unload(t, l, pipe.Unload{PartitionBy: "s"})
	l.Load(pipe.Copy{})
	laketest.Equal(t, sorted(l.Rows()), ".hoodie .hoodie _delta_log _delta_log")
}
