package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func whyCommand() command {
	return command{
		name:    "why",
		summary: "explain what a pipe has done with a file, or why nothing",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-json] PIPE PATH",
		details: `Why says whether a file is loaded, failed, skipped, queued, hidden, outside the
prefix, not matching the pattern or never announced, and what to do about it.
The path is relative to the pipe's stage, as in the history and in retry. Why
changes nothing, and no verdict is an error.`,
		example: "-dir lake order_files 2026/03/01.csv",
		minArgs: 2, maxArgs: 2,
		define: func(flags *flag.FlagSet) action {
			lake, asJSON := newLakeFlags(flags), jsonFlag(flags)
			return func(ctx context.Context, c *console, args []string) error {
				return lake.read(ctx, func(db *penstock.DB) error { return why(ctx, c, db, args[0], args[1], *asJSON) })
			}
		},
	}
}

func why(ctx context.Context, c *console, db *penstock.DB, name, path string, asJSON bool) error {
	p, err := db.Pipe(ctx, name)
	if err != nil {
		return err
	}
	c.progress.show("looking for the file")
	explanation, err := p.Why(ctx, path)
	if err != nil {
		return err
	}
	if !asJSON {
		_, err := fmt.Fprintf(c.stdout, "%s: %s\n", printable(path), printable(explanation.String()))
		return err
	}
	report := struct {
		Path     string       `json:"path"`
		Verdict  pipe.Verdict `json:"verdict"`
		Message  string       `json:"message"`
		Spelling string       `json:"spelling,omitzero"`
		Outcome  *fileOutcome `json:"outcome"`
	}{Path: path, Verdict: explanation.Verdict, Message: explanation.Message, Spelling: explanation.Spelling}
	if entry := explanation.Entry; entry != nil {
		report.Outcome = newFileOutcome(entry.Outcome)
		report.Outcome.Time = entry.Time.UTC()
	}
	return writeJSON(c.stdout, report)
}

// fileOutcome is what a load did with a file, as JSON.
type fileOutcome struct {
	Path         string          `json:"path"`
	Status       loadmeta.Status `json:"status"`
	Time         time.Time       `json:"time,omitzero"`
	Reason       loadmeta.Reason `json:"reason,omitzero"`
	RowsLoaded   int64           `json:"rowsLoaded"`
	RowsRejected int64           `json:"rowsRejected"`
	FirstError   string          `json:"firstError,omitzero"`
	Warnings     []string        `json:"warnings,omitempty"`
}

func newFileOutcome(file loadmeta.Outcome) *fileOutcome {
	outcome := &fileOutcome{
		Path: file.Path, Status: file.Status, Reason: file.Reason,
		RowsLoaded: file.RowsLoaded, RowsRejected: file.RowsRejected, Warnings: file.Warnings,
	}
	if file.FirstError != nil {
		outcome.FirstError = file.FirstError.Error()
	}
	return outcome
}
