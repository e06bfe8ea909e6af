package catalog

import "fmt"

// checkUnloaded refuses a commit if one of its files has been loaded since its
// plan. seen and now are the marks of the commit's ledger at the plan and now.
func (a applying) checkUnloaded(seen, now Marks) error {
	if !a.Expect.Unloaded || a.ledgerSeq == seen.Seq+1 {
		return nil
	}
	if now.PrunedSeq > seen.Seq {
		return fmt.Errorf("%w: loads since the plan have been pruned", ErrConflict)
	}
	since, err := collect(a.tx, scanLoad, selectLoads+` WHERE f.ledger_id = $1 AND f.seq > $2`, a.ledger.ID, seen.Seq)
	if err != nil {
		return err
	}
	return a.judgeLoads(since)
}

// judgeLoads compares the commit's files with those recorded since its plan. A
// pipe's decision rests on every record of a name, so there any is a conflict.
func (a applying) judgeLoads(since []Record) error {
	type identity struct{ name, digest string }
	identities := func(location string, f *FileLoad) (all []identity) {
		if a.ledger.IsPipe {
			all = append(all, identity{name: f.Path})
		}
		if f.IsLoaded() {
			all = append(all, identity{location + f.Path, f.Digest})
		}
		if f.IsLoaded() && a.Expect.AnyName {
			all = append(all, identity{digest: f.Digest})
		}
		return all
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
