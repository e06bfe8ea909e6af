package expr

import (
	"iter"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// Every term of a program keeps a vector until the rows are done, so a run takes
// memory in proportion to its terms times its rows. The user decides the terms,
// and so the rows must give way: a batch is evaluated in pieces. An ordinary
// program takes a whole batch as one piece, and nothing is copied.
//
// Values of a fixed size are bounded beforehand, by pieceValues. How much text a
// piece makes is known only afterwards, so each piece is sized by the text of the
// one before it, and a piece that outgrows pieceText is given up and cut smaller.
//
// Two kinds of piece are never given up: a single row, and any piece of a volatile
// program, whose functions must see each row once. maxText fails their rows instead.
const (
	pieceValues = 2 << 20
	pieceText   = 32 << 20
	maxText     = 256 << 20

	// trialRows is the first piece of a volatile program, which shows how much text it makes.
	trialRows = 256
)

func errTooMuch() *types.Error {
	return types.Errorf(types.CodeTooLarge, "the expressions make over %d MiB of text at once; use fewer of them on values this long", maxText>>20)
}

// Piece is some rows of a batch, with what a program made of them.
type Piece struct {
	Rows    *column.Batch    // the batch itself, or a copy of its part
	Results []*column.Vector // which last until the next piece
	Faults  []Fault          // with the rows counted from the piece's first
}

// Pieces evaluates a program on a batch, in order, and as many rows at a time as
// fit in a fixed amount of memory. An empty batch is one piece.
func (f *Frame) Pieces(p *Program, batch *column.Batch) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for left := batch.Rows; ; {
			piece := f.nextPiece(p, batch, batch.Rows-left)
			left -= piece.Rows.Rows
			if !yield(piece) || left == 0 {
				return
			}
		}
	}
}

func (f *Frame) nextPiece(p *Program, batch *column.Batch, from int) Piece {
	room := pieceText
	if p.Volatile {
		room = 0
	}
	for {
		piece := Piece{Rows: rowsOf(batch, from, min(from+f.pieceRows(p), batch.Rows))}
		inputs := make([]*column.Vector, len(batch.Vectors))
		for i := range inputs {
			inputs[i] = &piece.Rows.Vectors[i]
		}
		f.run(p, inputs, piece.Rows.Rows, room)
		f.spendOnResults()
		f.learnTextPerRow()
		if !f.Crowded {
			piece.Results, piece.Faults = f.results, f.sortedFaults()
			return piece
		}
	}
}

func (f *Frame) pieceRows(p *Program) int {
	rows := pieceValues / max(p.Nodes, 1)
	switch {
	case f.textPerRow > 0:
		rows = min(rows, pieceText/2/f.textPerRow) // half, so that somewhat longer rows still fit
	case p.Volatile:
		rows = min(rows, trialRows)
	}
	return max(rows, 1)
}

// spendOnResults counts the copy that a reader makes of each result, since many
// results can be the same input, of which the run itself made nothing.
func (f *Frame) spendOnResults() {
	copied := 0
	for _, result := range f.results {
		copied += len(result.Bytes)
	}
	f.spend(max(copied-f.made, 0))
	if copied <= maxText {
		return
	}
	for row := range f.rows {
		f.fail(row, errTooMuch())
	}
}

// learnTextPerRow at least halves the piece after one that was given up.
func (f *Frame) learnTextPerRow() {
	if f.rows > 0 {
		f.textPerRow = f.made/f.rows + 1
	}
}

func rowsOf(batch *column.Batch, from, to int) *column.Batch {
	if to-from == batch.Rows {
		return batch
	}
	part := &column.Batch{Rows: to - from, Vectors: make([]column.Vector, len(batch.Vectors))}
	for i := range batch.Vectors {
		part.Vectors[i] = column.NewVector(batch.Vectors[i].Type)
		part.Vectors[i].Append(&batch.Vectors[i], from, to)
	}
	return part
}

// joinPieces is Pieces for a caller that needs the results of all the rows together.
func (f *Frame) joinPieces(p *Program, inputs []*column.Vector, rows int) (results []*column.Vector, faults []Fault) {
	batch := &column.Batch{Rows: rows, Vectors: make([]column.Vector, len(inputs))}
	for i, input := range inputs {
		batch.Vectors[i] = *input
	}
	from := 0
	for piece := range f.Pieces(p, batch) {
		if piece.Rows == batch {
			return piece.Results, piece.Faults
		}
		for i, result := range piece.Results {
			if from == 0 {
				joined := column.NewVector(result.Type)
				results = append(results, &joined)
			}
			f.result = i
			f.join(results[i], result)
		}
		for _, fault := range f.sortedFaults() {
			fault.Row += from
			faults = append(faults, fault)
		}
		from += piece.Rows.Rows
	}
	return results, faults
}

// join appends a result of the latest piece, or fails its rows if the whole would be too long.
func (f *Frame) join(whole, result *column.Vector) {
	if len(whole.Bytes)+len(result.Bytes) <= maxText {
		whole.Append(result, 0, f.rows)
		return
	}
	whole.AppendNulls(f.rows)
	for row := range f.rows {
		f.fail(row, errTooMuch())
	}
}
