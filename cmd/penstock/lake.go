package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
	"github.com/penstock/penstock/stage/gcs"
	"github.com/penstock/penstock/stage/s3"
	"github.com/penstock/penstock/table"
	"github.com/penstock/penstock/table/iceberg"
)

const defaultDir = "lake"

// lakeFlags name a lake.
type lakeFlags struct{ dir, catalog string }

// newLakeFlags declares those of a command that needs a lake which exists.
func newLakeFlags(flags *flag.FlagSet) *lakeFlags {
	l := &lakeFlags{}
	l.define(flags, defaultDir, "the lake's `folder`")
	return l
}

func (l *lakeFlags) define(flags *flag.FlagSet, dir, dirUsage string) {
	flags.StringVar(&l.dir, "dir", dir, dirUsage)
	flags.StringVar(&l.catalog, "catalog", "", "the `URL` of a PostgreSQL catalog, whose search_path may name the schema; -dir may then be a bucket's URL")
}

// read calls use with a lake that exists, and that it cannot change.
func (l *lakeFlags) read(ctx context.Context, use func(*penstock.DB) error) error {
	return l.open(ctx, penstock.Options{ReadOnly: true}, use)
}

// change calls use with a lake that exists.
func (l *lakeFlags) change(ctx context.Context, use func(*penstock.DB) error) error {
	// Only a read-only open creates nothing. It gives ErrReadOnly for a lake that needs migrating.
	err := l.read(ctx, func(*penstock.DB) error { return nil })
	if err != nil && !errors.Is(err, penstock.ErrReadOnly) {
		return err
	}
	return l.open(ctx, penstock.Options{}, use)
}

// open calls use with the lake, and closes it. Unless the options are read-only, it creates a missing lake.
func (l *lakeFlags) open(ctx context.Context, options penstock.Options, use func(*penstock.DB) error) (err error) {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	options.Backends = []stage.Opener{s3.Opener{}, azure.Opener{}, gcs.Opener{}}
	options.Iceberg = iceberg.Publisher{}
	options.LocalFolders = []string{filepath.VolumeName(here) + string(filepath.Separator)}

	dir := l.dir
	switch {
	case options.ReadOnly && dir == "":
		return errors.New("-dir must name a lake that exists")
	case l.catalog == "" && strings.Contains(dir, "://"):
		return errors.New("-dir may be a URL only with -catalog")
	case l.catalog != "" && dir == "":
		return errors.New("-catalog needs -dir, a folder or a bucket's URL for the files")
	case l.catalog != "":
		options.Catalog, options.CatalogSchema, err = connect(l.catalog)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, options.Catalog.Close()) }()
		options.Storage, dir = dir, ""
	}

	db, err := penstock.Open(ctx, dir, &options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return use(db)
}

func connect(url string) (pool *sql.DB, schema string, err error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, "", errors.New("-catalog must be a PostgreSQL URL such as postgres://user@host/database") // unshown, since it may hold a password
	}
	schema = config.RuntimeParams["search_path"]
	delete(config.RuntimeParams, "search_path")
	const connections = 8
	pool = stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool, schema, nil
}

// findTables returns the tables of those names, or every table if there is no name.
func findTables(ctx context.Context, db *penstock.DB, names []string) (tables []*table.Table, err error) {
	isListed := len(names) == 0
	if isListed {
		if names, err = db.Tables(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		t, err := db.Table(ctx, name)
		if isListed && errors.Is(err, penstock.ErrNotFound) {
			continue // it was dropped since
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}
