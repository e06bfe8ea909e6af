package lake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// maxIDFileSize bounds what is read of idFile, which could be any file.
const maxIDFileSize = 100

// claimStorage checks that the storage and the catalog belong together, and ties
// them to each other if both are new. This keeps a process with a wrong setting from
// committing files that no other finds, and from taking a lake for empty.
// The id is what the storage held before the catalog was opened.
func (l *Lake) claimStorage(ctx context.Context, root *stage.Stage, id string) error {
	isClaimed, err := l.Catalog.HasStorage(ctx)
	if err != nil {
		return err
	}
	if id == "" && !isClaimed && l.ReadOnly {
		return fmt.Errorf("%w: its first Open has not finished", catalog.ErrNoLake)
	}
	if id == "" && !isClaimed {
		err := writeID(ctx, root.Backend(), l.Catalog.LakeID())
		if err != nil && !errors.Is(err, stage.ErrExists) {
			return fmt.Errorf("write %s: %w", idFile, err)
		}
	}
	if id == "" { // this process or another may have written it since
		if id, err = readID(ctx, root); err != nil {
			return err
		}
	}
	switch {
	case id == "":
		return fmt.Errorf("the catalog's files are not at %s, which has no %s", l.storageURL, idFile)
	case id != l.Catalog.LakeID():
		return fmt.Errorf("the files at %s are another catalog's, as its %s shows", l.storageURL, idFile)
	case isClaimed, l.ReadOnly:
		return nil
	default:
		return l.Catalog.SetStorage(ctx)
	}
}

// readID returns the id of the lake whose files the storage holds, or "" if it holds none.
func readID(ctx context.Context, root *stage.Stage) (string, error) {
	content, err := root.Get(ctx, idFile)
	if errors.Is(err, stage.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	id, err := io.ReadAll(io.LimitReader(content, maxIDFileSize))
	return strings.TrimSpace(string(id)), errors.Join(err, content.Close())
}

func writeID(ctx context.Context, root stage.Backend, id string) error {
	file, err := root.Create(ctx, idFile, stage.IfAbsent)
	if err != nil {
		return err
	}
	defer file.Abort() //nolint:errcheck // the failure that led here is the one to report
	if _, err := io.WriteString(file, id+"\n"); err != nil {
		return err
	}
	_, err = file.Commit()
	return err
}
