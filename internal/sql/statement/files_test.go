package statement_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

// fileScript runs statements in which {dir} stands for a temporary folder.
type fileScript struct {
	*penstock.DB
	t   *testing.T
	dir string
}

// newFileScript allows the folder {dir}/ok, and makes the files.
func newFileScript(t *testing.T, files map[string]string) *fileScript {
	f := &fileScript{t: t, dir: t.TempDir()}
	for name, content := range files {
		laketest.Check(t, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
		laketest.Check(t, os.WriteFile(f.path(name), []byte(content), 0o600))
	}
	f.open("", penstock.Options{LocalFolders: []string{f.path("ok")}})
	return f
}

func (f *fileScript) open(dir string, options penstock.Options) {
	db, err := laketest.OpenDB(f.t, dir, options)
	laketest.Check(f.t, err)
	f.t.Cleanup(func() { laketest.Check(f.t, db.Close()) })
	f.DB = db
}

func (f *fileScript) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fileScript) link(name, target string) {
	if err := os.Symlink(f.path(target), f.path(name)); err != nil {
		f.t.Skipf("no symbolic links: %v", err)
	}
}

func (f *fileScript) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	laketest.Check(f.t, err)
	return string(content)
}

func (f *fileScript) exec(script string) (*penstock.Rows, error) {
	return f.Exec(f.t.Context(), strings.ReplaceAll(script, "{dir}", filepath.ToSlash(f.dir)))
}

func (f *fileScript) rows(script string) string {
	f.t.Helper()
	rows, err := f.exec(script)
	laketest.Check(f.t, err)
	return laketest.Drain(f.t, rows)
}

func (f *fileScript) refuses(script, cause string) {
	f.t.Helper()
	if _, err := f.exec(script); err == nil || !strings.Contains(err.Error(), cause) {
		f.t.Errorf("%s: the error is %v, and should have %q", script, err, cause)
	}
}

func TestPutAndGet(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	laketest.Check(t, laketest.Err(packer.Write([]byte("3\n"))))
	laketest.Check(t, packer.Close())
	f := newFileScript(t, map[string]string{
		"ok/a1.csv": "1\n", "ok/a[2].csv": "2\n", "ok/a3.csv.gz": packed.String(), "ok/a4/a1.csv": "4\n", "ok/b.parquet": "PAR1",
	})
	f.rows("CREATE TABLE t (n INT); CREATE STAGE s")

	put := strings.Split(f.rows("PUT 'file://{dir}/ok/a*' @s/in PARALLEL = 2"), " ")
	laketest.Equal(t, len(put), 3)
	for i, want := range []string{"a1.csv|a1.csv.gz|2|", fmt.Sprintf("a3.csv.gz|a3.csv.gz|%d|%[1]d|GZIP|", packed.Len()), "a[2].csv|a[2].csv.gz|2|"} {
		if !strings.HasPrefix(put[i], want) || !strings.HasSuffix(put[i], "|GZIP|UPLOADED|") {
			t.Errorf("row %d is %s", i, put[i])
		}
	}
	laketest.Equal(t, f.rows("COPY INTO t FROM @s/in/; SELECT SUM(n) FROM t"), "6")
	laketest.Equal(t, f.rows("PUT 'file://{dir}/ok/b.parquet' @~"), "b.parquet|b.parquet|4|4|PARQUET|PARQUET|UPLOADED|")
	laketest.Equal(t, f.rows("PUT 'file://{dir}/ok/a[2].cs?' @~ SOURCE_COMPRESSION = BROTLI"), "a[2].csv|a[2].csv|2|2|BROTLI|BROTLI|UPLOADED|")

	f.rows("PUT 'file://{dir}/ok/a1.csv' @%t AUTO_COMPRESS = FALSE")
	if again := f.rows("PUT 'file://{dir}/ok/a4/a1.csv' @%t AUTO_COMPRESS = FALSE"); !strings.HasPrefix(again, "a1.csv|a1.csv|2|0|NONE|NONE|SKIPPED|") {
		t.Errorf("a second PUT gives %s", again)
	}
	laketest.Equal(t, f.rows("GET @%t 'file://{dir}/ok/new/folder'"), "a1.csv|2|DOWNLOADED|")
	laketest.Equal(t, f.read("ok/new/folder/a1.csv"), "1\n")
	f.rows("PUT 'file://{dir}/ok/a4/a1.csv' @%t AUTO_COMPRESS = FALSE OVERWRITE = TRUE; GET @%t 'file://{dir}/ok/new/folder/'")
	laketest.Equal(t, f.read("ok/new/folder/a1.csv"), "4\n")

	f.rows("GET @s 'file://{dir}/ok/' PATTERN = '.*a1.*'")
	unpacker, err := gzip.NewReader(strings.NewReader(f.read("ok/a1.csv.gz")))
	laketest.Check(t, err)
	unpacked, err := io.ReadAll(unpacker)
	laketest.Check(t, err)
	laketest.Equal(t, string(unpacked), "1\n")

	f.refuses("PUT 'file://{dir}/ok/a1*' @s", "would both be staged")
	f.refuses("PUT 'file://{dir}/ok/a1.csv' @s/other; GET @s 'file://{dir}/ok/flat'", "would both be written")
	f.refuses("PUT 'file://{dir}/ok/none*' @s", "no file matches")
	f.refuses("PUT 'file://{dir}/ok/a4' @s", "no file matches")
	f.refuses("PUT 'file://{dir}/ok/a1.csv' @s PARALLEL = 0", "from 1 to 99")
	f.refuses("PUT 'file://{dir}/ok/a1.csv' @s/../up", "invalid path")
}

func TestStatementsStayInLocalFolders(t *testing.T) {
	f := newFileScript(t, map[string]string{"ok/in/a.csv": "1\n", "ok/other/b.csv": "2\n", "okay/secret.csv": "9\n"})
	f.link("ok/in/near.csv", "ok/other/b.csv")
	f.link("ok/out", "okay")
	f.link("ok/leak.csv", "okay/secret.csv")
	f.link("ok/dangling", "okay/new")
	f.rows("CREATE TABLE t (n INT); CREATE STAGE s; PUT 'file://{dir}/ok/in/*' @s AUTO_COMPRESS = FALSE")
	laketest.Equal(t, f.rows("COPY INTO t FROM @s; SELECT SUM(n) FROM t"), "3")

	for _, folder := range []string{"okay", "ok/../okay", "ok/out", "ok/out/new", "ok/dangling", ""} {
		for _, script := range []string{
			"PUT '%s/secret.csv' @s", "PUT '%s/*' @s", "GET @s '%s'", "CREATE STAGE local URL = '%s'", "COPY INTO t FROM '%s/'",
			"COPY INTO '%s/' FROM t", "LIST '%s/'", "REMOVE '%s/'", "SELECT $1 FROM '%s/'", "CREATE PIPE p AS COPY INTO t FROM '%s/'",
		} {
			f.refuses(fmt.Sprintf(script, "FILE://{dir}/"+folder), "Options.LocalFolders")
		}
	}
	laketest.Equal(t, f.rows("LIST 'file://{dir}/ok/dangling'"), "") // a prefix within the folder
	f.refuses("PUT 'file://{dir}/ok/*.csv' @s", "Options.LocalFolders")
	f.refuses("PUT 'file://{dir}/ok/o?t/*.csv' @s", "no file matches")
	laketest.Equal(t, f.rows("TRUNCATE t; COPY INTO t FROM 'file://{dir}/ok' PATTERN = '.*(b|leak|secret).csv'; SELECT n FROM t"), "2")

	// A link in the way of a download is replaced or refused, and never written through.
	if rows, err := f.exec("COPY INTO @~/leak.csv FROM t SINGLE = TRUE; GET @~ 'file://{dir}/ok'"); err == nil {
		rows.Release()
	}
	laketest.Equal(t, f.read("okay/secret.csv"), "9\n")

	f.rows("CREATE STAGE local URL = 'file://{dir}/ok/other'; LIST @local")
	laketest.Check(t, os.RemoveAll(f.path("ok/other")))
	f.link("ok/other", "okay")
	for _, script := range []string{"LIST @local", "COPY INTO t FROM @local", "COPY INTO @local FROM t", "SELECT $1 FROM @local"} {
		f.refuses(script, "Options.LocalFolders")
	}

	laketest.Check(t, laketest.Err(f.CreateStage(t.Context(), "trusted", f.path("okay"))))
	laketest.Equal(t, f.rows("ALTER STAGE trusted SET COMMENT = 'ours'; SELECT $1 FROM @trusted"), "9")
	f.refuses("ALTER STAGE trusted SET URL = 'file://{dir}'", "Options.LocalFolders")
}

func TestStatementsSpareTheLakeAndKeepNoSecret(t *testing.T) {
	laketest.SQLiteOnly(t)
	f := newFileScript(t, nil)
	f.open(f.path("lake"), penstock.Options{LocalFolders: []string{f.dir}, Backends: []stage.Opener{stage.Mount("s3", stage.Memory(nil))}})
	f.rows(`CREATE STAGE s URL = 's3://bucket/' CREDENTIALS = (AWS_SECRET_KEY = 'hush') ENCRYPTION = (TYPE = 'AWS_SSE_KMS' KMS_KEY_ID = 'alias/lake');
		ALTER STAGE s SET CREDENTIALS = (AWS_SECRET_KEY = 'hush') COMMENT = 'plainly'; COPY INTO @~/catalog.db FROM (SELECT 1) SINGLE = TRUE`)
	f.refuses("GET @~ 'file://{dir}/lake'", "the lake's own folder")
	f.refuses("PUT 'file://{dir}/lake/catalog.db' @~", "the lake's own folder")
	laketest.Check(t, f.Close())
	stored := f.read("lake/catalog.db")
	laketest.Equal(t, strings.Contains(stored, "plainly"), true)
	laketest.Equal(t, strings.Contains(stored, "hush"), false)
}

func TestStorageIntegrationBoundsStages(t *testing.T) {
	f := newFileScript(t, nil)
	f.open("", penstock.Options{Backends: []stage.Opener{stage.Mount("s3", stage.Memory(nil))}})
	f.rows(`CREATE TABLE t (n INT); CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
		STORAGE_AWS_ROLE_ARN = 'role' STORAGE_ALLOWED_LOCATIONS = ('s3://b/in') STORAGE_BLOCKED_LOCATIONS = ('s3://b/in/private/');
		CREATE STAGE s URL = 's3://b/in/' STORAGE_INTEGRATION = i; COPY INTO @s/public/ FROM (SELECT 7)`)
	laketest.Equal(t, f.rows("COPY INTO t FROM 's3://b/in/public/' STORAGE_INTEGRATION = i; SELECT n FROM t"), "7")
	f.rows("CREATE STAGE beside URL = 's3://b/in/privateer' STORAGE_INTEGRATION = i; LIST @beside")

	f.refuses("CREATE STAGE x URL = 's3://b/inside/' STORAGE_INTEGRATION = i", "does not allow")
	f.refuses("CREATE STAGE x URL = 's3://b/' STORAGE_INTEGRATION = i", "does not allow")
	f.refuses("CREATE STAGE x URL = 's3://b/in/private/deep' STORAGE_INTEGRATION = i", "blocks")
	f.refuses("ALTER STAGE s SET URL = 's3://b/out/'", "does not allow")
	f.refuses("COPY INTO t FROM 's3://b/in' STORAGE_INTEGRATION = i", "does not allow")
	f.refuses("COPY INTO t FROM 's3://b/in/../out/' STORAGE_INTEGRATION = i", "does not allow")
	f.refuses("COPY INTO t FROM @s", "blocks")
	f.refuses("LIST @s/private/a", "blocks")
	f.refuses("ALTER INTEGRATION i SET ENABLED = FALSE; LIST @s/public/", "not enabled")
	f.refuses("CREATE STAGE x URL = 's3://b/in/' STORAGE_INTEGRATION = i", "not enabled")
}

func TestStrictStatementsOnFiles(t *testing.T) {
	f := newFileScript(t, nil)
	f.open("", penstock.Options{StrictStatements: true, LocalFolders: []string{f.dir}})
	f.rows("CREATE TABLE t (s STRING); COPY INTO @%t FROM (SELECT 'a')")
	for _, script := range []string{
		"CREATE FILE FORMAT f TYPE = AUTO", "CREATE STAGE s URL = 'file://{dir}'", "COPY INTO t FILE_FORMAT = (SKIP_TRAILER = 1)",
		"COPY INTO t FROM (SELECT UPPER($1) FROM @%t)", "COPY INTO t DEDUP_BY_CONTENT = TRUE",
		"CREATE TABLE e (d DATE) EXPIRE_BY = d EXPIRE_AFTER = '1 day'", "CREATE PIPE p ON_CHANGE = SKIP AS COPY INTO t FROM @%t",
	} {
		f.refuses(script, "strict mode")
	}
	laketest.Equal(t, f.rows("SHOW STAGES")+f.rows("SHOW FILE FORMATS")+f.rows("SELECT * FROM t"), "")
	laketest.Equal(t, f.rows("COPY INTO t FROM (SELECT TRIM($1) || 'b' FROM @%t); SELECT s FROM t"), "ab")
}

// The rows are twice what may be sorted in memory, and their partitions take turns.
func TestPartitionedUnloadBeyondItsMemory(t *testing.T) {
	const rows, partitions = 6000, 7
	var numbers strings.Builder
	for n := range rows {
		fmt.Fprintln(&numbers, n)
	}
	f := newFileScript(t, map[string]string{"ok/n.csv": numbers.String()})
	f.open("", penstock.Options{MemoryLimit: 64 << 20, LocalFolders: []string{f.dir}})
	f.rows("CREATE TABLE t (n INT); PUT 'file://{dir}/ok/n.csv' @%t; COPY INTO t")
	for kind, field := range map[string]string{"CSV": "$1::INT", "PARQUET": "$1:col1::INT"} {
		f.rows("CREATE OR REPLACE STAGE s FILE_FORMAT = (TYPE = " + kind + ")")
		written := f.rows(fmt.Sprintf("COPY INTO @s FROM (SELECT n, RPAD('', 6000, 'x') FROM t) PARTITION BY n %% %d DETAILED_OUTPUT = TRUE", partitions))
		if files := len(strings.Fields(written)); files != partitions {
			t.Errorf("%s: there are %d files", kind, files)
		}
		query := fmt.Sprintf("SELECT COUNT(*), SUM(%s) FROM @s WHERE STARTSWITH(METADATA$FILENAME, %[1]s %% %d || '/')", field, partitions)
		laketest.Equal(t, f.rows(query), fmt.Sprintf("%d|%d", rows, rows*(rows-1)/2))
	}
}
