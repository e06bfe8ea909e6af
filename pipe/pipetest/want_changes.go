package pipetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/table"
)

// WantChanges compares the unread changes of one of the table's consumers, and advances the
// consumer past them. An empty grid wants none, as when the code under test has read them all.
//
// The columns are the table's and $action, which is INSERT or DELETE, or OLD and NEW for the two rows of an update.
func (l *Lake) WantChanges(table, consumer, want string) {
	l.t.Helper()
	ctx := l.t.Context()
	t := l.table(table)
	c := l.consumer(t, consumer)
	changes, err := c.Changes(ctx)
	l.check(err)
	l.compare(fmt.Sprintf("the changes of table %q for consumer %q", table, consumer), l.gridOfChanges(t, changes), want)
	l.check(c.Advance(ctx, changes.End()))
}

func (l *Lake) consumer(t *table.Table, name string) *table.Consumer {
	l.t.Helper()
	all, err := t.Consumers(l.t.Context())
	l.check(err)
	at := slices.IndexFunc(all, func(s table.ConsumerStatus) bool { return strings.EqualFold(s.Name, name) })
	if at < 0 {
		l.t.Fatalf("pipetest: table %q has no consumer %q; call CreateConsumer before the changes are made", t.Name(), name)
	}
	c, err := t.CreateConsumer(l.t.Context(), all[at].Name, all[at].Options)
	l.check(err)
	return c
}

func (l *Lake) gridOfChanges(t *table.Table, changes *table.Changes) grid {
	l.t.Helper()
	noRows, err := t.ScanWith(l.t.Context(), table.ScanOptions{Where: "FALSE"})
	l.check(err)
	got := l.gridOf(noRows)
	got.header = slices.Insert(got.header, 0, "$action")
	got.kinds = slices.Insert(got.kinds, 0, types.Varchar)
	add := func(action string, record arrow.Record) {
		for _, row := range cellsOf(record) {
			got.rows = append(got.rows, slices.Insert(row, 0, action))
		}
	}
	for change, err := range changes.Records(l.t.Context()) {
		l.check(err)
		switch change.Action {
		case table.Insert:
			add(string(table.Insert), change.New)
		case table.Delete:
			add(string(table.Delete), change.Old)
		case table.Update:
			add("OLD", change.Old)
			add("NEW", change.New)
		}
	}
	return got
}
