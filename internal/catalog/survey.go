package catalog

import (
	"context"
	"time"
)

// Background work learns here what has changed, by one query for all objects. To
// ask about each object would make an idle lake cost in proportion to its size.

// NamesVersion grows whenever an object is made, replaced, redefined or dropped. A
// commit that changes only a table's columns or rows leaves it as it is.
func (c *Catalog) NamesVersion(ctx context.Context) (int64, error) {
	return readRow(ctx, c, scanNumber, `SELECT names_version FROM lake`)
}

// Versions returns the version of every object, by id.
func (c *Catalog) Versions(ctx context.Context) (map[string]int64, error) {
	return c.numbersByID(ctx, `SELECT id, version FROM objects`)
}

// LatestCommits returns the number of the latest commit of every permanent table that has had one, by id.
func (c *Catalog) LatestCommits(ctx context.Context) (map[string]int64, error) {
	return c.numbersByID(ctx, `
		SELECT l.id, l.seq FROM ledgers l JOIN objects o ON o.id = l.id
		WHERE l.seq > 0 AND o.kind = 'table' AND o.session_id = ''`)
}

func (c *Catalog) numbersByID(ctx context.Context, query string) (map[string]int64, error) {
	type pair struct {
		id     string
		number int64
	}
	scanPair := func(row scanner) (p pair, err error) {
		err = row.Scan(&p.id, &p.number)
		return p, err
	}
	pairs, err := readRows(ctx, c, scanPair, query)
	if err != nil {
		return nil, err
	}
	numbers := make(map[string]int64, len(pairs))
	for _, p := range pairs {
		numbers[p.id] = p.number
	}
	return numbers, nil
}

// PipesWithWork returns the ids of the pipes that are not paused, and have an entry
// that is due by a time and that no other process has leased.
func (c *Catalog) PipesWithWork(ctx context.Context, by time.Time) ([]string, error) {
	// Given EXISTS, PostgreSQL may read every queue whole.
	return readRows(ctx, c, scanText, `
		SELECT p.id FROM pipes p WHERE p.paused_at IS NULL AND (
			SELECT place FROM pipe_queue WHERE pipe_id = p.id AND COALESCE(not_before, $1) <= $1`+c.unleased()+`
			ORDER BY place LIMIT 1) IS NOT NULL`, micros(by))
}
