// Load loads a file of any format into a table of the lake in ./lake. It creates
// the table from the file's own columns. Running it again loads nothing.
//
//	go run ./examples/load examples/sample/orders.csv
//
// The tool in cmd/penstock does the same for folders, with options.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: load FILE\nFor folders and flags, use: go run ./cmd/penstock load")
		os.Exit(1)
	}
	if err := load(context.Background(), "lake", os.Args[1], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func load(ctx context.Context, dir, path string, out io.Writer) (err error) {
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	path, err = realPath(path)
	if err != nil {
		return err
	}
	db, err := penstock.Open(ctx, dir, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	c := pipe.Copy{Into: name, From: "file://" + filepath.Dir(path), Files: []string{filepath.Base(path)}, Format: format.Auto{}}
	_, err = db.Table(ctx, name)
	if errors.Is(err, penstock.ErrNotFound) {
		c.Match, err = createTable(ctx, db, c, out)
	}
	if err != nil {
		return err
	}

	result, err := db.Copy(ctx, c)
	if err != nil {
		return err
	}
	for _, file := range result.Files {
		if file.Status == loadmeta.Skipped {
			fmt.Fprintf(out, "%q: %s, because %s\n", file.Path, file.Status, file.Reason)
			continue
		}
		fmt.Fprintf(out, "%q: %s, %d rows into the table %q\n", file.Path, file.Status, file.RowsLoaded, name)
		for _, warning := range file.Warnings {
			fmt.Fprintf(out, "warning: %q\n", warning)
		}
	}
	return result.Err()
}

// createTable infers the columns from every row, and says how the file's fields find them.
func createTable(ctx context.Context, db *penstock.DB, c pipe.Copy, out io.Writer) (format.Match, error) {
	schema, err := db.Infer(ctx, c, 0)
	if err != nil {
		return 0, err
	}
	for _, warning := range schema.Warnings() {
		fmt.Fprintf(out, "warning: %q\n", warning)
	}
	_, err = db.CreateTable(ctx, c.Into, table.ColumnsOf(schema), table.Options{Evolve: true})
	return schema.Match(), err
}

// realPath follows links, since a stage reads none that leads out of its folder.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
