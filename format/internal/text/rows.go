package text

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// NoColumn stands for the column of a fault that concerns the whole record.
const NoColumn = -1

// Rows collects what a grammar finds in one chunk. The grammar works a group of
// records at a time: it adds them, converts them column by column, and commits,
// which moves those that failed from the batch to the faults.
type Rows struct {
	// Scratch is where a grammar writes texts that are not in the input as they
	// are. It is emptied at each commit.
	Scratch []byte

	parser  *Parser
	in      Input
	passed  position // of the end of the last group that was examined
	invalid bool     // the input has invalid UTF-8 somewhere before that
	batch   *column.Batch
	records []parse.Record // the rows of batch, then the open group
	count   int32          // records added
	absent  [][]int32      // as parse.Block.Absent
	faults  []fault
	fatal   *fault
	size    int // bytes of the faults

	groupFaults []fault
	failed      []bool // by row of the group; may be short
	report      convert.Report
	doomed      []int

	shortened []int    // columns that lost digits
	unmatched []string // keys that match no column
	warnings  []string
}

type fault struct {
	record parse.Record
	at     int
	column int
	err    *types.Error
}

func (p *Parser) newRows(in Input) *Rows {
	r, ok := p.rows.Get().(*Rows)
	if !ok {
		r = new(Rows)
	}
	*r = Rows{
		parser: p, in: in, batch: p.batches.Get(),
		Scratch: r.Scratch[:0], records: r.records[:0], faults: r.faults[:0], groupFaults: r.groupFaults[:0],
		failed: r.failed[:0], report: r.report, doomed: r.doomed, absent: r.absent,
	}
	for col := range r.absent {
		r.absent[col] = r.absent[col][:0]
	}
	return r
}

// examine validates the input up to the end of the open group, and counts its
// lines. The grammar has just read those bytes, so they are in the cache.
func (r *Rows) examine() {
	if r.Open() == 0 {
		return
	}
	if end := int64(r.records[len(r.records)-1].End); end > r.passed.offset {
		group := r.in.Data[r.passed.offset:end]
		r.invalid = r.invalid || !r.parser.kernels.ValidUTF8(group)
		r.passed = r.passed.after(group, r.parser.options.LineEnd)
	}
}

// span counts what lies in the first n bytes of the input, which hold all the records.
func (r *Rows) span(n int) position {
	span := r.passed.after(r.in.Data[r.passed.offset:n], r.parser.options.LineEnd)
	span.records = int64(r.count)
	return span
}

func (r *Rows) release() {
	if r.batch != nil {
		r.batch.Release()
	}
	r.batch, r.in.Data = nil, nil
	r.parser.rows.Put(r)
}

// GroupSize returns how many records a group may have: enough to make a loop
// over one column worthwhile, and few enough to stay in the cache.
func GroupSize(columns int) int { return min(max((64<<10)/columns, 4), 1024) }

// Open returns the number of records in the open group.
func (r *Rows) Open() int { return len(r.records) - r.batch.Rows }

// Add puts a record in the open group.
func (r *Rows) Add(start, end int) {
	r.records = append(r.records, parse.Record{Start: int32(start), End: int32(end), Index: r.count})
	r.count++
}

// MarkAbsent notes that the latest record lacks the field of a column that has a fallback.
func (r *Rows) MarkAbsent(col int) {
	if r.absent == nil {
		r.absent = make([][]int32, len(r.parser.columns))
	}
	r.absent[col] = append(r.absent[col], r.count-1)
}

func (r *Rows) isAbsent(col, row int) bool {
	if r.absent == nil {
		return false
	}
	_, found := slices.BinarySearch(r.absent[col], r.records[r.batch.Rows+row].Index)
	return found
}

// Fail rejects a row of the open group for a fault at that position in the
// input. A row keeps its first fault.
func (r *Rows) Fail(row, at, column int, err *types.Error) {
	if r.hasFailed(row) {
		return
	}
	if row >= len(r.failed) {
		r.failed = append(r.failed, make([]bool, row+1-len(r.failed))...)
	}
	r.failed[row] = true
	r.groupFaults = append(r.groupFaults, fault{r.records[r.batch.Rows+row], at, column, err})
}

func (r *Rows) hasFailed(row int) bool { return row < len(r.failed) && r.failed[row] }

// mostOfFatalRecord bounds the bytes that are kept of the record at which a file ends.
const mostOfFatalRecord = 4 << 10

// Fatal ends the file at the record from start, which was read up to end.
func (r *Rows) Fatal(start, at, end int, err *types.Error) {
	record := parse.Record{Start: int32(start), End: int32(min(end, start+mostOfFatalRecord)), Index: r.count}
	r.fatal = &fault{record, at, NoColumn, err}
}

// Fits reports whether a record that had to be read up to end, whether or not
// that was enough, is within the size limit. If not, it ends the file.
func (r *Rows) Fits(start, end int) bool {
	if end-start > MaxRecordSize {
		r.Fatal(start, start, end, errTooLarge())
		return false
	}
	return true
}

func errTooLarge() *types.Error {
	return types.Errorf(types.CodeTooLarge, "the record is over the record size limit of %d MiB: look for a quote or bracket "+
		"that is never closed, the wrong record delimiter, or a JSON array that needs StripOuterArray", MaxRecordSize>>20)
}

// Suspect has texts checked for invalid UTF-8 even though the input has none.
func (r *Rows) Suspect() { r.invalid = true }

// ReplacesInvalid reports whether invalid text is loaded with U+FFFD, and not rejected.
func (r *Rows) ReplacesInvalid() bool { return r.parser.options.ReplaceInvalid }

// Warn notes something that was read and not kept, once however often it is met.
func (r *Rows) Warn(warning string) { r.warnings = addFew(r.warnings, warning) }

// Unmatched notes a key that matches no column.
func (r *Rows) Unmatched(name string) { r.unmatched = addFew(r.unmatched, name) }

func addFew[T comparable](list []T, item T) []T {
	if len(list) > mostListed || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// TakesSpans reports whether ConvertSpans may be called for a column of the open group.
func (r *Rows) TakesSpans(col int) bool {
	r.examine()
	return !r.invalid && r.parser.converters[col].TakesSpans()
}

// ConvertSpans goes on filling a column of the open group, as far as [convert.Converter.AppendSpans] can.
func (r *Rows) ConvertSpans(col int, data []byte, spans []convert.Span) (done int) {
	return r.parser.converters[col].AppendSpans(&r.batch.Vectors[col], data, spans, r.parser.kernels)
}

// UndoubleLast leaves one of each two quotes in the text that a column was given last.
func (r *Rows) UndoubleLast(col int, quote byte) {
	v := &r.batch.Vectors[col]
	last := len(v.Offsets) - 1
	rest := v.Text(last - 1)
	v.Bytes = v.Bytes[:v.Offsets[last-1]]
	for i := bytes.IndexByte(rest, quote); i >= 0; i = bytes.IndexByte(rest, quote) {
		v.Bytes = append(v.Bytes, rest[:i+1]...)
		rest = rest[i+2:]
	}
	v.Bytes = append(v.Bytes, rest...)
	v.Offsets[last] = int32(len(v.Bytes))
}

// Convert goes on filling a column of the open group. A nil text is NULL. position
// gives the place of a row's field in the input, and is called only on a fault.
func (r *Rows) Convert(col int, texts [][]byte, position func(row int) int) {
	def, converter := &r.parser.columns[col], r.parser.converters[col]
	vector := &r.batch.Vectors[col]
	first := vector.Len() - r.batch.Rows
	fail := func(i int, err *types.Error) { r.Fail(first+i, position(first+i), col, err) }
	r.examine()
	if r.invalid && column.LayoutOf(def.Type) == column.Bytes {
		r.checkUTF8(texts, fail)
	}
	r.report.Reset()
	converter.Append(vector, texts, &r.report)
	for _, i := range r.report.Failed {
		if !r.hasFailed(first + i) {
			fail(i, converter.Explain(texts[i]))
		}
	}
	if r.report.Shortened > 0 && !slices.Contains(r.shortened, col) {
		r.shortened = append(r.shortened, col)
	}
	if def.NotNull && len(vector.Null) > r.batch.Rows {
		for i, text := range texts {
			if text == nil && !r.hasFailed(first+i) && !r.isAbsent(col, first+i) {
				fail(i, types.NullError())
			}
		}
	}
}

func (r *Rows) checkUTF8(texts [][]byte, fail func(row int, err *types.Error)) {
	for row, text := range texts {
		switch {
		case utf8.Valid(text):
		case r.parser.options.ReplaceInvalid:
			start := len(r.Scratch)
			r.Scratch = AppendValid(r.Scratch, text)
			texts[row] = r.Scratch[start:]
		default:
			fail(row, EncodingError(text))
			texts[row] = nil
		}
	}
}

// AppendValid appends text with U+FFFD for each byte that is not valid UTF-8.
func AppendValid(dst, text []byte) []byte {
	for _, r := range string(text) {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// EncodingError refuses text that is not valid UTF-8.
func EncodingError(text []byte) *types.Error {
	return types.Errorf(types.CodeEncoding, "%s is not valid text: give the file's Encoding, such as WINDOWS1252; in JSON, "+
		"\\xff may stand for half a surrogate pair. ReplaceInvalid loads it with U+FFFD", types.Quote(text))
}

// Commit closes the open group, and reports whether there is room for another.
func (r *Rows) Commit() (room bool) {
	if r.Open() == 0 {
		return r.fatal == nil
	}
	first := r.batch.Rows == 0 && len(r.faults) == 0
	reached := int(r.records[len(r.records)-1].End)
	if len(r.groupFaults) > 0 {
		r.dropFailed()
	}
	r.batch.Rows, r.Scratch = len(r.records), r.Scratch[:0]

	const recordSize = 12
	size, limit := r.batch.Size()+recordSize*len(r.records)+r.size, r.parser.outputLimit()
	if first && reached < r.in.Stop {
		r.batch.Expect(min(float64(r.in.Stop)/float64(reached), float64(limit)/float64(size)))
	}
	return size < limit && r.fatal == nil
}

func (r *Rows) dropFailed() {
	const rejectOverhead = 256
	r.doomed = r.doomed[:0]
	for row, failed := range r.failed {
		if failed {
			r.doomed = append(r.doomed, r.batch.Rows+row)
		}
	}
	for col, converter := range r.parser.converters {
		if converter != nil {
			r.batch.Vectors[col].Delete(r.doomed)
		}
	}
	r.records = column.Delete(r.records, r.doomed)

	slices.SortFunc(r.groupFaults, func(a, b fault) int { return int(a.record.Index - b.record.Index) })
	for _, f := range r.groupFaults {
		r.size += rejectOverhead + len(f.err.Message) + int(f.record.End-f.record.Start)
	}
	r.faults = append(r.faults, r.groupFaults...)
	r.groupFaults, r.failed = r.groupFaults[:0], r.failed[:0]
}
