package decode

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/penstock/penstock/internal/types"
)

// Zip is what Settle calls a zip archive. No option names it.
const Zip = "ZIP"

const (
	// maxZipOverhead limits what is read of an archive before its file, and so the memory of its list of files.
	maxZipOverhead = 1 << 20
	// maxZipContent limits the file, unpacked. The archive declares that size, and is held to it.
	maxZipContent = 4 << 30
)

var errZipOverhead = fmt.Errorf("its list of files and other extra data are over the limit of %d MiB; unpack it first", maxZipOverhead>>20)

// unzip opens the only file of an archive. The list of files is at the archive's
// end, so an archive that cannot be read by ranges is held in memory.
func unzip(file Stored) (io.ReadCloser, error) {
	if file.Ranges == nil {
		whole, err := io.ReadAll(io.LimitReader(file.Sequence, MaxBuffered+1))
		if err != nil {
			return nil, err
		}
		if len(whole) > MaxBuffered {
			return nil, types.Errorf(types.CodeTooLarge, "the zip archive is over the limit of %d MiB for one whose reader cannot seek", MaxBuffered>>20)
		}
		file.Ranges, file.Size = bytes.NewReader(whole), int64(len(whole))
	}
	source := &zipSource{ranges: file.Ranges, size: file.Size}
	entry, err := source.findFile()
	if err != nil {
		return nil, source.blame(err)
	}
	if entry.UncompressedSize64 > maxZipContent {
		return nil, types.Errorf(types.CodeTooLarge, "the zip archive's file has %d bytes, over the limit of %d GiB; unpack it first, or use gzip or zstd",
			entry.UncompressedSize64, maxZipContent>>30)
	}
	content, err := source.open(entry)
	if err != nil {
		return nil, source.blame(err)
	}
	return &zipContent{ReadCloser: content, source: source, declared: &entry.FileHeader}, nil
}

// zipSource is an archive. It remembers whether the storage failed, which package zip may hide.
type zipSource struct {
	ranges  io.ReaderAt
	size    int64
	read    int
	opened  bool
	failure error
}

func (s *zipSource) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= s.size {
		return 0, io.EOF
	}
	s.read += len(p)
	if !s.opened && s.read > maxZipOverhead {
		return 0, errZipOverhead
	}
	n := int(min(int64(len(p)), s.size-offset))
	if err := ReadRange(s.ranges, p[:n], offset); err != nil {
		s.failure = err
		return 0, err
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (s *zipSource) findFile() (*zip.File, error) {
	archive, err := zip.NewReader(s, s.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, err
	}
	file, err := onlyFile(archive)
	if err != nil {
		return nil, err
	}
	const encrypted = 1
	if file.Flags&encrypted != 0 {
		return nil, errors.New("it is encrypted")
	}
	return file, nil
}

func (s *zipSource) open(file *zip.File) (io.ReadCloser, error) {
	if err := s.checkNotJoined(file); err != nil {
		return nil, err
	}
	s.opened = true
	raw, err := file.OpenRaw()
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(raw, int(min(s.size, 1<<20))) // each read may be a request to a cloud
	switch file.Method {
	case zip.Store:
		return io.NopCloser(buffered), nil
	case zip.Deflate:
		return flate.NewReader(buffered), nil
	default:
		return nil, fmt.Errorf("its file is compressed by method %d, and only Deflate is read; unpack it first", file.Method)
	}
}

// checkNotJoined refuses archives that were joined into one file, of which package zip reads only one.
func (s *zipSource) checkNotJoined(file *zip.File) error {
	const endRecord = "PK\x05\x06"
	start, err := file.DataOffset()
	if err != nil {
		return err
	}
	if start > s.size || file.CompressedSize64 > uint64(s.size-start) {
		return io.ErrUnexpectedEOF
	}
	end := start + int64(file.CompressedSize64)
	around, err := io.ReadAll(io.MultiReader(io.NewSectionReader(s, 0, start), io.NewSectionReader(s, end, s.size-end)))
	if err != nil {
		return err
	}
	if bytes.Count(around, []byte(endRecord)) > 1 {
		return errors.New("it is several archives joined together; unpack them first")
	}
	return nil
}

func onlyFile(archive *zip.Reader) (*zip.File, error) {
	var files []*zip.File
	for _, f := range archive.File {
		isFolder := strings.HasSuffix(f.Name, "/")
		isFromFinder := strings.HasPrefix(f.Name, "__MACOSX/") || path.Base(f.Name) == ".DS_Store"
		if !isFolder && !isFromFinder {
			files = append(files, f)
		}
	}
	if len(files) != 1 {
		return nil, fmt.Errorf("it holds %d files, and only an archive of one file loads; unpack it first", len(files))
	}
	return files[0], nil
}

// blame decides whether an error is the fault of the storage or of the data.
func (s *zipSource) blame(err error) error {
	if s.failure != nil {
		return s.failure
	}
	return types.Errorf(types.CodeUnreadable, "this is a zip archive that cannot be read: %v", err)
}

// zipContent is the file in an archive. It checks the size and the checksum
// itself, since package zip takes a checksum of zero for none.
type zipContent struct {
	io.ReadCloser
	source   *zipSource
	declared *zip.FileHeader

	size     uint64
	checksum uint32
	err      error
}

func (c *zipContent) Read(p []byte) (n int, err error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err = c.ReadCloser.Read(p)
	c.size += uint64(n)
	c.checksum = crc32.Update(c.checksum, crc32.IEEETable, p[:n])
	hasEnded := err == io.EOF // only a bare io.EOF is a clean end
	switch want := c.declared.UncompressedSize64; {
	case err != nil && !hasEnded:
		c.err = c.source.blame(err)
	case c.size > want, hasEnded && c.size < want:
		c.err = c.source.blame(fmt.Errorf("its file does not have the declared size of %d bytes", want))
	case hasEnded && c.checksum != c.declared.CRC32:
		c.err = c.source.blame(errors.New("its file does not have the declared checksum"))
	default:
		c.err = err
	}
	return n, c.err
}
