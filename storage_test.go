package penstock_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func inBucket(bucket stage.Backend, folder string) penstock.Options {
	return penstock.Options{Storage: "s3://" + folder, Backends: []stage.Opener{stage.Mount("s3", bucket)}}
}

func TestAStageCannotReachTheStorage(t *testing.T) {
	ctx := t.Context()
	l := laketest.Open(t, t.TempDir(), inBucket(stage.Memory(nil), "b/lake")).Define("s TEXT")
	around, err := l.CreateStage(ctx, "around", "s3://b")
	laketest.Check(t, err)
	for _, name := range []string{"lake.csv", "other.csv"} {
		laketest.Check(t, laketest.Err(around.Put(ctx, name, strings.NewReader("hello\n"))))
		result, err := l.Copy(ctx, pipe.Copy{Into: "t", From: "around", OnError: pipe.Continue, Purge: true})
		laketest.Check(t, err)
		laketest.Equal(t, len(result.Files), 1)
	}
	laketest.Equal(t, l.Rows(), "hello hello")
	laketest.Is(t, around.Remove(ctx, strings.TrimPrefix(l.Live()[0].Path, "s3://b/")), stage.ErrInvalidPath)
	for _, own := range []string{"s3://b/lake", "s3://b/lake/data/", "S3://b/lake/stages/user"} {
		laketest.Says(t, laketest.Err(l.CreateStage(ctx, "own", own)), "the lake's own")
	}
}

func TestCatalogAndStorageMustBelongTogether(t *testing.T) {
	bucket, first, second := stage.Memory(nil), t.TempDir(), t.TempDir()
	open := func(dir, folder string) error {
		db, err := laketest.OpenDB(t, dir, inBucket(bucket, folder))
		if err != nil {
			return err
		}
		return db.Close()
	}
	laketest.Check(t, errors.Join(open(first, "b/first"), open(second, "b/second")))
	laketest.Says(t, open(first, "b/frist"), "has no lake.id")
	laketest.Says(t, open(first, "b/second"), "another catalog's")
	laketest.Says(t, open(t.TempDir(), "b/first"), "catalog")
	laketest.Check(t, open(first, "b/first"))
}
