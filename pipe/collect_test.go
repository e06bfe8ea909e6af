package pipe_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

var autoIngest = pipe.Options{AutoIngest: true}

// local makes the stage "local" in a new folder, and sets the clock to the
// time that its files will have.
func (r *rig) local() (dir string) {
	r.t.Helper()
	dir = r.t.TempDir()
	r.ok(laketest.Err(r.CreateStage(r.t.Context(), "local", dir)))
	r.Advance(time.Since(r.Now()))
	return dir
}

func (r *rig) write(path, content string) {
	r.t.Helper()
	r.ok(os.MkdirAll(filepath.Dir(path), 0o700))
	r.ok(os.WriteFile(path, []byte(content), 0o600))
}

func TestRunWatchesMemoryAndInternalStages(t *testing.T) {
	for name, c := range map[string]struct {
		from   string
		onDisk bool
	}{"memory": {"in", false}, "internal": {"own", false}, "internal on disk": {"own", true}, "table": {"%t", true}} {
		t.Run(name, func(t *testing.T) {
			var dir string
			if c.onDisk {
				dir = t.TempDir()
			}
			r := newRig(t, dir)
			r.ok(laketest.Err(r.CreateStage(t.Context(), "own", "")))
			var err error
			r.In, err = r.Stage(t.Context(), c.from)
			r.ok(err)
			r.Put("before", "0")
			r.create(pipe.Copy{From: c.from}, pipe.Options{AutoIngest: true, Settle: time.Hour}).run()
			for _, path := range []string{"a", "b", "new/folder/c"} {
				r.Put(path, "1")
				laketest.Equal(t, r.wait(path), path+"=LOADED")
			}
			r.drainTo("1 1 1")
			laketest.Equal(t, r.status().EventSource, "watch")
		})
	}
}

func TestRunPollsAtItsInterval(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{Poll: 10 * time.Second}, func(r *rig) {
		r.run()
		r.pass(0)
		r.Put("a", "1")
		r.pass(9 * time.Second)
		laketest.Equal(r.t, r.Rows(), "")
		r.pass(time.Second)
		laketest.Equal(r.t, r.Rows(), "1")
	})
}

func TestFilesFromBeforeThePipeAndFromWhileNothingRan(t *testing.T) {
	for want, options := range map[string]pipe.Options{
		"2": autoIngest, "2 ": {Poll: time.Hour}, "1 2": {AutoIngest: true, LoadExisting: true}, "1": {LoadExisting: true},
	} {
		r := newRig(t, t.TempDir())
		r.Put("before", "1")
		r.create(pipe.Copy{}, options)
		r.ok(r.Close())
		r.Put("between", "2")
		r.reopen()
		r.create(pipe.Copy{}, options).drainTo(strings.TrimSpace(want))
	}
}

func TestHiddenNamesArePassedOver(t *testing.T) {
	for _, c := range []struct {
		prefix, want string
		include      bool
	}{{"", "6", false}, {"", "1 2 3 4 5 6", true}, {".in", "2", false}, {".in/", "2", false}} {
		r := piped(t, pipe.Copy{Prefix: c.prefix}, pipe.Options{AutoIngest: true, IncludeHidden: c.include})
		for i, path := range []string{".in/.a", ".in/a", "a.PART", "a.tmp", "b.tmp/a", "c.parts"} {
			r.Put(path, strconv.Itoa(i+1))
		}
		r.drainTo(c.want)
	}
}

func TestARenamedFileLoadsAtOnceAndOneWrittenInPlaceSettles(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	r.create(pipe.Copy{From: "local"}, pipe.Options{AutoIngest: true, Settle: time.Hour})
	// Only a watch is sure to tell a rename. Once this old file has loaded, the
	// watch has begun, and the listing that follows its start is over.
	r.write(filepath.Join(dir, ".old"), "1")
	r.ok(os.Chtimes(filepath.Join(dir, ".old"), laketest.Start, laketest.Start))
	r.ok(os.Rename(filepath.Join(dir, ".old"), filepath.Join(dir, "old")))
	r.run()
	r.wait("old")

	r.write(filepath.Join(dir, "slow"), "2\n")
	r.write(filepath.Join(dir, "next.tmp"), "3")
	r.ok(os.Rename(filepath.Join(dir, "next.tmp"), filepath.Join(dir, "renamed")))
	laketest.Equal(t, r.wait("renamed"), "renamed=LOADED")
	laketest.Equal(t, r.Rows(), "1 3")

	r.write(filepath.Join(dir, "slow"), "2\n4\n")
	r.Advance(2 * time.Hour)
	laketest.Equal(t, r.wait("slow"), "slow=LOADED")
	laketest.Equal(t, r.Rows(), "1 3 2 4")
}

func TestAFileThatGrowsAfterItSettledIsTold(t *testing.T) {
	r := newRig(t, "")
	path := filepath.Join(r.local(), "log")
	r.create(pipe.Copy{From: "local"}, pipe.Options{AutoIngest: true, Settle: time.Millisecond})
	r.write(path, "1\n")
	r.drainTo("1")
	r.write(path, "1\n2\n")
	r.drainTo("1")
	r.drainTo("1")
	contains(t, r.told("log"), "grown from 2 to 4 bytes")
}

func TestPollingAFolderLoadsNothingAgainAfterAChmodOrARewrite(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	before, a := filepath.Join(dir, "before"), filepath.Join(dir, "a")
	r.write(before, "0")
	r.create(pipe.Copy{From: "local"}, pipe.Options{Poll: time.Minute, Settle: time.Millisecond})
	r.write(a, "1")
	r.drainTo("1")
	for i, days := range []time.Duration{15, 85} {
		r.Advance(days * day)
		r.drainTo("1")
		r.ok(errors.Join(os.Chmod(a, 0o640+os.FileMode(i)), os.Chmod(before, 0o640+os.FileMode(i))))
		r.drainTo("1")
		r.write(a, "1")
		r.drainTo("1")
	}
	r.write(a, "22")
	r.drainTo("1 22")
	r.told("")
}

func TestAFileThatAnyBackendWritesInPlaceSettles(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{Poll: time.Second, Settle: 10 * time.Second}, func(r *rig) {
		r.Storage.InPlace = true
		r.run()
		r.Put("a", "100\n2")
		r.pass(9 * time.Second)
		r.Put("a", "100\n200\n")
		r.pass(9 * time.Second)
		laketest.Equal(r.t, r.Rows(), "")
		r.pass(2 * time.Second)
		laketest.Equal(r.t, r.Rows(), "100 200")
	})
}
