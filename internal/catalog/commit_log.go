package catalog

import (
	"context"
	"time"
)

// CommitKind says what a commit did to a table's rows. The values are stored.
type CommitKind string

// The kinds of commit.
const (
	Append     CommitKind = "append"     // added rows, and perhaps the columns that they need
	Delete     CommitKind = "delete"     // removed rows, by dropping or rewriting files
	Overwrite  CommitKind = "overwrite"  // removed some rows and added others
	Compaction CommitKind = "compaction" // rewrote files, and changed no row
	Truncate   CommitKind = "truncate"   // removed every row
	Replace    CommitKind = "replace"    // gave the table new columns and new rows
	Alter      CommitKind = "alter"      // changed the definition alone
)

// LoggedCommit is an entry of a table's commit log.
type LoggedCommit struct {
	Seq  int64
	Kind CommitKind
	Time time.Time
}

// kind is empty for a commit that changes neither rows nor columns, such as one
// that only records a failed file.
func (c *Commit) kind() CommitKind {
	removes, adds := len(c.Replaces) > 0, len(c.Files) > 0
	switch {
	case c.Truncate && c.Definition != nil:
		return Replace
	case c.Truncate:
		return Truncate
	case c.KeepsRows:
		return Compaction
	case removes && adds:
		return Overwrite
	case removes:
		return Delete
	case adds:
		return Append
	case c.Definition != nil:
		return Alter
	default:
		return ""
	}
}

func (a applying) logCommit() error {
	kind := a.kind()
	if kind == "" {
		return nil
	}
	return a.exec(`INSERT INTO commit_log (table_id, seq, kind, committed_at) VALUES ($1, $2, $3, $4)`,
		a.Table.ID, a.tableSeq, string(kind), micros(a.Time))
}

func scanLoggedCommit(row scanner) (c LoggedCommit, err error) {
	err = row.Scan(&c.Seq, &c.Kind, (*instant)(&c.Time))
	return c, err
}

// CommitLog returns a table's commits after one sequence number and up to
// another, in order. A number with no entry changed no row, or is older than
// the log: see PruneCommitLog.
func (c *Catalog) CommitLog(ctx context.Context, tableID string, after, upTo int64) (log []LoggedCommit, err error) {
	err = c.read(ctx, func(t tx) error {
		log, err = collect(t, scanLoggedCommit, `
			SELECT seq, kind, committed_at FROM commit_log WHERE table_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq`,
			tableID, after, upTo)
		return err
	})
	return log, err
}

// changesRows selects the commits that a reader of the table's rows would notice.
const changesRows = `kind IN ('append', 'delete', 'overwrite', 'truncate')`

// PruneCommitLog drops a table's entries from before a time. It keeps those that
// the table's publication may still need, and the latest change of rows, by which
// a commit of any age can be checked.
func (c *Catalog) PruneCommitLog(ctx context.Context, table Table, before time.Time) error {
	const expired = `
		commit_log WHERE table_id = $1 AND committed_at < $2
		AND seq <> (SELECT COALESCE(MAX(seq), 0) FROM commit_log WHERE table_id = $1 AND ` + changesRows + `)
		AND NOT EXISTS (SELECT 1 FROM publications p WHERE p.table_id = $1 AND p.pinned_to >= 0 AND p.pinned_since < commit_log.seq)`
	var found bool
	err := c.read(ctx, func(t tx) error {
		return t.row(`SELECT EXISTS (SELECT 1 FROM `+expired+`)`, table.ID, micros(before)).Scan(&found)
	})
	if err != nil || !found {
		return err
	}
	return c.write(ctx, func(t tx) error { return t.exec(`DELETE FROM `+expired, table.ID, micros(before)) })
}

func (a applying) checkSameRows() error {
	if !a.Expect.SameRows {
		return nil
	}
	var changed bool
	err := a.row(`SELECT EXISTS (SELECT 1 FROM commit_log WHERE table_id = $1 AND seq > $2 AND `+changesRows+`)`,
		a.Table.ID, a.Expect.Seen.Seq).Scan(&changed)
	if err == nil && changed {
		return ErrRowsChanged
	}
	return err
}
