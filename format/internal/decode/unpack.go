package decode

import (
	"bytes"
	"errors"
	"io"

	"github.com/penstock/penstock/internal/filetype"
)

// Stored is a file's bytes as they are stored.
type Stored struct {
	Sequence io.Reader
	Ranges   io.ReaderAt // nil if the file can only be read in sequence
	Size     int64       // of Ranges
}

// Unpack is Decompress for a whole file, under a compression that Settle returned.
// It also opens a zip archive of one file, and a file that was gzipped twice.
func Unpack(file Stored, compression string) (io.ReadCloser, error) {
	if compression == Zip {
		return unzip(file)
	}
	plain, err := Decompress(file.Sequence, compression)
	if err != nil || compression != filetype.GzipName {
		return plain, err
	}
	return &gunzipAgain{outer: plain}, nil
}

// gunzipAgain undoes a second gzip, if there is one. Services such as Firehose
// gzip data that was gzipped already. Like Decompress, it reads nothing until its first Read.
type gunzipAgain struct {
	outer io.ReadCloser
	inner io.ReadCloser // nil before the first Read
}

func (g *gunzipAgain) Read(p []byte) (int, error) {
	if g.inner == nil {
		head := make([]byte, len(filetype.GzipMagic))
		n, _ := Fill(g.outer, head) // the decompressor repeats its error
		compression := filetype.NoneName
		if string(head[:n]) == filetype.GzipMagic {
			compression = filetype.GzipName
		}
		inner, err := Decompress(io.MultiReader(bytes.NewReader(head[:n]), g.outer), compression)
		if err != nil {
			return 0, err
		}
		g.inner = inner
	}
	return g.inner.Read(p)
}

func (g *gunzipAgain) Close() error {
	if g.inner == nil {
		return g.outer.Close()
	}
	return errors.Join(g.inner.Close(), g.outer.Close())
}
