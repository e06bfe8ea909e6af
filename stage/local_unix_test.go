//go:build linux || darwin

package stage_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/stagetest"
)

// linkedFolder returns a root full of links, and the folder beside it.
func linkedFolder(t *testing.T) (root, outside string) {
	parent := folderOf(t, named("root/data/file", "outside/secret"))
	root, outside = filepath.Join(parent, "root"), filepath.Join(parent, "outside")
	for link, target := range map[string]string{
		"relative":       "data/file",
		"absolute":       filepath.Join(root, "data", "file"),
		"folder":         "data",
		"absolutefolder": filepath.Join(root, "data"),
		"data/up":        "..",
		"dangling":       "none",
		"loop":           "loop",
		"out":            "../outside/secret",
		"outabsolute":    filepath.Join(outside, "secret"),
		"outdangling":    filepath.Join(outside, "none"),
		"outfolder":      outside,
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	return root, outside
}

func TestLocalFollowsLinksInside(t *testing.T) {
	root, _ := linkedFolder(t)
	viaLink := filepath.Join(t.TempDir(), "root")
	must(t, os.Symlink(root, viaLink))
	for _, b := range []stage.Backend{stage.Local(root, nil), stage.Local(viaLink, nil)} {
		wantListed(t, b, "", "absolute", "data/file", "relative")
		wantListed(t, b, "folder/", "folder/file")
		wantListed(t, b, "folder", "folder/file")
		wantListed(t, b, "fold")
		wantListed(t, b, "outfolder/")
		for _, path := range []string{"relative", "absolute", "folder/file", "absolutefolder/file"} {
			wantContent(t, b, path, "root/data/file")
			file, err := b.Stat(t.Context(), path)
			must(t, err)
			listed, _, err := b.List(t.Context(), path, "")
			must(t, err)
			if file.Target != "data/file" || listed[0].Target != file.Target {
				t.Errorf("Stat gives %+v and List %+v, want the Target data/file", file, listed)
			}
		}
		_, err := b.(stage.Watcher).Watch(t.Context(), "folder/")
		wantError(t, err, errors.ErrUnsupported)
	}

	b := stage.Local(root, nil)
	_, err := b.Stat(t.Context(), "dangling")
	wantError(t, err, stage.ErrNotFound)
	link, err := b.Stat(t.Context(), "absolute")
	must(t, err)
	must(t, b.Delete(t.Context(), "absolute", link.Version))
	put(t, b, "relative", "replaced")
	put(t, b, "absolutefolder/new/file", "new")
	wantContent(t, b, "data/file", "root/data/file")
	wantListed(t, b, "", "data/file", "data/new/file", "relative")
}

func TestNoLinkLeavesTheRoot(t *testing.T) {
	root, outside := linkedFolder(t)
	secret, err := stage.Local(outside, nil).Stat(t.Context(), "secret")
	must(t, err)
	for _, b := range []stage.Backend{stage.Local(root, nil), stage.FS(os.DirFS(root))} {
		for _, path := range []string{"out", "outabsolute", "outdangling", "outfolder/secret", "outfolder/new/file", "data/up/out", "loop"} {
			_, err := b.Stat(t.Context(), path)
			wantError(t, err, stage.ErrInvalidPath)
			_, err = b.Open(t.Context(), stage.File{Path: path, Size: secret.Size, Version: secret.Version})
			wantError(t, err, stage.ErrInvalidPath)
		}
	}
	b := stage.Local(root, nil)
	for _, path := range []string{"out", "outabsolute", "outdangling", "outfolder/secret", "outfolder/new/file"} {
		_, err := b.Create(t.Context(), path, stage.Overwrite)
		wantError(t, err, stage.ErrInvalidPath)
		wantError(t, b.Delete(t.Context(), path, ""), stage.ErrInvalidPath)
	}
	wantOnDisk(t, outside, "secret")
	wantListed(t, stage.FS(os.DirFS(root)), "", "data/file")
}

func TestSpecialFilesNeverBlock(t *testing.T) {
	dir := folderOf(t, named("file"))
	t.Chdir(dir) // a socket's path must be short
	must(t, syscall.Mkfifo("pipe", 0o666))
	must(t, os.Symlink("pipe", "link"))
	socket, err := net.Listen("unix", "socket")
	must(t, err)
	defer func() { must(t, socket.Close()) }()

	local := stage.Local(dir, nil)
	for _, b := range []stage.Backend{local, stage.FS(os.DirFS(dir))} {
		wantListed(t, b, "", "file")
		wantListed(t, b, "pipe/")
		for _, path := range []string{"pipe", "socket", "pipe/below"} {
			_, err := b.Stat(t.Context(), path)
			wantError(t, err, stage.ErrNotFound)
			_, err = b.Open(t.Context(), stage.File{Path: path, Version: "any"})
			wantError(t, err, stage.ErrNotFound)
		}
	}
	for _, path := range []string{"pipe", "pipe/below", "link"} {
		_, err = local.Create(t.Context(), path, stage.Overwrite)
		wantError(t, err, stage.ErrInvalidPath)
		wantError(t, local.Delete(t.Context(), path, ""), stage.ErrNotFound)
	}
	_, _, err = stage.Local("pipe", nil).List(t.Context(), "", "")
	wantError(t, err, stage.ErrNotFound)
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	dir := folderOf(t, named("z"))
	if err := os.Mkdir(filepath.Join(dir, "caf\xe9"), 0o777); err != nil {
		t.Skipf("this file system refuses them: %v", err)
	}
	b := stage.WithPageSize(stage.Local(dir, nil), 1)
	put(t, b, "caf\xe9/\xff\n.csv", "latin")
	wantListed(t, b, "", "caf\xe9/\xff\n.csv", "z")
	wantContent(t, b, "caf\xe9/\xff\n.csv", "latin")
	wantListed(t, stage.FS(os.DirFS(dir)), "", "z")
}

func TestUnreadableFolderIsDenied(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read everything")
	}
	dir := folderOf(t, named("locked/file", "open/file"))
	locked := filepath.Join(dir, "locked")
	must(t, os.Chmod(locked, 0))
	defer func() { must(t, os.Chmod(locked, 0o777)) }()
	b := stage.Local(dir, nil)
	_, _, err := b.List(t.Context(), "", "")
	wantError(t, err, stage.ErrDenied, os.ErrPermission)
	_, err = over(b).Put(t.Context(), "locked/new", strings.NewReader(""))
	wantError(t, err, stage.ErrDenied)
	wantListed(t, b, "open", "open/file")
}

// A link in the root's own path makes Linux open files as other systems do.
func TestLocalBehindALink(t *testing.T) {
	stagetest.Run(t, stagetest.Harness{New: func(t *testing.T) stage.Backend {
		link := filepath.Join(t.TempDir(), "root")
		must(t, os.Symlink(t.TempDir(), link))
		return stage.Local(link, nil)
	}})
}
