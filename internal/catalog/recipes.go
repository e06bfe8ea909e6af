package catalog

import (
	"fmt"
	"iter"
	"maps"
	"math"
)

// Reading is how a commit read a file that it loads.
type Reading struct {
	Path string
	URL  string // without symbolic links
	// FirstRow is the number of the first record that was read, which is 1 unless the file had only grown.
	FirstRow int64
	// Recipe is set if the file loaded in part. It is JSON that package pipe defines.
	Recipe []byte
}

// Recipe says how to read the rejected rows of one file again.
type Recipe struct {
	Body string
	// BeforeRow is the first record that a later load has read again. That load has loaded or
	// rejected the records from there on, so a replay of the earlier rejects would double them.
	BeforeRow int64
}

// recordReadings stores the recipes of the commit's files, and cuts short their earlier recipes.
func (a applier) recordReadings() error {
	readings := a.commit.Readings
	if readings == nil {
		return nil
	}
	if err := a.supersedeRecipes(readings); err != nil {
		return err
	}
	var partial []Reading
	for r := range readings {
		if r.Recipe != nil {
			partial = append(partial, r)
		}
	}
	row := func(i int) []any {
		r := &partial[i]
		return []any{a.ledger.ID, a.ledgerSeq, []byte(r.Path), a.commit.Table.ID, []byte(r.URL), int64(math.MaxInt64), string(r.Recipe)}
	}
	return a.execEach(`INSERT INTO recipes (ledger_id, seq, path, table_id, url, before_row, body) VALUES (`+placeholders(1, 7)+`)`,
		len(partial), row)
}

func (a applier) supersedeRecipes(readings iter.Seq[Reading]) error {
	tableID := a.commit.Table.ID
	hasRecipes, err := a.exists(`SELECT 1 FROM recipes WHERE table_id = $1`, tableID)
	if err != nil || !hasRecipes {
		return err
	}
	var all []Reading
	for r := range readings {
		all = append(all, Reading{URL: r.URL, FirstRow: r.FirstRow})
	}
	return a.execEach(`UPDATE recipes SET before_row = $3 WHERE table_id = $1 AND url = $2 AND before_row > $3`,
		len(all), func(i int) []any { return []any{tableID, []byte(all[i].URL), all[i].FirstRow} })
}

// recipes returns those of the load that a reject file belongs to, by path.
func (t tx) recipes(f RejectFile) (map[string]Recipe, error) {
	recipes := map[string]Recipe{}
	add := func(row scanner) error {
		var path string
		var r Recipe
		if err := row.Scan(&path, &r.BeforeRow, &r.Body); err != nil {
			return err
		}
		recipes[path] = r
		return nil
	}
	err := t.forEachRow(add, `SELECT path, before_row, body FROM recipes WHERE ledger_id = $1 AND seq = $2`, f.ledgerID, f.order.seq)
	return recipes, err
}

// Replay is the part of a commit that takes its rows from a reject file. The
// commit's RejectFiles hold what is left of that file, and take its place.
type Replay struct {
	From    RejectFile
	Recipes map[string]Recipe // of its load, which must not have changed
	Pipe    *Pipe             // that a channel's rows went through, which must not have changed either
}

func (a applier) finishReplay(r *Replay) error {
	if err := a.checkStreamPipe(r.Pipe); err != nil {
		return err
	}
	if err := a.replaceRejects(r.From, a.commit.RejectFiles, a.commit.Time); err != nil {
		return err
	}
	recipes, err := a.recipes(r.From)
	if err != nil {
		return err
	}
	if !maps.Equal(recipes, r.Recipes) {
		return fmt.Errorf("%w: it loaded one of the files again", ErrConflict)
	}
	return nil
}
