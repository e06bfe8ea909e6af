package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func retryCommand() command {
	return command{
		name:    "retry",
		summary: "load a pipe's failed or corrected files again",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-json] [-replace] PIPE PATH...",
		details: `Retry queues files that failed, drains the pipe, and says what became of each
file. The paths are relative to the pipe's stage. A file that fails again is an
error. If the pipe is paused, or needs a Go function or credentials that only
your service has, the files stay queued for that service.

A file that has loaded, even in part, is refused, since its rows would double.
With -replace, such a file loads again in the commit that deletes its old rows.
The pipe must load a column from METADATA$FILENAME, and be able to run here.`,
		example: "-dir lake order_files 2026/03/01.csv",
		minArgs: 2, maxArgs: unlimited,
		define: func(flags *flag.FlagSet) action {
			lake, asJSON := newLakeFlags(flags), jsonFlag(flags)
			replace := flags.Bool("replace", false, "replace the rows that each file loaded before")
			return func(ctx context.Context, c *console, args []string) error {
				return lake.change(ctx, func(db *penstock.DB) error {
					p, err := db.Pipe(ctx, args[0])
					if err != nil {
						return err
					}
					r := &retrier{console: c, pipe: p, asJSON: *asJSON}
					if *replace {
						return r.reload(ctx, args[1:])
					}
					return r.retry(ctx, args[1:])
				})
			}
		},
	}
}

// queued is the status of a file that has no outcome yet.
const queued loadmeta.Status = "QUEUED"

type retrier struct {
	*console
	pipe   *pipe.Pipe
	asJSON bool
}

func (r *retrier) retry(ctx context.Context, paths []string) error {
	if err := r.pipe.Retry(ctx, paths...); err != nil {
		return err
	}
	r.progress.show("draining the pipe")
	err := r.pipe.Drain(ctx)
	if errors.Is(err, pipe.ErrNotRunning) {
		r.warn("this process cannot load the files: " + errorText(err))
		return r.reportQueued(paths)
	}
	if err != nil {
		return fmt.Errorf("the files were queued, but the pipe was not drained: %w", err)
	}
	entries, err := r.pipe.Wait(ctx, paths...)
	if err != nil {
		return err
	}
	var failed int
	for _, entry := range entries {
		if entry.Status != loadmeta.Loaded && entry.Status != loadmeta.PartiallyLoaded {
			failed++
		}
		if err := r.report(entry.Outcome); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%s did not load", count(failed, "file"))
	}
	return nil
}

// reload makes a commit for each file, and stops at the first that does not load.
func (r *retrier) reload(ctx context.Context, paths []string) error {
	for i, path := range paths {
		r.progress.show(fmt.Sprintf("reloading file %d of %d", i+1, len(paths)))
		outcome, err := r.pipe.Reload(ctx, path)
		if err != nil {
			return err
		}
		if err := r.report(*outcome); err != nil {
			return err
		}
	}
	return nil
}

func (r *retrier) reportQueued(paths []string) error {
	for _, path := range paths {
		if err := r.report(loadmeta.Outcome{Path: path, Status: queued}); err != nil {
			return err
		}
	}
	return nil
}

func (r *retrier) report(file loadmeta.Outcome) error {
	switch {
	case r.asJSON:
		return writeJSON(r.stdout, newFileOutcome(file))
	case file.Status == queued:
		fmt.Fprintf(r.stdout, "%s: %s\n", printable(file.Path), queued)
	default:
		reportFile(r.stdout, file)
	}
	return nil
}
