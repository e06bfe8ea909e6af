package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/penstock/penstock/internal/access"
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
func (l *Lake) openPlaces(ctx context.Context, dir string) error {
	if err := l.checkPlaces(dir); err != nil {
		return err
	}
	if dir == "" && l.Postgres == nil {
		return l.openInMemory(ctx)
	}
	var err error
	if l.storageURL, err = access.CanonicalURL(cmp.Or(l.Storage, dir)); err != nil {
		return err
	}
	l.ownFolders = []string{l.storageURL}
	home, err := access.CanonicalURL(dir)
	if err != nil {
		return err
	}
	if _, holdsStorage := access.RelativePath(home, l.storageURL); holdsStorage && l.Postgres == nil {
		// First, or it would be made as a mere parent of the storage, and not be private.
		if err := l.makePrivateFolder(access.LocalFolder(home)); err != nil {
			return err
		}
	}
	root, err := l.openStorage(ctx)
	if err != nil {
		return err
	}
	// The id is read first, since another process that starts now writes it after the catalog.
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

// checkPlaces refuses options that would be ignored, or would keep only half of the lake.
func (l *Lake) checkPlaces(dir string) error {
	hasFolder := dir != ""
	hasCatalog := l.Postgres != nil
	hasStorage := l.Storage != ""
	switch {
	case access.IsURL(dir):
		return errors.New("it must be a folder's path; a URL goes in Options.Storage")
	case !hasStorage && l.StorageAccess != (stage.Access{}):
		return errors.New("the option StorageAccess needs a Storage")
	case hasFolder && hasCatalog && hasStorage:
		return errors.New("with both a Catalog and a Storage nothing is kept in the folder, so leave it empty")
	case !hasFolder && hasCatalog && !hasStorage:
		return errors.New("a Catalog needs a folder or a Storage for the files, which would else be lost with this process")
	case !hasFolder && !hasCatalog && hasStorage:
		return errors.New("a Storage needs a folder or a Catalog for the catalog, which would else be lost with this process")
	case !hasFolder && !hasCatalog && l.ReadOnly:
		return fmt.Errorf("%w: a lake in memory starts empty, so ReadOnly needs a folder or a Catalog", catalog.ErrNoLake)
	default:
		return nil
	}
}

func (l *Lake) openInMemory(ctx context.Context) (err error) {
	l.Data = stage.Memory(l.Now)
	l.internalStages = stage.Mount(access.InternalScheme, stage.Memory(l.Now))
	l.Catalog, err = catalog.OpenMemory(ctx)
	return err
}

// openStorage opens the data files' folder, and returns the whole storage as a stage.
func (l *Lake) openStorage(ctx context.Context) (*stage.Stage, error) {
	if dir := l.Dir(); dir != "" {
		return l.openLocalStorage(ctx, dir)
	}
	root, err := l.openRemote(ctx, "")
	if err != nil {
		return nil, err
	}
	if l.Data, err = l.openRemote(ctx, dataFolder+"/"); err != nil {
		return nil, err
	}
	return stage.New("storage", l.storageURL, root), nil
}

func (l *Lake) openLocalStorage(ctx context.Context, dir string) (*stage.Stage, error) {
	if l.StorageAccess != (stage.Access{}) {
		return nil, access.ErrNotRemote
	}
	if err := l.makePrivateFolder(dir); err != nil {
		return nil, err
	}
	stages := filepath.Join(dir, stagesFolder)
	if err := l.makeKeptFolder(ctx, stages); err != nil {
		return nil, fmt.Errorf("make the folder: %w", err)
	}
	l.Data = stage.Local(filepath.Join(dir, dataFolder), nil)
	l.internalStages = stage.Mount(access.InternalScheme, stage.Local(stages, l.Now))
	return stage.New("storage", l.storageURL, stage.Local(dir, nil)), nil
}

// openRemote opens a folder of a storage that is not local.
func (l *Lake) openRemote(ctx context.Context, folder string) (stage.Backend, error) {
	return l.backends.Open(endpoint.WithTrust(ctx), l.storageURL+folder, l.StorageAccess)
}

// openInternalStage opens the folder of the storage that holds an internal stage's files.
func (l *Lake) openInternalStage(ctx context.Context, id string) (stage.Backend, error) {
	if l.internalStages == nil {
		return l.openRemote(ctx, stagesFolder+"/"+id+"/")
	}
	return l.internalStages.Open(ctx, access.InternalURL(id), stage.Access{})
}

// makePrivateFolder only looks for the folder if the lake is read-only.
func (l *Lake) makePrivateFolder(dir string) error {
	if l.ReadOnly {
		return requirePath(dir)
	}
	if err := durable.MakeFolder(dir, privateFolder); err != nil {
		return fmt.Errorf("make the folder: %w", err)
	}
	return nil
}

func requirePath(path string) error {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: there is no %s", catalog.ErrNoLake, path)
	}
	return err
}

// makeKeptFolder puts a file in a new folder, so that a backup which drops empty folders keeps it.
func (l *Lake) makeKeptFolder(ctx context.Context, dir string) error {
	if l.ReadOnly {
		return nil
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := stage.New("", "", stage.Local(dir, nil)).Put(ctx, ".keep", strings.NewReader(""))
	return err
}

// openPostgres makes no catalog for a storage that already has a lake's id.
func (l *Lake) openPostgres(ctx context.Context, storedID string) (*catalog.Catalog, error) {
	if l.ReadOnly {
		return l.Postgres.Read(ctx)
	}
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
	path := filepath.Join(access.LocalFolder(home), catalogFile)
	if l.ReadOnly {
		if err := requirePath(path); err != nil {
			return nil, err
		}
	}
	if storedID != "" {
		if err := checkCatalogFile(path); err != nil {
			return nil, err
		}
	}
	if home != l.storageURL {
		l.ownFolders = append(l.ownFolders, home)
	}
	if l.ReadOnly {
		return catalog.ReadFile(ctx, path)
	}
	if err := l.makePrivateFolder(access.LocalFolder(home)); err != nil {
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

// IsInMemory reports whether the lake's tables end with the process.
func (l *Lake) IsInMemory() bool { return l.storageURL == "" }

// Dir returns the folder of the lake's files, or "" if they are not on a local disk.
func (l *Lake) Dir() string { return access.LocalFolder(l.storageURL) }

// spillFolders returns where queries may put their temporary files. The lake's own folder
// comes first: it is as private as the rows, and the system's is often small or in memory.
func (l *Lake) spillFolders() []string {
	const systemFolder = ""
	if l.Dir() == "" || l.ReadOnly {
		return []string{systemFolder}
	}
	return []string{l.Dir(), systemFolder}
}

// Locate returns where another program finds a file of Data: a path or a URL, or "" in memory.
func (l *Lake) Locate(path string) string {
	if l.IsInMemory() {
		return ""
	}
	if dir := l.Dir(); dir != "" {
		return filepath.Join(dir, dataFolder, filepath.FromSlash(path))
	}
	return l.storageURL + dataFolder + "/" + path
}
