package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/table"
)

func rejectsCommand() command {
	return command{
		name:    "rejects",
		summary: "list rejected rows, or replay them",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-json] [-since DURATION | -replay] [TABLE...]",
		details: `Rejects lists the rows of files and channels that the tables rejected, or that any
table did, each with its cause and its text. Listing changes nothing.

With -replay it loads the rejects of the named tables, once those are fixed.
Each row loads once, and leaves the rejects in the same commit. A row that still
does not fit stays a reject, and is no error.`,
		example: "-dir lake -since 24h orders",
		maxArgs: unlimited,
		define: func(flags *flag.FlagSet) action {
			r := rejectsFlags{lake: newLakeFlags(flags), asJSON: jsonFlag(flags)}
			flags.DurationVar(&r.since, "since", 0, "list only the rejects of this last `duration`, such as 90m or 24h")
			flags.BoolVar(&r.replay, "replay", false, "load the rejects again")
			return r.run
		},
	}
}

type rejectsFlags struct {
	lake   *lakeFlags
	asJSON *bool
	since  time.Duration
	replay bool
}

func (r *rejectsFlags) run(ctx context.Context, c *console, names []string) error {
	switch {
	case r.since < 0:
		return errors.New("-since must not be negative")
	case r.replay && r.since != 0:
		return errors.New("-replay takes all of a table's rejects, so it does not go with -since")
	case r.replay && len(names) == 0:
		return errors.New("-replay needs the name of a table")
	}
	open, each := r.lake.read, r.list
	if r.replay {
		open, each = r.lake.change, r.replayTable
	}
	return open(ctx, func(db *penstock.DB) error {
		tables, err := findTables(ctx, db, names)
		if err != nil {
			return err
		}
		for _, t := range tables {
			if err := each(ctx, c, db, t); err != nil {
				return err
			}
		}
		return nil
	})
}

// reject is a rejected row, as JSON.
type reject struct {
	Table       string  `json:"table"`
	File        string  `json:"file,omitzero"`
	Channel     *string `json:"channel,omitzero"` // empty for an Elastic one
	OffsetToken string  `json:"offsetToken,omitzero"`
	Line        int64   `json:"line,omitzero"`
	Column      string  `json:"column,omitzero"`
	Code        string  `json:"code"`
	Message     string  `json:"message"`
	Record      string  `json:"record"`

	description string
}

func newReject(t *table.Table, row *format.RowError) reject {
	return reject{
		Table: t.Name(), File: row.File, Line: row.Line, Column: row.Column,
		Code: row.Code, Message: row.Message, Record: row.Record, description: row.Error(),
	}
}

func (r *rejectsFlags) list(ctx context.Context, c *console, db *penstock.DB, t *table.Table) (err error) {
	var from, noBound time.Time
	if r.since > 0 {
		from = time.Now().Add(-r.since)
	}
	c.progress.show("reading the rejects of " + t.Name())
	out := bufio.NewWriter(c.stdout)
	defer func() { err = errors.Join(err, out.Flush()) }()

	metadata := db.LoadMetadata(t)
	for row, err := range metadata.Errors(ctx, from, noBound) {
		if err != nil {
			return err
		}
		if err := r.print(out, newReject(t, row)); err != nil {
			return err
		}
	}
	for row, err := range metadata.StreamRejects(ctx, from, noBound) {
		if err != nil {
			return err
		}
		streamed := newReject(t, &row.RowError)
		streamed.Channel, streamed.OffsetToken = &row.Channel, row.Through
		if err := r.print(out, streamed); err != nil {
			return err
		}
	}
	return nil
}

func (r *rejectsFlags) print(w io.Writer, row reject) error {
	if *r.asJSON {
		return writeJSON(w, row)
	}
	owner := row.Table
	if row.Channel != nil {
		owner += ", channel " + channelName(*row.Channel)
	}
	text := printable(owner) + ": " + printable(row.description) + "\n"
	if row.Record != "" {
		text += "    " + printable(strings.TrimRight(row.Record, "\r\n")) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// replayTable reports what was committed even beside an error.
func (r *rejectsFlags) replayTable(ctx context.Context, c *console, db *penstock.DB, t *table.Table) error {
	c.progress.show("replaying the rejects of " + t.Name())
	result, replayErr := db.Replay(ctx, t)
	if result == nil {
		return replayErr
	}
	if *r.asJSON {
		again := []reject{}
		for _, row := range result.Errors {
			again = append(again, newReject(t, &row))
		}
		return errors.Join(replayErr, writeJSON(c.stdout, struct {
			Table      string   `json:"table"`
			RowsLoaded int64    `json:"rowsLoaded"`
			RowsKept   int64    `json:"rowsKept"`
			Errors     []reject `json:"errors"`
			Warnings   []string `json:"warnings,omitempty"`
		}{t.Name(), result.RowsLoaded, result.RowsKept, again, result.Warnings}))
	}
	for _, warning := range result.Warnings {
		c.warn(warning)
	}
	for _, row := range result.Errors {
		fmt.Fprintln(c.stderr, "rejected again:", errorText(&row))
	}
	_, err := fmt.Fprintf(c.stdout, "%s: loaded %s, and kept %s\n", printable(t.Name()), count(result.RowsLoaded, "row"), count(result.RowsKept, "reject"))
	return errors.Join(replayErr, err)
}
