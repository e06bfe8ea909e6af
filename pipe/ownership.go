package pipe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
)

// oldRows are the rows that a file's new version would replace.
type oldRows struct {
	count        int64
	isUnrecorded bool   // the file's loads on record do not account for them all
	refusal      string // why they must not be replaced, if they must not
}

// ownership is the evidence on whether the rows that have a file's name came from that file.
type ownership struct {
	path   string
	column string
	counts map[string]int64 // of the table's rows, by name
	// loads are the file's own, under any path, since the last that replaced its rows.
	loads []*catalog.Record
	// resetSeq is the table's commit in which the pipe last replaced every row of the name, or zero.
	resetSeq   int64
	rivals     []rival
	hasUnnamed bool // the table has rows with no file name
}

// judgeOldRows returns the old rows of the items, by path.
func (b *batch) judgeOldRows(ctx context.Context, items []*item) (map[string]oldRows, error) {
	evidence, names, err := b.recallLoads(ctx, items)
	if err != nil {
		return nil, err
	}
	rows, err := b.rowsNamed(names)
	if err != nil {
		return nil, err
	}
	counts, err := rows.count(ctx)
	if err != nil {
		return nil, err
	}
	// A new file has neither rows nor loads, and needs no further look.
	evidence = slices.DeleteFunc(evidence, func(o ownership) bool { return len(o.loads) == 0 && counts[load.NameOf(o.path)] == 0 })
	if len(evidence) == 0 {
		return nil, nil
	}

	hasUnnamed, err := rows.tableHasUnnamed(ctx)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(evidence))
	for i, o := range evidence {
		paths[i] = o.path
	}
	rivals, err := b.findRivals(ctx, paths)
	if err != nil {
		return nil, err
	}
	judged := make(map[string]oldRows, len(evidence))
	for _, o := range evidence {
		o.column = rows.column.Name
		o.counts = counts
		o.rivals = rivals
		o.hasUnnamed = hasUnnamed
		judged[o.path] = o.judge()
	}
	return judged, nil
}

// recallLoads starts the evidence on each item, and returns every name that their rows may have.
func (b *batch) recallLoads(ctx context.Context, items []*item) (evidence []ownership, names []string, err error) {
	metadata := b.pipe.metadata(b.pipe.rules(), bulkPeer(b.lake, b.table))
	loads, err := ledgers.LoadsOf(ctx, metadata, b.stage, itemFiles(items))
	if err != nil {
		return nil, nil, err
	}
	names = itemNames(items)
	for i, it := range items {
		o := newOwnership(it.entry.Path, b.table, loads[i])
		for _, record := range o.loads {
			names = append(names, load.NameOf(record.Path))
		}
		evidence = append(evidence, o)
	}
	return evidence, names, nil
}

func newOwnership(path string, table catalog.Table, loads []*catalog.Record) ownership {
	o := ownership{path: path}
	loads = slices.DeleteFunc(loads, func(r *catalog.Record) bool { return r.TableID != table.ID })
	// A load may come twice, and its summary says less than its record in the history.
	slices.SortFunc(loads, func(a, b *catalog.Record) int {
		return cmp.Or(cmp.Compare(a.TableSeq, b.TableSeq), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Origin, b.Origin))
	})
	loads = slices.CompactFunc(loads, func(a, b *catalog.Record) bool { return a.TableSeq == b.TableSeq && a.Path == b.Path })
	for _, record := range loads {
		if record.Replaces {
			o.loads = nil
		}
		if record.Replaces && record.Pipe != "" && record.Path == path {
			o.resetSeq = record.TableSeq
		}
		o.loads = append(o.loads, record)
	}
	return o
}

func (o *ownership) judge() oldRows {
	old := oldRows{count: o.counts[load.NameOf(o.path)]}
	var recorded int64
	for _, record := range o.loads {
		recorded += record.RowsParsed // a replay may have loaded the rejected rows too
	}
	old.isUnrecorded = old.count > recorded
	if doubt := o.doubt(old, recorded); doubt != "" {
		old.refusal = fmt.Sprintf("the file's old rows cannot be told from others, since %s; "+
			"load it by a COPY with Force, and a DeleteWhere that selects any such rows", doubt)
	}
	return old
}

// doubt says why deleting the rows of the file's name could take too many rows or too few, or is empty.
func (o *ownership) doubt(old oldRows, recorded int64) string {
	name := load.NameOf(o.path)
	for _, record := range o.loads {
		if other := load.NameOf(record.Path); other != name && o.counts[other] > 0 {
			return fmt.Sprintf("they were loaded under the name %q", other)
		}
	}
	if old.count == 0 {
		if o.hasUnnamed && (recorded > 0 || o.hasOnlySummary()) {
			return fmt.Sprintf("no row has its name in column %q, and some rows have no name", o.column)
		}
		return ""
	}
	if strings.Contains(name, string(utf8.RuneError)) {
		return fmt.Sprintf("its path is not UTF-8, so other files can have the same name in column %q", o.column)
	}
	for _, r := range o.rivals {
		if r.latestLoads[o.path] > o.resetSeq {
			return r.description + " also loaded a file of that name into the table"
		}
		if old.isUnrecorded && r.mayHaveForgotten(o.path) {
			return fmt.Sprintf("the load metadata no longer says whether %s loaded some rows of that name", r.description)
		}
	}
	return ""
}

// hasOnlySummary reports whether the file's latest load is known without its number of rows.
func (o *ownership) hasOnlySummary() bool {
	return len(o.loads) > 0 && o.loads[len(o.loads)-1].Origin == catalog.FromKnown
}
