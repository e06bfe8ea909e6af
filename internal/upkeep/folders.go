package upkeep

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// sweepFolders removes the empty folders that dropped tables and stages have left
// on a local disk. They are listed before the objects, so none is of a newer one.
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
	tables, tablesErr := catalog.List[catalog.TableDefinition](ctx, l.Catalog)
	stages, stagesErr := catalog.List[catalog.StageDefinition](ctx, l.Catalog)
	if err := cmp.Or(tablesErr, stagesErr); err != nil {
		return err
	}
	for _, table := range tables {
		delete(folders, table.ID)
	}
	for _, stage := range stages {
		delete(folders, stage.ID)
	}
	for _, dirs := range folders {
		for _, dir := range dirs {
			removeIfEmpty(dir)
		}
	}
	return nil
}

// removeIfEmpty counts a folder of empty folders as empty. What it cannot remove does no harm.
func removeIfEmpty(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			removeIfEmpty(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}
