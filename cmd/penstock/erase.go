package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/penstock/penstock"
)

func eraseCommand() command {
	return command{
		name:    "erase",
		summary: "delete rows, and every trace of a text, from the disk",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-json] -table NAME -where CONDITION [-arg VALUE]... -text VALUE",
		details: `Erase deletes the table's rows that match the condition. It removes the text from
the whole lake's rejects and stored messages, and leaves no copy of either in
replaced files, Iceberg's snapshots or the catalog. This cannot be undone.

It lists the places that it cannot reach, such as staged files and backups.
After an error or a crash, the same command does what is left.`,
		example: `-dir lake -table customers -where "email=?" -arg ann@example.com -text ann@example.com`,
		define: func(flags *flag.FlagSet) action {
			lake, asJSON := newLakeFlags(flags), jsonFlag(flags)
			var e penstock.Erasure
			flags.StringVar(&e.Table, "table", "", "the table's `name`")
			flags.StringVar(&e.Where, "where", "", "the SQL `condition` that selects the rows")
			flags.Func("arg", "the `text` for the condition's next ?", func(text string) error {
				e.Args = append(e.Args, text)
				return nil
			})
			flags.StringVar(&e.Text, "text", "", "the `text` to remove from rejects and messages")
			return func(ctx context.Context, c *console, _ []string) error {
				// A script's unset variable must not pass for a whole erasure.
				if isSet(flags, "where") && e.Where == "" || isSet(flags, "text") && e.Text == "" {
					return errors.New("-where and -text must not be empty")
				}
				if e.Where == "" && e.Text == "" {
					return errors.New("-where, -text or both are required")
				}
				return lake.change(ctx, func(db *penstock.DB) error { return erase(ctx, c, db, e, *asJSON) })
			}
		},
	}
}

func erase(ctx context.Context, c *console, db *penstock.DB, e penstock.Erasure, asJSON bool) error {
	c.progress.show("erasing")
	report, err := db.Erase(ctx, e)
	if err != nil {
		return err
	}
	if asJSON {
		return writeJSON(c.stdout, struct {
			Rows      int64    `json:"rows"`
			Rejects   int64    `json:"rejects"`
			Messages  int64    `json:"messages"`
			Files     int64    `json:"files"`
			Unreached []string `json:"unreached"`
		}{report.Rows, report.Rejects, report.Messages, report.Files, report.Unreached})
	}
	text := fmt.Sprintf("Erased %s, %s, %s and %s.\n",
		count(report.Rows, "row"), count(report.Rejects, "reject"), count(report.Messages, "message"), count(report.Files, "old file"))
	for _, place := range report.Unreached {
		text += "Not reached: " + printable(place) + "\n"
	}
	_, err = fmt.Fprint(c.stdout, text)
	return err
}
