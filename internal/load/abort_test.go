package load_test

import (
	"context"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// silentStorage never answers a request to write a data file.
type silentStorage struct {
	stage.Backend
	onWrite func()
}

func (s silentStorage) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if !strings.HasSuffix(path, ".parquet") {
		return s.Backend.Create(ctx, path, mode)
	}
	s.onWrite()
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

func TestABadFileStopsTheWritesOfOtherFiles(t *testing.T) {
	writing, onWrite := context.WithCancel(t.Context())
	defer onWrite()
	lakeStorage := stage.Mount("silent", silentStorage{Backend: stage.Memory(nil), onWrite: onWrite})
	options := penstock.Options{Storage: "silent://lake", Backends: []stage.Opener{lakeStorage}, MemoryLimit: 1 << 30}
	l := laketest.Open(t, t.TempDir(), options).Define("s TEXT")
	l.Put("bad.csv", "one,too many\n")
	l.Put("large.csv", strings.Repeat(strings.Repeat("x", 1<<10)+"\n", 20<<10))
	l.Storage.Before = func(op, path string, _ int64) error {
		if op == "read" && path == "bad.csv" {
			<-writing.Done()
		}
		return nil
	}

	_, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Format: format.CSV{}}))
	laketest.Says(t, err, "bad.csv")
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)
}
