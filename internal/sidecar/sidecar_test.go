package sidecar

import (
	"bytes"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

var someExtras = []types.Extra{0, 0, types.NewExtra(-8*3600, 999), types.NewExtra(-8*3600, 999), types.NewExtra(types.MaxOffset, 1), 0}

func placeOf(block []byte) Place {
	return Place{Type: types.Finest(types.TimestampTZ), Size: int64(len(block)), Checksum: crc32.ChecksumIEEE(block)}
}

func read(place string, file []byte, rows int) ([]types.Extra, error) {
	r, err := NewReader(place)
	if err != nil {
		return nil, err
	}
	if err := r.Load(bytes.NewReader(file), int64(len(file)), int64(rows)); err != nil {
		return nil, err
	}
	v := column.NewVector(r.Type)
	extras := make([]types.Extra, rows)
	for row := range extras {
		v.Int64s = append(v.Int64s, 0)
		r.Complete(&v, 1)
		extras[row] = v.Extra(row)
	}
	return extras, nil
}

func TestDamageIsNoticed(t *testing.T) {
	block := Append(nil, slices.Values(someExtras))
	place, rows := placeOf(block), len(someExtras)
	if got, err := read(place.String(), block, rows); err != nil || !slices.Equal(got, someExtras) {
		t.Fatalf("got %v and %v", got, err)
	}
	refused := func(what, place string, file []byte, rows int) {
		if _, err := read(place, file, rows); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	for i := range block {
		changed := slices.Clone(block)
		changed[i] ^= 1
		refused("a changed bit", place.String(), changed, rows)
	}
	refused("a short file", place.String(), block[1:], rows)
	refused("too few rows", place.String(), block, rows+1)
	refused("too many rows", place.String(), block, rows-1)
	refused("a huge size", "TIME(9) 0 99999999999 0", block, rows)
	place.Type = types.Finest(types.TimestampNTZ)
	refused("an offset in a type that has none", place.String(), block, rows)
}

func FuzzRead(f *testing.F) {
	block := Append(nil, slices.Values(someExtras))
	f.Add(placeOf(block).String(), block, uint8(len(someExtras)))
	f.Fuzz(func(t *testing.T, place string, block []byte, rows uint8) {
		for _, place := range []string{place, placeOf(block).String()} {
			extras, err := read(place, block, int(rows))
			if err != nil {
				continue
			}
			again := Append(nil, slices.Values(extras))
			if got, err := read(placeOf(again).String(), again, int(rows)); err != nil || !slices.Equal(got, extras) {
				t.Fatalf("%v is read back as %v: %v", extras, got, err)
			}
		}
	})
}
