package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/penstock/penstock"
)

func verifyCommand() command {
	return command{
		name:    "verify",
		summary: "check the catalog and every data file",
		usage:   "[-dir DIR] [-catalog POSTGRES_URL] [-json]",
		details: `Verify reads every data file whole, and checks it against the catalog. It changes
nothing, and loads may go on meanwhile. Any problem is an error, except a file
that the catalog does not list, which harms no table.`,
		example: "-dir lake",
		define: func(flags *flag.FlagSet) action {
			lake, asJSON := newLakeFlags(flags), jsonFlag(flags)
			return func(ctx context.Context, c *console, _ []string) error {
				return lake.read(ctx, func(db *penstock.DB) error { return verify(ctx, c, db, *asJSON) })
			}
		},
	}
}

func verify(ctx context.Context, c *console, db *penstock.DB, asJSON bool) error {
	c.progress.show("reading every data file")
	found, err := db.Verify(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return errors.Join(found.Err(), writeVerification(c.stdout, found))
	}
	for _, problem := range found.Problems {
		fmt.Fprintln(c.stdout, printable(problem.String()))
	}
	_, err = fmt.Fprintf(c.stdout, "Checked %s with %s in %s, and found %s.\n",
		count(found.Files, "file"), count(found.Rows, "row"), count(found.Size, "byte"), count(len(found.Problems), "problem"))
	return errors.Join(found.Err(), err)
}

func writeVerification(w io.Writer, found *penstock.Verification) error {
	type problem struct {
		Kind   penstock.ProblemKind `json:"kind"`
		Owner  string               `json:"owner"`
		Path   string               `json:"path"`
		Detail string               `json:"detail"`
	}
	problems := []problem{}
	for _, p := range found.Problems {
		problems = append(problems, problem{p.Kind, p.Owner, p.Path, p.Detail})
	}
	return writeJSON(w, struct {
		OK       bool      `json:"ok"`
		Files    int64     `json:"files"`
		Rows     int64     `json:"rows"`
		Bytes    int64     `json:"bytes"`
		Problems []problem `json:"problems"`
	}{found.Err() == nil, found.Files, found.Rows, found.Size, problems})
}
