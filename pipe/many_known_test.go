package pipe_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// A COPY and a pipe compare a listing with the catalog in pages of 2,000 files.
const (
	onePage   = 2000
	manyFiles = onePage + 100
)

func numbered(i int) string { return fmt.Sprintf("f%05d", i) }

// putMany stages files whose one row is 0.
func (r *rig) putMany() {
	for i := range manyFiles {
		r.Put(numbered(i), "0")
	}
}

func (r *rig) remove(paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		r.ok(r.In.Remove(r.t.Context(), path))
	}
}

// newRows returns the table's rows but for those of putMany, and checks how many of those it has.
func (r *rig) newRows(zeros int) string {
	r.t.Helper()
	all := strings.Fields(r.Rows())
	others := slices.DeleteFunc(slices.Clone(all), func(row string) bool { return row == "0" })
	laketest.Equal(r.t, len(all)-len(others), zeros)
	return sorted(strings.Join(others, " "))
}

// reordered is a backend that lists in an order of its own.
type reordered struct {
	stage.Backend
	reorder func([]stage.File)
}

func (b reordered) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	page, next, err := b.Backend.List(ctx, prefix, token)
	b.reorder(page)
	return page, next, err
}

func inEachOrder(t *testing.T, test func(*testing.T, *rig)) {
	shuffle := func(files []stage.File) {
		random := rand.New(rand.NewPCG(1, 2))
		random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	}
	for name, reorder := range map[string]func([]stage.File){"sorted": func([]stage.File) {}, "shuffled": shuffle} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.Storage.Backend = reordered{r.Storage.Backend, reorder}
			test(t, r)
		})
	}
}

func TestCopyAmongManyLoadedFilesReportsEachInOrder(t *testing.T) {
	inEachOrder(t, func(t *testing.T, r *rig) {
		r.putMany()
		r.Load(pipe.Copy{})
		fresh := []string{"a", numbered(onePage-3) + "+", numbered(onePage - 2), numbered(onePage + 50), "z"}
		for i, path := range fresh {
			r.Put(path, strconv.Itoa(i+1))
		}
		r.Put(numbered(7), "0") // a new version of the same bytes
		r.Put(numbered(8)+".crc", "9")
		r.remove(numbered(9))

		result := r.Load(pipe.Copy{})
		laketest.Equal(t, r.newRows(manyFiles), "1 2 3 4 5")
		listed := laketest.Collect(t, r.In.List(t.Context(), ""))
		laketest.Equal(t, len(result.Files), len(listed))
		for i, file := range listed {
			want := loadmeta.AlreadyLoaded
			switch {
			case slices.Contains(fresh, file.Path):
				want = ""
			case strings.HasSuffix(file.Path, ".crc"):
				want = loadmeta.JobFile
			}
			if got := result.Files[i]; got.Path != file.Path || got.Size != file.Size || got.Reason != want {
				t.Fatalf("outcome %d is %+v, want %q with the reason %q", i, got, file.Path, want)
			}
		}

		r.Put("bad", "x")
		laketest.Equal(t, brief(r.Load(pipe.Copy{ReturnFailedOnly: true, OnError: pipe.SkipFile})), "bad=LOAD_FAILED")
	})
}

func TestCopyOfAFewAmongManyLoadedFilesLoadsNoneAgain(t *testing.T) {
	r := newRig(t, "")
	r.putMany()
	r.Load(pipe.Copy{})
	laketest.Equal(t, brief(r.Load(pipe.Copy{Pattern: "f0.000"})), "f00000=before f01000=before f02000=before")
}

func TestManyFilesThatStayAreRememberedPastTheRetention(t *testing.T) {
	for _, loader := range []string{"copy", "pipe"} {
		t.Run(loader, func(t *testing.T) {
			r := newRig(t, "")
			r.Put("a", "1")
			r.Load(pipe.Copy{})
			r.remove("a")
			r.putMany()
			if loader == "copy" {
				r.Load(pipe.Copy{})
			} else {
				r.create(pipe.Copy{}, pipe.Options{LoadExisting: true})
				r.ok(r.p.Drain(t.Context()))
			}
			// Only a file that a COPY selects is renewed, whatever its neighbours.
			allButOne := pipe.Copy{Pattern: "f0([^1].*|1[^0].*|10[^0].|100[^0])"}
			for _, days := range []time.Duration{10, 40, 40} {
				r.Advance(days * day)
				r.Load(allButOne)
			}
			result := r.Load(pipe.Copy{})
			result.Files = slices.DeleteFunc(result.Files, func(o loadmeta.Outcome) bool { return o.Reason == loadmeta.AlreadyLoaded })
			laketest.Equal(t, brief(result), "f01000=uncertain")
		})
	}
}

func TestALinkAndItsTargetLoadOnceFromDifferentPages(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	for i := range manyFiles {
		r.write(filepath.Join(dir, numbered(i)+".tmp"), "0")
	}
	r.write(filepath.Join(dir, "z"), "1")
	if err := os.Symlink("z", filepath.Join(dir, "a")); err != nil {
		t.Skip(err)
	}
	ends := func() string {
		result, err := r.Copy(t.Context(), pipe.Copy{Into: "t", From: "local"})
		r.ok(err)
		return brief(&pipe.Result{Files: slices.Delete(result.Files, 1, 1+manyFiles)})
	}
	laketest.Equal(t, ends(), "a=link z=LOADED")
	laketest.Equal(t, ends(), "a=before z=before")
	laketest.Equal(t, r.Rows(), "1")
}

func TestATablesLogOnALaterPageRefusesTheCopy(t *testing.T) {
	r := newRig(t, "")
	r.Put("A/part", "1")
	r.Load(pipe.Copy{})
	r.putMany()
	r.Put("metadata/version-hint.text", "1")
	_, err := r.Copy(t.Context(), laketest.FromIn(pipe.Copy{}))
	laketest.Says(t, err, `"A/part" belongs to an Iceberg table`)
	laketest.Equal(t, r.Rows(), "1")
}

func TestPollingAmongManyKnownFilesSeesWhatCameAndWent(t *testing.T) {
	inEachOrder(t, func(t *testing.T, r *rig) {
		r.putMany()
		r.create(pipe.Copy{}, pipe.Options{Poll: time.Hour, LoadRetention: day})
		drain := func(want string) {
			t.Helper()
			r.ok(r.p.Drain(t.Context()))
			laketest.Equal(t, r.newRows(0), want)
		}
		for i, path := range []string{"a", numbered(onePage-1) + "+", "z"} {
			r.Put(path, strconv.Itoa(i+1))
		}
		drain("1 2 3")

		// Of the files that go, one comes back in time, and the others are forgotten.
		r.remove("a", numbered(onePage-1)+"+", "z")
		drain("1 2 3")
		r.Put("z", "3")
		drain("1 2 3")
		for range 2 {
			r.Advance(2 * day)
			drain("1 2 3")
		}
		for i, path := range []string{"a", numbered(onePage-1) + "+", "z"} {
			r.Put(path, strconv.Itoa(i+1))
		}
		drain("1 1 2 2 3")
	})
}

func TestAFileThatLoadsDuringAListingIsNotTakenForAbsent(t *testing.T) {
	r := newRig(t, t.TempDir())
	var afterListing func()
	r.Storage.Backend = reordered{r.Storage.Backend, func([]stage.File) {
		if act := afterListing; act != nil {
			afterListing = nil
			act()
		}
	}}
	r.create(pipe.Copy{}, pipe.Options{Poll: time.Hour, LoadRetention: day})
	other, err := r.Peer(r.options()).Pipe(t.Context(), "p")
	r.ok(err)
	afterListing = func() {
		r.Put("a", "1")
		r.ok(other.Drain(t.Context()))
	}
	r.drainTo("1")

	// Had the file been absent since then, the next listing without it would forget it.
	r.Advance(3 * day)
	r.remove("a")
	r.drainTo("1")
	r.Put("a", "1")
	r.drainTo("1")
}

func TestFilesWithSeveralRecordsAreRenewedToo(t *testing.T) {
	r := newRig(t, "")
	for _, path := range []string{"a", "forced", "grown", "z"} {
		r.Put(path, "1\n")
	}
	r.Put("mended", "x\n")
	r.Load(pipe.Copy{OnError: pipe.SkipFile})
	r.Load(pipe.Copy{Files: []string{"forced"}, Force: true})
	r.Put("grown", "1\n2\n")
	r.Put("mended", "3\n")
	r.Load(pipe.Copy{})
	for range 4 {
		r.Advance(40 * day)
		laketest.Equal(t, brief(r.Load(pipe.Copy{})), "a=before forced=before grown=before mended=before z=before")
	}
}
