package datafile

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/penstock/penstock/stage"
)

// The ways in which a file differs from its description, as Check finds them.
const (
	WrongSize     = "wrong size"
	WrongChecksum = "wrong checksum"
	WrongRowCount = "wrong row count"
)

// Mismatch is such a difference.
type Mismatch struct{ Kind, Detail string }

func (m *Mismatch) Error() string { return m.Detail }

func mismatch[T comparable](kind, what string, got, want T) error {
	if got == want {
		return nil
	}
	return &Mismatch{kind, fmt.Sprintf("its %s is %v, not %v", what, got, want)}
}

// Check reads a file whole. An error that is no *Mismatch is the storage's.
func Check(ctx context.Context, b stage.Backend, f File) (err error) {
	stored, err := b.Stat(ctx, f.Path)
	if err != nil {
		return err
	}
	if err := mismatch(WrongSize, "size", stored.Size, f.Size); err != nil {
		return err
	}
	src, err := b.Open(ctx, stored)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, src.Close()) }()
	const mostAtOnce = 4 << 20
	hash := xxh3.New()
	_, err = io.CopyBuffer(hash, io.NewSectionReader(src, 0, f.Size), make([]byte, min(f.Size+1, mostAtOnce)))
	if err != nil {
		return err
	}
	if err := mismatch(WrongChecksum, "checksum", ChecksumOf(hash), f.Checksum); err != nil {
		return err
	}
	if !IsParquet(f.Path) {
		return nil
	}
	file, err := readMetadata(src, f)
	if err != nil {
		return err
	}
	return mismatch(WrongRowCount, "row count", file.NumRows, f.Rows)
}

// ChecksumOf returns File.Checksum, given the hash of the whole file.
func ChecksumOf(hash *xxh3.Hasher) string {
	sum := hash.Sum128().Bytes()
	return hex.EncodeToString(sum[:])
}
