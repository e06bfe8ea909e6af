package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/parse"
)

// The statuses of a recorded file. Only pipes record the last two.
const (
	Loaded          = "LOADED"
	PartiallyLoaded = "PARTIALLY_LOADED"
	Failed          = "LOAD_FAILED"
	Skipped         = "LOAD_SKIPPED"
	Missing         = "MISSING" // shown as a failure, but it does not use up the name
)

const hasLoaded = `status IN ('` + Loaded + `', '` + PartiallyLoaded + `')`

// FileLoad is what one load did with one file.
type FileLoad struct {
	Path     string
	RealURL  string // without symbolic links; empty if there were none
	Size     int64
	Modified time.Time
	Version  string // empty if it was weak
	Digest   string
	QueuedAt time.Time // in a pipe

	Status                                                   string
	RowsParsed, RowsLoaded, ErrorsSeen, ErrorLimit, Billable int64
	Details
}

// IsLoaded reports whether the file loaded, in full or in part.
func (f *FileLoad) IsLoaded() bool { return f.Status == Loaded || f.Status == PartiallyLoaded }

// Details are the parts of a FileLoad that no query looks into.
type Details struct {
	FirstError *parse.Reject `json:"firstError,omitempty"`
	Warnings   []string      `json:"warnings,omitempty"`
	Reason     string        `json:"reason,omitempty"` // the code of a loadmeta.Reason
}

// Record is a FileLoad that has been committed.
type Record struct {
	FileLoad
	Origin   Origin
	Key      RecordKey // zero in a summary
	TableID  string    // empty once the table has been truncated or dropped
	TableSeq int64
	LoadID   string
	Pipe     string // the name of the pipe that made it, if one did
	Location string
	Time     time.Time
	// WasPurged says that a purge has deleted the file.
	WasPurged bool
}

// URL returns that of the file, as its load spelled it.
func (r *Record) URL() string { return r.Location + r.Path }

// RecordKey orders the records of a ledger. The zero value is before them all.
type RecordKey struct{ Seq, Ordinal int64 }

// Compare orders two keys.
func (k RecordKey) Compare(other RecordKey) int {
	return cmp.Or(cmp.Compare(k.Seq, other.Seq), cmp.Compare(k.Ordinal, other.Ordinal))
}

const (
	loadColumns = `
		SELECT f.seq, f.ordinal, l.table_id, l.table_seq, l.id, l.pipe_name, l.location, l.loaded_at, f.name, f.size, f.modified_at, f.version,
			f.digest, f.status, f.rows_parsed, f.rows_loaded, f.errors_seen, f.error_limit, f.billable, f.queued_at, f.details, f.real_url, f.was_purged`
	// Every file has its load. LEFT and the sum leave one plan: find the files, then their loads.
	selectLoads = loadColumns + ` FROM file_loads f LEFT JOIN loads l ON l.ledger_id = $1 AND l.seq = f.seq + 0`
)

func scanLoad(row scanner) (r Record, err error) {
	var details string
	var realURL []byte
	err = row.Scan(&r.Key.Seq, &r.Key.Ordinal, &r.TableID, &r.TableSeq, &r.LoadID, &r.Pipe, &r.Location, (*instant)(&r.Time),
		&r.Path, &r.Size, (*instant)(&r.Modified), &r.Version, &r.Digest, &r.Status,
		&r.RowsParsed, &r.RowsLoaded, &r.ErrorsSeen, &r.ErrorLimit, &r.Billable, (*instant)(&r.QueuedAt), &details, &realURL, &r.WasPurged)
	r.RealURL = string(realURL)
	if err == nil && details != "" {
		err = Decode([]byte(details), &r.Details)
	}
	if r.Pipe == "" {
		r.Path = r.Path[min(len(r.Location), len(r.Path)):]
	}
	if r.FirstError != nil {
		r.FirstError.File = r.Path
	}
	return r, err
}

func (d Details) encode() (string, error) {
	if d.FirstError == nil && len(d.Warnings) == 0 && d.Reason == "" {
		return "", nil
	}
	text, err := json.Marshal(d)
	return string(text), err
}

func (a applying) addLoads() (err error) {
	if len(a.Loads) == 0 {
		return nil
	}
	keptFrom, details := micros(a.Time), make([]string, len(a.Loads))
	for i := range a.Loads {
		keptFrom = max(keptFrom, micros(a.Loads[i].Modified))
		if details[i], err = a.Loads[i].encode(); err != nil {
			return err
		}
	}
	var pipeName string
	if a.ledger.IsPipe {
		pipeName = a.ledger.Name.String()
	}
	err = a.exec(`
		INSERT INTO loads (ledger_id, seq, id, table_id, table_seq, pipe_name, location, loaded_at, kept_from) VALUES (`+placeholders(1, 9)+`)`,
		a.ledger.ID, a.ledgerSeq, a.ID, a.Table.ID, a.tableSeq, pipeName, []byte(a.Location), micros(a.Time), keptFrom)
	if err == nil && slices.ContainsFunc(a.Loads, func(f FileLoad) bool { return f.IsLoaded() }) {
		err = a.exec(`UPDATE ledgers SET first_load_at = $2 WHERE id = $1 AND first_load_at IS NULL`, a.ledger.ID, micros(a.Time))
	}
	var marks LedgerPosition
	if err == nil {
		marks, err = a.marks(a.ledger)
	}
	if err != nil {
		return err
	}
	var ledgerID, seq any = a.ledger.ID, a.ledgerSeq // converted once for all the rows
	return a.execEach(`
		INSERT INTO file_loads (ledger_id, seq, ordinal, name, size, modified_at, version, digest,
			status, rows_parsed, rows_loaded, errors_seen, error_limit, billable, queued_at, details, by_content, real_url)
		VALUES (`+placeholders(1, 18)+`)`, len(a.Loads), func(i int) []any {
		f := &a.Loads[i]
		return []any{ledgerID, seq, int64(i), []byte(a.ledger.NameOf(a.Location, f.Path)), f.Size, micros(f.Modified), f.Version, f.Digest,
			f.Status, f.RowsParsed, f.RowsLoaded, f.ErrorsSeen, f.ErrorLimit, f.Billable, microsOrNull(f.QueuedAt), details[i], marks.ByContent && f.IsLoaded(),
			bytesOrNull(f.RealURL)}
	})
}

func bytesOrNull(text string) any {
	if text == "" {
		return nil
	}
	return []byte(text)
}

// LoadedByDigest returns the records of full and partial loads of that content, under any name.
func (c *Catalog) LoadedByDigest(ctx context.Context, l Ledger, digests []string) (records []Record, err error) {
	var marks LedgerPosition
	find := func(t tx) error {
		if marks, err = t.marks(l); err == nil && marks.ByContent {
			records, err = collectIn(t, scanLoad, selectLoads+` WHERE '' || f.ledger_id = $1 AND f.by_content AND f.digest`,
				l.ID, len(digests), func(i int) any { return digests[i] })
		}
		return err
	}
	if err := c.read(ctx, find); err != nil || marks.ByContent {
		return records, err
	}
	err = c.write(ctx, func(t tx) error {
		err := t.execAll([]string{
			`UPDATE ledgers SET by_content = TRUE WHERE id = $1`,
			`UPDATE file_loads SET by_content = TRUE WHERE ledger_id = $1 AND NOT by_content AND ` + hasLoaded,
		}, l.ID)
		if err != nil {
			return err
		}
		return find(t)
	})
	return records, err
}

// UpdateVersions stores the Version and Modified under which the content of each
// record was seen again.
func (c *Catalog) UpdateVersions(ctx context.Context, l Ledger, records []Record) error {
	keptFrom := map[int64]int64{} // by load
	for _, r := range records {
		keptFrom[r.Key.Seq] = max(keptFrom[r.Key.Seq], micros(r.Modified))
	}
	loads := slices.Sorted(maps.Keys(keptFrom))
	return c.writeHolding(ctx, l.ID, func(t tx) error {
		err := t.execEach(`UPDATE file_loads SET version = $4, modified_at = $5 WHERE ledger_id = $1 AND seq = $2 AND ordinal = $3`,
			len(records), func(i int) []any {
				r := &records[i]
				return []any{l.ID, r.Key.Seq, r.Key.Ordinal, r.Version, micros(r.Modified)}
			})
		if err != nil {
			return err
		}
		return t.execEach(`UPDATE loads SET kept_from = $3 WHERE ledger_id = $1 AND seq = $2 AND kept_from < $3`,
			len(loads), func(i int) []any { return []any{l.ID, loads[i], keptFrom[loads[i]]} })
	})
}
