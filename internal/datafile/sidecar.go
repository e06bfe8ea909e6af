package datafile

import (
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/sidecar"
	"github.com/penstock/penstock/internal/types"
)

// encodedSidecar is that of a column chunk. It is empty if every Extra is zero.
type encodedSidecar struct {
	sidecar.Place // but for its Offset
	pieces        [][]byte
}

func (e *encoder) encodeSidecar(src source) encodedSidecar {
	if !src.needsSidecar && !slices.ContainsFunc(src.stored, span.hasExtras) {
		return encodedSidecar{}
	}
	e.runs = sidecar.Append(e.runs[:0], src.extras)
	place := sidecar.Place{Type: src.Type, Size: int64(len(e.runs)), Checksum: crc32.ChecksumIEEE(e.runs)}
	return encodedSidecar{place, e.spool.store(nil, e.runs)}
}

func (s span) hasExtras() bool {
	extras := s.Extras[min(s.from, len(s.Extras)):min(s.to, len(s.Extras))]
	return slices.ContainsFunc(extras, func(e types.Extra) bool { return e != 0 })
}

// extras yields that of each row.
func (s source) extras(yield func(types.Extra) bool) {
	row := s.from
	for sp := range s.spans() {
		for ; row < sp.end(); row++ {
			var extra types.Extra
			if row >= sp.row {
				extra = sp.Extra(sp.from + row - sp.row)
			}
			if !yield(extra) {
				return
			}
		}
	}
	for row < s.to && yield(0) {
		row++
	}
}

// placeSidecars records the sidecars of a row group, which were written from offset on.
func placeSidecars(group *format.RowGroup, chunks []chunk, offset int64) {
	for i := range chunks {
		place := chunks[i].sidecar.Place
		if place.Size == 0 {
			continue
		}
		place.Offset = offset
		offset += place.Size
		meta := &group.Columns[i].MetaData
		meta.KeyValueMetadata = append(meta.KeyValueMetadata, format.KeyValue{Key: sidecar.Key, Value: place.String()})
	}
}

// loadSidecar returns nil for a chunk that has none.
func loadSidecar(file io.ReaderAt, size int64, meta *format.ColumnMetaData) (*sidecar.Reader, error) {
	at := slices.IndexFunc(meta.KeyValueMetadata, func(entry format.KeyValue) bool { return entry.Key == sidecar.Key })
	if at < 0 {
		return nil, nil
	}
	r, err := sidecar.NewReader(meta.KeyValueMetadata[at].Value)
	if err != nil {
		return nil, damaged(err)
	}
	err = r.Load(file, size, meta.NumValues)
	if errors.Is(err, sidecar.ErrDamaged) {
		return nil, damaged(err)
	}
	return r, err
}
