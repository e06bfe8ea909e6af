package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

// Infer is penstock.DB.Infer.
func (e *engine) Infer(ctx context.Context, c Copy, maxRows int64) (*format.Schema, error) {
	schema := &format.Schema{}
	if err := e.InferEach(ctx, c, 0, maxRows, func(_ string, one *format.Schema) { schema.Merge(one) }); err != nil {
		return nil, err
	}
	return schema, nil
}

// InferEach serves INFER_SCHEMA, with the schema of each file. A limit of zero is none.
func (e *engine) InferEach(ctx context.Context, c Copy, maxFiles, maxRows int64, visit func(path string, one *format.Schema)) error {
	b := &bound{Copy: c, lake: e.lake}
	err := e.during(ctx, func(ctx context.Context) error {
		var err error
		if b.Copy, err = e.withDefaultFormat(ctx, c); err != nil {
			return err
		}
		files, err := b.selected(ctx)
		if maxFiles > 0 {
			files = files[:min(int64(len(files)), maxFiles)]
		}
		for i := 0; i < len(files) && err == nil; i++ {
			err = b.infer(ctx, files[i], maxRows, visit)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("infer a schema: %w", err)
	}
	return nil
}

// selected returns the Copy's files, loaded or not. It needs no table.
func (b *bound) selected(ctx context.Context) ([]stage.File, error) {
	if b.From == "" {
		return nil, errors.New("the option From names no stage")
	}
	if err := b.checkOptions(); err != nil {
		return nil, err
	}
	if err := b.findStage(ctx); err != nil {
		return nil, err
	}
	files, missing, err := b.files(ctx)
	if len(missing) > 0 {
		return nil, missingFile(types.CodeMissingFile, missing[0])
	}
	return files, err
}

func (b *bound) infer(ctx context.Context, file stage.File, maxRows int64, visit func(string, *format.Schema)) error {
	source, err := b.from.Backend().Open(ctx, file)
	if err != nil {
		return fmt.Errorf("file %q: %w", file.Path, err)
	}
	defer func() { _ = source.Close() }() // nothing was written, so nothing can be lost
	formats := wiring.Of[format.Reader]()
	options := &format.InferOptions{Name: file.Path, MaxRows: maxRows}
	folders := formats.NewTraits(b.Format).PartitionOf(file.Path)
	schema, err := formats.NewSchema(ctx, io.NewSectionReader(source, 0, file.Size), b.Format, options, folders)
	_, isData := errors.AsType[*format.RowError](err)
	switch {
	case err == nil:
		visit(file.Path, schema)
	case !isData:
		return fmt.Errorf("file %q: %w", file.Path, err)
	case b.spec.OnError.Aborts():
		return err
	}
	return nil
}
