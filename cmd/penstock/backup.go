package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/penstock/penstock"
)

func backupCommand() command {
	return command{
		name:    "backup",
		summary: "copy a local lake, beside running loads",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-json] DESTINATION",
		details: `Backup makes a consistent copy of a local lake, in a folder that is new or empty.
It changes nothing in the lake, and loads may go on meanwhile. The copy is a
lake: to restore it, stop every process and put it in the lake's place.

A lake with a PostgreSQL catalog is refused. Back that up with pg_dump.`,
		example: "-dir lake backups/monday",
		minArgs: 1, maxArgs: 1,
		define: func(flags *flag.FlagSet) action {
			lake, asJSON := newLakeFlags(flags), jsonFlag(flags)
			return func(ctx context.Context, c *console, args []string) error {
				return lake.read(ctx, func(db *penstock.DB) error { return backUp(ctx, c, db, args[0], *asJSON) })
			}
		},
	}
}

func backUp(ctx context.Context, c *console, db *penstock.DB, destination string, asJSON bool) error {
	c.progress.show("copying the lake")
	err := db.Backup(ctx, destination, func(copied, total int64) {
		c.progress.show(fmt.Sprintf("%3d%%  of the data files are copied", 100*copied/max(total, 1)))
	})
	if err != nil {
		return err
	}
	if asJSON {
		return writeJSON(c.stdout, map[string]string{"destination": destination})
	}
	_, err = fmt.Fprintf(c.stdout, "Copied the lake to %s.\n", printable(destination))
	return err
}
