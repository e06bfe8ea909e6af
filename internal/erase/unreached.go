package erase

import (
	"context"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
)

// searchTable finds the rows that the condition has missed.
func (e *erasure) searchTable(ctx context.Context) error {
	if e.Table == nil {
		return nil
	}
	_, files, err := e.lake.Catalog.Snapshot(ctx, *e.Table)
	if err != nil {
		return err
	}
	for _, f := range files {
		found, err := e.holdsText(ctx, f.Path)
		if err != nil {
			return err
		}
		if found {
			e.unreached("rows of table %q that hold the text and that were not deleted", e.Table.Name)
			return nil
		}
	}
	return nil
}

func (e *erasure) searchCatalog(ctx context.Context) error {
	places, err := e.lake.Catalog.FindKept(ctx, e.text.isIn)
	for _, place := range places {
		e.unreached("%s, which holds the text and is needed for loading", place)
	}
	if err != nil {
		return err
	}
	hasMessage, err := e.lake.Catalog.HasMessage(ctx, e.text.isInMessage)
	if hasMessage {
		e.unreached("a message that holds the text, and that a running process has stored again; remove its cause, and erase again")
	}
	return err
}

// listOutsiders names the places that were not searched.
func (e *erasure) listOutsiders(ctx context.Context) error {
	tables, err := catalog.List[catalog.TableDefinition](ctx, e.lake.Catalog)
	if err != nil {
		return err
	}
	others := len(tables)
	var stages []string
	if e.Table != nil {
		others--
		stages, err = e.lake.Catalog.LoadLocations(ctx, *e.Table)
		if err != nil {
			return err
		}
	}
	if e.Text == "" {
		e.unreached("the rejects and the stored messages, which were not searched, since the erasure has no Text")
	}
	if others > 0 {
		e.unreached("the rows of other tables, which were not searched")
	}
	if mayBeNumberOrTime(e.Text) {
		e.unreached("the columns of numbers, dates and times, in rows and in other tables' replaced files, which were not searched")
	}
	for _, location := range stages {
		e.unreached("the staged files under %q, from which the table was loaded", location)
	}
	e.unreached("the files in any other stage, unloaded files, and the sources of channels")
	e.unreached("backups, older versions that the storage keeps, and the program's logs")
	if e.lake.Postgres != nil {
		e.unreached("PostgreSQL's write-ahead log, replicas and planner statistics, and old rows that it keeps for a transaction that is still open")
	}
	return nil
}

// mayBeNumberOrTime reports whether a text could be stored in a column that is not of text or bytes.
func mayBeNumberOrTime(text string) bool {
	return text != "" && strings.Trim(text, "0123456789+-.:TZ ") == ""
}
