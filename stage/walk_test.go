package stage_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/penstock/penstock/stage"
)

func TestListingsAgreeWithSortedPaths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	folders, names := []string{"a/", "a-/", "a.b/", "a0/"}, []string{"a!", "a.", "a.b.c", "a00", "b"}
	for range 20 {
		var paths []string
		for range 25 {
			path := names[random.IntN(len(names))] + "x"
			for range random.IntN(3) {
				path = folders[random.IntN(len(folders))] + path
			}
			paths = append(paths, path)
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)
		backends := []stage.Backend{stage.Local(folderOf(t, named(paths...)), nil), stage.FS(archiveOf(t, named(paths...)))}
		for _, path := range paths {
			prefix := path[:random.IntN(len(path)+1)]
			want := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !strings.HasPrefix(p, prefix) })
			for _, b := range backends {
				wantListed(t, stage.WithPageSize(b, 1+random.IntN(5)), prefix, want...)
			}
		}
	}
}

// countingFolders counts the names read.
type countingFolders struct {
	fstest.MapFS
	names int
}

func (c *countingFolders) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := c.MapFS.ReadDir(name)
	c.names += len(entries)
	return entries, err
}

func TestListingReadsFewNames(t *testing.T) {
	const files = 50_000
	fsys := &countingFolders{MapFS: fstest.MapFS{"small/file": {}}}
	for i := range files {
		fsys.MapFS[fmt.Sprint("large/", i)] = &fstest.MapFile{}
	}
	wantListed(t, stage.FS(fsys), "s", "small/file")
	if fsys.names != 3 {
		t.Errorf("read %d names, so a folder outside the prefix was entered", fsys.names)
	}
	listed := 0
	for _, err := range over(stage.FS(fsys)).List(t.Context(), "") {
		must(t, err)
		listed++
	}
	if listed != files+1 || fsys.names > 3*files {
		t.Errorf("listed %d of %d files by reading %d names", listed, files+1, fsys.names)
	}
}

func TestAFolderIsNeverPartedFromTheFilesThatSortBeforeIt(t *testing.T) {
	paths := []string{"a b/x", "a b0", "a.csv", "a.d/x", "a.d/y", "a/x", "a/y", "a0", "b"}
	local := stage.Local(folderOf(t, named(paths...)), nil)
	for size := range paths {
		wantListed(t, stage.WithPageSize(local, size+1), "", paths...)
	}
}
