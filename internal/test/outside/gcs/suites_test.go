package gcs_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/outside/google"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/stagetest"
)

func TestBackend(t *testing.T) {
	stagetest.Run(t, stagetest.Harness{New: func(t *testing.T) stage.Backend {
		return open(t, google.New(t).Storage).Backend()
	}})
}

// The suite's own files fit in one page. Deleting between pages is what a purge does.
func TestAListingOfSeveralPagesOutlastsDeletions(t *testing.T) {
	const pageSize = 1000 // the most that the service lists at once
	f := google.Start(t, "bucket")
	store := func(name string) {
		f.Objects.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "bucket", Name: "in/" + name}})
	}
	store("o")
	store("q")
	var want []string
	for i := range 2*pageSize + 1 {
		want = append(want, fmt.Sprintf([]string{"p/%d.csv", "p/%d/x", "p/deep/er/%d"}[i%3], i/3))
		store(want[i])
	}
	slices.Sort(want)

	backend := open(t, f.Storage).Backend()
	var got []string
	token := ""
	for _, size := range []int{pageSize, pageSize, 1} {
		page, next, err := backend.List(t.Context(), "p/", token)
		laketest.Check(t, err)
		if len(page) != size {
			t.Fatalf("a page has %d files, want %d", len(page), size)
		}
		for i, file := range page {
			got = append(got, file.Path)
			if i == 0 || i == size-1 {
				laketest.Check(t, backend.Delete(t.Context(), file.Path, file.Version))
			}
		}
		token = next
	}
	laketest.Equal(t, token, "")
	laketest.Equal(t, slices.Equal(got, want), true)
}

func TestStorage(t *testing.T) {
	cloudtest.RunStorage(t, func(t *testing.T) cloudtest.Storage { return google.New(t).Storage })
}

func TestIngest(t *testing.T) {
	cloudtest.RunIngest(t, func(t *testing.T) cloudtest.Cloud { return google.New(t) })
}
