package catalog

import (
	"context"
	"time"

	"github.com/penstock/penstock/stage"
)

// KnownFile is the latest version of a file that a pipe has handled, if the pipe lists
// its stage. It is forgotten only once complete listings have lacked the file for a time.
type KnownFile struct {
	stage.File
	Digest string // empty if the file was there before the pipe, and never read
	// Earlier is the digests of up to 100 versions before it, joined. The catalog keeps it.
	Earlier string
	Absent  bool // the latest complete listing lacked the file
}

// replaceVersion is what becomes of a known file when another version is stored.
const replaceVersion = `
	ON CONFLICT (pipe_id, path) DO UPDATE SET size = $3, modified_at = $4, version = $5, weak = $6, digest = $7, absent_since = NULL,
		earlier = CASE WHEN k.digest = $7 THEN k.earlier ELSE SUBSTR(k.digest || k.earlier, 1, 3200) END`

// updateKnown has addKnown leave a file alone that is known at the same version.
const updateKnown = replaceVersion + ` WHERE k.version <> $5`

func (f *KnownFile) row(pipeID string) []any {
	return []any{pipeID, []byte(f.Path), f.Size, micros(f.Modified), f.Version, f.Weak, f.Digest}
}

func (t tx) addKnown(pipeID string, files []KnownFile, onConflict string) error {
	return t.execEach(`
		INSERT INTO known_files AS k (pipe_id, path, size, modified_at, version, weak, digest)
		VALUES ($1, $2, $3, $4, $5, $6, $7) `+onConflict,
		len(files), func(i int) []any { return files[i].row(pipeID) })
}

// changeKnown stores the versions that a pipe's commit has handled. A version that
// the commit loads gets a summary of the load too.
func (a applier) changeKnown() error {
	c := a.commit
	if len(c.Pipe.Known) == 0 {
		return nil
	}
	errorsSeen := make(map[string]int64, len(c.Pipe.Known)) // of each loaded file, by path
	for f := range c.Loads.All() {
		if f.IsLoaded() {
			errorsSeen[f.Path] = f.ErrorsSeen
		}
	}
	var loaded, others []KnownFile
	for _, f := range c.Pipe.Known {
		if _, isLoaded := errorsSeen[f.Path]; isLoaded {
			loaded = append(loaded, f)
		} else {
			others = append(others, f)
		}
	}
	err := a.execEach(`
		INSERT INTO known_files AS k (pipe_id, path, size, modified_at, version, weak, digest, handled_seq)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) `+replaceVersion+`, handled_seq = $8`,
		len(others), func(i int) []any { return append(others[i].row(a.ledger.ID), a.ledgerSeq) })
	if err != nil {
		return err
	}
	withSummary := func(i int) []any {
		f := &loaded[i]
		return append(f.row(a.ledger.ID), a.ledgerSeq, errorsSeen[f.Path], c.Table.ID, a.tableSeq, micros(c.Time))
	}
	return a.execEach(`
		INSERT INTO known_files AS k (pipe_id, path, size, modified_at, version, weak, digest, handled_seq,
			loaded_digest, loaded_size, loaded_errors, loaded_into, loaded_seq, loaded_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $7, $3, $9, $10, $11, $12) `+replaceVersion+`, handled_seq = $8,
			loaded_digest = $7, loaded_size = $3, loaded_errors = $9, loaded_into = $10, loaded_seq = $11, loaded_at = $12`,
		len(loaded), withSummary)
}

// AbsenceUpdate is what a complete listing showed of a pipe's known files. One
// listing proves little, since a disk that is not mounted lists as empty.
type AbsenceUpdate struct {
	// StartSeq is the pipe's latest commit before the listing began. A file that a later
	// commit has handled may have come after the listing passed its place, so it is not absent.
	StartSeq int64
	Absent   []string // the paths that were there at the listing before
	Back     []string // the paths that were absent
	// ForgetUntil forgets the files that have been absent since then or longer. It may be zero.
	ForgetUntil time.Time
}

// IsEmpty reports whether there is nothing to store.
func (a AbsenceUpdate) IsEmpty() bool {
	return len(a.Absent)+len(a.Back) == 0 && a.ForgetUntil.IsZero()
}

func (t tx) updateAbsences(pipeID string, u AbsenceUpdate, now time.Time) error {
	err := t.execEach(`UPDATE known_files SET absent_since = NULL WHERE pipe_id = $1 AND path = $2`,
		len(u.Back), func(i int) []any { return []any{pipeID, []byte(u.Back[i])} })
	if err != nil {
		return err
	}
	if !u.ForgetUntil.IsZero() {
		const forget = `DELETE FROM known_files WHERE pipe_id || '' = $1 AND absent_since <= $2`
		if err := t.exec(forget, pipeID, micros(u.ForgetUntil)); err != nil {
			return err
		}
	}
	const markAbsent = `
		UPDATE known_files SET absent_since = $4 WHERE pipe_id = $1 AND path = $2 AND handled_seq <= $3 AND absent_since IS NULL`
	return t.execEach(markAbsent, len(u.Absent), func(i int) []any {
		return []any{pipeID, []byte(u.Absent[i]), u.StartSeq, micros(now)}
	})
}

// OldestAbsence returns since when a known file has been absent, or zero if none is.
func (c *Catalog) OldestAbsence(ctx context.Context, pipe Pipe) (time.Time, error) {
	return readRow(ctx, c, scanTime,
		`SELECT MIN(absent_since) FROM known_files WHERE pipe_id || '' = $1 AND absent_since IS NOT NULL`, pipe.ID)
}

const selectKnown = `
	SELECT path, size, modified_at, version, weak, digest, earlier, absent_since IS NOT NULL
	FROM known_files WHERE pipe_id = $1`

func scanKnown(row scanner) (f KnownFile, err error) {
	err = row.Scan(&f.Path, &f.Size, (*instant)(&f.Modified), &f.Version, &f.Weak, &f.Digest, &f.Earlier, &f.Absent)
	return f, err
}

func (t tx) known(pipeID string, n int, path func(int) any) (map[string]KnownFile, error) {
	files, err := collectIn(t, scanKnown, selectKnown+` AND path`, pipeID, n, path)
	if err != nil {
		return nil, err
	}
	byPath := make(map[string]KnownFile, len(files))
	for _, f := range files {
		byPath[f.Path] = f
	}
	return byPath, nil
}

// Known returns, by path, those of the files that the pipe knows.
func (c *Catalog) Known(ctx context.Context, pipe Pipe, paths []string) (map[string]KnownFile, error) {
	return readValue(ctx, c, func(t tx) (map[string]KnownFile, error) {
		return t.known(pipe.ID, len(paths), asBytes(paths))
	})
}

// KnownPage is the length of each page of KnownFrom but the last.
const KnownPage = 2000

// KnownFrom returns a page of the known files that are not absent, in byte order from
// a path on. The files have no Earlier. The page reuses the memory of buffer.
func (c *Catalog) KnownFrom(ctx context.Context, pipe Pipe, path string, buffer []KnownFile) ([]KnownFile, error) {
	const query = `
		SELECT path, size, modified_at, version, weak, digest FROM known_files
		WHERE pipe_id = $1 AND path >= $2 AND absent_since IS NULL ORDER BY path LIMIT $3`
	// An empty []byte may be bound as NULL, and no path starts with a NUL byte.
	from := []byte(max(path, "\x00"))
	return readValue(ctx, c, func(t tx) ([]KnownFile, error) {
		page := buffer[:0]
		var f KnownFile
		columns := []any{&f.Path, &f.Size, (*instant)(&f.Modified), &f.Version, &f.Weak, &f.Digest}
		err := t.forEachRow(func(row scanner) error {
			err := row.Scan(columns...)
			page = append(page, f)
			return err
		}, query, pipe.ID, from, KnownPage)
		return page, err
	})
}
