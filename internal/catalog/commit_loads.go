package catalog

import (
	"cmp"
	"fmt"
	"slices"
)

// checkUnloaded refuses a commit if one of its files has been loaded since its
// plan. seen and now are the marks of the commit's ledger at the plan and now.
func (a applying) checkUnloaded(seen, now LedgerPosition) error {
	if !a.Expect.Unloaded {
		return nil
	}
	if err := a.checkOwnLedger(seen, now); err != nil {
		return err
	}
	return a.checkOtherLedgers()
}

func (a applying) checkOwnLedger(seen, now LedgerPosition) error {
	if a.ledgerSeq == seen.Seq+1 {
		return nil
	}
	if now.PrunedSeq > seen.Seq {
		return fmt.Errorf("%w: loads since the plan have been pruned", ErrConflict)
	}
	since, err := collect(a.tx, scanLoad, selectLoads+` WHERE f.ledger_id = $1 AND f.seq > $2`, a.ledger.ID, seen.Seq)
	if err != nil {
		return err
	}
	return a.checkAgainst(since, a.ownIdentities)
}

// checkOtherLedgers looks for a COPY's files among those that pipes have loaded
// into the table, and for a pipe's among those of COPY. Both lock the table's
// row, so the later of two commits always sees the earlier.
func (a applying) checkOtherLedgers() error {
	seen := a.Expect.Seen.Seq
	if a.tableSeq == seen+1 || !slices.ContainsFunc(a.Loads, func(f FileLoad) bool { return f.IsLoaded() }) {
		return nil
	}
	query := loadColumns + ` FROM loads l CROSS JOIN file_loads f
		WHERE f.ledger_id = l.ledger_id AND f.seq = l.seq AND l.table_id = $1 AND l.table_seq > $2 AND l.pipe_name <> ''`
	if a.ledger.IsPipe {
		query = selectLoads + ` WHERE f.ledger_id = $1 AND f.seq > $2`
	}
	since, err := collect(a.tx, scanLoad, query, a.Table.ID, seen)
	if err != nil {
		return err
	}
	return a.checkAgainst(since, loadedURLs)
}

// identity is one way in which two records can be of the same file. One field is set.
type identity struct{ url, path, digest string }

// loadedURLs leaves the content out, since two versions of a file that grows
// have records in common.
func loadedURLs(location string, f *FileLoad) []identity {
	if !f.IsLoaded() {
		return nil
	}
	url := location + f.Path
	return []identity{{url: url}, {url: cmp.Or(f.RealURL, url)}}
}

func (a applying) ownIdentities(location string, f *FileLoad) []identity {
	all := loadedURLs(location, f)
	if a.ledger.IsPipe { // whose decision rests on every record of a name
		all = append(all, identity{path: f.Path})
	}
	if f.IsLoaded() && a.Expect.AnyName {
		all = append(all, identity{digest: f.Digest})
	}
	return all
}

// checkAgainst compares the commit's files with some that were recorded since its plan.
func (a applying) checkAgainst(since []Record, identities func(location string, f *FileLoad) []identity) error {
	if len(since) == 0 {
		return nil
	}
	taken := make(map[identity]bool, len(since))
	for i := range since {
		for _, id := range identities(since[i].Location, &since[i].FileLoad) {
			taken[id] = true
		}
	}
	for i := range a.Loads {
		for _, id := range identities(a.Location, &a.Loads[i]) {
			if taken[id] {
				return fmt.Errorf("%w: it took %q", ErrConflict, a.Loads[i].Path)
			}
		}
	}
	return nil
}
