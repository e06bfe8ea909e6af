package iceberg_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table/iceberg"
)

func TestPyIcebergReadsFilesThatLeaveOutUnusedColumns(t *testing.T) {
	python := testenv.Python(t)
	r := newRig(t, iceberg.Publisher{}, nil)
	r.exec(`ALTER TABLE t SET ENABLE_SCHEMA_EVOLUTION = TRUE`)
	const loads, newKeys = 12, 100 // the last file lacks 1,100 columns
	for n := range loads {
		var record strings.Builder
		for key := n * newKeys; key < (n+1)*newKeys; key++ {
			fmt.Fprintf(&record, `"k%d":%[1]d,`, key)
		}
		r.Put(fmt.Sprint(n), "{"+record.String()+`"id":1}`)
		r.Load(pipe.Copy{Format: format.JSON{}})
	}
	var c comparison
	c.add(r, "as loaded", r.publish().MetadataLocation, nil)
	laketest.Check(t, r.T.Compact(t.Context()))
	c.add(r, "compacted", r.publish().MetadataLocation, nil)
	c.run(t, python)
}
