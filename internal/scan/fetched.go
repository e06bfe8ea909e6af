package scan

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/stage"
)

// fetched is a backend with some files in memory. In a bucket, each small data
// file would else cost a round trip for every column, one after another.
type fetched struct {
	stage.Backend
	files map[string][]byte // by path; nil if the fetch failed
}

// fetchSmall fetches the first of the files whole, as far as they are remote and
// fit the room that a row group would take. A failure is left for the read to meet.
func fetchSmall(ctx context.Context, from stage.Backend, files []datafile.File) fetched {
	const mostFiles, mostBytes = 64, 4 << 20
	if _, isRemote := from.(stage.Remote); !isRemote {
		return fetched{Backend: from}
	}
	var n int
	for size := int64(0); n < min(len(files), mostFiles) && size+files[n].Size <= mostBytes; n++ {
		size += files[n].Size
	}
	contents := make([][]byte, n)
	ahead.Each(from, 1, n, func(i int) { contents[i] = fetchWhole(ctx, from, files[i]) })
	f := fetched{from, make(map[string][]byte, n)}
	for i, content := range contents {
		f.files[files[i].Path] = content
	}
	return f
}

func fetchWhole(ctx context.Context, from stage.Backend, file datafile.File) []byte {
	stored, err := from.Stat(ctx, file.Path)
	if err != nil || stored.Size != file.Size {
		return nil
	}
	source, err := from.Open(ctx, stored)
	if err != nil {
		return nil
	}
	content := make([]byte, stored.Size)
	_, err = io.ReadFull(io.NewSectionReader(source, 0, stored.Size), content)
	if errors.Join(err, source.Close()) != nil {
		return nil
	}
	return content
}

func (f fetched) Stat(ctx context.Context, path string) (stage.File, error) {
	if content := f.files[path]; content != nil {
		return stage.File{Path: path, Size: int64(len(content))}, nil
	}
	return f.Backend.Stat(ctx, path)
}

func (f fetched) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	if content := f.files[file.Path]; content != nil {
		return inMemory{bytes.NewReader(content)}, nil
	}
	return f.Backend.Open(ctx, file)
}

type inMemory struct{ io.ReaderAt }

func (inMemory) Close() error { return nil }
