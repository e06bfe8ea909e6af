package iceberg_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table/iceberg"
)

// comparison is the input of testdata/compare.py.
type comparison struct {
	Properties map[string]string
	Cases      []version
}

type version struct {
	Name, Location string
	Rows           string         // the path of what Scan gave
	Plans          map[string]int // how many files each condition must read
}

func (c *comparison) add(r *rig, name, location string, plans map[string]int) {
	r.t.Helper()
	scan, err := r.T.Scan(r.t.Context())
	laketest.Check(r.t, err)
	defer scan.Release()
	var rows bytes.Buffer
	w := ipc.NewWriter(&rows, ipc.WithSchema(scan.Schema()))
	for scan.Next() {
		laketest.Check(r.t, w.Write(scan.Record()))
	}
	path := filepath.Join(r.t.TempDir(), "rows.arrows")
	laketest.Check(r.t, errors.Join(scan.Err(), w.Close(), os.WriteFile(path, rows.Bytes(), 0o600)))
	c.Cases = append(c.Cases, version{name, location, path, plans})
}

func (c *comparison) run(t *testing.T, python string) {
	t.Helper()
	input, err := json.Marshal(c)
	laketest.Check(t, err)
	command := exec.CommandContext(t.Context(), python, filepath.Join("testdata", "compare.py"))
	command.Stdin = bytes.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

const (
	everyType = `
		ALTER TABLE t ADD COLUMN gone INT, must INT NOT NULL, n9 NUMBER(9,2), n18 NUMBER(18,4), n20 NUMBER(20,0), n38 NUMBER(38,10),
			f FLOAT, b BOOLEAN, s VARCHAR, bin BINARY, d DATE, tm TIME, ntz TIMESTAMP_NTZ, ltz TIMESTAMP_LTZ, tz TIMESTAMP_TZ,
			v VARIANT, o OBJECT, a ARRAY, "two words.é" VARCHAR(3);
		ALTER TABLE t DROP COLUMN gone`
	lowRows = `INSERT INTO t SELECT -9223372036854775807, 1, -9999999.99, -99999999999999.9999, -99999999999999999999, -1234567890123456789012345678.0123456789,
			'-inf'::FLOAT, FALSE, '', ''::BINARY, '0001-01-01', '00:00:00', '0001-01-01 00:00:00', '1969-12-31 23:59:59.999999', '1900-01-01 00:00:00 +02:00',
			PARSE_JSON('null'), PARSE_JSON('{}'), PARSE_JSON('[]'), 'a'`
	highRows = `INSERT INTO t SELECT 9223372036854775807, 2, 9999999.99, 99999999999999.9999, 99999999999999999999, 1234567890123456789012345678.0123456789,
			1.5, TRUE, 'ü語語語語語語語語語語語語語語語語語語語語語語語語語', 'ff00'::BINARY, '9999-12-31', '23:59:59.999999', '9999-12-31 23:59:59.999999', '2026-01-02 03:04:05', '2026-01-02 03:04:05 -08:00',
			PARSE_JSON('{"a":[1.10,"x"]}'), PARSE_JSON('{"k":null}'), PARSE_JSON('[1,[2]]'), 'xyz'`
)

// changeInEveryWay returns what the table held, and where it was published, after each change.
func changeInEveryWay(r *rig) (c comparison) {
	r.t.Helper()
	step := func(script string, plans map[string]int) {
		r.t.Helper()
		if script == "compact" {
			laketest.Check(r.t, r.T.Compact(r.t.Context()))
		} else {
			r.exec(script)
		}
		c.add(r, script, r.publish().MetadataLocation, plans)
	}
	step(everyType, nil)
	step(lowRows, nil)
	step(highRows, map[string]int{
		"ID > 0": 1, "N9 < 0.00": 1, "N18 > 0.0000": 1, "N20 > 0": 1, "N38 < 0.0000000000": 1, "F > 2.0": 0, "F < 2.0": 2, "B = true": 1, "S <= ''": 1, "V > 'z'": 1, "S = 'ü語語語語語語語語語語語語語語語語語語語語語語語語語' AND ID > 0": 1,
		"D > '2000-01-01'": 1, "TM > '12:00:00'": 1, "NTZ < '2000-01-01T00:00:00'": 1, "TZ > '2000-01-01T00:00:00+00:00'": 1, "S IS NULL": 0,
	})
	step(`INSERT INTO t (id, must, f) VALUES (1, 3, 'nan'::FLOAT), (2, 4, NULL), (3, 5, 0)`, map[string]int{"S IS NULL": 1, "F IS NAN": 1})
	step(`DELETE FROM t WHERE id = 2`, nil)
	step(`ALTER TABLE t ADD COLUMN plain VARCHAR`, nil)
	step(`ALTER TABLE t ADD COLUMN region VARCHAR NOT NULL DEFAULT 'eu'`, nil)
	step(`ALTER TABLE t RENAME COLUMN s TO text; ALTER TABLE t RENAME COLUMN plain TO s`, nil)
	step(`ALTER TABLE t DROP COLUMN n9`, nil)
	step(`ALTER TABLE t ADD COLUMN n9 VARCHAR; INSERT INTO t (id, must, n9) VALUES (4, 6, 'new')`, nil)
	step(`ALTER TABLE t ALTER COLUMN must DROP NOT NULL; INSERT INTO t (id) VALUES (5)`, nil)
	r.Put("more.json", `{"id": 6, "evolved": 1.25}`)
	step(`ALTER TABLE t SET ENABLE_SCHEMA_EVOLUTION = TRUE; COPY INTO t FROM @in FILE_FORMAT = (TYPE = JSON) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE`, nil)
	step(`ALTER TABLE t ALTER n18 NUMBER(30,4), n20 NUMBER(38,0), "two words.é" VARCHAR, ntz TIMESTAMP_NTZ(9)`, map[string]int{"N18 > 0.0000": 1})
	step(`ALTER TABLE t ALTER must NUMBER(21,2), n18 NUMBER(32,6)`, map[string]int{"N18 > 0.000000": 1})
	step("compact", nil)
	step(`TRUNCATE t`, nil)
	step(`INSERT INTO t (id) VALUES (7)`, nil)
	return c
}

func TestPyIcebergReadsWhatScanDoes(t *testing.T) {
	python := testenv.Python(t)
	var all comparison
	for _, r := range []*rig{newRig(t, iceberg.Publisher{}, nil), newRig(t, iceberg.Publisher{}, sqlCatalog(t))} {
		r.exec(`ALTER TABLE t RENAME COLUMN id TO ID`)
		all.Cases = append(all.Cases, changeInEveryWay(r).Cases...)
		if r.verify(); r.catalog == nil {
			all.add(r, "by its location", r.publish().Location, nil)
		}
	}
	all.run(t, python)
}

func TestPyIcebergReadsATableOnS3(t *testing.T) {
	python, bucket := testenv.Python(t), moto.NewStorage(t)
	r := &rig{t: t, Lake: laketest.Open(t, t.TempDir(), penstock.Options{
		Iceberg: iceberg.Publisher{}, Storage: bucket.URL, StorageAccess: bucket.Access, Backends: []stage.Opener{bucket.Opener},
	})}
	r.exec(`CREATE ICEBERG TABLE t (id LONG)`)
	r.reopenTable("t")
	c := changeInEveryWay(r)
	c.add(r, "by its location", r.publish().Location, nil)
	c.Properties = map[string]string{
		"s3.endpoint": bucket.Access.Endpoint, "s3.region": "us-east-1", "s3.resolve-region": "false",
		"s3.access-key-id": bucket.Access.Credentials.KeyID, "s3.secret-access-key": bucket.Access.Credentials.SecretKey,
	}
	c.run(t, python)
}
