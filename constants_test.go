package penstock_test

import (
	"testing"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// The exported constants are literals, so that the documentation shows their values.
func TestConstantsAreThoseThatAreStored(t *testing.T) {
	laketest.Equal(t, loadmeta.Loaded, catalog.Loaded)
	laketest.Equal(t, loadmeta.PartiallyLoaded, catalog.PartiallyLoaded)
	laketest.Equal(t, loadmeta.Failed, catalog.Failed)
	laketest.Equal(t, loadmeta.Skipped, catalog.Skipped)
	laketest.Equal(t, table.Snappy, catalog.Snappy)
	laketest.Equal(t, table.Zstd, catalog.Zstd)
	laketest.Equal(t, pipe.FileName, load.FileName)
	laketest.Equal(t, pipe.FileRowNumber, load.RowNumber)
	laketest.Equal(t, pipe.FileContentKey, load.ContentKey)
	laketest.Equal(t, pipe.FileLastModified, load.LastModified)
	laketest.Equal(t, pipe.StartScanTime, load.StartScanTime)
}
