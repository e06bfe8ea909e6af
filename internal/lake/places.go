package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/durable"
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

// privateFolder is the mode of a folder that a user names and Penstock creates.
// What is in the folder follows the umask, so the folder alone decides who can read it.
const privateFolder = 0o700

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
	if l.storage, err = CanonicalURL(cmp.Or(l.Storage, dir)); err != nil {
		return err
	}
	l.own = []string{l.storage}
	home, err := CanonicalURL(dir)
	if err != nil {
		return err
	}
	if _, holdsStorage := within(home, l.storage); l.Postgres == nil && holdsStorage {
		// First, or it would be made as a mere parent of the storage.
		if err := makePrivateFolder(localFolder(home)); err != nil {
			return err
		}
	}
	root, err := l.openStorage(ctx)
	if err != nil {
		return err
	}
	// In this order, since another process that starts now writes the id after the catalog.
	id, err := readID(ctx, root)
	if err != nil {
		return err
	}
	if l.Postgres != nil {
		l.Catalog, err = l.openPostgres(ctx, id)
	} else {
		l.Catalog, err = l.openSQLite(ctx, home, id)
	}
	if err != nil {
		return err
	}
	return l.claimStorage(ctx, root, id)
}

func (l *Lake) openStorage(ctx context.Context) (*stage.Stage, error) {
	if dir := l.Dir(); dir != "" {
		return l.openLocalStorage(ctx, dir)
	}
	whole, err := l.openRemote(ctx, "")
	if err != nil {
		return nil, err
	}
	if l.Data, err = l.openRemote(ctx, dataFolder+"/"); err != nil {
		return nil, err
	}
	return stage.New("storage", l.storage, whole), nil
}

func (l *Lake) openLocalStorage(ctx context.Context, dir string) (*stage.Stage, error) {
	if l.StorageAccess != (stage.Access{}) {
		return nil, errNotRemote
	}
	if err := makePrivateFolder(dir); err != nil {
		return nil, err
	}
	stages := filepath.Join(dir, stagesFolder)
	if err := makeKeptFolder(ctx, stages); err != nil {
		return nil, fmt.Errorf("make the folder: %w", err)
	}
	l.Data = stage.Local(filepath.Join(dir, dataFolder), nil)
	l.internal = stage.Mount(internalScheme, stage.Local(stages, l.Now))
	return stage.New("storage", l.storage, stage.Local(dir, nil)), nil
}

// openRemote opens a folder of a storage that is not local.
func (l *Lake) openRemote(ctx context.Context, folder string) (stage.Backend, error) {
	opener, err := l.Opener(l.storage)
	if err != nil {
		return nil, err
	}
	return l.remotes.open(endpoint.WithTrust(ctx), opener, l.storage+folder, l.StorageAccess)
}

func makePrivateFolder(dir string) error {
	if err := durable.MakeFolder(dir, privateFolder); err != nil {
		return fmt.Errorf("make the folder: %w", err)
	}
	return nil
}

// makeKeptFolder puts a file in a new folder, so that a backup which drops empty folders keeps it.
func makeKeptFolder(ctx context.Context, dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := stage.New("", "", stage.Local(dir, nil)).Put(ctx, ".keep", strings.NewReader(""))
	return err
}

// localFolder returns the path of a canonical URL, or "" if it is not a local one.
func localFolder(url string) string {
	if path, isLocal := strings.CutPrefix(url, fileScheme+"://"); isLocal {
		return filepath.Clean(LocalPath(path))
	}
	return ""
}

// openPostgres makes no catalog for a storage that already has a lake's id.
func (l *Lake) openPostgres(ctx context.Context, storedID string) (*catalog.Catalog, error) {
	if storedID == "" {
		return l.Postgres.Open(ctx)
	}
	exists, err := l.Postgres.Exists(ctx)
	if err != nil {
		return nil, err
	}
	if !exists {
		return nil, errors.New("the storage has a lake's files, and the schema has no catalog; restore that, give the lake's CatalogSchema, or remove the files")
	}
	return l.Postgres.Open(ctx)
}

// openSQLite is openPostgres for the catalog in the folder at the URL home.
func (l *Lake) openSQLite(ctx context.Context, home, storedID string) (*catalog.Catalog, error) {
	path := filepath.Join(localFolder(home), catalogFile)
	if storedID != "" {
		if err := checkCatalogFile(path); err != nil {
			return nil, err
		}
	}
	if home != l.storage {
		l.own = append(l.own, home)
	}
	if err := makePrivateFolder(localFolder(home)); err != nil {
		return nil, err
	}
	return catalog.OpenFile(ctx, path)
}

// checkCatalogFile refuses a path at which SQLite would start a new catalog, and delete the log of the old one.
func checkCatalogFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the storage has a lake's files, and the folder no catalog.db; restore that, give the lake's Options.Catalog, or remove the files")
	case err != nil:
		return err
	case info.Size() == 0:
		return fmt.Errorf("%w: %s is empty; restore it from a backup", datafile.ErrDamaged, catalogFile)
	}
	return nil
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
	if err != nil {
		return err
	}
	if id == "" && !claimed {
		if err := writeID(ctx, root.Backend(), l.Catalog.LakeID()); err != nil && !errors.Is(err, stage.ErrExists) {
			return fmt.Errorf("write %s: %w", idFile, err)
		}
	}
	if id == "" {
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
