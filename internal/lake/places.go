package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/endpoint"
	"github.com/penstock/penstock/stage"
)

// What a lake's places hold.
const (
	catalogFile  = "catalog.db"
	idFile       = "lake.id"
	dataFolder   = "data"
	stagesFolder = "stages"
)

// openPlaces opens the catalog and the storage, and checks that they belong together.
func (l *Lake) openPlaces(ctx context.Context, dir string) (err error) {
	switch external := l.Postgres != nil; {
	case IsURL(dir):
		return errors.New("it must be a folder's path; a URL goes in Options.Storage")
	case l.Storage == "" && l.StorageAccess != (stage.Access{}):
		return errors.New("the option StorageAccess needs a Storage")
	case external && dir != "" && l.Storage != "":
		return errors.New("with both a Catalog and a Storage nothing is kept in the folder, so leave it empty")
	case external && dir == "" && l.Storage == "":
		return errors.New("a Catalog needs a folder or a Storage for the files, which would else be lost with this process")
	case !external && dir == "" && l.Storage != "":
		return errors.New("a Storage needs a folder or a Catalog for the catalog, which would else be lost with this process")
	case !external && dir == "":
		l.Data, l.internal = stage.Memory(l.Now), stage.Mount(internalScheme, stage.Memory(l.Now))
		l.Catalog, err = catalog.OpenMemory(ctx)
		return err
	}
	root, err := l.openStorage(ctx, cmp.Or(l.Storage, dir))
	if err != nil {
		return err
	}
	// In this order, since another process that starts now writes the id after the catalog.
	id, err := readID(ctx, root)
	if err == nil {
		l.Catalog, err = l.openCatalog(ctx, dir, id)
	}
	if err != nil {
		return err
	}
	return l.claimStorage(ctx, root, id)
}

func (l *Lake) openStorage(ctx context.Context, location string) (root *stage.Stage, err error) {
	if l.storage, err = CanonicalURL(location); err != nil {
		return nil, err
	}
	l.own = []string{l.storage}
	if dir := l.Dir(); dir != "" {
		if l.StorageAccess != (stage.Access{}) {
			return nil, errNotRemote
		}
		stages := filepath.Join(dir, stagesFolder)
		l.Data, l.internal = stage.Local(filepath.Join(dir, dataFolder), nil), stage.Mount(internalScheme, stage.Local(stages, l.Now))
		return stage.New("storage", l.storage, stage.Local(dir, nil)), makeFolder(ctx, stages)
	}
	whole, err := l.openRemote(ctx, "")
	if err == nil {
		l.Data, err = l.openRemote(ctx, dataFolder+"/")
	}
	return stage.New("storage", l.storage, whole), err
}

// openRemote opens a folder of a storage that is not local.
func (l *Lake) openRemote(ctx context.Context, folder string) (stage.Backend, error) {
	opener, err := l.Opener(l.storage)
	if err != nil {
		return nil, err
	}
	return l.remotes.open(endpoint.WithTrust(ctx), opener, l.storage+folder, l.StorageAccess)
}

// makeFolder writes a file, since that makes the folders above it, and makes them durable.
func makeFolder(ctx context.Context, dir string) error {
	if exists(dir) {
		return nil
	}
	if _, err := stage.New("", "", stage.Local(dir, nil)).Put(ctx, ".keep", strings.NewReader("")); err != nil {
		return fmt.Errorf("make the folder: %w", err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// localFolder returns the path of a canonical URL, or "" if it is not a local one.
func localFolder(url string) string {
	if path, isLocal := strings.CutPrefix(url, fileScheme+"://"); isLocal {
		return filepath.Clean(LocalPath(path))
	}
	return ""
}

func (l *Lake) openCatalog(ctx context.Context, dir, storedID string) (*catalog.Catalog, error) {
	if storedID != "" && l.Postgres != nil {
		if has, err := l.Postgres.Exists(ctx); !has {
			return nil, cmp.Or(err, errors.New("the storage has a lake's files, and the schema has no catalog; restore that, give the lake's CatalogSchema, or remove the files"))
		}
	}
	if l.Postgres != nil {
		return l.Postgres.Open(ctx)
	}
	url, err := CanonicalURL(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(localFolder(url), catalogFile)
	if storedID != "" && !exists(path) {
		return nil, errors.New("the storage has a lake's files, and the folder no catalog.db; restore that, give the lake's Options.Catalog, or remove the files")
	}
	// SQLite would take it for a new one, and delete its log.
	if info, err := os.Stat(path); storedID != "" && err == nil && info.Size() == 0 {
		return nil, fmt.Errorf("%w: %s is empty; restore it from a backup", datafile.ErrDamaged, catalogFile)
	}
	if url != l.storage {
		l.own = append(l.own, url)
		if err := makeFolder(ctx, filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	return catalog.OpenFile(ctx, path)
}

// readID returns that of the lake whose files the storage holds, or "" if it holds none.
func readID(ctx context.Context, root *stage.Stage) (string, error) {
	content, err := root.Get(ctx, idFile)
	if errors.Is(err, stage.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	const most = 100
	id, err := io.ReadAll(io.LimitReader(content, most))
	return strings.TrimSpace(string(id)), errors.Join(err, content.Close())
}

// claimStorage keeps a process with a wrong setting from committing files that
// no other finds, and from taking a lake for empty.
func (l *Lake) claimStorage(ctx context.Context, root *stage.Stage, id string) error {
	claimed, err := l.Catalog.HasStorage(ctx)
	if err == nil && id == "" && !claimed {
		err = writeID(ctx, root.Backend(), l.Catalog.LakeID())
	}
	if err == nil && id == "" {
		id, err = readID(ctx, root)
	}
	switch {
	case err != nil:
		return err
	case id == "":
		return fmt.Errorf("the catalog's files are not at %s, which has no %s", l.storage, idFile)
	case id != l.Catalog.LakeID():
		return fmt.Errorf("the files at %s are another catalog's, as its %s shows", l.storage, idFile)
	case claimed:
		return nil
	}
	return l.Catalog.SetStorage(ctx)
}

func writeID(ctx context.Context, root stage.Backend, id string) error {
	file, err := root.Create(ctx, idFile, stage.IfAbsent)
	if err == nil {
		defer file.Abort() //nolint:errcheck // the failure that led here is the one to report
		if _, err = io.WriteString(file, id+"\n"); err == nil {
			_, err = file.Commit()
		}
	}
	if err == nil || errors.Is(err, stage.ErrExists) {
		return nil
	}
	return fmt.Errorf("write %s: %w", idFile, err)
}

// Dir returns the folder of the lake's files, or "" if they are not on a local disk.
func (l *Lake) Dir() string { return localFolder(l.storage) }

// Locate returns where another program finds a file of Data: a path or a URL, or "" in memory.
func (l *Lake) Locate(path string) string {
	if dir := l.Dir(); dir != "" {
		return filepath.Join(dir, dataFolder, filepath.FromSlash(path))
	} else if l.storage == "" {
		return ""
	}
	return l.storage + dataFolder + "/" + path
}
