package laketest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/durable"
)

// AgeTemporaryFiles gives that age to the unfinished files below a folder. A sweep
// judges those by the system's clock, which a test cannot advance.
func AgeTemporaryFiles(t testing.TB, dir string, age time.Duration) {
	t.Helper()
	then := time.Now().Add(-age)
	Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(entry.Name(), durable.TemporaryPrefix) {
			return err
		}
		aged := filepath.Join(filepath.Dir(path), durable.TemporaryName(then))
		return errors.Join(os.Chtimes(path, then, then), os.Rename(path, aged))
	}))
}
