package catalog

import "time"

// versionSource is records of loads into a table, in byte order of their names. Both of
// its statements are about the records of the ledger $1 with names from $2 to $3.
type versionSource struct {
	ledgerID string
	location string // a file's URL is this and its name
	expiry   time.Time
	due      time.Time
	isPipe   bool

	// selectRange reads at most $4 versionRecords. It filters none out, so that $4 bounds its work.
	selectRange string
	selectArgs  []any // from $5 on
	// renewRange has the table remember the loads from the time $4 on.
	renewRange string
	renewArgs  []any // from $5 on
}

type versionRecord struct {
	name     string
	version  string // empty unless the record is of a load into the table
	keptFrom time.Time
}

// judge compares a record with the version that its file has now.
func (s versionSource) judge(record versionRecord, version string) matchKind {
	switch {
	case record.version == "", record.version != version, record.keptFrom.Before(s.expiry):
		return noMatch
	case s.isPipe:
		return dueMatch // the table needs a summary of its own
	case record.keptFrom.After(s.due):
		return recentMatch
	default:
		return dueMatch
	}
}

// listedSource is the table's summaries of the files that COPY goes on listing.
func (q VersionQuery) listedSource() versionSource {
	const inRange = ` WHERE table_id = $1 AND url >= $2 AND url <= $3`
	return versionSource{
		ledgerID:    q.Table.ID,
		expiry:      q.Expiry,
		due:         q.Due,
		selectRange: `SELECT url, version, kept_from FROM listed_files` + inRange + ` ORDER BY url LIMIT $4`,
		renewRange:  `UPDATE listed_files SET kept_from = $4` + inRange + ` AND kept_from + 0 <= $4`,
	}
}

// historySource is the history of a pipe, or of the table itself, which needs no location.
func (q VersionQuery) historySource(t tx, h PipeHistory) (versionSource, error) {
	position, err := t.position(h.Ledger)
	if err != nil {
		return versionSource{}, err
	}
	source := versionSource{
		ledgerID:   h.Ledger.ID,
		location:   h.Location,
		expiry:     h.Expiry,
		due:        q.Due,
		isPipe:     h.Ledger.IsPipe,
		selectArgs: []any{q.Table.ID},
		renewArgs:  []any{q.Table.ID, position.Seq},
	}
	isLoad := hasLoaded + ` AND l.table_id = $5`
	url := `f.name`
	if h.Ledger.IsPipe {
		isLoad += ` AND l.location = $6`
		source.selectArgs = append(source.selectArgs, []byte(h.Location))
		url = t.dialect.joinBytes(`l.location`, `f.name`)
	}
	// The join is written as that of selectLoads is, and for the same reason.
	const inRange = `
		FROM file_loads f LEFT JOIN loads l ON l.ledger_id = $1 AND l.seq = f.seq + 0
		WHERE f.ledger_id || '' = $1 AND f.name >= $2 AND f.name <= $3`
	source.selectRange = `
		SELECT f.name, CASE WHEN ` + isLoad + ` THEN f.version ELSE '' END,
			CASE WHEN f.modified_at > l.loaded_at THEN f.modified_at ELSE l.loaded_at END` + inRange + `
		ORDER BY f.name LIMIT $4`
	// The last two conditions leave out what was truncated, or added, after the range was read.
	source.renewRange = `
		INSERT INTO listed_files (table_id, url, digest, size, version, rows_loaded, errors_seen,
			pipe_name, table_seq, loaded_at, kept_from)
		SELECT l.table_id, ` + url + `, f.digest, f.size, f.version, f.rows_loaded, f.errors_seen,
			l.pipe_name, l.table_seq, l.loaded_at, CASE WHEN f.modified_at > $4 THEN f.modified_at ELSE $4 END` + inRange + `
			AND COALESCE(l.table_id, '') = $5 AND f.seq + 0 <= $6
		ON CONFLICT (table_id, url, digest) DO UPDATE SET
			version = excluded.version, rows_loaded = excluded.rows_loaded, errors_seen = excluded.errors_seen,
			pipe_name = excluded.pipe_name, table_seq = excluded.table_seq, loaded_at = excluded.loaded_at, kept_from = excluded.kept_from
		WHERE listed_files.kept_from <= excluded.kept_from`
	return source, nil
}
