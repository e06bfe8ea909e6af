package keyindex

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/zeebo/xxh3"

	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/stage"
)

// Write stores sorted entries with distinct hashes, whose sequences have that scale. It replaces any file at the path.
func Write(ctx context.Context, b stage.Backend, path string, entries []Entry, scale int) (datafile.File, error) {
	f, err := write(ctx, b, path, entries, layoutFor(entries, scale))
	if err != nil {
		return f, fmt.Errorf("writing the index %s: %w", path, err)
	}
	return f, nil
}

func layoutFor(entries []Entry, scale int) layout {
	l := layout{scale: scale}
	for i := range entries {
		switch s := entries[i].Sequence; {
		case s != decimal128.FromI64(int64(s.LowBits())):
			l.sequenceBytes = 16
		case s.LowBits() != 0:
			l.sequenceBytes = max(l.sequenceBytes, 8)
		}
	}
	l.homes = uint32(1 + len(entries)*5/(4*l.capacity()))
	return l
}

func write(ctx context.Context, b stage.Backend, path string, entries []Entry, l layout) (datafile.File, error) {
	dst, err := b.Create(ctx, path, stage.Overwrite)
	if err != nil {
		return datafile.File{}, err
	}
	hash := xxh3.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(dst, hash), min(256<<10, int(l.homes+1)*pageBytes))
	pages, err := writePages(buffered, crc32.ChecksumIEEE([]byte(path)), entries, l)
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		return datafile.File{}, errors.Join(err, dst.Abort())
	}
	if _, err := dst.Commit(); err != nil {
		return datafile.File{}, errors.Join(err, dst.Abort())
	}
	return datafile.File{Path: path, Rows: int64(len(entries)), Size: pages * pageBytes, Checksum: datafile.ChecksumOf(hash)}, nil
}

// writePages ends with a page that is not full, which tells a reader that no entry follows.
func writePages(w io.Writer, ofPath uint32, entries []Entry, l layout) (pages int64, _ error) {
	page := make([]byte, pageBytes)
	for isFull := false; isFull || pages < int64(l.homes); pages++ {
		clear(page)
		count := 0
		for count < min(len(entries), l.capacity()) && l.home(entries[count].Hash) <= pages {
			l.putEntry(page[headerBytes+count*l.entryBytes():], &entries[count])
			count++
		}
		entries = entries[count:]
		isFull = count == l.capacity()

		order.PutUint32(page, l.homes)
		order.PutUint16(page[4:], uint16(count))
		page[6] = byte(l.sequenceBytes)
		page[7] = byte(l.scale)
		order.PutUint32(page[pageBytes-crc32.Size:], checksum(ofPath, pages, page))
		if _, err := w.Write(page); err != nil {
			return 0, err
		}
	}
	return pages, nil
}
