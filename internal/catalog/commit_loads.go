package catalog

import (
	"cmp"
	"errors"
	"fmt"
)

// checkUnloaded refuses a commit if one of its files has been loaded since its
// plan. seen and now are the positions of the commit's ledger at the plan and now.
func (a applier) checkUnloaded(seen, now LedgerPosition) error {
	if !a.commit.Expect.Unloaded {
		return nil
	}
	if err := a.checkOwnLedger(seen, now); err != nil {
		return err
	}
	return a.checkOtherLedgers()
}

func (a applier) checkOwnLedger(seen, now LedgerPosition) error {
	if a.ledgerSeq == seen.Seq+1 {
		return nil // no commit came between
	}
	if now.PrunedSeq > seen.Seq {
		return fmt.Errorf("%w: loads since the plan have been pruned", ErrConflict)
	}
	since, err := collect(a.tx, scanLoad, selectLoads+` WHERE f.ledger_id = $1 AND f.seq > $2`, a.ledger.ID, seen.Seq)
	if err != nil {
		return err
	}
	if err := a.commit.Pipe.checkDropped(since); err != nil {
		return err
	}
	return a.checkAgainst(since, a.ownIdentities)
}

// checkOtherLedgers looks for a COPY's files among those that pipes have loaded
// into the table, and for a pipe's among those of COPY. Both lock the table's
// row, so the later of two commits always sees the earlier.
func (a applier) checkOtherLedgers() error {
	seen := a.commit.Expect.Seen.Seq
	if a.tableSeq == seen+1 {
		return nil // no commit came between
	}
	if !a.commit.loadsAnyFile() {
		return nil // a failure or a skip doubles no row
	}
	query := loadColumns + ` FROM loads l CROSS JOIN file_loads f
		WHERE f.ledger_id = l.ledger_id AND f.seq = l.seq AND l.table_id = $1 AND l.table_seq > $2 AND l.pipe_name <> ''`
	if a.ledger.IsPipe {
		query = selectLoads + ` WHERE f.ledger_id = $1 AND f.seq > $2`
	}
	since, err := collect(a.tx, scanLoad, query, a.commit.Table.ID, seen)
	if err != nil {
		return err
	}
	return a.checkAgainst(since, loadedURLs)
}

// identity is one way in which two records can be of the same file. One field is set.
type identity struct{ url, path, digest string }

// loadedURLs identifies a loaded file by its URL, with and without symbolic links. It
// ignores the content, since two versions of a file that grows have records in common.
func loadedURLs(location string, f *FileLoad) []identity {
	if !f.IsLoaded() {
		return nil
	}
	url := location + f.Path
	return []identity{{url: url}, {url: cmp.Or(f.RealURL, url)}}
}

func (a applier) ownIdentities(location string, f *FileLoad) []identity {
	all := loadedURLs(location, f)
	if a.ledger.IsPipe { // a pipe decides by every record of a path, loaded or not
		all = append(all, identity{path: f.Path})
	}
	if f.IsLoaded() && a.commit.Expect.AnyName {
		all = append(all, identity{digest: f.Digest})
	}
	return all
}

// checkAgainst compares the commit's files with some that were recorded since its plan.
func (a applier) checkAgainst(since []Record, identities func(location string, f *FileLoad) []identity) error {
	if len(since) == 0 {
		return nil
	}
	taken := make(map[identity]bool, len(since))
	for i := range since {
		for _, id := range identities(since[i].Location, &since[i].FileLoad) {
			taken[id] = true
		}
	}
	for f := range a.commit.Loads.All() {
		for _, id := range identities(a.commit.Location, &f) {
			if taken[id] {
				return fmt.Errorf("%w: it took %q", ErrConflict, f.Path)
			}
		}
	}
	return nil
}

func (c *Commit) loadsAnyFile() bool {
	for f := range c.Loads.All() {
		if f.IsLoaded() {
			return true
		}
	}
	return false
}

// addLoads records the commit as one load, with a record for each of its files.
func (a applier) addLoads() error {
	c := a.commit
	if c.Loads.Count == 0 {
		return nil
	}
	keptFrom := micros(c.Time)
	hasErrors := false
	for f := range c.Loads.All() {
		keptFrom = max(keptFrom, micros(f.Modified))
		hasErrors = hasErrors || f.ErrorsSeen > 0
	}
	var pipeName string
	if a.ledger.IsPipe {
		pipeName = a.ledger.Name.String()
	}
	err := a.exec(`
		INSERT INTO loads (ledger_id, seq, id, table_id, table_seq, pipe_name, location, loaded_at, kept_from, has_errors)
		VALUES (`+placeholders(1, 10)+`)`,
		a.ledger.ID, a.ledgerSeq, c.ID, c.Table.ID, a.tableSeq, pipeName, []byte(c.Location), micros(c.Time), keptFrom, hasErrors)
	if err != nil {
		return err
	}
	if c.loadsAnyFile() {
		const noteFirstLoad = `UPDATE ledgers SET first_load_at = $2 WHERE id = $1 AND first_load_at IS NULL`
		if err := a.exec(noteFirstLoad, a.ledger.ID, micros(c.Time)); err != nil {
			return err
		}
	}
	return a.addFileLoads()
}

func (a applier) addFileLoads() error {
	loads := a.commit.Loads
	position, err := a.position(a.ledger)
	if err != nil {
		return err
	}
	var encodingErr error
	var ledgerID, seq any = a.ledger.ID, a.ledgerSeq // converted once for all the rows
	row := func(i int) []any {
		f := loads.At(i)
		details, err := f.encodeDetails()
		if err != nil {
			encodingErr = err
		}
		name := a.ledger.NameOf(a.commit.Location, f.Path)
		byContent := position.ByContent && f.IsLoaded()
		return []any{
			ledgerID, seq, int64(i), []byte(name), f.Size, micros(f.Modified), f.Version, f.Digest,
			f.Status, f.RowsParsed, f.RowsLoaded, f.ErrorsSeen, f.ErrorLimit, f.Billable,
			microsOrNull(f.QueuedAt), details, byContent, bytesOrNull(f.RealURL),
		}
	}
	err = a.execEach(`
		INSERT INTO file_loads (ledger_id, seq, ordinal, name, size, modified_at, version, digest,
			status, rows_parsed, rows_loaded, errors_seen, error_limit, billable,
			queued_at, details, by_content, real_url)
		VALUES (`+placeholders(1, 18)+`)`, loads.Count, row)
	return errors.Join(encodingErr, err)
}
