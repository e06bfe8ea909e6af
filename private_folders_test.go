//go:build unix

package penstock_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

// usualUmask lets every user read what a test creates.
func usualUmask(t *testing.T) {
	before := syscall.Umask(0o022)
	t.Cleanup(func() { syscall.Umask(before) })
}

func wantModes(t *testing.T, dir string, modes map[string]fs.FileMode) {
	t.Helper()
	for name, want := range modes {
		info, err := os.Stat(filepath.Join(dir, name))
		laketest.Check(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has the mode %o, want %o", name, got, want)
		}
	}
}

func TestANewLakeIsPrivate(t *testing.T) {
	usualUmask(t)
	for name, test := range map[string]struct {
		folder, storage string
		modes           map[string]fs.FileMode
	}{
		"one folder":             {"above/lake", "", map[string]fs.FileMode{"above": 0o755, "above/lake": 0o700, "above/lake/data": 0o755}},
		"two folders":            {"catalog", "files", map[string]fs.FileMode{"catalog": 0o700, "files": 0o700}},
		"storage in the folder":  {"lake", "lake/files", map[string]fs.FileMode{"lake": 0o700, "lake/files": 0o700}},
		"folder in the storage":  {"lake/catalog", "lake", map[string]fs.FileMode{"lake": 0o700, "lake/catalog": 0o700}},
		"a folder that is there": {"shared", "", map[string]fs.FileMode{"shared": 0o750, "shared/data": 0o755, "shared/catalog.db": 0o644}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			laketest.Check(t, os.Mkdir("shared", 0o750))
			db, err := penstock.Open(t.Context(), test.folder, &penstock.Options{Storage: test.storage})
			laketest.Check(t, err)
			laketest.Check(t, laketest.Err(db.Exec(t.Context(), `CREATE TABLE t (n INT); INSERT INTO t VALUES (1)`)))
			laketest.Check(t, db.Close())
			wantModes(t, ".", test.modes)
		})
	}
}

func TestCopiesOutOfALakeArePrivate(t *testing.T) {
	usualUmask(t)
	dir := t.TempDir()
	laketest.Check(t, os.Mkdir(filepath.Join(dir, "shared"), 0o755))
	l := laketest.Open(t, t.TempDir(), penstock.Options{LocalFolders: []string{dir}})
	laketest.Check(t, laketest.Err(l.Exec(t.Context(), strings.ReplaceAll(`
		COPY INTO @~/got FROM (SELECT 1) SINGLE = TRUE;
		GET @~/got 'file://{dir}/shared/';
		COPY INTO 'file://{dir}/new/out' FROM (SELECT 1) SINGLE = TRUE;
		COPY INTO 'file://{dir}/shared/out' FROM (SELECT 1) SINGLE = TRUE`, "{dir}", dir))))
	wantModes(t, dir, map[string]fs.FileMode{"shared/got": 0o600, "new": 0o700, "shared": 0o755, "shared/out": 0o644})
}
