package pipe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/loadmeta"
)

// planDeletion returns nil for a Copy with no DeleteWhere.
func planDeletion(l *lake.Lake, state catalog.TableState, c Copy, zone *time.Location) (*change.Deletion, error) {
	if c.DeleteWhere == "" && len(c.DeleteArgs) > 0 {
		return nil, errors.New("it is empty, and DeleteArgs is not")
	}
	if c.DeleteWhere == "" {
		return nil, nil
	}
	where, err := syntax.ParseWith(c.DeleteWhere, c.DeleteArgs)
	if err != nil {
		return nil, err
	}
	env := expr.Env{Spelling: convert.Options{Location: zone, StrictEpochs: !c.AnyEpoch}, Functions: l.Functions}
	filter, err := query.Env{Env: env, Now: l.Now()}.Filter(state.Table, "", where)
	if err != nil {
		return nil, err
	}
	return change.NewDeletion(l, state.Table, filter), nil
}

// checkAllAreRead refuses to delete beside a COPY that skips some of its files,
// since their rows may be among the deleted ones.
func (r *resolvedCopy) checkAllAreRead(chosen selection) error {
	if r.deletion == nil {
		return nil
	}
	if len(chosen.missing) > 0 {
		return notReloaded(needsEveryFile, missingOutcome(chosen.missing[0], r.compiled.spec.OnError))
	}
	for c := range chosen.all() {
		if c.skip != "" && !leavesNoRows(c.skip) {
			return notReloaded(needsEveryFile, skippedOutcome(c.file.Path, c.file.Size, c.skip))
		}
	}
	return nil
}

// leavesNoRows reports whether a reason to skip a path leaves no rows unloaded.
func leavesNoRows(reason loadmeta.Reason) bool {
	switch reason {
	case loadmeta.Unfinished, loadmeta.JobFile, loadmeta.UnusableLink:
		return true // the path is not that of a data file
	case loadmeta.SameFile:
		return true // the rows load through another path
	default:
		return false
	}
}

// needsEveryFile is what becomes of a COPY with DeleteWhere if a file does not load.
const needsEveryFile = "DeleteWhere needs every file to load, so nothing was changed"

func notReloaded(consequence string, o loadmeta.Outcome) error {
	if o.FirstError != nil {
		return fmt.Errorf("%s: %w", consequence, o.FirstError)
	}
	return fmt.Errorf("%s: %q is skipped: %s", consequence, o.Path, o.Reason)
}

// reload commits a COPY that has DeleteWhere.
func (r *resolvedCopy) reload(ctx context.Context, prepared *load.Prepared, commit *catalog.Commit) (deleted int64, err error) {
	for i := range prepared.Files {
		if outcome := prepared.Outcome(i); !hasLoaded(&outcome) {
			return 0, errors.Join(notReloaded(needsEveryFile, outcome), prepared.Discard())
		}
	}
	return commitWithDeletion(ctx, prepared, commit, r.deletion, nil)
}

// commitWithDeletion commits a load and a deletion as one. The deletion must have seen
// every data file, or two reloads at once would each miss the other's rows. check, which
// may be nil, is called before each try, with the data files that lose rows.
func commitWithDeletion(
	ctx context.Context, prepared *load.Prepared, commit *catalog.Commit, deletion *change.Deletion,
	check func([]catalog.Deletion) error,
) (deleted int64, err error) {
	commit.Expect.AddedColumnsAllowed = false // the rewritten files would lose such a column's values
	deleted, err = deletion.Commit(ctx, prepared.Writer(), commit, func(seen *catalog.TableState) error {
		if check != nil {
			if err := check(commit.Deletions); err != nil {
				return err
			}
		}
		commit.Expect.FilesAsOf = &seen.LedgerPosition
		return prepared.Commit(ctx, commit)
	})
	// A commit whose outcome is unknown may own the data files, so they must stay.
	if err != nil && !errors.Is(err, catalog.ErrUnknown) {
		return 0, errors.Join(err, prepared.Discard())
	}
	return deleted, err
}
