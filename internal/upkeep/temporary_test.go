package upkeep_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/durable"
	"github.com/penstock/penstock/internal/test/laketest"
)

// A stage gives a file the time of Options.Now, which may be long ago, just before it commits the file.
func TestSweepSparesAFileThatIsAboutToBeCommitted(t *testing.T) {
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{})
	path := filepath.Join(dir, "stages", durable.TemporaryName(time.Now()))
	laketest.Check(t, os.WriteFile(path, []byte("x"), 0o600))
	laketest.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-laketest.Day)))
	laketest.Check(t, l.Sweep(t.Context()))
	laketest.Check(t, laketest.Err(os.Stat(path)))
}
