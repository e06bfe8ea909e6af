package cloudtest

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// holdsALake takes a table in the storage through each kind of change.
func holdsALake(t *testing.T, s Storage) {
	ctx, options := t.Context(), penstock.Options{Storage: s.URL, StorageAccess: s.Access, Backends: []stage.Opener{s.Opener}}
	l := laketest.Open(t, t.TempDir(), options).Define("id INT, payload BINARY")
	const rows = 2500 // for a data file of several parts
	var large strings.Builder
	payload, random := make([]byte, 4096), rand.NewChaCha8([32]byte{})
	for id := range rows {
		_, _ = random.Read(payload) // it cannot fail
		fmt.Fprintf(&large, "%d,%s\n", id, hex.EncodeToString(payload))
	}
	l.Put("large.csv", large.String())
	l.Load(pipe.Copy{})

	own, err := l.Stage(ctx, "%t")
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(own.Put(ctx, "small.csv", strings.NewReader("-1,ff\nbad,ff\n"))))
	laketest.Check(t, laketest.Err(l.Copy(ctx, pipe.Copy{Into: "t", From: "%t", OnError: pipe.Continue, Purge: true})))
	laketest.Check(t, laketest.Err(l.T.Delete(ctx, fmt.Sprintf("id BETWEEN 0 AND %d", rows-2))))
	laketest.Check(t, l.T.Compact(ctx))

	l.Advance(laketest.Day)
	l.Reopen(options)
	laketest.Check(t, l.Sweep(ctx))
	laketest.Equal(t, l.Rows(), fmt.Sprintf("%d|%x -1|ff", rows-1, payload))
	var others []string
	for _, file := range laketest.Collect(t, s.open(t, s.Access.Endpoint).List(ctx, "")) {
		if file.Path != "lake.id" && !strings.Contains(file.Path, "/rejects/") {
			others = append(others, s.URL+file.Path)
		}
	}
	laketest.Equal(t, strings.Join(others, " "), l.Live()[0].Path)
}
