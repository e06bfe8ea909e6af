package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
)

func TestTheSampleLoadsOnce(t *testing.T) {
	lake := t.TempDir()
	for _, want := range []string{`"orders.csv": LOADED, 8 rows into the table "orders"`, `"orders.csv": LOAD_SKIPPED, because it was loaded before`} {
		var out strings.Builder
		laketest.Check(t, load(t.Context(), lake, "../sample/orders.csv", &out))
		laketest.Equal(t, out.String(), want+"\n")
	}
}

func TestABadRowOrAMissingFileIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	laketest.Is(t, load(t.Context(), t.TempDir(), path, t.Output()), os.ErrNotExist)
	laketest.Check(t, os.WriteFile(path, []byte("a,b\n1,2\n3\n"), 0o600))
	laketest.Says(t, load(t.Context(), t.TempDir(), path, t.Output()), "line 3")
}
