// Command load loads files of any format into a table. It creates the table from
// the files if it is missing, and later files add the columns that they need.
// Running it again loads only what is new.
//
//	load [-dir DIR] [-table NAME] [-on-error MODE] [-encoding NAME] [-print] PATH...
//
// Files of one folder load in one transaction, so an abort leaves those of
// earlier folders loaded.
//
// It exits with 1 if anything fails, a whole file included. Rows that
// -on-error lets it reject are reported, and are no failure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	flags := flag.NewFlagSet("load", flag.ContinueOnError)
	flags.SetOutput(stderr)
	dir := flags.String("dir", "lake", "the lake's `folder`; \"\" keeps it in memory")
	name := flags.String("table", "", "the table's `name` (default: that of the first path)")
	onError := flags.String("on-error", "abort_statement", "the `mode` for bad rows: abort_statement, continue, skip_file, skip_file_N or skip_file_N%")
	encoding := flags.String("encoding", "", "the `name` of the encoding of text with no byte order mark, such as WINDOWS1252 (default: UTF-8)")
	printRows := flags.Bool("print", false, "write the table to standard output, one JSON object a row")
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: load [-dir DIR] [-table NAME] [-on-error MODE] [-encoding NAME] [-print] PATH...")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() == 0 {
		flags.Usage()
		return errors.New("no file or folder is given")
	}
	if *name == "" {
		*name = tableName(flags.Arg(0))
	}
	if strings.EqualFold(*onError, "abort") {
		*onError = string(pipe.Abort)
	}

	db, err := penstock.Open(ctx, *dir, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	copies, err := findFiles(ctx, db, flags.Args())
	if err != nil {
		return err
	}
	for i := range copies {
		copies[i].Into = *name
		copies[i].Format = format.Auto{Encoding: *encoding}
		copies[i].OnError = pipe.OnError(*onError)
	}
	target, match, err := openOrCreate(ctx, db, *name, copies, stderr)
	if err != nil {
		return err
	}
	failed, err := copyAll(ctx, db, copies, match, stderr)
	if err != nil {
		return err
	}
	if *printRows {
		err = printJSON(ctx, stdout, target)
	} else {
		err = showTable(ctx, stdout, target)
	}
	if err == nil && failed > 0 {
		err = fmt.Errorf("%s did not load", count(failed, "file"))
	}
	return err
}

func tableName(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), `."/\`), ".")
	if name == "" {
		return "data"
	}
	return strings.ToValidUTF8(name, "_")
}

// openOrCreate also says how the files' fields find the table's columns.
func openOrCreate(ctx context.Context, db *penstock.DB, name string, copies []pipe.Copy, stderr io.Writer) (*table.Table, format.Match, error) {
	existing, err := db.Table(ctx, name)
	if err == nil {
		match, err := matchFor(ctx, db, existing, copies)
		return existing, match, err
	} else if !errors.Is(err, penstock.ErrNotFound) {
		return nil, 0, err
	}
	// Every row is looked at, so that no late value is rounded or refused.
	schema, err := infer(ctx, db, copies, 0)
	if err == nil && len(schema.Columns()) == 0 { // if no file could be read, say why
		first := copies[0]
		first.OnError = pipe.Abort
		_, err = db.Infer(ctx, first, 0)
	}
	if err != nil {
		return nil, 0, err
	}
	for _, warning := range schema.Warnings() {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	columns := table.ColumnsOf(schema)
	if len(columns) == 0 {
		return nil, 0, fmt.Errorf("table %q: there are no columns to make it of, since the files are empty or missing", name)
	}
	created, err := db.CreateTable(ctx, name, columns, table.Options{Evolve: true})
	return created, schema.Match(), err
}

func infer(ctx context.Context, db *penstock.DB, copies []pipe.Copy, maxRows int64) (*format.Schema, error) {
	all := &format.Schema{}
	for _, c := range copies {
		schema, err := db.Infer(ctx, c, maxRows)
		if err != nil {
			return nil, err
		}
		all.Merge(schema)
	}
	return all, nil
}

// matchFor lets a lone JSON column take whole records, unless a key names it and
// matching by name would leave no other key out.
func matchFor(ctx context.Context, db *penstock.DB, t *table.Table, copies []pipe.Copy) (format.Match, error) {
	columns, err := t.Columns(ctx)
	if err != nil || len(columns) > 1 || !slices.Contains([]format.Type{format.Variant, format.Object, format.Array}, columns[0].Type) {
		return format.MatchAuto, err
	}
	options, err := t.Options(ctx)
	if err != nil {
		return 0, err
	}
	var maxRows int64 // all, since any row may have another key
	if options.Evolve {
		maxRows = 100
	}
	schema, err := infer(ctx, db, copies, maxRows)
	if err != nil {
		return 0, err
	}
	found := schema.Columns()
	switch named := slices.ContainsFunc(found, func(c format.Column) bool { return strings.EqualFold(c.Name, columns[0].Name) }); {
	case named && len(found) == 1:
		return schema.Match(), nil
	case named && options.Evolve:
		return format.ByName, nil
	default:
		return format.MatchAuto, nil
	}
}

// copyAll returns how many files failed.
func copyAll(ctx context.Context, db *penstock.DB, copies []pipe.Copy, match format.Match, stderr io.Writer) (failed int, err error) {
	progress := newProgressLine(stderr)
	for _, c := range copies {
		c.Match, c.Progress = match, progress.show
		result, err := db.Copy(ctx, c)
		if progress.clear(); err != nil {
			return 0, err
		}
		for _, file := range result.Files {
			reportFile(stderr, file)
			if file.Status == loadmeta.Failed || wasUnsteady(file) {
				failed++
			}
		}
	}
	return failed, nil
}

// wasUnsteady reports whether a file was skipped because another program was at work on it.
func wasUnsteady(file loadmeta.Outcome) bool {
	return file.Reason == loadmeta.Changed || file.Reason == loadmeta.Vanished || file.Reason == loadmeta.BeingWritten
}
