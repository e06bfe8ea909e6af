package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// prepareData generates the input of those workloads that the folder lacks.
func prepareData(ctx context.Context, c config) error {
	if err := os.MkdirAll(c.data, 0o755); err != nil {
		return err
	}
	if err := claimScale(c.data, c.scale); err != nil {
		return err
	}
	for _, w := range c.workloads {
		if err := prepareInput(ctx, c, w); err != nil {
			return fmt.Errorf("preparing %s: %w", w.name, err)
		}
	}
	return nil
}

func prepareInput(ctx context.Context, c config, w workload) error {
	if w.plain != nil {
		if err := prepareInput(ctx, c, *w.plain); err != nil {
			return err
		}
	}
	if _, err := os.Stat(filepath.Join(c.data, w.path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	log.Printf("generating %s", w.path)
	return generate(ctx, c, w)
}

// claimScale keeps a folder to the scale that it was first used with.
func claimScale(dir string, scale float64) error {
	path, want := filepath.Join(dir, "scale"), fmt.Sprint(scale)
	have, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(path, []byte(want), 0o644)
	}
	if err == nil && string(have) != want {
		return fmt.Errorf("%s holds data of scale %q, not %q: use another folder", dir, have, want)
	}
	return err
}

// generate gives the input its name only once it is whole.
func generate(ctx context.Context, c config, w workload) (err error) {
	scratch, err := os.MkdirTemp(c.data, ".partial-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	partial := filepath.Join(scratch, w.path)
	if w.origin != nil {
		err = convertInput(ctx, c, w, partial)
	} else {
		err = writeInput(ctx, w, w.rows(c.scale), partial)
	}
	if err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(c.data, w.path))
}

func writeInput(ctx context.Context, w workload, rows int64, path string) error {
	s, id := newSource(), int64(0)
	writeRows := func(path string, n int64) error {
		return writeFile(path, func(out *bufio.Writer) error {
			for range n {
				if err := ctx.Err(); err != nil {
					return err
				}
				id++
				w.writeRow(out, s, id)
			}
			return nil
		})
	}
	if w.rowsPerFile == 0 {
		return writeRows(path, rows)
	}
	err := os.Mkdir(path, 0o755)
	for i := int64(0); err == nil && id < rows; i++ {
		err = writeRows(filepath.Join(path, fmt.Sprintf("%06d.csv", i)), w.rowsPerFile)
	}
	return err
}

// writeFile compresses a file whose name ends in .gz. It syncs, so that the
// writing back of the input does not compete with a timed run.
func writeFile(path string, fill func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	disk := bufio.NewWriterSize(file, 64<<10)
	if strings.HasSuffix(path, ".gz") {
		err = compress(disk, fill)
	} else {
		err = fill(disk)
	}
	return errors.Join(err, disk.Flush(), file.Sync(), file.Close())
}

func compress(to io.Writer, fill func(*bufio.Writer) error) error {
	stream := gzip.NewWriter(to)
	text := bufio.NewWriter(stream)
	return errors.Join(fill(text), text.Flush(), stream.Close())
}
