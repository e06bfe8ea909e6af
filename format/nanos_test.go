package format_test

import (
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestTypedFilesKeepTheirNanoseconds(t *testing.T) {
	const from2015To1970 = -1420070400 // ORC counts seconds from 2015
	nanos := &pq.TimestampType{Unit: pq.TimeUnit{Value: &pq.NanoSeconds{}}}
	orc := orcTable(1, orcColumn{name: "t", kind: orcTimestamp, data: orcSigned(from2015To1970), secondary: orcUnsigned(1001 << 3)})
	orc.zone = "UTC"
	for f, file := range map[string]string{
		"Avro":    avroHeader(avroRecord(avroLogical("long", "local-timestamp-nanos", ""))) + avroBlock(1, 1001),
		"ORC":     orc.String(),
		"Parquet": parquetColumn(parquetRequired(pq.Int64).logical(nanos), parquetData(1, parquetPlain[int64](1001))).input(t).text,
	} {
		t.Run(f, func(t *testing.T) {
			schema, err := format.Infer(t.Context(), strings.NewReader(file), format.Auto{}, nil)
			laketest.Check(t, err)
			laketest.Equal(t, schema.Columns()[0].Type, "TIMESTAMP_NTZ(9)")
			reader, err := format.NewReader(t.Context(), strings.NewReader(file), format.Auto{}, schema.Columns(), nil)
			laketest.Check(t, err)
			defer reader.Release()
			laketest.Equal(t, reader.Next(), true)
			laketest.Equal(t, format.Text(reader.Record().Column(0), 0), "1970-01-01T00:00:00.000001001")
		})
	}
}
