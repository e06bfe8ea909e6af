package stage_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/penstock/penstock/stage"
)

func TestWatchesOfABackendShareTheSystemsWatches(t *testing.T) {
	dir := folderOf(t, named("a/file", "b/file"))
	backend := stage.Local(dir, nil)
	var ofA []stage.Subscription
	for range 200 { // more than a user may have of inotify's instances
		ofA = append(ofA, watch(t, backend, "a/"))
	}
	w := watched{t, dir, watch(t, backend, "")}
	if got := inotifyWatches(t); got != 4 {
		t.Errorf("got %d watches, want those of the root, a, b and the marker", got)
	}
	w.write("b/new")
	w.write("a/new")
	for _, sub := range ofA {
		wantEvents(t, await(t, sub, "a/new"), stage.Event{Path: "a/new"})
		must(t, sub.Close())
	}
	w.write("a/later")
	await(t, w.sub, "a/new", "b/new", "a/later")
}

// Each watch learns of a move in its own time, and none may end a system watch that another needs.
func TestSharedWatchesFollowFoldersThatMove(t *testing.T) {
	names := []string{"a", "b", "c", "d"}
	dir := folderOf(t, named("a/deep/file", "b/deep/file", "c/deep/file", "d/deep/file"))
	backend := stage.Local(dir, nil)
	subs := map[string]stage.Subscription{} // by prefix
	for _, prefix := range []string{"", "a/", "b/", "c/deep/", "d"} {
		subs[prefix] = watch(t, backend, prefix)
	}
	w := watched{t: t, dir: dir}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 30 {
		for range 1 + random.IntN(5) {
			order := random.Perm(len(names))
			one, other := names[order[0]], names[order[1]]
			w.rename(one, "spare")
			w.rename(other, one)
			w.rename("spare", other)
			if random.IntN(3) == 0 {
				must(t, os.RemoveAll(w.at(one)))
				w.write(one + "/deep/file")
			}
		}
		// A watch may find the first files by reading a folder, but only a notice tells of the second.
		for _, file := range []string{"first", "second"} {
			pathIn := func(name string) string { return fmt.Sprintf("%s/deep/%s%d", name, file, round) }
			for _, name := range names {
				w.write("draft")
				w.rename("draft", pathIn(name))
			}
			for prefix, sub := range subs {
				var paths []string
				for _, name := range names {
					if strings.HasPrefix(pathIn(name), prefix) {
						paths = append(paths, pathIn(name))
					}
				}
				await(t, sub, paths...)
			}
		}
	}
}

func TestAFolderIsWatchedUnderTwoNames(t *testing.T) {
	dir := folderOf(t, named("one/file", "two/hidden"))
	w := watched{t: t, dir: dir}
	if err := syscall.Mount(w.at("one"), w.at("two"), "", syscall.MS_BIND, ""); err != nil {
		t.Skipf("this user cannot mount a folder: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(w.at("two"), syscall.MNT_DETACH)) })
	backend := stage.Local(dir, nil)
	one, two := watch(t, backend, "one/"), watch(t, backend, "two/")
	w.write("one/new")
	await(t, one, "one/new")
	await(t, two, "two/new")
}
