package load

import (
	"io"
	"slices"
	"sort"

	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/typed"
	"github.com/penstock/penstock/internal/types"
)

// NewTarget returns what typed rows are bound to for a stream plan. It returns nil if the
// plan needs its rows as text, because it does more than put fields in columns of their names.
func (p *Plan) NewTarget() *typed.Target {
	if p.transform != nil || p.match == parse.ByPosition || len(p.spec.Select)+len(p.spec.Metadata) > 0 {
		return nil
	}
	if p.deleteWhen != nil && p.deleteWhen.MayFail {
		return nil // only a row that has text can be rejected
	}
	slots := make([]typed.Slot, len(p.fields))
	for i, f := range p.fields {
		slots[i] = typed.Slot{Column: p.parsed[f.Column], Position: f.Column, HasFallback: p.fallbacks.Of(i) != parse.NoFallback}
	}
	options := p.traits.Spelling
	options.Location, options.Truncate = p.spec.Location, p.spec.Truncate
	options.StrictEpochs, options.FractionalEpochs = !p.spec.AnyEpoch, true
	return typed.NewTarget(slots, options, p.match == parse.ByExactName)
}

// StructColumns returns the columns that the fields of structs look for. It returns nil
// if a field goes by its own name alone, as it does in a transformation.
func (p *Plan) StructColumns() *rowjson.Columns {
	if len(p.spec.Select) > 0 || p.match == parse.ByPosition || p.match == parse.ByExactName {
		return nil
	}
	if len(p.fields) == len(p.columns) {
		return rowjson.NewColumns(p.columns)
	}
	filled := make([]types.Column, len(p.fields))
	for i, f := range p.fields {
		filled[i] = p.parsed[f.Column]
	}
	return rowjson.NewColumns(filled)
}

// interleaving is the blocks of some appends, in the appends' order. A parser reads the text
// of all that have text, as one source. Its blocks are cut where bound rows stood between two
// of those appends, and the bound rows come in blocks of their own, which have no Text.
type interleaving struct {
	parse.Stream
	text      pieces
	textEnded bool
	waiting   []waitingRows
	blocks    typedBlocks
}

// waitingRows is bound rows that are still to come.
type waitingRows struct {
	rows   *typed.Rows
	done   int   // counts those that are in earlier blocks
	offset int64 // the text that comes before them
}

func (p *Plan) interleave(text parse.Stream, appends []*Append) parse.Stream {
	s := &interleaving{Stream: text, text: pieces{pool: p.parsedBatches}}
	var offset int64
	for _, a := range appends {
		if !a.isBound() {
			offset += int64(a.End - a.Start)
			continue
		}
		s.waiting = append(s.waiting, waitingRows{rows: a.Typed, offset: offset})
	}
	if len(s.waiting) == 0 {
		return text
	}
	s.blocks = p.newTypedBlocks()
	return s
}

func (s *interleaving) Next() (*parse.Block, error) {
	if err := s.readText(); err != nil {
		return nil, err
	}
	if s.textEnded && len(s.waiting) == 0 {
		return nil, io.EOF
	}
	if s.textEnded {
		return s.nextTyped(len(s.waiting)), nil
	}
	rest := &s.text.rest
	offsetOf := func(row int) int64 { return rest.Offset + int64(rest.Records[row].Start) }
	rows := sort.Search(len(rest.Records), func(row int) bool { return len(s.waiting) > 0 && offsetOf(row) >= s.waiting[0].offset })
	switch {
	case rows == len(rest.Records) && s.text.cut == 0:
		whole := *rest
		*rest = parse.Block{}
		return &whole, nil
	case rows > 0:
		s.text.most = rows
		return s.text.take(), nil
	default:
		return s.nextTyped(sort.Search(len(s.waiting), func(i int) bool { return s.waiting[i].offset > offsetOf(0) })), nil
	}
}

// readText has a block of text at hand, unless the text has ended.
func (s *interleaving) readText() error {
	if s.textEnded || s.text.rest.Batch != nil {
		return nil
	}
	block, err := s.Stream.Next()
	if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		s.textEnded = true
		return nil
	}
	if err != nil {
		return err
	}
	s.text.rest, s.text.cut = *block, 0
	return nil
}

// nextTyped returns a block of the first rows of the appends that are due.
func (s *interleaving) nextTyped(due int) *parse.Block {
	block, finished := s.blocks.make(s.waiting[:due])
	s.waiting = s.waiting[finished:]
	return block
}

// shortenedIn returns the columns in which bound rows lost digits.
func shortenedIn(appends []*Append) (positions []int) {
	for _, a := range appends {
		if !a.isBound() {
			continue
		}
		for c := range a.Typed.Columns() {
			if c.IsShortened && !slices.Contains(positions, c.Position) {
				positions = append(positions, c.Position)
			}
		}
	}
	return positions
}
