package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// Infer is penstock.DB.Infer.
func (e *engine) Infer(ctx context.Context, c Copy, maxRows int64) (*format.Schema, error) {
	schema := &format.Schema{}
	merge := func(_ string, one *format.Schema) { schema.Merge(one) }
	if err := e.InferEach(ctx, c, 0, maxRows, merge); err != nil {
		return nil, err
	}
	return schema, nil
}

// InferEach serves INFER_SCHEMA, with the schema of each file. A limit of zero is none.
func (e *engine) InferEach(ctx context.Context, c Copy, maxFiles, maxRows int64, visit func(path string, one *format.Schema)) error {
	err := e.whileOpen(ctx, func(ctx context.Context) error {
		return e.inferEach(ctx, c, maxFiles, maxRows, visit)
	})
	if err != nil {
		return fmt.Errorf("infer a schema: %w", err)
	}
	return nil
}

// inferEach reads the Copy's files, loaded or not. It needs no table.
func (e *engine) inferEach(ctx context.Context, c Copy, maxFiles, maxRows int64, visit func(string, *format.Schema)) error {
	c, err := e.withDefaultFormat(ctx, c)
	if err != nil {
		return err
	}
	if c.From == "" {
		return errors.New("the option From names no stage")
	}
	compiled, err := c.compileWithoutTable()
	if err != nil {
		return err
	}
	from, err := findStage(ctx, e.lake, c)
	if err != nil {
		return err
	}
	var files []stage.File
	keepFirst := func(file stage.File, skip loadmeta.Reason) error {
		if skip == "" && (maxFiles <= 0 || int64(len(files)) < maxFiles) {
			files = append(files, file)
		}
		return nil
	}
	// The listing goes on past those files, since the log of a table may come later.
	missing, err := selectFiles(ctx, from, c, compiled.pattern, keepFirst)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		return missingFile(types.CodeMissingFile, missing[0])
	}
	for _, file := range files {
		schema, err := inferFile(ctx, from, file, c.Format, maxRows)
		_, isBadData := errors.AsType[*format.RowError](err)
		switch {
		case err == nil:
			visit(file.Path, schema)
		case !isBadData:
			return fmt.Errorf("file %q: %w", file.Path, err)
		case compiled.spec.OnError.Aborts():
			return err // a RowError names its file
		}
	}
	return nil
}

func inferFile(ctx context.Context, from *stage.Stage, file stage.File, f format.Format, maxRows int64) (*format.Schema, error) {
	source, err := from.Backend().Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // nothing was written, so nothing can be lost
	formats := wiring.Of[format.Reader]()
	content := io.NewSectionReader(source, 0, file.Size)
	options := &format.InferOptions{Name: file.Path, MaxRows: maxRows}
	folders := formats.NewTraits(f).PartitionOf(file.Path)
	return formats.NewSchema(ctx, content, f, options, folders)
}
