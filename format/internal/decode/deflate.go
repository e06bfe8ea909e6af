package decode

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/penstock/penstock/format/internal/inflate"
	"github.com/penstock/penstock/internal/filetype"
)

var errChecksum = errors.New("the checksum does not match, so the data is corrupt")

// deflated is a DEFLATE stream in any of its wrappings. Their libraries read just the headers.
type deflated struct {
	inflater   inflate.Reader
	gzipHeader gzip.Reader

	input       *bufio.Reader
	compression string
	sum         hash.Hash32
	size        uint32
}

func (d *deflated) open(input *bufio.Reader, compression string) (err error) {
	d.input, d.compression, d.sum, d.size = input, compression, crc32.NewIEEE(), 0
	switch compression {
	case filetype.GzipName:
		err = d.gzipHeader.Reset(input)
	case filetype.ZlibName:
		d.sum = adler32.New()
		_, err = zlib.NewReader(input)
	}
	d.inflater.Reset(input)
	return err
}

func (d *deflated) Read(p []byte) (int, error) {
	n, err := d.inflater.Read(p)
	_, _ = d.sum.Write(p[:n])               // a hash cannot fail
	if d.size += uint32(n); err != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		return n, err
	}
	var trailer []byte
	switch d.compression {
	case filetype.GzipName:
		trailer = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, d.sum.Sum32()), d.size)
	case filetype.ZlibName:
		trailer = d.sum.Sum(nil)
	}
	stored := make([]byte, len(trailer))
	if _, err := io.ReadFull(d.input, stored); err != nil {
		return n, io.ErrUnexpectedEOF
	} else if string(stored) != string(trailer) {
		return n, errChecksum
	}
	return n, io.EOF
}
