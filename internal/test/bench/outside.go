package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
)

//go:embed testdata/outside.py
var outsideScript string

// outside is the command that runs the script.
func (c config) outside(args ...string) []string {
	return append([]string{c.python, "-c", outsideScript}, args...)
}

// declared gives the columns to the script.
func (w workload) declared() (columns []string) {
	for _, column := range w.columns {
		columns = append(columns, column.Name+":"+string(column.Type))
	}
	return columns
}

// convertInput has the usual writer of a workload's format write its origin's rows to path.
func convertInput(ctx context.Context, c config, w workload, path string) error {
	if c.python == "" {
		return errors.New("its input is written by PyArrow or fastavro, so it needs -python")
	}
	if err := prepareInput(ctx, c, *w.origin); err != nil {
		return err
	}
	command := append(c.outside("write", path, filepath.Join(c.data, w.origin.path)), w.declared()...)
	if out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
