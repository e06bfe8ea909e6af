package upkeep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/lake"
)

// sweepFolders removes the empty folders that dropped tables and stages have left
// on a local disk. A table that is still being created has no catalog entry, but its
// folder is empty only in the instant before its first file.
func sweepFolders(ctx context.Context, l *lake.Lake) error {
	if l.Dir() == "" {
		return nil
	}
	folders := map[string][]string{} // by the id of their table or stage
	for _, parent := range []string{"data", "stages"} {
		entries, err := os.ReadDir(filepath.Join(l.Dir(), parent))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			if id := entry.Name(); entry.IsDir() && uuid.Validate(id) == nil {
				folders[id] = append(folders[id], filepath.Join(l.Dir(), parent, id))
			}
		}
	}
	owners, err := l.Catalog.FolderOwners(ctx)
	if err != nil {
		return err
	}
	for _, id := range owners {
		delete(folders, id)
	}
	var failures []error
	for _, dirs := range folders {
		for _, dir := range dirs {
			failures = append(failures, removeIfEmpty(dir))
		}
	}
	return errors.Join(failures...)
}

// removeIfEmpty counts a folder of empty folders as empty. Another process may be doing the same.
func removeIfEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := removeIfEmpty(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	// A folder that is not empty gives ErrExist.
	if err := os.Remove(dir); !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
