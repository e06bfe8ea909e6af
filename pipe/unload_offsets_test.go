package pipe_test

import (
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestParquetShowsAColumnOfOffsetsEvenIfAllAreZero(t *testing.T) {
	l := filled(t, "at TIMESTAMP_TZ", "2026-01-01T00:00:00Z\n")
	laketest.Check(t, laketest.Err(l.Unload(t.Context(), pipe.Unload{From: "t", Into: "in", Prefix: "out/", Format: format.Parquet{}})))
	schema, err := l.Infer(t.Context(), pipe.Copy{From: "in", Prefix: "out/", Format: format.Parquet{}}, 0)
	laketest.Check(t, err)
	laketest.Equal(t, schema.Columns()[0].Type, format.TimestampTZ)
}
