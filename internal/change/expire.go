package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Expiry is a delete whose condition comes from the table's definition, so its commit is
// refused if the option has changed meanwhile.
//
// A data file whose rows have all expired is dropped unread. A file that the limit is
// passing through has newly expired rows at every look, and would be rewritten each time.
// So background work leaves such a file until its oldest row is overdue by a slack. The
// rewrite then takes every expired row, which buys the file another whole slack.
//
// A keyed table's deletion leaves the rows in their file, so the rewrite follows it. That
// also takes the expired rows that were replaced or deleted before, which the bounds still count.

const day = 24 * time.Hour

// slackOf returns how long background work lets an expired row stay in a file that has live rows too.
func slackOf(after time.Duration) time.Duration { return min(after/10, day) }

// SetExpiry has rows expire once the column's time is that long past. With neither, no row expires.
func (d *Draft) SetExpiry(by string, after time.Duration) error {
	switch {
	case by == "" && after == 0:
		d.def.Expiry = nil
		return nil
	case after < 0:
		return fmt.Errorf("the option ExpireAfter is %v, below zero", after)
	case by == "" || after == 0:
		return errors.New("the options ExpireBy and ExpireAfter need each other")
	}
	c, err := d.column(by)
	if err != nil {
		return fmt.Errorf("the option ExpireBy: %w", err)
	}
	if c.Type.Kind != types.Date && !c.Type.Kind.IsTimestamp() {
		return fmt.Errorf("rows expire by a DATE or a timestamp, and column %q is %s", c.Name, c.Type)
	}
	d.def.Expiry = &catalog.Expiry{Column: c.ID, After: after}
	return nil
}

// expiryColumn returns the column by which a table's rows expire, if they do.
func expiryColumn(def catalog.TableDefinition) (_ types.Column, expires bool) {
	if def.Expiry == nil {
		return types.Column{}, false
	}
	i := slices.IndexFunc(def.Columns, func(c types.Column) bool { return c.ID == def.Expiry.Column })
	if i < 0 {
		return types.Column{}, false
	}
	return def.Columns[i], true
}

func (d *Draft) checkNotExpiredBy(c *types.Column) error {
	if d.def.Expiry != nil && d.def.Expiry.Column == c.ID {
		return fmt.Errorf("the table's rows expire by column %q; change or remove that option first", c.Name)
	}
	return nil
}

// ExpireLightly deletes a table's expired rows as background work should, within the slack.
func ExpireLightly(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	hasOverdueRow, err := expire(ctx, l, table, slackOf)
	if err != nil || len(hasOverdueRow) == 0 {
		return err
	}
	return Fold(ctx, l, table, func(f datafile.File) bool { return f.HasDeleted() && hasOverdueRow[f.Path] })
}

func expireFully(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	_, err := expire(ctx, l, table, func(time.Duration) time.Duration { return 0 })
	return err
}

// pathSet holds the paths of data files.
type pathSet map[string]bool

func expire(ctx context.Context, l *lake.Lake, table catalog.Table, slack func(after time.Duration) time.Duration) (hasOverdueRow pathSet, err error) {
	_, err = deletePlanned(ctx, l, table, func(ctx context.Context, current catalog.Table) (deletion *Deletion, err error) {
		by, expires := expiryColumn(current.Definition)
		if !expires {
			return nil, nil
		}
		after := current.Definition.Expiry.After
		limit := l.Now().Add(-after)
		deletion, hasOverdueRow, err = planExpiry(ctx, l, current, by, limit, limit.Add(-slack(after)))
		return deletion, err
	})
	if err != nil {
		return nil, fmt.Errorf("delete the expired rows of table %q: %w", table.Name, err)
	}
	return hasOverdueRow, nil
}

// planExpiry deletes the rows from before the limit, but rewrites only the files that have
// a row from before overdueLimit. It returns nil if there is nothing to do.
func planExpiry(ctx context.Context, l *lake.Lake, table catalog.Table, by types.Column, limit, overdueLimit time.Time) (*Deletion, pathSet, error) {
	isExpired, err := olderThan(by, limit)
	if err != nil {
		return nil, nil, err
	}
	isOverdue, err := olderThan(by, overdueLimit)
	if err != nil {
		return nil, nil, err
	}
	snapshot := scan.NewSnapshot(l)
	expired := snapshot.Add(table, isExpired)
	overdue := snapshot.Add(table, isOverdue)
	if err := snapshot.Take(ctx); err != nil {
		return nil, nil, err
	}
	if len(overdue.Files) == 0 && !slices.Contains(expired.MatchesAll, true) {
		return nil, nil, nil
	}

	hasOverdueRow := make(pathSet, len(overdue.Files))
	for _, f := range overdue.Files {
		hasOverdueRow[f.Path] = true
	}
	deletion := NewDeletion(l, table, isExpired)
	deletion.ExamineOnly(func(_ context.Context, f datafile.File) (bool, error) { return hasOverdueRow[f.Path], nil })
	return deletion, hasOverdueRow, nil
}

// olderThan matches the rows whose time, or whose whole day, is before the limit. A date
// and a timestamp with no zone are taken to be in UTC.
func olderThan(c types.Column, limit time.Time) (*scan.Filter, error) {
	bound := &syntax.Node{Type: types.Of(c.Type.Kind), Value: column.Value{Int: limit.UnixMicro()}}
	if c.Type.Kind == types.Date {
		bound.Value.Int = limit.Truncate(day).Unix() / int64(day/time.Second)
	}
	field := &syntax.Node{Op: syntax.Field, Position: 1}
	condition := &syntax.Node{Op: syntax.Apply, Name: "<", Args: []*syntax.Node{field, bound}}
	return scan.NewFilter(expr.Env{}, limit, []types.Column{c}, condition)
}
