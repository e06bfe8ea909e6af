package durable

import (
	"context"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"
)

// MostFolders is how many folders a batch holds open.
const MostFolders = 64

// Batch lets many deletions share one opening and one sync of each folder. A deletion
// that takes part is not durable until Sync has succeeded. It is safe for concurrent use.
type Batch struct {
	mu      sync.Mutex
	folders map[FolderName]OpenFolder
}

// FolderName is a folder within the root of a local stage.
type FolderName struct{ Root, Path string }

// OpenFolder is a FolderName that has been opened.
type OpenFolder struct{ Root, Dir *os.Root }

// Close closes what was only read, where a failure loses nothing.
func (f OpenFolder) Close() {
	_ = f.Dir.Close()
	_ = f.Root.Close()
}

type batchKey struct{}

// WithBatch returns a context under which a local stage's deletions take part in a new batch.
func WithBatch(ctx context.Context) (context.Context, *Batch) {
	b := &Batch{folders: map[FolderName]OpenFolder{}}
	return context.WithValue(ctx, batchKey{}, b), b
}

// Join returns a folder that the context's batch will sync and close. isJoined is
// false, and nothing was opened, if there is no batch or the batch is full.
func Join(ctx context.Context, name FolderName, open func() (OpenFolder, error)) (_ OpenFolder, isJoined bool, err error) {
	b, ok := ctx.Value(batchKey{}).(*Batch)
	if !ok {
		return OpenFolder{}, false, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	folder, isOpen := b.folders[name]
	if isOpen || len(b.folders) >= MostFolders {
		return folder, isOpen, nil
	}
	if folder, err = open(); err != nil {
		return OpenFolder{}, false, err
	}
	b.folders[name] = folder
	return folder, true, nil
}

// Sync ends the batch, once no deletion is under way.
func (b *Batch) Sync() error {
	var syncs errgroup.Group // at once, since a file system can then make them with one write
	for _, folder := range b.folders {
		syncs.Go(func() error {
			defer folder.Close()
			return Folder(folder.Dir)
		})
	}
	clear(b.folders)
	return syncs.Wait()
}
