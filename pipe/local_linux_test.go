package pipe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// begin writes the start of a file, and returns a function that writes the rest and closes it.
func (r *rig) begin(path, start string) (finish func(rest string)) {
	r.t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.ok(err)
	r.ok(laketest.Err(f.WriteString(start)))
	return func(rest string) {
		r.ok(laketest.Err(f.WriteString(rest)))
		r.ok(f.Close())
	}
}

func (r *rig) link(target, name string) {
	r.t.Helper()
	r.ok(os.Symlink(target, name))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestCopyNeitherLoadsNorPurgesAnOpenFile(t *testing.T) {
	r := newRig(t, t.TempDir())
	dir := r.local()
	linked := filepath.Join(t.TempDir(), "linked") // whose files are opened in another way
	r.link(dir, linked)
	path := filepath.Join(dir, "a")
	finish := r.begin(path, "100\n2")
	r.Advance(day)
	for _, c := range []pipe.Copy{{Purge: true}, {Force: true, From: "file://" + linked}} {
		result := r.copyLocal(c)
		laketest.Equal(t, brief(result), "a=open")
		laketest.Says(t, result.Err(), "open for writing")
	}
	finish("00\n300\n")
	r.Advance(-day)
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{Purge: true})), "a=LOADED")
	laketest.Equal(t, r.Rows(), "100 200 300")
	laketest.Equal(t, exists(path), false)
}

func TestPurgeSparesAFileThatIsOpenedAfterItsLoad(t *testing.T) {
	r := newRig(t, t.TempDir())
	path := filepath.Join(r.local(), "a")
	r.write(path, "1\n")
	var finish func(string)
	result := r.copyLocal(pipe.Copy{Purge: true, Progress: onceRead(func() { finish = r.begin(path, "") })})
	contains(t, fmt.Sprint(result.Files[0].Warnings), "not purged: a program still has it open")
	finish("2\n")
	r.copyLocal(pipe.Copy{Purge: true})
	laketest.Equal(t, r.Rows(), "1 2")
	laketest.Equal(t, exists(path), false)
}

func TestAPipeWaitsForAWriterToClose(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	r.create(pipe.Copy{From: "local"}, pipe.Options{AutoIngest: true})
	finish := r.begin(filepath.Join(dir, "a"), "100\n2")
	r.Advance(time.Minute)
	r.drainTo("")
	r.hasState(pipe.Running, 1)
	finish("00\n300\n")
	r.drainTo("100 200 300")
	r.told("")
}

func TestCopyTakesAllPathsToAFileForOne(t *testing.T) {
	r := newRig(t, "")
	dir, outside := r.local(), t.TempDir()
	r.write(filepath.Join(dir, "day1", "a"), "1\n")
	r.write(filepath.Join(outside, "b"), "9\n")
	r.link("day1/a", filepath.Join(dir, "current"))
	r.link("day1", filepath.Join(dir, "latest"))
	r.link(filepath.Join(outside, "b"), filepath.Join(dir, "out"))
	r.link(dir, filepath.Join(outside, "linked"))

	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{})), "current=link day1/a=LOADED latest=unusable out=unusable")
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{Prefix: "latest/"})), "latest/a=before")
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{Prefix: "out/x"})), "out=unusable")
	second := pipe.Copy{From: "file://" + filepath.Join(outside, "linked")}
	laketest.Equal(t, brief(r.copyLocal(second)), "current=before day1/a=before latest=unusable out=unusable")
	laketest.Equal(t, r.Rows(), "1")

	// The first load of a file may be through a link too.
	r.write(filepath.Join(dir, "day1", "b"), "2\n")
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{Prefix: "latest"})), "latest/a=before latest/b=LOADED")
	r.write(filepath.Join(dir, "c"), "3\n")
	r.copyLocal(second)
	r.write(filepath.Join(dir, "c"), "3\n4\n")
	r.copyLocal(pipe.Copy{})
	laketest.Equal(t, r.Rows(), "1 2 3 4")
}

// A record with no resolved path, as all of format version 1 are, still matches by its own.
func TestAFolderThatIsMovedBehindALinkLoadsNothingAgain(t *testing.T) {
	r := newRig(t, "")
	dir, moved := r.local(), filepath.Join(t.TempDir(), "moved")
	r.write(filepath.Join(dir, "a"), "1\n")
	r.copyLocal(pipe.Copy{})
	r.ok(os.Rename(dir, moved))
	r.link(moved, dir)
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{})), "a=before")
}

func TestCopiesThroughTwoPathsRace(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	r.write(filepath.Join(dir, "a"), "1\n")
	r.link("a", filepath.Join(dir, "b"))
	result := r.copyLocal(pipe.Copy{Prefix: "a", Progress: onceRead(func() { r.copyLocal(pipe.Copy{Prefix: "b"}) })})
	laketest.Equal(t, brief(result), "a=before")
}

func TestAPipeTakesAllPathsToAFileForOne(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	r.create(pipe.Copy{From: "local"}, pipe.Options{Poll: time.Minute})
	r.Advance(time.Minute)
	r.write(filepath.Join(dir, "day1"), "1\n")
	r.link("day1", filepath.Join(dir, "current"))
	r.drainTo("1")
	r.hasHistory("day1=LOADED current=before")
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{})), "current=before day1=before")
}

func TestAPipeFollowsALinkThatIsMoved(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	r.write(filepath.Join(dir, "day1", "a"), "1\n")
	r.write(filepath.Join(dir, "day2", "a"), "2\n")
	latest := filepath.Join(dir, "latest")
	r.link("day1", latest)
	r.Advance(time.Minute)
	r.create(pipe.Copy{From: "local", Prefix: "latest/"}, pipe.Options{Poll: time.Minute, LoadExisting: true}).drainTo("1")
	r.ok(os.Remove(latest))
	r.link("day2", latest)
	r.drainTo("1 2")
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{Prefix: "day"})), "day1/a=before day2/a=before")
}

func TestANewFileWithAnOldTimeIsNotUncertain(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	r.Advance(-70 * day)
	r.Put("first", "1")
	r.Load(pipe.Copy{})
	r.Advance(70 * day)
	r.create(pipe.Copy{From: "local"})
	old := r.Now().Add(-90 * day)
	for _, name := range []string{"a", "b", "c"} {
		r.write(filepath.Join(dir, name), "2")
		r.ok(os.Chtimes(filepath.Join(dir, name), old, old))
	}
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{Prefix: "a"})), "a=LOADED")
	laketest.Equal(t, r.refresh(pipe.Refresh{Prefix: "b"}), "b")
	r.Advance(70 * day)
	laketest.Equal(t, brief(r.copyLocal(pipe.Copy{Prefix: "c"})), "c=uncertain")
}
