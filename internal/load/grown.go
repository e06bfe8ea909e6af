package load

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// A file that has only grown loads only its new records. Byte offsets cannot
// find them: the old end may lie inside a record, and the text may be in another
// encoding than the bytes. So the old bytes are first parsed as the whole file
// that they were, for their last record. Then the new file is parsed from its
// start, which keeps its header and its line and row numbers, and the records up
// to that one are dropped.
//
// If that record now reads differently, the old end was torn. A torn record that
// was rejected loads now. One that may have loaded is a wrong row in the table,
// and the file fails until the user has put that right.

// lastRecord is the last record of a file's old version.
type lastRecord struct {
	parse.Reject      // its place and text; Row is 0 if there was no record
	rejected     bool // it is not in the table
}

func (p *Plan) openGrown(ctx context.Context, source parse.Source, old Earlier, share *budget.Share) parse.Stream {
	start := source
	start.ReaderAt = io.NewSectionReader(source.ReaderAt, 0, old.Size)
	start.Size = old.Size
	last, err := findLastRecord(p.parser.Open(ctx, start, share))
	if err != nil {
		return parse.Failed(err)
	}
	// Other options than these may have accepted the record.
	last.rejected = last.rejected && old.HadErrors
	return &newRecords{Stream: p.parser.Open(ctx, source, share), last: last, delimiter: recordDelimiter(p.spec.Format), passed: last.Row == 0}
}

// recordDelimiter returns what a format names as the end of a record, if anything.
func recordDelimiter(f format.Format) string {
	var delimiter string
	switch csv := f.(type) {
	case format.CSV:
		delimiter = csv.RecordDelimiter
	case *format.CSV:
		delimiter = csv.RecordDelimiter
	}
	if delimiter == format.None {
		return ""
	}
	return delimiter
}

func findLastRecord(stream parse.Stream) (last lastRecord, err error) {
	defer stream.Close()
	for {
		block, err := stream.Next()
		if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
			return last, nil
		}
		if err != nil {
			return last, err
		}
		if n := len(block.Records); n > 0 {
			last = lastRecord{Reject: block.Locate(block.Records[n-1])}
		}
		if n := len(block.Rejects); n > 0 && block.Rejects[n-1].Row > last.Row {
			last = lastRecord{Reject: block.Rejects[n-1], rejected: true}
		}
		block.Batch.Release()
	}
}

// newRecords is the stream of a grown file, less the records of its old version.
type newRecords struct {
	parse.Stream
	last      lastRecord
	delimiter string // which the last record may have lacked
	passed    bool
	dropped   int64
}

func (s *newRecords) Next() (*parse.Block, error) {
	if s.passed {
		return s.Stream.Next()
	}
	for {
		block, err := s.Stream.Next()
		if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
			return nil, s.torn()
		}
		if err != nil {
			return nil, err
		}
		now, found := recordAt(block, s.last.Row)
		if !found {
			block.Batch.Release()
			continue
		}
		s.dropped, err = s.countOld(now)
		if err != nil {
			block.Batch.Release()
			return nil, err
		}
		s.passed = true
		dropThrough(block, s.dropped)
		return block, nil
	}
}

// countOld returns how many records are not new, given the last old one as it reads now.
func (s *newRecords) countOld(now parse.Reject) (int64, error) {
	was, is := strings.TrimRight(s.last.Record, "\r\n"), strings.TrimRight(now.Record, "\r\n")
	switch {
	case now.StartLine != s.last.StartLine:
		return 0, s.torn()
	case is == was, now.Record == s.last.Record+s.delimiter:
		return s.last.Row, nil
	case s.last.rejected && strings.HasPrefix(is, was):
		return s.last.Row - 1, nil
	default:
		return 0, s.torn()
	}
}

func (s *newRecords) torn() *parse.Reject {
	r := s.last.Reject
	r.Code, r.Column = types.CodeUnreadable, ""
	r.Message = fmt.Sprintf("the file has grown since it was loaded, and its last record then, %s, was incomplete; "+
		"delete the file's rows, and load it again with Force", types.Quote(strings.TrimRight(r.Record, "\r\n")))
	return &r
}

func (s *newRecords) Warnings() []string {
	warnings := s.Stream.Warnings()
	if s.dropped == 0 {
		return warnings
	}
	return append(slices.Clip(warnings), fmt.Sprintf("the file has grown, and only the records after record %d are new", s.dropped))
}

// Detected returns what format.Auto chose, or nil.
func (s *newRecords) Detected() format.Format { return detected(s.Stream) }

// recordAt returns the place and text of a file's record, good or bad, if the block has it.
func recordAt(block *parse.Block, row int64) (parse.Reject, bool) {
	if i := slices.IndexFunc(block.Rejects, func(r parse.Reject) bool { return r.Row == row }); i >= 0 {
		return block.Rejects[i], true
	}
	if i := slices.IndexFunc(block.Records, func(r parse.Record) bool { return block.FirstRow+int64(r.Index) == row }); i >= 0 {
		return block.Locate(block.Records[i]), true
	}
	return parse.Reject{}, false
}

// dropThrough takes the file's records up to that number out of a block.
func dropThrough(block *parse.Block, row int64) {
	var old []int
	for i, r := range block.Records {
		if block.FirstRow+int64(r.Index) <= row {
			old = append(old, i)
		}
	}
	for i := range block.Batch.Vectors {
		if parsed := &block.Batch.Vectors[i]; parsed.Len() > 0 {
			parsed.Delete(old)
		}
	}
	block.Batch.Rows -= len(old)
	block.Records = block.Records[len(old):]
	block.Rejects = slices.DeleteFunc(block.Rejects, func(r parse.Reject) bool { return r.Row <= row })
}
