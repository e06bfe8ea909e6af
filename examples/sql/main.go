// Command sql runs a script of Snowflake's ingestion statements, from a file or
// from standard input. After each statement it drains the running pipes.
//
//	sql [-dir DIR] [-catalog POSTGRES_URL] [-now RFC3339] [-json] [FILE]
//
// The script may touch any local folder, and any of the three clouds.
// It stops at the first error, and then exits with 1, as it does if a pipe cannot
// be drained after the last statement. Notices go to standard error.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"
	_ "time/tzdata"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/examples/internal/lakeflags"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
	"github.com/penstock/penstock/stage/gcs"
	"github.com/penstock/penstock/stage/s3"
	"github.com/penstock/penstock/table/iceberg"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "sql:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (err error) {
	flags := flag.NewFlagSet("sql", flag.ContinueOnError)
	flags.SetOutput(stderr)
	dir := flags.String("dir", "", "the lake's `folder` (default: in memory)")
	catalog := flags.String("catalog", "", lakeflags.CatalogUsage)
	now := flags.String("now", "", "stop the clock at this RFC 3339 `time`")
	asJSON := flags.Bool("json", false, "write a line of JSON for each statement")
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: sql [-dir DIR] [-catalog POSTGRES_URL] [-now RFC3339] [-json] [FILE]")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 1 {
		flags.Usage()
		return errors.New("there can be only one script, after any flags")
	}
	options, err := optionsAt(*now)
	if err != nil {
		return err
	}
	script, err := readScript(flags.Arg(0), stdin)
	if err != nil {
		return err
	}
	db, closeLake, err := lakeflags.Open(ctx, *dir, *catalog, *options)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(stdout)
	defer func() { err = errors.Join(err, out.Flush(), closeLake()) }()

	show := printTable
	if *asJSON {
		show = printJSON
	}
	if err = runScript(ctx, db, string(script), show, out, stderr); err != nil && *asJSON {
		printJSONError(out, err)
	}
	return err
}

func optionsAt(now string) (*penstock.Options, error) {
	here, err := os.Getwd()
	options := &penstock.Options{
		Backends:     []stage.Opener{s3.Opener{}, azure.Opener{}, gcs.Opener{}},
		Iceberg:      iceberg.Publisher{},
		LocalFolders: []string{filepath.VolumeName(here) + string(filepath.Separator)},
	}
	if err != nil || now == "" {
		return options, err
	}
	at, err := time.Parse(time.RFC3339, now)
	if err != nil {
		return nil, fmt.Errorf("-now must be a time such as 2026-03-01T08:00:00Z: %w", err)
	}
	options.Now = func() time.Time { return at }
	return options, nil
}

func readScript(path string, stdin io.Reader) ([]byte, error) {
	if path == "" || path == "-" {
		return io.ReadAll(stdin)
	}
	return os.ReadFile(path)
}

func runScript(ctx context.Context, db *penstock.DB, script string, show printer, out *bufio.Writer, stderr io.Writer) error {
	var stalled error
	for rows, err := range db.Script(ctx, script) {
		if err != nil {
			return err
		}
		if err := errors.Join(show(out, rows), out.Flush()); err != nil {
			return err
		}
		for _, notice := range rows.Notices() {
			fmt.Fprintln(stderr, "notice:", printable(notice))
		}
		// A pipe's failure is not the statement's, and a later statement may fix it.
		stalled = drainRunning(ctx, db)
		if stalled != nil {
			fmt.Fprintln(stderr, "warning:", printable(stalled.Error()))
		}
	}
	if stalled != nil {
		return fmt.Errorf("the script ended with a pipe that cannot load: %w", stalled)
	}
	return nil
}

// drainRunning skips the pipes that the script has paused or stopped.
func drainRunning(ctx context.Context, db *penstock.DB) error {
	names, err := db.Pipes(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, name := range names {
		p, err := db.Pipe(ctx, name)
		if err == nil {
			err = p.Drain(ctx)
		}
		if !errors.Is(err, pipe.ErrNotRunning) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
