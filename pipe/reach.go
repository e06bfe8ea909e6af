package pipe

import (
	"context"
	"strings"

	"github.com/penstock/penstock/internal/access"
)

// PipeThatLists returns the name of a pipe that would find the files of a local folder by itself, or "".
func (e *engine) PipeThatLists(ctx context.Context, dir string) (string, error) {
	url, err := access.CanonicalURL(dir)
	if err != nil {
		return "", err
	}
	all, err := e.currentRoster(ctx)
	if err != nil {
		return "", err
	}
	for _, entry := range all.pipes {
		path, isWithin := access.RelativePath(entry.stored.Definition.Location, url)
		folder := strings.TrimPrefix(path+"/", "./")
		overlaps := strings.HasPrefix(folder, entry.prefix) || strings.HasPrefix(entry.prefix, folder)
		if entry.listsStage && isWithin && overlaps {
			return entry.stored.Name.String(), nil
		}
	}
	return "", nil
}
