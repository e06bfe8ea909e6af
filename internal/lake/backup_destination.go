package lake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/durable"
)

// destination is the folder of a backup. The copy is made in a hidden draft, and then renamed.
type destination struct {
	dir   string
	draft string
	// existed says that the draft is within dir, which may be a mount point and so cannot be replaced.
	existed bool
	placed  []string // what commit has moved out of the draft
}

func (l *Lake) openDestination(dir string) (*destination, error) {
	if err := l.checkIsLocal(); err != nil {
		return nil, err
	}
	if dir == "" || access.IsURL(dir) {
		return nil, errors.New("the destination must be the path of a local folder")
	}
	url, err := access.CanonicalURL(dir)
	if err != nil {
		return nil, err
	}
	if err := l.checkIsApart(url); err != nil {
		return nil, err
	}
	d := &destination{dir: access.LocalFolder(url)}
	entries, err := os.ReadDir(d.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("the destination %s is not empty: it has %q; give a new folder", d.dir, entries[0].Name())
	}
	d.existed = err == nil
	parent := filepath.Dir(d.dir)
	if d.existed {
		parent = d.dir
		if err := l.makeAsPrivate(d.dir); err != nil {
			return nil, fmt.Errorf("make the destination as private as the lake: %w", err)
		}
	}
	d.draft = filepath.Join(parent, durable.TemporaryName(time.Now()))
	return d, durable.MakeFolder(d.draft, privateFolder)
}

func (l *Lake) checkIsLocal() error {
	switch {
	case l.Postgres != nil:
		return errors.New("its catalog is in PostgreSQL, and only a local lake can be copied; use pg_dump, and copy the files before and after")
	case l.IsInMemory():
		return errors.New("it is in memory, and only a lake in a folder can be copied")
	case l.Dir() == "":
		return errors.New("its files are in remote storage, and only a local lake can be copied; use the storage's own copies or versions")
	default:
		return nil
	}
}

func (l *Lake) checkIsApart(url string) error {
	for _, own := range l.ownFolders {
		if _, isWithin := access.RelativePath(own, url); isWithin {
			return fmt.Errorf("the destination %s is within the lake; give a folder outside it", access.LocalFolder(url))
		}
	}
	return nil
}

// makeAsPrivate takes away from a folder the rights of other users that the lake's folders do not give.
func (l *Lake) makeAsPrivate(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	mode := info.Mode()
	for _, own := range l.ownFolders {
		lake, err := os.Stat(access.LocalFolder(own))
		if err != nil {
			return err
		}
		mode &= lake.Mode().Perm() | privateFolder | ^fs.ModePerm
	}
	if mode == info.Mode() {
		return nil
	}
	return os.Chmod(dir, mode)
}

// commit makes the copy durable, and then gives it its name.
func (d *destination) commit() error {
	if err := durable.File(filepath.Join(d.draft, catalogFile)); err != nil {
		return err
	}
	if err := durable.Tree(d.draft); err != nil {
		return err
	}
	if !d.existed {
		return d.place(d.draft, d.dir)
	}
	// Open refuses a folder that has the id and no catalog, so no part can pass for the whole.
	for _, name := range []string{idFile, dataFolder, stagesFolder, catalogFile} {
		from := filepath.Join(d.draft, name)
		if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
			continue // the lake has stored no such file yet
		}
		if err := d.place(from, filepath.Join(d.dir, name)); err != nil {
			return err
		}
	}
	return os.Remove(d.draft)
}

func (d *destination) place(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("something else has made %s meanwhile", to)
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	d.placed = append(d.placed, to)
	return durable.Name(to)
}

// discard removes all that the backup wrote, the catalog first.
func (d *destination) discard() error {
	var failures []error
	for _, path := range slices.Backward(d.placed) {
		failures = append(failures, os.RemoveAll(path))
	}
	return errors.Join(append(failures, os.RemoveAll(d.draft))...)
}
