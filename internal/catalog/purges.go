package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/penstock/penstock/stage"
)

// Purge is a version of a staged file that has been loaded and is to be deleted.
// It outlasts the record of the load, so that such a file is never taken for new.
type Purge struct {
	stage.File
	Digest string
	// WrittenAt is when the file was last written in place, or zero if it arrived whole.
	WrittenAt time.Time
}

func (a applier) addPurges() error {
	c := a.commit
	row := func(i int) []any {
		p := &c.Purges[i]
		return []any{
			a.ledger.ID, []byte(c.Location), []byte(p.Path), p.Size, p.Version, p.Weak, p.Digest, microsOrNull(p.WrittenAt),
		}
	}
	return a.execEach(`
		INSERT INTO purges (ledger_id, location, path, size, version, is_weak, digest, written_at)
		VALUES (`+placeholders(1, 8)+`)
		ON CONFLICT (ledger_id, location, path) DO UPDATE SET size = excluded.size, version = excluded.version,
			is_weak = excluded.is_weak, digest = excluded.digest, written_at = excluded.written_at`,
		len(c.Purges), row)
}

// Purges returns the files that are still to be deleted at a location, in order of path.
func (c *Catalog) Purges(ctx context.Context, l Ledger, location string) ([]Purge, error) {
	scan := func(row scanner) (p Purge, err error) {
		err = row.Scan(&p.Path, &p.Size, &p.Version, &p.Weak, &p.Digest, (*instant)(&p.WrittenAt))
		return p, err
	}
	return readRows(ctx, c, scan, `
		SELECT path, size, version, is_weak, digest, written_at FROM purges
		WHERE ledger_id = $1 AND location = $2 ORDER BY path`, l.ID, []byte(location))
}

// FinishPurges forgets the purges that deleted their files, and those whose files had changed.
func (c *Catalog) FinishPurges(ctx context.Context, l Ledger, location string, deleted, changed []Purge) error {
	done := slices.Concat(deleted, changed)
	if len(done) == 0 {
		return nil
	}
	return c.writeWithLedger(ctx, l.ID, func(t tx) error {
		err := t.execEach(`DELETE FROM purges WHERE ledger_id = $1 AND location = $2 AND path = $3 AND version = $4`,
			len(done), func(i int) []any { return []any{l.ID, []byte(location), []byte(done[i].Path), done[i].Version} })
		if err != nil {
			return err
		}
		// Whatever has the name of a deleted file from now on is another file.
		identity := func(i int) []any { return []any{l.ID, []byte(location + deleted[i].Path), deleted[i].Digest} }
		err = t.execEach(`UPDATE file_loads SET was_purged = TRUE WHERE ledger_id || '' = $1 AND name = $2 AND digest = $3`,
			len(deleted), identity)
		if err != nil {
			return err
		}
		anyListed, err := t.exists(`SELECT 1 FROM listed_files WHERE table_id = $1`, l.ID)
		if err != nil || !anyListed {
			return err
		}
		return t.execEach(`DELETE FROM listed_files WHERE table_id = $1 AND url = $2 AND digest = $3`, len(deleted), identity)
	})
}
