package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func loadCommand() command {
	return command{
		name:    "load",
		summary: "load files of any format into a table",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-table NAME] [-on-error MODE] [-encoding NAME] [-print] PATH...",
		details: `Load loads files or folders, and detects their format. It creates the lake and
the table if they are missing, and later files add the columns that they need.
Running it again loads only what is new.

The files of one folder load in one transaction, so an abort leaves those of
earlier folders loaded. A file that fails is an error. Rows that -on-error
lets it reject are reported, and are no error.`,
		example: "-dir lake -table orders -on-error continue inbox/",
		minArgs: 1, maxArgs: unlimited,
		define: func(flags *flag.FlagSet) action {
			var l loader
			l.lake.define(flags, defaultDir, "the lake's `folder`; \"\" keeps it in memory")
			flags.StringVar(&l.table, "table", "", "the table's `name` (default: that of the first path)")
			flags.StringVar(&l.onError, "on-error", "abort_statement", "the `mode` for bad rows: abort_statement, continue, skip_file, skip_file_N or skip_file_N%")
			flags.StringVar(&l.encoding, "encoding", "", "the `name` of the encoding of text with no byte order mark, such as WINDOWS1252 (default: UTF-8)")
			flags.BoolVar(&l.printRows, "print", false, "write the table to standard output, one JSON object a row")
			return l.run
		},
	}
}

type loader struct {
	lake                     lakeFlags
	table, onError, encoding string
	printRows                bool
}

func (l *loader) run(ctx context.Context, c *console, paths []string) error {
	for _, path := range paths { // a mistyped path must not leave an empty lake behind
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	if l.table == "" {
		l.table = tableName(paths[0])
	}
	if strings.EqualFold(l.onError, "abort") {
		l.onError = string(pipe.Abort)
	}
	return l.lake.open(ctx, penstock.Options{}, func(db *penstock.DB) error { return l.load(ctx, c, db, paths) })
}

func (l *loader) load(ctx context.Context, c *console, db *penstock.DB, paths []string) error {
	copies, err := findFiles(ctx, db, paths)
	if err != nil {
		return err
	}
	for i := range copies {
		copies[i].Into = l.table
		copies[i].Format = format.Auto{Encoding: l.encoding}
		copies[i].OnError = pipe.OnError(l.onError)
	}
	target, match, err := openOrCreate(ctx, c, db, l.table, copies)
	if err != nil {
		return err
	}
	failed, err := copyAll(ctx, c, db, copies, match)
	if err != nil {
		return err
	}
	show := showTable
	if l.printRows {
		show = printObjects
	}
	if err := show(ctx, c.stdout, target); err != nil {
		return err
	}
	if failed > 0 {
		return fmt.Errorf("%s did not load", count(failed, "file"))
	}
	return nil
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
func openOrCreate(ctx context.Context, c *console, db *penstock.DB, name string, copies []pipe.Copy) (*table.Table, format.Match, error) {
	c.progress.show("reading the files for their columns")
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
		c.warn(warning)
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
func copyAll(ctx context.Context, c *console, db *penstock.DB, copies []pipe.Copy, match format.Match) (failed int, err error) {
	for _, load := range copies {
		load.Match = match
		load.Progress = func(p pipe.Progress) { c.progress.show(describeProgress(p)) }
		result, err := db.Copy(ctx, load)
		if err != nil {
			return 0, err
		}
		for _, file := range result.Files {
			reportFile(c.stderr, file)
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
