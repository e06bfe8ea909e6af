package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/loadmeta"
)

func (b *bound) planDeletion(state catalog.TableState) error {
	if b.DeleteWhere == "" {
		return nil
	}
	where, err := syntax.Parse(b.DeleteWhere)
	if err != nil {
		return fmt.Errorf("the option DeleteWhere: %w", err)
	}
	env := expr.Env{Spelling: convert.Options{Location: b.spec.Location, StrictEpochs: !b.AnyEpoch}, Functions: b.lake.Functions}
	filter, err := query.Env{Env: env, Now: b.lake.Now()}.Filter(state.Table, "", where)
	if err != nil {
		return fmt.Errorf("the option DeleteWhere: %w", err)
	}
	b.deletion = change.NewDeletion(b.lake, state.Table, filter)
	return nil
}

// checkAllAreRead refuses to delete beside a COPY that passes over some of its
// files, since their rows may be among those that go.
func (b *bound) checkAllAreRead(chosen []candidate, missing []string) error {
	if b.deletion == nil {
		return nil
	}
	if len(missing) > 0 {
		return notReloaded(b.missingOutcome(missing[0]))
	}
	for _, c := range chosen {
		if c.skip != "" && !holdsNoRows(c.skip) {
			return notReloaded(loadmeta.Outcome{Path: c.Path, Reason: c.skip})
		}
	}
	return nil
}

func notReloaded(o loadmeta.Outcome) error {
	const outcome = "DeleteWhere needs every file to load, so nothing was changed"
	if o.FirstError != nil {
		return fmt.Errorf("%s: %w", outcome, o.FirstError)
	}
	return fmt.Errorf("%s: %q is skipped: %s", outcome, o.Path, o.Reason)
}

// reload commits the load and the deletion as one. The deletion must have seen
// every data file, or two reloads at once would each miss the other's rows.
func (b *bound) reload(ctx context.Context, prepared *load.Prepared, commit *catalog.Commit) (deleted int64, err error) {
	for _, o := range prepared.Outcomes {
		if err == nil && o.Status != loadmeta.Loaded && o.Status != loadmeta.PartiallyLoaded {
			err = notReloaded(o)
		}
	}
	if err == nil {
		deleted, err = b.deletion.Commit(ctx, prepared.Writer(), func(replaced []catalog.Replacement, seen *catalog.TableState) error {
			commit.Replaces, commit.Expect.FilesAsOf = replaced, &seen.LedgerPosition
			return prepared.Commit(ctx, commit)
		})
	}
	if err != nil && !errors.Is(err, catalog.ErrUnknown) {
		err = errors.Join(err, prepared.Discard())
	}
	return deleted, err
}
