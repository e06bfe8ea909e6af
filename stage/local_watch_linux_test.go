package stage_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/penstock/penstock/stage"
)

func TestRenamedFileIsComplete(t *testing.T) {
	w := watchFolder(t, "in/", "in/taken")
	for _, to := range []string{"in/new", "in/taken"} {
		must(t, os.WriteFile(w.at("draft"), nil, 0o666))
		w.rename("draft", to)
		wantEvents(t, await(t, w.sub, to), complete(to))
	}
	outside := filepath.Join(t.TempDir(), "draft")
	for to, prepare := range map[string]func() error{
		"in/fresh": func() error { return nil },
		"in/old":   func() error { return os.Chtimes(outside, time.Time{}, time.Now().Add(-time.Hour)) },
	} {
		must(t, errors.Join(os.WriteFile(outside, []byte("x"), 0o666), prepare(), os.Rename(outside, w.at(to))))
		wantEvents(t, await(t, w.sub, to), complete(to))
	}
}

func TestCommittedFileIsCompleteAndNotInPlace(t *testing.T) {
	ahead := func() time.Time { return time.Now().Add(time.Hour) }
	for _, now := range []func() time.Time{nil, time.Now, ahead} {
		b := stage.Local(t.TempDir(), now)
		sub := watch(t, b, "")
		for i := range 10 {
			path := fmt.Sprint(i, "/file")
			w, err := b.Create(t.Context(), path, []stage.CreateMode{stage.Overwrite, stage.IfAbsent}[i%2])
			must(t, err)
			_, err = w.Write([]byte("x"))
			must(t, err)
			_, err = w.Commit()
			must(t, err)
			wantInPlace(t, b, path, false)
			for _, e := range await(t, sub, path) {
				if !e.Complete {
					t.Errorf("%+v is not Complete", e)
				}
			}
		}
	}
}

func TestWrittenFileIsInPlace(t *testing.T) {
	dir := folderOf(t, map[string][]byte{"written": []byte("x"), "touched": []byte("x"), "void": nil})
	for _, path := range []string{"touched", "void"} {
		must(t, os.Chtimes(filepath.Join(dir, path), time.Time{}, time.Now().Add(-time.Hour)))
	}
	for _, b := range []stage.Backend{stage.Local(dir, nil), stage.FS(os.DirFS(dir))} {
		wantInPlace(t, b, "written", true)
		wantInPlace(t, b, "touched", false)
		wantInPlace(t, b, "void", true)
	}
}

func TestWrittenFileIsNeverComplete(t *testing.T) {
	w := watchFolder(t, "")
	var paths []string
	for i := range 3000 {
		path := strconv.Itoa(i)
		paths = append(paths, path)
		switch i % 3 {
		case 0:
			must(t, os.WriteFile(w.at(path), nil, 0o666))
		case 1:
			w.write(path)
		case 2: // leaves the times that a rename would
			w.write(path)
			must(t, os.Chtimes(w.at(path), time.Now(), time.Now().Add(-time.Hour)))
		}
	}
	paths = append(paths, "new/folder/file")
	w.write("new/folder/file")
	for _, e := range append(await(t, w.sub, paths...), w.rest()...) {
		if e.Complete {
			t.Errorf("%q is Complete", e.Path)
		}
	}
}

func TestLaterStateOfAPathWins(t *testing.T) {
	w := watchFolder(t, "", "draft1", "draft2")
	stage.WhileStalled(w.sub, func() {
		w.write("renamed")
		w.rename("draft1", "renamed")
		w.rename("draft2", "rewritten")
		w.write("rewritten")
	})
	wantEvents(t, w.rest(), complete("renamed"), stage.Event{Path: "rewritten"})
}

func TestWatchShowsWhatAListingWould(t *testing.T) {
	root, outside := linkedFolder(t)
	viaLink := filepath.Join(t.TempDir(), "root")
	must(t, os.Symlink(root, viaLink))
	w := watched{t, root, watch(t, stage.Local(viaLink, nil), "")}
	for link, target := range map[string]string{
		"file2": "data/file", "folder2": "data", "dangling2": "none", "out2": filepath.Join(outside, "secret"), "outfolder2": outside,
	} {
		must(t, os.Symlink(target, w.at(link)))
	}
	must(t, syscall.Mkfifo(w.at("pipe"), 0o666))
	w.write("outfolder/new")
	w.write("outfolder2/new")
	w.write("folder2/new")
	wantEvents(t, w.rest(), stage.Event{Path: "data/new"}, stage.Event{Path: "file2"})
}

func TestWatchRecoversFromOverflow(t *testing.T) {
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	if limit > 1<<17 {
		t.Skipf("a queue of %d notices takes too long to fill", limit)
	}
	w := watchFolder(t, "", "0", "1")
	stage.WhileStalled(w.sub, func() {
		// One read takes up to 4,096 notices, and the kernel merges like ones in a row.
		for i := range limit + 5000 {
			must(t, os.Chmod(w.at(strconv.Itoa(i%2)), 0o600))
		}
		must(t, os.Mkdir(w.at("unnoticed"), 0o777))
	})
	if d, err := receive(t, w.sub); err != nil || !d.Lost {
		t.Fatalf("got %+v and error %v, want Lost", d, err)
	}
	w.write("unnoticed/file")
	await(t, w.sub, "unnoticed/file")
}

func TestWatchFailsOnAFolderThatItCannotWatch(t *testing.T) {
	w := watchFolder(t, "")
	root, err := os.OpenRoot(w.dir)
	must(t, err)
	tooLong := strings.Repeat(strings.Repeat("x", 250)+"/", 17)
	must(t, errors.Join(root.MkdirAll(tooLong, 0o777), root.Close()))
	_, err = receive(t, w.sub)
	wantError(t, err, syscall.ENAMETOOLONG)
}

// inotifyWatches counts those of this process.
func inotifyWatches(t *testing.T) (n int) {
	names, err := filepath.Glob("/proc/self/fdinfo/*")
	must(t, err)
	for _, name := range names {
		text, _ := os.ReadFile(name) // the descriptor of the glob is gone
		n += strings.Count(string(text), "inotify wd:")
	}
	return n
}

func TestWatchTakesOnlyWhatItNeeds(t *testing.T) {
	w := watchFolder(t, "in/a", "in/a1/x/file", "in/b/file", "out/x/file")
	if got := inotifyWatches(t); got != 5 {
		t.Errorf("got %d watches, want those of the root, in, in/a1, in/a1/x and the marker", got)
	}
	must(t, w.sub.Close())
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	running := func(name string) bool { return strings.Contains(string(stacks), name) }
	if inotifyWatches(t) != 0 || slices.ContainsFunc([]string{"(*localWatch).step", "(*notifier)."}, running) {
		t.Errorf("Close left %d watches, and these goroutines:\n%s", inotifyWatches(t), stacks)
	}
}

// BenchmarkRenameToEvent renames a file into a watched folder, beside a bare rename.
func BenchmarkRenameToEvent(b *testing.B) {
	for _, name := range []string{"Watched", "Bare"} {
		b.Run(name, func(b *testing.B) {
			w := watchFolder(b, "", "a")
			if name == "Bare" {
				must(b, w.sub.Close())
			}
			for from, to := "a", "b"; b.Loop(); from, to = to, from {
				w.rename(from, to)
				if name == "Watched" {
					await(b, w.sub, to)
				}
			}
		})
	}
}
