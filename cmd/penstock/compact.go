package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/table"
)

func compactCommand() command {
	return command{
		name:    "compact",
		summary: "merge small data files, and delete those that are no longer needed",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-json] [TABLE...]",
		details: `Compact merges the small data files of the tables, or of every table, and
rewrites a keyed table's files without their deleted rows. It then deletes the
files that left any table more than the lake's grace period ago.
Loads and queries may go on meanwhile. "penstock serve" does both by itself.`,
		example: "-dir lake orders",
		maxArgs: unlimited,
		define: func(flags *flag.FlagSet) action {
			lake, asJSON := newLakeFlags(flags), jsonFlag(flags)
			return func(ctx context.Context, c *console, names []string) error {
				return lake.change(ctx, func(db *penstock.DB) error { return compact(ctx, c, db, names, *asJSON) })
			}
		},
	}
}

type compaction struct {
	Table       string `json:"table"`
	FilesBefore int    `json:"filesBefore"`
	FilesAfter  int    `json:"filesAfter"`
}

func compact(ctx context.Context, c *console, db *penstock.DB, names []string, asJSON bool) error {
	tables, err := findTables(ctx, db, names)
	if err != nil {
		return err
	}
	for i, t := range tables {
		c.progress.show(fmt.Sprintf("compacting table %d of %d, %s", i+1, len(tables), t.Name()))
		done, err := compactTable(ctx, t)
		if err != nil {
			return err
		}
		if asJSON {
			err = writeJSON(c.stdout, done)
		} else {
			_, err = fmt.Fprintf(c.stdout, "%s: %s, now %d\n", printable(done.Table), count(done.FilesBefore, "file"), done.FilesAfter)
		}
		if err != nil {
			return err
		}
	}
	c.progress.show("deleting old files")
	return db.Sweep(ctx)
}

func compactTable(ctx context.Context, t *table.Table) (compaction, error) {
	before, err := t.Size(ctx)
	if err != nil {
		return compaction{}, err
	}
	if err := t.Compact(ctx); err != nil {
		return compaction{}, err
	}
	after, err := t.Size(ctx)
	return compaction{Table: t.Name(), FilesBefore: before.Files, FilesAfter: after.Files}, err
}
