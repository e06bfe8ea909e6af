package pipe_test

import (
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestUnloadKeepsToTheBudget(t *testing.T) {
	const limit = 64 << 20
	options := penstock.Options{MemoryLimit: limit, Workers: 4}
	l := laketest.Open(t, t.TempDir(), options).Define("id INT, s VARCHAR")
	l.Put("rows", strings.Repeat("1,"+strings.Repeat("x", 1024)+"\n", 70<<10))
	l.Load(pipe.Copy{Purge: true})
	l.Reopen(options)

	u := pipe.Unload{From: "t", Into: "in", Format: format.Parquet{}, Single: true, MaxFileSize: 1}
	laketest.Says(t, laketest.Err(l.Unload(t.Context(), u)), "MaxFileSize")
	u.MaxFileSize = 0
	result, err := l.Unload(t.Context(), u)
	laketest.Check(t, err)
	laketest.Equal(t, result.Rows, 70<<10)
	if now, peak := l.Charged(); now != 0 || peak == 0 || peak > limit {
		t.Errorf("%d bytes are still charged, and the peak was %d", now, peak)
	}
}
