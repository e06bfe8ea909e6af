package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

// replayPart is neighbouring rejects of one origin, which one parser reads.
type replayPart struct {
	origin  *Origin
	places  []int   // of the rejects, in their reject file
	numbers []int64 // of their records in the origin, in rising order for a file

	// These are empty if the records are read from the staged file.
	rejects   []parse.Reject
	textBytes int
}

func (p *replayPart) add(r parse.Reject, place int) {
	p.places = append(p.places, place)
	p.numbers = append(p.numbers, r.Row)
	if p.origin.Stage == nil {
		p.rejects = append(p.rejects, r)
		p.textBytes += len(r.Record)
	}
}

// isFull never holds for the rejects of a staged file, so that the file is read once.
func (p *replayPart) isFull() bool {
	const mostRejects, mostBytes = 4096, 1 << 20
	return len(p.rejects) >= mostRejects || p.textBytes >= mostBytes
}

// source returns the kept records as a file of their own.
func (p *replayPart) source(plan *Plan) parse.Source {
	_, isJSON := plan.formatToParse().(format.JSON)
	text := append(make([]byte, 0, len(p.origin.Header)+p.textBytes+len(p.rejects)), p.origin.Header...)
	for _, r := range p.rejects {
		text = append(text, r.Record...)
		if isJSON && !bytes.HasSuffix(text, []byte{'\n'}) {
			text = append(text, '\n')
		}
	}
	return parse.Source{Name: p.origin.File.Path, ReaderAt: bytes.NewReader(text), Size: int64(len(text)), Appended: plan.streaming}
}

// withSource gives the kept records, or the whole staged file, to a survey.
func (p *replayPart) withSource(ctx context.Context, plan *Plan, survey func(parse.Source) error) error {
	if p.origin.Stage == nil {
		return survey(p.source(plan))
	}
	file := p.origin.File.File
	reader, err := plan.openStaged(ctx, p.origin.Stage.Backend(), file)
	if err != nil {
		return inFile(file.Path, err)
	}
	return errors.Join(survey(parse.Source{Name: file.Path, ReaderAt: reader, Size: file.Size}), reader.Close())
}

// indexOf returns which reject a parsed record is, by the record's number.
func (p *replayPart) indexOf(row int64) (index int, found bool) {
	if p.origin.Stage != nil {
		return slices.BinarySearch(p.numbers, row)
	}
	return int(row - 1), row >= 1 && row <= int64(len(p.places))
}

// after returns the kept records that follow one.
func (p *replayPart) after(index int) *replayPart {
	next := index + 1
	rest := &replayPart{origin: p.origin, places: p.places[next:], numbers: p.numbers[next:], rejects: p.rejects[next:], textBytes: p.textBytes}
	for _, r := range p.rejects[:next] {
		rest.textBytes -= len(r.Record)
	}
	return rest
}

func (s *replaySource) loadPart(ctx context.Context, load *Prepared, part *replayPart) error {
	if part.origin.Stage != nil {
		return s.loadFromFile(ctx, load, part)
	}
	for len(part.rejects) > 0 {
		err := s.loadFromText(ctx, load, part)
		fatal, isFatal := errors.AsType[*parse.Reject](err)
		if !isFatal {
			return err
		}
		s.noteFailure(load, part, *fatal)
		// What would end a file ends only its own record here, unless it is the header.
		index, isRecord := part.indexOf(fatal.Row)
		if !isRecord || fatal.Offset < int64(len(part.origin.Header)) {
			return nil
		}
		part = part.after(index)
	}
	return nil
}

func (s *replaySource) loadFromText(ctx context.Context, load *Prepared, part *replayPart) error {
	p := load.plan
	own, err := p.fillsFor(part.origin.File)
	if err != nil {
		return err
	}
	for i := range own.fills {
		own.fills[i].rowNumbers = part.numbers
	}
	source := part.source(p)
	source.Fallbacks = own.fallbacks
	stream := p.completing(ctx, p.parser.Open(ctx, source, load.reserve), own)
	defer stream.Close()
	return s.takeAll(load, part, stream)
}

// loadFromFile needs the origin's File to be the version that was loaded.
func (s *replaySource) loadFromFile(ctx context.Context, load *Prepared, part *replayPart) error {
	file := part.origin.File
	r, err := load.plan.open(ctx, part.origin.Stage.Backend(), file, load.reserve, peers{})
	if err != nil {
		return inFile(file.Path, err)
	}
	defer r.close()
	err = s.takeAll(load, part, r.stream)
	if fatal, isFatal := errors.AsType[*parse.Reject](err); isFatal {
		s.noteFailure(load, part, *fatal)
	} else if err != nil {
		return inFile(file.Path, err)
	}
	_, err = r.sum()
	return inFile(file.Path, err)
}

func (s *replaySource) takeAll(load *Prepared, part *replayPart, stream *completion) error {
	err := stream.each(func(block *parse.Block) error { return s.take(load, part, block) })
	for _, warning := range load.plan.redactWarnings(stream.Warnings()) {
		s.warn(warning)
	}
	return err
}

func (s *replaySource) warn(warning string) {
	if len(s.Warnings) < mostReportedOfReplay && !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// take writes the rows of a block that are among the part's rejects.
func (s *replaySource) take(load *Prepared, part *replayPart, block *parse.Block) error {
	for _, r := range block.Rejects {
		if _, isOurs := part.indexOf(r.Row); isOurs {
			s.noteFailure(load, part, r)
		}
	}
	wanted := make([]bool, block.Batch.Rows)
	for row := range wanted {
		index, isOurs := part.indexOf(rowNumber(block, row))
		if part.origin.Stage == nil && (!isOurs || !part.isRecord(index, block, row)) {
			return fmt.Errorf("the kept text of the rejects of %q does not read as the records that it was", part.origin.File.Path)
		}
		if isOurs {
			wanted[row] = true
			s.loaded[part.places[index]] = true
			s.Rows++
		}
	}
	block.Batch.DeleteFunc(func(row int) bool { return !wanted[row] })
	return load.rowFiles.write(block.Batch)
}

// isRecord reports whether a row was parsed from just the text of one reject.
func (p *replayPart) isRecord(index int, block *parse.Block, row int) bool {
	record := block.Records[row]
	return bytes.Equal(bytes.TrimSpace(block.Text[record.Start:record.End]), bytes.TrimSpace([]byte(p.rejects[index].Record)))
}

const mostReportedOfReplay = 100

// noteFailure keeps a present cause, at the place that its record had in the origin.
func (s *replaySource) noteFailure(load *Prepared, part *replayPart, cause parse.Reject) {
	if load.plan.isDrift(cause) {
		load.drifted = true
	}
	if len(s.Failures) == mostReportedOfReplay {
		return
	}
	if part.origin.Stage == nil {
		index, _ := part.indexOf(cause.Row)
		first := part.rejects[min(max(index, 0), len(part.rejects)-1)]
		cause.Line += first.StartLine - cause.StartLine
		cause.StartLine = first.StartLine
		cause.Row = first.Row
		cause.Offset = first.Offset
		cause.Record = first.Record
	}
	s.Failures = append(s.Failures, parse.Reject(*brief(cause)))
}
